import resource
import subprocess
import sys
from pathlib import Path

import pytest
from living import command
from traces import rebuilds_alike, until

from passerby import Passerby


def test_an_import_that_is_killed_again_and_again_ends_like_an_undisturbed_one(site, clip, tmp_path):
    with Passerby(tmp_path / "calm", site.config_path) as calm:
        calm.index(clip)
        expected = list(calm.export_mot("campus"))
    for _ in range(2):
        position = site.store.position()
        with subprocess.Popen(command(site.store.folder, "index", clip), stdout=subprocess.DEVNULL) as process:
            until(lambda: site.store.position() > position or process.poll() is not None)  # noqa: B023
            process.kill()
        with site.store.read() as connection:
            assert site.store.database.damage(connection) == []
        assert rebuilds_alike(site.store)
    site.index(clip)
    assert list(site.export_mot("campus")) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_an_import_that_meets_a_quota_pauses_and_resumes_by_itself(site, clip):
    words = ["prlimit", "--fsize=40000:unlimited", *command(site.store.folder, "index", clip)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "Ingest is paused" in process.stderr.readline()
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert site.search().total >= 3


def test_a_full_disk_pauses_ingest_while_search_goes_on_and_loses_no_audit_row(site, clip, tmp_path):
    script = 'mount -t tmpfs -o size=24m small "$0" && exec "$@"'
    small = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, site.store.folder]
    if sys.platform != "linux" or subprocess.run([*small, "true"], capture_output=True).returncode:
        pytest.skip("This user may not mount a small disk.")
    subprocess.run([*small, sys.executable, Path(__file__).with_name("full_disk.py"), tmp_path, clip], check=True)

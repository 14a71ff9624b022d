import json
import re
import threading
from collections import namedtuple

import pytest
from living import mqtt_settings
from parts import free_port
from serving import running
from sqlalchemy import select
from stores import add_feed, projections
from traces import add_person, rebuilds_alike, stored_ids, until

from passerby import Passerby, UsageError
from passerby.cli import main
from passerby.core.errors import PasserbyError
from passerby.core.inference.download import Checkpoint
from passerby.core.store import tables as t
from passerby.core.upkeep.models import ModelFiles
from passerby.core.upkeep.redescribing import Redescribing

UPLOAD = "uploads/0123456789abcdef/a.mp4"


def doctor(site, capsys):
    status = main(["doctor", "--json", "--data", str(site.store.folder)])
    return status, json.loads(capsys.readouterr().out)


def test_a_backup_made_during_ingest_restores_to_a_whole_store(site, tmp_path):
    (upload := site.store.folder / UPLOAD).parent.mkdir(parents=True)
    upload.write_text("video")
    site.tokens.add("a", "viewer")
    feed, stop = add_feed(site.store, location=str(upload)), threading.Event()
    early = {add_person(site.store, feed) for _ in range(5)}

    def ingest():
        while not stop.is_set():
            add_person(site.store, feed)

    (thread := threading.Thread(target=ingest)).start()
    try:
        site.backup(tmp_path / "copy")
    finally:
        stop.set()
        thread.join()
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "copy").iterdir() if path.is_file()} == {0}
    assert main(["restore", str(tmp_path / "copy"), "--data", str(tmp_path / "new")]) == 0
    with Passerby(tmp_path / "new") as restored:
        assert early <= stored_ids(restored.store) <= stored_ids(site.store)
        assert rebuilds_alike(restored.store)
        assert restored.config.attributes == site.config.attributes
        assert restored.search("red jacket").results[0].source == str(tmp_path / "new" / UPLOAD)
        with restored.store.read() as connection:
            assert connection.scalars(select(t.tokens.c.name)).all() == ["a"]
        assert restored.erase(camera="lobby").uploads_removed
    assert upload.exists()


def test_backup_and_restore_replace_nothing_and_refuse_a_damaged_copy(site, tmp_path):
    add_person(site.store, add_feed(site.store))
    site.backup(copy := tmp_path / "copy")
    before = projections(site.store)
    for wrong in (lambda: site.backup(copy), lambda: site.backup(site.store.folder / "b"), lambda: site.restore(copy)):
        with pytest.raises(UsageError):
            wrong()
    assert projections(site.store) == before
    (copy / "passerby.db").write_bytes((copy / "passerby.db").read_bytes()[:-8192])
    with Passerby(tmp_path / "new") as new:
        with pytest.raises(PasserbyError, match="cannot be restored"):
            new.restore(copy)
        assert new.store.position() == 0


def test_doctor_warns_of_passwords_that_others_can_read(make_site, capsys):
    site = make_site('[mqtt]\nurl = "mqtt://me:secret@127.0.0.1:1"')
    site.store.folder.chmod(0o755)
    for mode, is_warned in ((0o644, True), (0o600, False)):
        site.config_path.chmod(mode)
        assert ("chmod 600" in str(doctor(site, capsys))) == is_warned


def test_doctor_passes_what_works_and_names_what_does_not(make_site, broker, tmp_path, capsys):
    dead = f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/stream"
    site = make_site(mqtt_settings(broker), door=f"act://{tmp_path}/cue", yard=dead)
    status, checks = doctor(site, capsys)
    assert [check["detail"][:5] for check in checks if check["verdict"] == "failed"] == ["yard:"]
    assert {"store", "disk", "clock", "camera", "broker"} <= {c["subject"] for c in checks if c["verdict"] == "ok"}
    assert (status, "hunter2" in str(checks)) == (1, False)
    assert int(re.search(r"can carry about (\d+) cameras", checks[-1]["detail"])[1]) > 1


def test_doctor_finds_damage_a_dead_broker_and_a_network_share(make_site, capsys, monkeypatch):
    site = make_site(f'[mqtt]\nurl = "mqtt://127.0.0.1:{free_port()}"')
    add_person(site.store, add_feed(site.store))
    with site.store.write() as connection:
        connection.execute(t.packed.delete())
    mount = namedtuple("mount", "mountpoint fstype")
    monkeypatch.setattr(
        "psutil.disk_partitions", lambda all: [mount("/", "ext4"), mount(str(site.store.folder), "nfs4")]
    )
    _, checks = doctor(site, capsys)
    assert [check["subject"] for check in checks if check["verdict"] == "failed"] == ["store", "broker"]
    assert "network share (nfs4)" in str(checks)


@pytest.mark.parametrize("in_background", [False, True])
def test_a_new_plugin_describes_old_sightings_from_their_views(make_site, in_background):
    site = make_site(attributes=["moody"])
    people = {add_person(site.store, add_feed(site.store)) for _ in range(3)}
    assert site.search("cape").likely == 0
    if in_background:
        with running(site, describe=True):
            until(lambda: not Redescribing(site.writer).is_due())
            assert not Redescribing(site.writer).count()  # Unasked, since the plugin is new to this store.
            people.add(add_person(site.store, add_feed(site.store)))
            assert main(["describe", "--background", "--data", str(site.store.folder)]) == 0
            until(lambda: not Redescribing(site.writer).count())
    else:
        assert site.describe() == 3
    assert {result.id for result in site.search("cape").results if result.matches[0].probability > 0.8} == people
    assert site.describe() == 0
    assert rebuilds_alike(site.store)


def test_models_are_listed_as_missing_incomplete_or_there(make_site, tmp_path, capsys):
    site = make_site(f'models = "{tmp_path}/models"')
    assert main(["models", "--data", str(site.store.folder)]) == 0
    assert capsys.readouterr().out.count("missing: model.safetensors") == 2
    model = ModelFiles("tiny", Checkpoint("us/tiny", "0" * 40, {"w": 2}), tmp_path)
    model.folder.mkdir()
    for content, state in (("a", "incomplete: w"), ("ab", "there")):
        (model.folder / "w").write_text(content)
        assert model.state() == state

"""What every command has in common."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from passerby.cli import main
from passerby.cli.terminal import clock

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as two users.")


def test_the_version_can_be_asked_for(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"passerby {version('passerby')}\n"


@pytest.mark.parametrize(("seconds", "text"), [(64.9, "1:04"), (86_396, "23:59:56"), (554_747_123, "6,421 days")])
def test_a_length_of_time_can_be_read_at_a_glance(seconds, text):
    assert clock(seconds) == text


@as_root
def test_root_may_search_another_users_store_but_makes_no_file_that_would_lock_them_out(tmp_path, capsys):
    data = ["--data", str(tmp_path)]
    assert main(["token", "list", *data]) == 0
    for path in tmp_path.iterdir():
        os.chown(path, NOBODY, NOBODY)
    for words in (["index", "clip.mp4"], ["camera", "add", "gate", "replay:///clip.mp4"], ["serve", "--port", "0"]):
        assert main([*words, *data]) == 2
        assert f"sudo -u '#{NOBODY}'" in capsys.readouterr().err
    assert main(["search", "hat", *data]) == 0
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {NOBODY}


@as_root
def test_another_users_data_folder_gets_a_message(tmp_path):
    # The run as root imports all that is needed, since the other user may be unable to read the installation.
    program = f"import os, sys; from passerby.cli import main; main(); os.setuid({NOBODY}); sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", program, "search", "--data", tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stderr.startswith(f"{tmp_path}: Permission denied.")) == (1, True), done.stderr

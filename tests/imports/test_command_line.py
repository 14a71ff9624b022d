import json
import os
import re
import subprocess
import sys

import pytest
from parts import free_port, program

from passerby.cli import main
from passerby.core.config import Config, default_models
from passerby.core.registry import Registry
from passerby.core.upkeep.models import list_models


@pytest.fixture
def passerby(site, capsys):
    def run(*arguments):
        status = main([*map(str, arguments), "--data", str(site.store.folder)])
        return status, *capsys.readouterr()

    return run


def test_a_newcomer_indexes_searches_exports_and_rebuilds(passerby, clip):
    assert "passerby index" in passerby("search", "red jacket")[1]
    status, out, err = passerby("index", clip, "absent.mp4", "--camera", "yard [bold]")
    assert (status, "3 sightings" in out, "absent.mp4" in err) == (1, True, True)

    status, out, _ = passerby("search", "blue", "trousers")
    assert (status, out.count("yard [bold]")) == (0, 4)
    answer = json.loads(passerby("search", "blue trousers", "--json", "--limit", 2)[1])
    assert (answer["total"], len(answer["results"])) == (3, 2)
    assert answer["results"][0]["id"] in out

    rows = [row.split(",") for row in passerby("export", "mot", "--camera", "yard [bold]")[1].splitlines()]
    assert {row[1] for row in rows} == {"1", "2", "3"}
    assert set(range(1, 10)) <= {int(row[0]) for row in rows} <= set(range(1, 11))
    assert passerby("rebuild")[0] == 0
    assert json.loads(passerby("search", "blue trousers", "--json", "--limit", 2)[1])["results"] == answer["results"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("search", "black man"), "clothing"),
        (("search", "hat", "--limit", 0), "limit"),
        (("search", "hat", "--ranker", "nonesuch"), "product"),
        (("export", "mot", "--camera", "\x1b[2J"), "Nothing is indexed"),
        (("rebuild", "--config", "absent.toml"), "absent.toml"),
    ],
)
def test_wrong_usage_is_explained_with_status_2(passerby, arguments, message):
    status, out, err = passerby(*arguments)
    assert (status, out) == (2, "")
    assert message in err
    assert "\x1b" not in err


def test_with_the_models_cached_no_process_reaches_beyond_loopback(clip, tmp_path):
    """Traces system calls, so that native code and workers are covered too."""
    script = """if True:
        import socket, sys
        from passerby import Passerby
        site = Passerby(sys.argv[1])
        assert site.index(sys.argv[2]).sightings
        assert site.search("man in a black jacket with a kite").results
        socket.socket().connect_ex(("127.0.0.1", int(sys.argv[3])))
    """
    port = free_port()
    for files in list_models(Registry(Config())):
        files.download()
    # Libraries keep quiet when they see CI, and remember a user's consent in the home folder.
    environment = {name: value for name, value in os.environ.items() if not re.match("CI$|HF_|ORT_|XDG_", name)}
    environment |= {"HOME": str(tmp_path), "PASSERBY_MODELS": str(default_models())}
    calls = "trace=connect,sendto,sendmsg,sendmmsg,execve"
    strace = [program("strace"), "-f", "--seccomp-bpf", "-e", calls, "-o", tmp_path / "trace"]
    command = [sys.executable, "-c", script, tmp_path / "traced", clip, str(port)]
    subprocess.run(strace + command, env=environment, check=True)
    trace = (tmp_path / "trace").read_text()
    assert trace.count("passerby.core.workers.process") >= 2
    # The script's own call shows that the trace would have caught another.
    assert re.findall(r"sa_family=AF_INET6?, sin6?_port=htons\((\d+)\)", trace) == [str(port)]

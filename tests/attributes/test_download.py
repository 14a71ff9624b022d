import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CONTENT = bytes(range(256)) * 4000
REVISION = "ab" * 20
FETCH = f"""
import sys
from pathlib import Path
from passerby.core.sdk import Checkpoint, PasserbyError, Runtime
try:
    print(Runtime(Path(sys.argv[1])).fetch(Checkpoint("us/tiny", "{REVISION}", {{"w.bin": {len(CONTENT)}}}), "w.bin"))
except PasserbyError as error:
    sys.exit(str(error))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        self.send_response(200 if self.server.has_it and self.path.endswith("w.bin") else 404)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT[:1000])
        self.server.started.set()
        self.server.go_on.wait(30)
        self.wfile.write(CONTENT[1000:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.has_it, server.started, server.go_on = [], True, threading.Event(), threading.Event()
        server.go_on.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "models/tiny-abababab/w.bin"


@pytest.fixture
def start(hub, path, tmp_path):
    env = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": "mine"}
    command = [sys.executable, "-c", FETCH, path.parents[1]]
    return lambda: subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_processes_that_start_together_download_once_at_the_pinned_revision(hub, start, path):
    outputs = [process.communicate() for process in [start(), start()]]
    assert [out.strip() for out, _ in outputs] == [str(path)] * 2
    assert path.read_bytes() == CONTENT
    assert [request[:2] for request in hub.requests] == [
        (method, f"/us/tiny/resolve/{REVISION}/w.bin") for method in ("HEAD", "GET")
    ]
    assert "mine" not in str(hub.requests)


def test_a_copied_file_is_used_without_asking_the_hub(hub, start, path):
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    assert start().communicate()[0].strip() == str(path)
    assert not hub.requests


def test_a_copy_that_was_cut_short_is_named(start, path):
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT[:500])
    assert f"{path}: has 500 bytes" in start().communicate()[1]


def test_a_killed_download_leaves_nothing_that_passes_for_the_model(hub, start, path):
    hub.go_on.clear()
    process = start()
    assert hub.started.wait(30)
    process.kill()
    process.communicate()
    assert not path.exists()
    hub.go_on.set()
    start().communicate()
    assert path.read_bytes() == CONTENT
    assert not list(path.parent.glob("*.partial"))


def test_a_failed_download_says_where_to_copy_the_file(hub, start, path):
    hub.has_it = False
    error = start().communicate()[1]
    assert "could not be downloaded" in error
    assert f"copy it to {path}" in error
    assert "Traceback" not in error

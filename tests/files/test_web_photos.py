import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from passerby.core.imports.inputs import find_inputs
from passerby.core.media.cutting import still
from passerby.core.media.footage import read_footage

LIMITS = "[plugins.web-photos]\nlargest_mb = 1\ntimeout_s = 2"


@pytest.fixture
def server(walkers):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            moved = {"/moved": "/photo?id=1", "/loop": "/loop", "/ftp": f"ftp://127.0.0.1:{self.server.server_port}/a"}
            self.send_response(302 if self.path in moved else 404 if self.path == "/gone.jpg" else 200)
            self.send_header("Location", moved.get(self.path, ""))
            self.send_header("Last-Modified", "Sat, 26 Dec 2026 12:00:00 GMT")
            self.end_headers()
            with suppress(ConnectionError):
                while self.path in ("/endless", "/slow"):
                    self.wfile.write(b"x" * (10**5 if self.path == "/endless" else 1))
                    time.sleep(0.01)
                self.wfile.write(cv2.imencode(".jpg", walkers[0])[1] if self.path == "/photo?id=1" else b"<html>")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_listed_photo_links_to_its_original_and_its_page_and_bad_ones_are_named(open_site, server, tmp_path):
    causes = {
        "gone.jpg": "answered 404",
        "page.jpg": "not a picture",
        "loop": "redirects without end",
        "ftp": "http or https",
        "endless": "larger than 1 MB",
        "slow": "more than 2 s",
    }
    lines = [f"{server.url}/moved {server.url}/album", *(f"{server.url}/{path}" for path in causes)]
    (tmp_path / "fair.txt").write_text("\n".join(lines))
    site = open_site(LIMITS)
    summary = site.index(tmp_path / "fair.txt", detector="scout")

    failures = {failure.location: failure.cause for failure in summary.failures}
    assert len(failures) == len(causes)
    for path, cause in causes.items():
        assert cause in failures[f"{server.url}/{path}"]
    results = site.search().results
    assert len(results) >= 3
    assert {(one.camera, one.source, one.page, one.start, one.start_is_guess) for one in results} == {
        ("fair", f"{server.url}/moved", f"{server.url}/album", datetime(2026, 12, 26, 12, tzinfo=UTC), True)
    }
    assert server.asked.count("/photo?id=1") == 1
    assert "/album" not in server.asked

    with site.store.read():
        feed = read_footage(site.store, site.store.sightings.get(id=results[0].id)).feed
    (whole,) = still(site.registry, feed, 0, 1000)
    assert cv2.imdecode(np.frombuffer(whole, np.uint8), cv2.IMREAD_COLOR).shape == (576, 768, 3)


def test_a_photos_url_can_be_given_without_a_list(open_site):
    (found,), failures = find_inputs(open_site(LIMITS).registry, ["http://127.0.0.1/fair/17.jpg"])
    assert (found.source, failures) == ("web-photos", [])

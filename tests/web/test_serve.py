"""`passerby serve` and `passerby token`, as a user runs them."""

import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import islice

import av
from serving import Client

from passerby.cli import main


@contextmanager
def served(data):
    command = [sys.executable, "-m", "passerby.cli", "serve", "--data", data, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            for line in process.stdout:
                printed += line
                if "token link" in line:
                    break
            assert printed, process.stderr.read()
            yield process, re.search(r"http://127.0.0.1:\d+", printed)[0], printed
        finally:
            process.kill()


def finished(client, job):
    deadline = time.monotonic() + 300
    while (job := client.ok("GET", f"/api/jobs/{job['id']}"))["state"] in ("waiting", "running"):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return job


def test_a_first_start_signs_in_indexes_an_upload_and_stops_cleanly(tmp_path, sample_video, capsys):
    data, short = str(tmp_path / "data"), tmp_path / "short.avi"
    with av.open(str(sample_video)) as source, av.open(str(short), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0], opaque=True)
        for packet in islice(source.demux(video=0), 20):
            packet.stream = stream
            target.mux(packet)

    with served(data) as (process, url, printed), Client(url) as browser:
        signed_in = browser.ok("POST", "/api/session", {"secret": re.search(r"/#code=(\S+)", printed)[1]})
        assert signed_in["token"]["role"] == "admin"
        browser.headers["X-Passerby-Key"] = signed_in["key"]

        broken = browser.post("/api/uploads", params={"name": "notes.mp4"}, data=b"text").json()
        job = browser.post("/api/uploads", params={"name": "../../=<gate>.avi"}, data=short.read_bytes()).json()
        assert "not a video" in finished(browser, broken)["failures"][0]
        assert finished(browser, job)["sightings"] > 0
        again = browser.ok("POST", "/api/jobs", {"path": str(short)})
        assert finished(browser, again)["skipped"] == 1
        (stored,) = (tmp_path / "data/uploads").glob("*/*")
        result = browser.ok("GET", "/api/search", q="black jacket")["results"][0]
        assert result["source"] == str(stored)
        assert browser.get(f"/api/sightings/{result['id']}/clip").ok

        assert main(["serve", "--data", data, "--port", url.rpartition(":")[2]]) == 1
        assert "in use. Choose another --port" in capsys.readouterr().err
        with browser.get("/api/events", stream=True):
            process.send_signal(signal.SIGTERM)
            assert process.wait(30) == 0
        assert not re.search("Traceback|pby_", process.stderr.read())

    with served(data) as (process, url, printed):
        assert "#code=" not in printed
        assert main(shlex.split(re.search("`passerby (token link.*)`", printed)[1])) == 0
        address, _, code = capsys.readouterr().out.strip().partition("/#code=")
        with Client(address) as browser:
            assert (address, browser.ok("POST", "/api/session", {"secret": code})["token"]["name"]) == (url, "owner")
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


def test_a_token_made_with_no_options_can_make_a_watch_until_it_is_revoked(world, capsys):
    def token(*words):
        return main(["token", *words, "--data", str(world.store.folder)]), capsys.readouterr().out

    status, printed = token("add", "script")
    assert (status, bool(re.fullmatch(r"\S{40,}\n", printed))) == (0, True)
    with Client(world.url, printed.strip()) as client:
        client.ok("POST", "/api/watches", {"name": "red", "query": "red jacket"})
        assert token("add", "script") == token("add", "other", "--role", "boss") == (2, "")
        assert re.search(r"script +operator +\(all\)", token("list")[1])
        code = token("link", "script")[1].partition("#code=")[2]
        assert world.client(None).ok("POST", "/api/session", {"secret": code})["token"]["name"] == "script"
        assert token("revoke", "script")[0] == 0
        assert client.get("/api/watches").status_code == 401

"""Single JPEGs, MJPEG with careless headers, HTTP-FLV, RTMP, USB, and RTSP cameras that are slow or want SHA-256."""

import hashlib
import io
import os
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from base64 import b64encode
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import parse_headers
from http.server import BaseHTTPRequestHandler
from itertools import count, islice
from pathlib import Path
from socketserver import StreamRequestHandler
from urllib.request import parse_http_list, parse_keqv_list

import av
import cv2
import numpy as np
import pytest
from living import coverage, state
from parts import free_port
from servers import PASSWORD, Mediamtx, until, web_server
from stores import kept_clip

from passerby.core.cameras import frame_queue
from passerby.core.cameras.clip_buffer import ClipBuffer
from passerby.core.sdk import Feed, Login, Packet, PasswordError, SourceError, Waiting
from passerby.core.sdk.contracts import check_source
from passerby.core.service import Service
from passerby.plugins.sources.streams import StreamOptions, Streams, Usb, UsbOptions, containers, http_camera
from passerby.plugins.sources.streams.jpegs import split_jpegs
from passerby.plugins.sources.streams.rtsp_relay import signing_relay


def read(url, limit, **options):
    with closing(Streams(StreamOptions(jpeg_every_s=0.05, **options)).read(Feed(url, "live"))) as items:
        return [decoded(item) for item in islice(items, limit)]


def decoded(item):
    return [frame.to_ndarray(format="gray") for frame in item.data.decode()] if isinstance(item, Packet) else item


def jpeg(level):
    return cv2.imencode(".jpg", np.full((120, 160, 3), level, np.uint8))[1].tobytes()


def levels(items):
    return [round(frame.mean() / 10) for (frame,) in items]


@contextmanager
def http(answer):
    """`answer` takes the request, and gives the status, the headers and the pieces of the body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(OSError):
                for piece in body:
                    self.wfile.write(piece)

    with web_server(Handler) as server:
        yield f"http://cam:{PASSWORD}@127.0.0.1:{server.server_port}/cgi-bin/snapshot.jpg?channel=1"


def sha(*parts, algorithm="sha256"):
    return hashlib.new(algorithm, ":".join(parts).encode()).hexdigest()


def digest_fields(headers):
    return parse_keqv_list(parse_http_list(headers.get("Authorization", "").removeprefix("Digest ")))


def still(body):
    return 200, {"Content-Type": "image/jpeg", "Content-Length": len(body)}, [body]


async def test_a_camera_that_serves_single_jpegs_gives_sightings_with_clips(make_site, clips):
    with av.open(str(clips["h264"])) as given:
        frames = [cv2.imencode(".jpg", each.to_ndarray(format="bgr24"))[1].tobytes() for each in given.decode()]
    numbers = count(step=2)
    with http(lambda _: still(frames[next(numbers) % len(frames)])) as url:
        site = make_site(porch=url)
        async with Service(site) as service:
            await until(lambda: site.search().total >= 2 and state(service, "porch").frames >= 8)
            assert (state(service, "porch").state, state(service, "porch").reconnects) == ("live", 0)
    assert coverage(site, "porch").searched_s > 1
    with av.open(io.BytesIO(kept_clip(site.store, site.search().results[0].id).mp4)) as clip:
        assert len(list(clip.decode(video=0))) >= 3


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
def test_a_polled_camera_may_want_a_digest_and_be_busy_now_and_then(algorithm):
    numbers = count()
    digest = partial(sha, algorithm=algorithm.replace("-", ""))

    def answer(request):
        said = digest_fields(request.headers)
        proof = ["n", said.get("nc", ""), said.get("cnonce", ""), "auth", digest("GET", request.path)]
        if said.get("response") != digest(digest("cam", "r", PASSWORD), *proof):
            return 401, {"WWW-Authenticate": f'Digest realm="r", nonce="n", qop="auth", algorithm={algorithm}'}, []
        return (503, {}, []) if (number := next(numbers)) == 2 else still(jpeg(10 * number) + jpeg(250))

    with http(answer) as url:
        assert levels(read(url, 4)) == [0, 1, 3, 4]
        with pytest.raises(PasswordError):
            read(url.replace(PASSWORD, "wrong"), 1)


def test_a_picture_that_never_changes_is_not_footage(monkeypatch):
    monkeypatch.setattr(http_camera, "STALE_S", 0.1)
    with http(lambda _: still(jpeg(0))) as url:
        assert "same picture" in read(url, 5)[-1].problem


@pytest.mark.parametrize(
    ("kind", "part"),
    [
        ("multipart/x-mixed-replace; boundary=--b", b"--b\r\nContent-type: image/jpg\r\n\r\n"),
        ('multipart/x-mixed-replace;boundary="b"', b"\r\n--b\r\n\r\n"),
        ("multipart/x-mixed-replace", b"b\nContent-Length: 7\nX-Timestamp: 1\n\n"),
        ("video/x-motion-jpeg", b""),
        ("application/octet-stream", b"--b\r\nContent-Type: image/jpeg\r\n\r\n"),
    ],
)
def test_mjpeg_is_read_whatever_its_headers(kind, part):
    with http(lambda _: (200, {"Content-Type": kind}, [part + jpeg(10 * each) for each in range(3)])) as url:
        assert levels(read(url, 3)) == [0, 1, 2]
        with pytest.raises(SourceError, match="closed its stream"):
            read(url, 4)


def test_jpegs_are_split_at_any_byte_and_not_at_a_thumbnail():
    small = jpeg(9)
    whole = b"\xff\xd8\xff\xe1" + (len(small) + 2).to_bytes(2) + small + jpeg(200)[2:]
    sent = [whole, jpeg(1)[:-2], whole]
    assert list(split_jpegs(bytes([byte]) for byte in b"--b\r\n" + b"".join(sent) + b"\r\n")) == sent


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"#EXTM3U\n#EXTINF:1,\na.ts\n", b""])
def test_what_is_no_camera_is_named_as_that(body):
    with http(lambda _: (200, {}, [body])) as url, pytest.raises(SourceError, match="not a camera's stream"):
        read(url, 1)


@pytest.mark.parametrize("kind", ["flv", "mpegts"])
def test_flv_and_mpeg_ts_over_http_are_read_as_they_come(clips, kind):
    file, is_read = io.BytesIO(), threading.Event()
    with av.open(str(clips["h264"])) as given, av.open(file, "w", format=kind) as made:
        stream = made.add_stream_from_template(given.streams.video[0])
        for packet in (packet for packet in given.demux() if packet.size):
            packet.stream = stream
            made.mux(packet)

    def body():
        content = file.getvalue()
        for first in range(20):
            yield content[first * len(content) // 20 : (first + 1) * len(content) // 20]
            time.sleep(0.05)
        is_read.wait(10)

    def answer(request):
        return (200, {}, body()) if request.path == "/moved" else (302, {"Location": "/moved"}, [])

    with http(answer) as url:
        assert sum(map(len, read(url, 20))) >= 15
        is_read.set()


def test_rtmp_from_mediamtx_plays_with_and_without_tls(clips, tmp_path):
    plain, tls = free_port(), free_port()
    rtmp = {"rtmp": True, "rtmpAddress": f"127.0.0.1:{plain}", "rtmpsAddress": f"127.0.0.1:{tls}"}
    rtmp |= {"rtmpEncryption": "optional", "rtmpServerCert": "cert.pem", "rtmpServerKey": "key.pem"}
    with Mediamtx(tmp_path, clips, password="pw", tls=True, **rtmp):
        url, safe = (
            f"{root}/h264?user=cam&pass=pw" for root in (f"rtmp://127.0.0.1:{plain}", f"rtmps://localhost:{tls}")
        )
        assert sum(map(len, read(url, 10))) >= 5
        assert read(safe, 1, ca_file=tmp_path / "cert.pem")
        with pytest.raises(SourceError, match="ca_file"):
            read(safe, 1)
        with pytest.raises(SourceError, match="Check the path"):
            read(url.replace("h264", "published"), 1)


class Sha256Gate(StreamRequestHandler):
    """Stands before MediaMTX, which asks only for MD5. Its nonce holds for one connection."""

    def handle(self):
        nonce, server = secrets.token_hex(8), self.server
        with socket.create_connection(("127.0.0.1", server.camera.port)) as camera:
            threading.Thread(target=self.pass_on, args=(camera,), daemon=True).start()
            while (line := self.rfile.readline()).endswith(b"RTSP/1.0\r\n"):
                (method, uri, _), headers = line.decode().split(), parse_headers(self.rfile)
                said = digest_fields(headers)
                proof = [said["nc"], said["cnonce"], "auth"] if server.qop and "nc" in said else []
                if said.get("response") != sha(sha("cam", "r", PASSWORD), nonce, *proof, sha(method, uri)):
                    asked = f'WWW-Authenticate: Digest realm="r", nonce="{nonce}", algorithm="SHA-256"{server.qop}'
                    self.wfile.write(f"RTSP/1.0 401 No\r\nCSeq: {headers['CSeq']}\r\n{asked}\r\n\r\n".encode())
                    continue
                server.signed.append(uri)
                headers.replace_header("Authorization", f"Basic {b64encode(f'cam:{PASSWORD}'.encode()).decode()}")
                camera.sendall(line + "".join(f"{k}: {x}\r\n" for k, x in headers.items()).encode() + b"\r\n")

    def pass_on(self, camera):
        with suppress(OSError):
            while data := camera.recv(2**16):
                self.wfile.write(data)


def test_a_camera_that_wants_sha_256_works_and_its_relay_signs_for_no_stranger(clips, tmp_path):
    with Mediamtx(tmp_path, clips) as camera, web_server(Sha256Gate) as gate:
        root, gate.camera, gate.signed = f"127.0.0.1:{gate.server_port}/h264", camera, []
        for gate.qop in ("", ', qop="auth"'):
            assert len(read(f"rtsp://cam:{PASSWORD}@{root}", 2)) == 2
        assert all(uri.startswith(f"rtsp://{root}") for uri in gate.signed)
        with pytest.raises(PasswordError):
            read(f"rtsp://cam:wrong@{root}", 1)
        with signing_relay(Login(f"rtsp://{root}", "cam", PASSWORD), StreamOptions()) as (url, _):
            count_before = len(gate.signed)
            with pytest.raises(av.FFmpegError):
                av.open(url)
        assert len(gate.signed) == count_before


def test_a_slow_camera_is_waited_for_and_a_silent_one_is_named(monkeypatch):
    monkeypatch.setattr(containers, "OPEN_TIMEOUT_S", 0.5)
    monkeypatch.setattr(containers, "WAITING_EVERY_S", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        feed, items = Feed(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/a", "live"), []
        with pytest.raises(SourceError, match="does not answer"):
            items.extend(Streams(StreamOptions()).read(feed))
    assert {type(item) for item in items} == {Waiting}


def test_a_long_wait_for_a_keyframe_is_named_and_is_no_hang(clips, monkeypatch):
    monkeypatch.setattr(frame_queue, "SLOW_KEYFRAME_S", 0.05)
    with av.open(str(clips["h264"])) as given:
        key, other, *_ = given.demux()

        def packets():
            for number in range(18):
                yield Packet(number, other)
                time.sleep(0.05)
            yield Packet(1000, key)

        queue = frame_queue.FrameQueue(packets, None, ClipBuffer(), threading.Event(), stall_s=0.7)
        first, *_, last = queue.items()
    assert "keyframe" in first.problem
    assert (last.data, queue.start_us, queue.problem) == (key, 1000, None)


WEBCAM_USER = """
import itertools, os, sys
from passerby.plugins.sources.streams import Usb, UsbOptions
for kind in ("MJPG", "YUYV"):
    os.environ["FRAME"], source = kind, Usb(UsbOptions())
    _, packet = itertools.islice(source.read(source.open(f"usb:///dev/video-{kind}")), 2)
    image = packet.data.decode()[0].to_ndarray(format="gray")
    print(image.shape, round(image.mean() / 10))
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="the stand-in driver needs a C compiler")
def test_a_usb_camera_gives_pictures_at_its_own_size_with_or_without_mjpeg(tmp_path):
    (tmp_path / "MJPG").write_bytes(jpeg(50))
    (tmp_path / "YUYV").write_bytes(bytes([128]) * 160 * 120 * 2)
    driver = tmp_path / "webcam.so"
    subprocess.check_call(["cc", "-shared", "-fPIC", "-o", driver, Path(__file__).with_name("webcam.c"), "-ldl"])
    command, environment = [sys.executable, "-c", WEBCAM_USER], os.environ | {"LD_PRELOAD": str(driver)}
    said = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert said.splitlines() == ["(120, 160) 5", "(120, 160) 13"]


def test_a_device_that_is_no_camera_is_named():
    source = Usb(UsbOptions())
    for device, cause in (("/dev/null", "not a camera"), ("/dev/video-none", "no such device"), ("0", "like usb:///")):
        with pytest.raises(SourceError, match=cause):
            check_source(source, f"usb://{device}")

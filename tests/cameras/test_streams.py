"""Real streams: RTSP from mediamtx, MJPEG over HTTP, and replays."""

import io
import subprocess
import time
from base64 import b64encode
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from itertools import islice, pairwise

import av
import cv2
import numpy as np
import psutil
import pytest
import requests
from living import command, coverage, mqtt_settings, serve, state
from servers import PASSWORD, Listener, Mediamtx, transcode, until, web_server
from sqlalchemy import select
from stores import kept_clip
from viewers import OWNER

from passerby.core.alerts.models import Watch
from passerby.core.config import Camera
from passerby.core.sdk import Feed, PasswordError, SourceError
from passerby.core.sdk.contracts import check_source
from passerby.core.service import Service
from passerby.core.store import tables as t
from passerby.plugins.sources.streams import StreamOptions, Streams
from passerby.plugins.sources.streams.clock import CameraClock


def read(url, count, **options):
    with closing(Streams(StreamOptions(**options)).read(Feed(url, "live"))) as packets:
        return [(packet.at_us, len(packet.data.decode())) for packet in islice(packets, count)]


@pytest.mark.parametrize(
    ("name", "scheme", "transport"),
    [("h264", "rtsp", "tcp"), ("h265", "rtsp", "tcp"), ("h264", "rtsp", "udp"), ("h265", "rtsp+udp", "udp")],
)
def test_rtsp_gives_frames_on_this_machines_clock(clips, tmp_path, name, scheme, transport):
    with Mediamtx(tmp_path, clips, [transport]) as camera:
        began_s = time.time()
        packets = read(camera.url(name, scheme, encoded=name == "h265"), 20)
    assert sum(frames for _, frames in packets) >= 5
    assert all(began_s - 1 < at_us / 1e6 < time.time() + 1 for at_us, _ in packets)


def test_a_password_that_only_looks_encoded_works_and_a_wrong_one_is_named(clips, tmp_path):
    with Mediamtx(tmp_path, clips, password="50%25off") as camera:
        check_source(Streams(StreamOptions()), camera.url("h264"))
        with pytest.raises(PasswordError):
            read(camera.url("h264").replace("off", "on"), 1)


def test_rtsps_needs_a_certificate_that_is_trusted(clips, tmp_path):
    with Mediamtx(tmp_path, clips, tls=True) as camera:
        url = camera.url("h264", "rtsps").replace("127.0.0.1", "localhost")
        with pytest.raises(SourceError, match="ca_file"):
            read(url, 1)
        assert read(url, 1, ca_file=tmp_path / "cert.pem")
        assert read(url, 1, verify_tls=False)


def test_mjpeg_over_http_is_timed_by_arrival():
    jpeg = cv2.imencode(".jpg", np.zeros((120, 160, 3), np.uint8))[1].tobytes()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != f"Basic {b64encode(f'cam:a:{PASSWORD}'.encode()).decode()}":
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
                return
            self.send_response(200 if self.path == "/video" else 404)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for _ in range(10 * (self.path == "/video")):
                self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
                self.wfile.write(jpeg + b"\r\n")
                time.sleep(0.2)

    with web_server(Camera) as server:
        packets = read(f"http://cam:a:{PASSWORD}@127.0.0.1:{server.server_port}/video", 10)
        with pytest.raises(SourceError, match="no stream at this path"):
            read(f"http://cam:a:{PASSWORD}@127.0.0.1:{server.server_port}/other", 1)
    assert [frames for _, frames in packets] == [1] * 10
    assert packets[-1][0] - packets[0][0] > 1e6


@pytest.mark.parametrize("rate", [0.999, 1.001])
def test_a_cameras_clock_may_drift_and_start_again(rate):
    clock, now_us = CameraClock([(0, 7)]), np.arange(0, 4 * 3600 * 10**6, 100_000)
    own_us = (now_us % (3 * 3600 * 10**6) * rate).astype(int) + 7
    at_us = [clock.read(*pair) for pair in zip(now_us.tolist(), own_us.tolist(), strict=True)]
    assert np.abs(at_us - now_us).max() < 100_000
    assert all(earlier < later for earlier, later in pairwise(at_us))


async def test_a_killed_or_frozen_camera_resumes_with_a_gap_and_disturbs_no_other(make_site, clips, tmp_path):
    with ExitStack() as stack:
        shaky, steady = (stack.enter_context(Mediamtx(tmp_path / name, clips)) for name in "ab")
        site = make_site(shaky=shaky.url("h264"), steady=steady.url("h265"))
        async with Service(site) as service:
            for away, back in ((shaky.kill, shaky.start), (shaky.freeze, shaky.thaw)):
                frames = state(service, "shaky").frames
                await until(lambda: state(service, "shaky").frames > frames + 25)  # noqa: B023
                away()
                await until(lambda: state(service, "shaky").state == "down")
                attempts = state(service, "shaky").reconnects
                await until(lambda: state(service, "shaky").reconnects > attempts + (away == shaky.kill))  # noqa: B023
                back()
            frames = state(service, "shaky").frames
            await until(lambda: state(service, "shaky").frames > frames + 25)
            assert state(service, "steady").reconnects == 0
            assert cv2.imdecode(np.frombuffer(service.snapshot("steady"), np.uint8), 1).shape == (576, 768, 3)
    seen = coverage(site, "shaky")
    assert sum(seen.since < gap.since < gap.until < seen.until for gap in seen.gaps) >= 2
    with site.store.read() as connection:
        assert set(connection.scalars(select(t.sightings.c.ended))) == {True}
    for camera, codec in (("shaky", "h264"), ("steady", "hevc")):
        with av.open(io.BytesIO(kept_clip(site.store, site.search(camera=camera).results[0].id).mp4)) as clip:
            assert clip.streams.video[0].codec_context.name == codec
            assert len(list(clip.decode(video=0))) >= 5


async def test_a_camera_goes_on_while_its_sub_stream_is_down(make_site, clips, tmp_path):
    small = transcode(clips["h264"], tmp_path / "small.mp4", zoom=0.5)
    with Mediamtx(tmp_path / "a", clips) as main, Mediamtx(tmp_path / "b", {"small": small}) as sub:
        site = make_site()
        site.camera_book.add("yard", Camera(url=main.url("h264"), sub_url=sub.url("small")))
        async with Service(site) as service:
            await until(lambda: site.search().total)
            sub.kill()
            problem = await until(lambda: state(service, "yard").problem)
            later = datetime.now(UTC) + timedelta(seconds=2)
            await until(lambda: any(result.start > later for result in site.search().results))
            sub.start()
            await until(lambda: state(service, "yard").state == "live")
            assert state(service, "yard").reconnects == 0
    assert "sub-stream" in problem
    assert "cam:***@" in problem
    with site.store.read() as connection:
        assert set(connection.execute(select(t.sightings.c.width, t.sightings.c.height))) == {(768, 576)}


async def test_a_replay_plays_once_and_each_sighting_has_a_clip_that_erasure_takes(make_site, clips):
    site = make_site()
    site.watches.save(Watch(name="anyone", query="anyone", visit_s=0))
    async with Service(site, [f"replay://{clips['h264']}", str(clips["h265"])]) as service:
        await until(lambda: state(service, "h264").state == "ended" and service.startup.is_over)
        assert service.startup.summary.indexed == 1
    results = site.search(camera="h264").results
    assert len(results) >= 3
    assert site.search(camera="h265").total >= 3
    assert sorted(alert.sighting.id for alert in site.watches.alerts()) == sorted(result.id for result in results)
    for result in results:
        kept = kept_clip(site.store, result.id)
        with av.open(io.BytesIO(kept.mp4)) as clip:
            times = [frame.time + kept.start_offset_us / 1e6 for frame in clip.decode(video=0)]
        assert times == sorted(times)
        assert times[0] - 0.01 <= result.offset <= times[-1] + 0.01
    with site.store.write() as connection:
        site.store.erasure.erase(t.sightings.c.camera != "", "asked")
        assert not connection.execute(select(t.blobs)).all()


async def test_cameras_are_added_changed_and_removed_while_running(make_site, tmp_path):
    site = make_site()
    async with Service(site) as service:
        site.camera_book.add("door", Camera(url=f"replay://{tmp_path}/missing.mp4"))
        await until(lambda: state(service, "door") and state(service, "door").state == "down")
        assert "No such file" in state(service, "door").problem
        site.camera_book.change("door", Camera(url=f"act://{tmp_path}/none"))
        await until(lambda: site.search().total)
        since = state(service, "door").since
        site.camera_book.change("door", Camera(area="yard"))
        total = site.search().total
        await until(lambda: site.search().total > total + 1)
        assert state(service, "door").since == since
        site.camera_book.remove("door")
        await until(lambda: not service.health(OWNER).cameras)


async def test_no_password_shows_in_a_log_an_event_an_answer_or_the_process_list(make_site, clips, broker, tmp_path):
    with Mediamtx(tmp_path / "camera", clips) as camera, Listener(broker) as listener:
        wrong = camera.url("h264").replace(PASSWORD, PASSWORD + "!")
        site = make_site(mqtt_settings(broker), wrong=wrong, absent=camera.url("none", encoded=True))
        folder = site.store.folder
        site.watches.save(Watch(name="anyone", query="anyone"))
        site.camera_book.add("added", Camera(url=f"http://127.0.0.1:{camera.port}/x?user=a&password=s3 cr@t"))

        def run(*words):
            return subprocess.run(command(folder, *words), capture_output=True, text=True)

        token = run("token", "add", "t", "--role", "admin").stdout.strip()
        with serve(folder, camera.url("h264")) as process:
            await until(listener.alerts)
            await until(lambda: all(f"{name}: " in (tmp_path / "serve.log").read_text() for name in site.cameras()))
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
            seen = [" ".join(member.cmdline()) for member in family]
            url = (tmp_path / "serve.log").read_text().split("Serving on ")[1].split()[0]
            with requests.Session() as client:
                client.trust_env, client.headers = False, {"Authorization": f"Bearer {token}"}
                replies = [client.get(f"{url}api/{path}") for path in ("cameras", "search", "alerts", "audit")]
            assert all(reply.ok for reply in replies)
            seen += [reply.text for reply in replies]
        seen += [str(run("camera", "list")), run("index", wrong).stderr, (tmp_path / "serve.log").read_text()]
        seen += [str(message.payload) for message in listener.on("")]
    seen += [str(path.read_bytes()) for path in folder.glob("passerby.db*")]
    assert "cam:***@" in seen[0]
    assert [text[:300] for text in seen if any(part in text for part in ("s3 cr", "s3%20cr", "zz&x", "zz%26x"))] == []

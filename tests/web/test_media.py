"""Frames, clips and exports show the right moment of the right file."""

import csv
import hashlib
import io
import json
import shutil
from html.parser import HTMLParser
from pathlib import PurePosixPath
from zipfile import ZipFile

import av
import cv2
import numpy as np
import pytest
from serving import segment
from stores import JPEG, add_feed, add_sighting, projections

from passerby.core.store import tables as t
from passerby.core.store.events import Blob, ClipKept, Covered, FeedFinished, Joined, Viewed

AWKWARD = ["<script>alert(1)</script>", "../../up", "=1+1", "a \"b\" 'c' #d +e {f} 100%", "x;=2+2,\\ü"]


def second_shown(pixels):
    return (np.count_nonzero(pixels[60, :, 1] > 128) - 20) / 10


def decoded(video):
    with av.open(io.BytesIO(video)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        return [(frame.time, frame.to_ndarray(format="bgr24")) for frame in container.decode(video=0)]


def picture(response):
    assert response.ok, response.text
    return cv2.imdecode(np.frombuffer(response.content, np.uint8), cv2.IMREAD_COLOR)


def test_clips_and_frames_show_the_right_moment_whatever_the_codec(world):
    client = world.client("viewer")
    for name, codec in (("a.mp4", "libx264"), ("b.mkv", "libx265"), ("c.avi", "mpeg4"), ("d.ts", "libx264")):
        sighting = client.ok("GET", f"/api/sightings/{world.filmed(world.video(name, codec), at_s=5.5, seconds=1)}")
        assert [look["offset"] for look in sighting["path"]] == [5.5, 6.5]
        assert second_shown(picture(client.get(sighting["frame"]))) == pytest.approx(5.5, abs=0.01)
        response = client.get(sighting["clip"]["url"])
        assert float(response.headers["X-Clip-Offset"]) == sighting["clip"]["offset"] == 3.5
        frames = decoded(response.content)
        assert (frames[0][0], frames[-1][0]) == (0, pytest.approx(5))
        assert [second_shown(pixels) - at for at, pixels in frames] == pytest.approx([3.5] * 51, abs=0.01)


def test_a_recording_that_is_cut_short_shows_whole_frames(world, sample_video):
    path = world.folder / "cut.avi"
    path.write_bytes(sample_video.read_bytes()[:600_000])
    shown = picture(world.client().get(f"/api/sightings/{world.filmed(path, at_s=3, seconds=1)}/frame"))
    with av.open(str(sample_video)) as container:
        true = next(frame for frame in container.decode(video=0) if frame.time >= 3).to_ndarray(format="bgr24")
    assert cv2.absdiff(shown, true).mean() < 5


def test_a_turned_video_plays_upright_in_ranges(world):
    client, url = world.client("viewer"), f"/api/sightings/{world.filmed(world.video(rotation=90))}/clip"
    whole = client.get(url).content
    pixels = decoded(whole)[0][1]
    assert pixels.shape == (160, 120, 3)
    assert pixels[-10, 10, 0] > 200
    for asked, part in (("10-19", whole[10:20]), ("100-", whole[100:]), ("-5", whole[-5:]), ("0-", whole)):
        response = client.get(url, headers={"Range": f"bytes={asked}"})
        assert (response.status_code, response.content) == (206, part)
    assert client.get(url, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


def test_a_live_sighting_plays_from_its_kept_clip(world):
    feed, client = add_feed(world.store, kind="live"), world.client("viewer")
    sighting = add_sighting(world.store, feed, {"hat=yes": 0.9}, at_s=1003, seconds=2)
    assert client.ok("GET", f"/api/sightings/{sighting}")["clip"] is None
    assert client.get(f"/api/sightings/{sighting}/clip").status_code == 404
    kept = ClipKept(sighting=sighting, blob="clip", start_offset_us=1000 * 10**6)
    world.store.append([kept], [Blob("clip", sighting, world.video(codec="libx265").read_bytes())])
    clip = client.ok("GET", f"/api/sightings/{sighting}")["clip"]
    assert clip["offset"] == 1001
    assert second_shown(decoded(client.get(clip["url"]).content)[0][1]) == pytest.approx(1, abs=0.01)
    parts = client.ok("GET", f"/api/sightings/{sighting}/footage")["parts"]
    assert [(part["offset"], part["length_s"]) for part in parts] == [(1000, 1), (1001, 6), (1007, 3)]
    case = world.site.cases.open("theft").id
    world.site.cases.collect(case, sighting)
    archive = ZipFile(io.BytesIO(world.client().get(f"/api/cases/{case}/export").content))
    assert len(decoded(archive.read("clips/001-lobby.mp4"))) == 61


def test_a_moved_changed_or_erased_source_is_never_shown(world):
    path, client = world.video(), world.client("viewer")
    url = f"/api/sightings/{world.filmed(path)}"
    path.rename(world.folder / "moved.mp4")
    assert "index it again from its new place" in client.get(f"{url}/clip").json()["error"]["message"]
    world.video()
    response = client.get(f"{url}/clip")
    assert (response.status_code, "has changed" in response.text) == (409, True)
    shutil.copy(world.folder / "moved.mp4", path)
    assert client.get(f"{url}/clip").ok
    world.store.erasure.erase(t.sightings.c.camera == "lobby", "asked")
    assert {client.get(f"{url}/{part}").status_code for part in ("clip", "frame", "thumbnail")} == {404}


def test_a_photo_has_an_original_and_no_clip(world):
    path, client = world.folder / "=a b.png", world.client("viewer")
    cv2.imwrite(str(path), np.full((300, 400, 3), 90, np.uint8))
    sighting = client.ok("GET", f"/api/sightings/{world.filmed(path, source='photos', seconds=0)}")
    assert sighting["clip"] is None
    assert client.get(sighting["original"]).content == path.read_bytes()
    assert picture(client.get(sighting["frame"], params={"size": 200})).shape == (150, 200, 3)
    assert picture(client.get("/api/cameras/lobby/picture")).shape == (300, 400, 3)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_an_export_is_complete_and_keeps_awkward_names_as_text(world):
    client = world.client()
    case = client.ok("POST", "/api/cases", {"name": AWKWARD[0], "note": AWKWARD[3]})["id"]
    for number, name in enumerate(AWKWARD):
        path = world.video(f"{number}<b>#+.mp4")
        reason = {"search": {"q": "red jacket"}, "note": name}
        client.ok("PUT", f"/api/cases/{case}/sightings/{world.filmed(path, name, at_s=number, seconds=1)}", reason)
    path.unlink()

    response = client.get(f"/api/cases/{case}/export")
    assert not set(response.headers["Content-Disposition"]) & set('<>"/')
    archive = ZipFile(io.BytesIO(response.content))
    manifest = json.loads(archive.read("manifest.json"))
    files = set(archive.namelist()) - {"manifest.json"}
    assert manifest["sha256"] == {name: hashlib.sha256(archive.read(name)).hexdigest() for name in files}
    assert all(len(PurePosixPath(name).parts) <= 2 and not set(name) & set("<>\"'\\#=") for name in files)
    assert not any(".." in name for name in files)

    first, *_, last = manifest["sightings"]
    assert first["source_fingerprint"] == hashlib.sha256((world.folder / "0<b>#+.mp4").read_bytes()).hexdigest()
    assert first["item"]["finding"]["search"]["q"] == "red jacket"
    assert first["item"]["finding"]["models"] == {"detector": "scout", "siglip": "made-up"}
    assert len(decoded(archive.read(first["clips"][0]["file"]))) == 31
    assert (list(last["files"]), len(last["problems"])) == (["person"], 1)

    rows = list(csv.DictReader(io.StringIO(archive.read("sightings.csv").decode("utf-8-sig"))))
    assert [row["camera"] for row in rows] == [name.replace("=", "'=") for name in AWKWARD]
    assert [row["note"] for row in rows] == [row["camera"] for row in rows]
    report = Page(archive.read("report.html").decode())
    assert not report.tags & {"script", "b"}
    assert all(name in report.text for name in AWKWARD)


def test_a_pass_that_spans_two_files_is_exported_whole(world):
    client = world.client()
    first, second = (world.filmed(world.video(f"{at_s}.mp4"), at_s=at_s, seconds=1) for at_s in (1, 3))
    case = f"/api/cases/{client.ok('POST', '/api/cases', {'name': 'theft'})['id']}"
    client.ok("PUT", f"{case}/sightings/{first}", {})
    whole = world.server.library.footage(second, world.site.viewer).number
    world.store.append([Joined(sighting=sighting, whole=whole) for sighting in (first, second)])
    manifest = json.loads(ZipFile(io.BytesIO(client.get(f"{case}/export").content)).read("manifest.json"))
    assert [clip["source"][-5:] for clip in manifest["sightings"][0]["clips"]] == ["1.mp4", "3.mp4"]
    client.ok("DELETE", f"{case}/sightings/{second}")
    assert client.ok("GET", case)["items"] == []


def test_cases_survive_a_rebuild_and_lose_what_is_erased(world):
    client, kept, erased = world.client(), world.sighting(), world.sighting("vault")
    case = f"/api/cases/{client.ok('POST', '/api/cases', {'name': 'theft'})['id']}"
    for sighting in (kept, erased):
        client.ok("PUT", f"{case}/sightings/{sighting}", {"note": f"about {sighting}"})
    world.store.erasure.erase(t.sightings.c.id == erased, "asked")
    before = projections(world.store)
    world.store.rebuild()
    assert projections(world.store) == before
    assert [item["note"] for item in client.ok("GET", case)["items"]] == [f"about {kept}"]


def test_awkward_names_can_be_used_in_paths(world):
    admin = world.client("admin")
    for name in AWKWARD:
        for kind, body in (("watches", {"query": "hat"}), ("cameras", {}), ("tokens", {})):
            admin.ok("POST", f"/api/{kind}", {"name": name} | body)
            assert name in [entry["name"] for entry in admin.ok("GET", f"/api/{kind}")[kind]]
            admin.ok("DELETE", f"/api/{kind}/{segment(name)}")


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("b.mkv", "libx265"), ("c.avi", "libx264")])
def test_a_recording_is_entered_near_the_moment_with_the_times_of_a_whole_reading(world, name, codec):
    files = world.site.registry.sources["files"]
    feed = files.open(str(world.video(name, codec)))
    whole, part = (
        [(p.at_us, bytes(p.data)) for p in read] for read in (files.read(feed), files.read_from(feed, 8 * 10**6))
    )
    assert 20 <= len(part) <= 65
    assert part == whole[-len(part) :]


def test_a_transport_stream_is_entered_near_the_moment_unless_its_clock_starts_again(world):
    files, path = world.site.registry.sources["files"], world.video("a.ts")
    (joined := world.folder / "joined.ts").write_bytes(2 * path.read_bytes())
    for each, length_s, most in ((path, 10, 75), (joined, 20, 200)):
        sighting = world.filmed(each)
        feed = world.server.library.footage(sighting, world.site.viewer).feed_id
        world.store.append([Covered(feed=feed, since_offset_us=0, until_offset_us=length_s * 10**6)])
        world.store.append([FeedFinished(feed=feed)])
        feed = world.server.library.footage(sighting, world.site.viewer).feed
        whole, part = (
            [(p.at_us, bytes(p.data)) for p in read] for read in (files.read(feed), files.read_from(feed, 9 * 10**6))
        )
        assert (len(part) <= most, part) == (True, whole[-len(part) :])
        assert part[0][0] <= 7.5 * 10**6


def test_chosen_sightings_download_as_people_faces_or_whole_pictures(world):
    path = world.folder / "group.png"
    cv2.imwrite(str(path), np.zeros((48, 64, 3), np.uint8))
    first = world.filmed(path, source="photos")
    second = add_sighting(world.store, world.server.library.footage(first, world.site.viewer).feed_id, {"hat=yes": 1})
    view = Viewed(sighting=first, offset_us=0, box_xyxy=(0, 0, 9, 9), quality=0, person=None, face="f", face_px=40)
    world.store.append([view], [Blob("f", first, b"a face")])
    chosen, client = [first, second, world.filmed(world.video()), world.sighting()], world.client()

    def files(show):
        with ZipFile(
            io.BytesIO(client.get("/api/pictures", params={"sighting": chosen, "show": show}).content)
        ) as zip_:
            return {name: zip_.read(name) for name in zip_.namelist()}

    assert list(files("people").values()) == [JPEG] * 4
    assert list(files("faces").values()) == [b"a face", JPEG, JPEG, JPEG]
    pictures = files("pictures")
    assert list(pictures) == ["001-group.png", f"003-lobby-{chosen[2]}.jpg", "missing.txt"]
    assert pictures["001-group.png"] == path.read_bytes()
    assert chosen[3].encode() in pictures["missing.txt"]


def test_only_an_admin_changes_a_known_time_and_the_whole_file_moves(world):
    feed = add_feed(world.store)
    first, second = (add_sighting(world.store, feed, {"hat=yes": 1}, at_s=at_s) for at_s in (10, 70))
    path, moment, admin = f"/api/sightings/{first}/start", {"start": "2026-07-01T09:00"}, world.client("admin")
    assert world.client().put(path, json=moment).status_code == 403
    admin.ok("PUT", path, moment)
    assert admin.ok("GET", f"/api/sightings/{second}")["start"] == "2026-07-01T07:01:00Z"

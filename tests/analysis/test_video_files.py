import socket
from fractions import Fraction
from zoneinfo import ZoneInfo

import cv2
import numpy as np
import pytest
from staging import packets, record, sightings

from passerby.core.config import Config
from passerby.core.registry import Registry
from passerby.core.sdk import SourceError
from passerby.core.sources import find_feeds
from passerby.plugins.sources.files.videos import Files

BLANK = [np.zeros((48, 64, 3), np.uint8)] * 30


@pytest.fixture
def files():
    return Files(ZoneInfo("UTC"))


def test_a_folder_gives_its_videos_in_order_and_a_named_file_is_tried_whatever_its_suffix(files, tmp_path):
    for name in ("b.MP4", "a.mkv", "sub/c.avi", ".hidden.mp4", ".trash/d.mp4", "export.bin", "photo.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(files.find(str(tmp_path))) == [str(tmp_path / name) for name in ("a.mkv", "b.MP4", "sub/c.avi")]
    for name, source in {"export.bin": "files", "photo.jpg": "photos"}.items():
        assert find_feeds(Registry(Config()), str(tmp_path / name)) == ({str(tmp_path / name): source}, [])
    assert list(files.find(str(tmp_path / "photo.jpg"))) == []


def test_the_fingerprint_follows_all_of_the_content_and_not_the_name(files, tmp_path):
    video, filler = record(tmp_path / "a.mp4", BLANK).read_bytes(), bytes(2**20)
    for name, middle in {"b.mp4": b"1", "c.mp4": b"1", "d.mp4": b"2"}.items():
        (tmp_path / name).write_bytes(video + filler + middle + filler)
    b, c, d = (files.open(str(tmp_path / name)).fingerprint for name in ("b.mp4", "c.mp4", "d.mp4"))
    assert b == c != d


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"Dear diary,\n" * 500, "not a video")])
def test_what_is_no_video_is_refused_with_the_cause(files, tmp_path, content, cause):
    (tmp_path / "x.mp4").write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        files.open(str(tmp_path / "x.mp4"))


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_leads_neither_to_the_network_nor_to_other_files(files, tmp_path, name):
    record(tmp_path / "private.ts", BLANK)
    with socket.create_server(("127.0.0.1", 0)) as server:
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        for playlist in (hls.format(url), hls.format("private.ts"), "ffconcat version 1.0\nfile private.ts\n"):
            (tmp_path / name).write_text(playlist)
            with pytest.raises(SourceError, match="not a video"):
                files.open(str(tmp_path / name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_time_runs_on_through_recordings_that_were_joined_end_to_end(tmp_path):
    clip = record(tmp_path / "joined.ts", BLANK)
    clip.write_bytes(clip.read_bytes() * 2)
    assert [packet.at_us for packet in packets(clip)] == [number * 100_000 for number in range(60)]


@pytest.mark.parametrize(
    ("store", "prepare"),
    [
        (lambda image: cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE), lambda stream: stream.set_display_rotation(90)),
        (lambda image: cv2.rotate(image, cv2.ROTATE_180), lambda stream: stream.set_display_rotation(180)),
        (
            lambda image: cv2.resize(image, None, fx=0.5, fy=1),
            lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(2)),
        ),
    ],
    ids=["on its side", "upside down", "wide pixels"],
)
def test_people_come_out_upright_and_in_true_proportions(steps, stage, tmp_path, store, prepare):
    film = [store(image) for image in stage.walk(stage.backdrop(), 5, y=120)]
    (sighting,) = sightings(steps(packets(record(tmp_path / "odd.mp4", film, prepare=prepare))))
    assert sighting.xs[0] < 100 < 540 < sighting.xs[-1]
    assert np.median([look.box_xyxy[1::2] for look in sighting.looks], axis=0) == pytest.approx((70, 170), abs=10)

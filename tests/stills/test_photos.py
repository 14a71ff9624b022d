import io
import os
import struct
import zlib
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import IFD, Base

from passerby.core.config import Config
from passerby.core.registry import Registry
from passerby.core.sdk import SourceError

RED_BGR, BLUE_BGR = (0, 0, 255), (255, 0, 0)


@pytest.fixture(scope="module")
def photos():
    pillow_heif.register_heif_opener()
    return Registry(Config(timezone=ZoneInfo("Europe/Berlin"))).sources["photos"]


def flag():
    """Blue, with a red top left corner."""
    picture = Image.new("RGB", (96, 64), "blue")
    picture.paste("red", (0, 0, 48, 32))
    return picture


def pixels(photos, path):
    (picture,) = photos.read(photos.open(str(path)))
    return picture.image


def assert_is_flag(image):
    assert (image.shape, image.dtype) == ((64, 96, 3), np.uint8)
    corners = image[[8, 8, 56, 56], [8, 88, 8, 88]]
    np.testing.assert_allclose(corners, [RED_BGR, BLUE_BGR, BLUE_BGR, BLUE_BGR], atol=12)


@pytest.mark.parametrize("suffix", ["jpg", "JPEG", "png", "webp", "tif", "avif", "heic", "bmp"])
def test_every_format_is_found_and_read(photos, tmp_path, suffix):
    flag().save(tmp_path / f"a.{suffix}")
    (location,) = photos.find(str(tmp_path))
    assert_is_flag(pixels(photos, location))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(3, Image.Transpose.ROTATE_180), (5, Image.Transpose.TRANSPOSE), (6, Image.Transpose.ROTATE_90)],
)
def test_rotated_photo_is_read_upright(photos, tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    flag().transpose(stored).save(tmp_path / f"a.{suffix}", exif=exif.tobytes())
    assert_is_flag(pixels(photos, tmp_path / f"a.{suffix}"))


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "a.jpg"), ("P", "a.png"), ("RGBA", "a.png")])
def test_other_colour_modes_keep_their_colours(photos, tmp_path, mode, name):
    flag().convert(mode).save(tmp_path / name)
    assert_is_flag(pixels(photos, tmp_path / name))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bit_grey_is_scaled_not_clipped(photos, tmp_path, name):
    Image.fromarray(np.full((8, 8), 0x4000, np.uint16)).save(tmp_path / name)
    assert (pixels(photos, tmp_path / name) == 0x40).all()


def test_what_is_transparent_is_white(photos, tmp_path):
    Image.new("RGBA", (8, 8), (255, 0, 0, 0)).save(tmp_path / "a.png")
    assert (pixels(photos, tmp_path / "a.png") == 255).all()


def test_folders_are_searched_in_order_without_hidden_or_other_files(photos, tmp_path):
    for name in ["b.jpg", "a.PNG", "trip/c.jpg", "._b.jpg", ".cache/d.jpg", "notes.txt", "clip.mp4"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(photos.find(str(tmp_path))) == [str(tmp_path / name) for name in ["a.PNG", "b.jpg", "trip/c.jpg"]]
    assert list(photos.find("rtsp://camera/stream.jpg")) == []


def test_copies_share_a_fingerprint(photos, tmp_path):
    for name, picture in {"a.png": flag(), "copy.png": flag(), "other.png": flag().rotate(180)}.items():
        picture.save(tmp_path / name)
    a, copy, other = (photos.open(location).fingerprint for location in photos.find(str(tmp_path)))
    assert a == copy != other


@pytest.mark.parametrize(
    ("tags", "utc", "is_guess"),
    [
        ({Base.DateTimeOriginal: "2026:07:01 12:00:00"}, "2026-07-01T10:00", False),
        ({Base.DateTimeOriginal: "2026:01:01 12:00:00", Base.OffsetTimeOriginal: "   :  "}, "2026-01-01T11:00", False),
        ({Base.DateTimeOriginal: "2026:07:01 12:00:00", Base.OffsetTimeOriginal: "-05:00"}, "2026-07-01T17:00", False),
        (
            {Base.DateTimeOriginal: "2026:07:01 12:00:00", Base.SubsecTimeOriginal: "05"},
            "2026-07-01T10:00:00.05",
            False,
        ),
        ({Base.DateTimeDigitized: "2026:07:01 12:00:00"}, "2026-07-01T10:00", False),
        ({Base.DateTime: "2026:07:01 12:00:00"}, "2026-07-01T10:00", True),
        ({Base.DateTimeOriginal: "0000:00:00 00:00:00"}, "2001-09-09T01:46:40", True),
        ({Base.DateTimeOriginal: "1970:01:01 00:03:00"}, "2001-09-09T01:46:40", True),
        ({Base.DateTimeOriginal: "2026:10:25 02:30:00"}, "2026-10-25T00:30", True),
        (
            {Base.MakerNote: b"\1\xf1" + bytes(20) + struct.pack("<6H", 9, 4, 12, 7, 1, 2026)},
            "2026-07-01T10:04:09",
            False,
        ),
        ({}, "2001-09-09T01:46:40", True),
    ],
)
def test_time_comes_from_exif_or_is_a_guess(photos, tmp_path, tags, utc, is_guess):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update(tags)
    flag().save(tmp_path / "a.jpg", exif=exif)
    os.utime(tmp_path / "a.jpg", (1e9, 1e9))
    feed = photos.open(str(tmp_path / "a.jpg"))
    assert feed.start_us == round(datetime.fromisoformat(utc).replace(tzinfo=UTC).timestamp() * 1e6)
    assert feed.start_is_guess == is_guess


def test_time_in_xmp_alone_is_read(photos, tmp_path):
    flag().save(tmp_path / "a.jpg", xmp=b'<rdf:Description xmp:CreateDate="2009-03-06T22:15:00-07:00"/>')
    assert photos.open(str(tmp_path / "a.jpg")).start_us / 1e6 == datetime(2009, 3, 7, 5, 15, tzinfo=UTC).timestamp()


def encoded(format_name):
    file = io.BytesIO()
    flag().save(file, format_name)
    return file.getvalue()


def billion_pixel_png():
    png = encoded("PNG")
    header = b"IHDR" + struct.pack(">II", 40_000, 25_000) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"Dear diary", "not a picture"), (billion_pixel_png(), "178 megapixels")],
    ids=["empty", "text", "huge"],
)
def test_bad_file_is_refused_before_decoding(photos, tmp_path, content, cause):
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(SourceError, match=rf"a\.png: .*{cause}"):
        photos.open(str(tmp_path / "a.png"))


def test_half_copied_photo_is_reported_as_damaged(photos, tmp_path):
    (tmp_path / "a.jpg").write_bytes(encoded("JPEG")[:-60])
    with pytest.raises(SourceError, match="damaged"):
        pixels(photos, tmp_path / "a.jpg")


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "BMP"])
def test_corrupt_photo_gives_a_picture_or_a_message(photos, tmp_path, format_name):
    whole = encoded(format_name)

    @settings(derandomize=True, max_examples=60, deadline=None, database=None)
    @given(st.integers(0, min(len(whole), 400) - 1), st.integers(0, 255))
    def check(position, byte):
        (tmp_path / "a.jpg").write_bytes(whole[:position] + bytes([byte]) + whole[position + 1 :])
        try:
            image = pixels(photos, tmp_path / "a.jpg")
        except SourceError:
            return
        assert image.shape[2] == 3

    check()

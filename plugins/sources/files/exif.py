"""When and where a photo says that it was taken."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import PIL.Image

# Scans are dated back to when they were taken, but no camera's clock starts at these.
UNSET = ("1904-01-01", "1970-01-01", "1980-01-01")
YEARS = range(1826, 2100)
RECONYX = b"\x01\xf1"


def taken(photo: "PIL.Image.Image") -> tuple[datetime, bool] | None:
    """The best time that it holds, with a zone if it gives one, and whether that is only when it was last edited."""
    for text, offset, is_edit in _times(photo):
        # Cameras write blanks or zeros for what they do not know.
        with suppress(ValueError):
            moment = datetime.fromisoformat(re.sub(r"^(\d{4})[:/](\d\d)[:/]", r"\1-\2-", text))
            with suppress(ValueError):
                moment = moment.replace(tzinfo=datetime.strptime(offset, "%z").tzinfo)
            if moment.year in YEARS and str(moment.date()) not in UNSET:
                return moment, is_edit or ":" not in text[10:]
    return None


def place(photo: "PIL.Image.Image") -> tuple[float, float] | None:
    """Latitude and longitude."""
    from PIL.ExifTags import GPS, IFD

    tags = photo.getexif().get_ifd(IFD.GPSInfo)
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        north = _degrees(tags[GPS.GPSLatitude], tags[GPS.GPSLatitudeRef])
        east = _degrees(tags[GPS.GPSLongitude], tags[GPS.GPSLongitudeRef])
        # Zeros are what a receiver with no fix writes.
        if abs(north) <= 90 and abs(east) <= 180 and (north or east):
            return north, east
    return None


def _degrees(parts: Any, side: object) -> float:
    size = sum(float(part) / 60**power for power, part in enumerate(parts))
    return -size if str(side).upper().startswith(("S", "W")) else size


def _times(photo: "PIL.Image.Image") -> Iterator[tuple[str, str, bool]]:
    """Each time, best first, with its offset and whether it is that of an edit."""
    from PIL.ExifTags import IFD, Base

    exif = photo.getexif()
    tags: dict[int, Any] = {**exif, **exif.get_ifd(IFD.Exif)}

    def written(*which: int) -> tuple[str, str]:
        clock, fraction, offset = (str(tags.get(tag, "")).strip("\0 ") for tag in which)
        return f"{clock}.{fraction}" if fraction.isdecimal() else clock, offset

    yield *written(Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal), False
    yield *written(Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized), False
    # Reconyx's HyperFire trail cameras write the time in their maker's note alone.
    if isinstance(note := tags.get(Base.MakerNote), bytes) and note.startswith(RECONYX) and len(note) >= 34:
        second, minute, hour, month, day, year = struct.unpack_from("<6H", note, 22)
        yield f"{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}", "", False
    xmp = photo.info.get("xmp")
    for name in (b"exif:DateTimeOriginal", b"photoshop:DateCreated", b"(?:xmp|xap):CreateDate"):
        if isinstance(xmp, bytes) and (match := re.search(name + rb"""(?:=["']|>)([-+:.\dTZ]+)""", xmp)):
            yield match[1].decode(), "", False
    yield *written(Base.DateTime, Base.SubsecTime, Base.OffsetTime), True

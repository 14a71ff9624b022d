"""When and where a photo says that it was taken."""

import re
import struct
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

from .clocks import Claim, Hint

if TYPE_CHECKING:
    import PIL.Image

# Scans are dated back to when they were taken, but no camera's clock starts at these.
UNSET = ("1904-01-01", "1970-01-01", "1980-01-01")
YEARS = range(1826, 2100)
RECONYX = b"\x01\xf1"
XML_TIMES = (
    *(b"exif:DateTimeOriginal", b"photoshop:DateCreated", b"(?:xmp|xap):CreateDate"),
    *(b"<CreationDate value", rb"</RecordingToken>\s*<StartTime"),
)


def taken(photo: "PIL.Image.Image") -> Claim | Hint | None:
    """The best time that it holds. That of its last edit is only a hint."""
    from PIL.ExifTags import IFD, Base

    exif = photo.getexif()
    tags: dict[int, Any] = {**exif, **exif.get_ifd(IFD.Exif)}

    def tagged(*which: int) -> datetime | None:
        clock, fraction, offset = (str(tags.get(tag, "")).strip("\0 ") for tag in which)
        text = f"{clock}.{fraction}" if fraction.isdecimal() else clock
        return (written(text + offset) or written(text)) if ":" in clock[10:] else None

    moment = tagged(Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal)
    moment = moment or tagged(Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized)
    # Reconyx's HyperFire trail cameras write the time in their maker's note alone.
    if isinstance(note := tags.get(Base.MakerNote), bytes) and note.startswith(RECONYX) and len(note) >= 34:
        second, minute, hour, month, day, year = struct.unpack_from("<6H", note, 22)
        moment = moment or written(f"{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
    if moment:
        return Claim((moment,), knows_zone=bool(moment.tzinfo))
    if isinstance(xmp := photo.info.get("xmp"), bytes) and (said := xml_time(xmp)):
        return said
    day_only = written(str(tags.get(Base.DateTimeOriginal, "")).strip("\0 "))
    edited = day_only or tagged(Base.DateTime, Base.SubsecTime, Base.OffsetTime)
    return Hint(edited, is_loose=True) if edited else None


def xml_time(text: bytes) -> Claim | Hint | None:
    for name in XML_TIMES:
        if (match := re.search(name + rb"""(?:=["']|>)([-+:.\dTZ]+)""", text)) and (at := written(match[1].decode())):
            return Claim((at,), knows_zone=bool(at.tzinfo)) if b"T" in match[1] else Hint(at, is_loose=True)
    return None


def written(text: str) -> datetime | None:
    """Cameras write blanks or zeros for what they do not know."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(re.sub(r"^(\d{4})[:/](\d\d)[:/]", r"\1-\2-", text))
        if moment.year in YEARS and str(moment.date()) not in UNSET:
            return moment
    return None


def on_earth(north: float, east: float) -> tuple[float, float] | None:
    """Zeros are what a receiver with no fix writes."""
    return (north, east) if abs(north) <= 90 and abs(east) <= 180 and (north or east) else None


def place(photo: "PIL.Image.Image") -> tuple[float, float] | None:
    """Latitude and longitude."""
    from PIL.ExifTags import GPS, IFD

    tags = photo.getexif().get_ifd(IFD.GPSInfo)
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        north = _degrees(tags[GPS.GPSLatitude], tags[GPS.GPSLatitudeRef])
        return on_earth(north, _degrees(tags[GPS.GPSLongitude], tags[GPS.GPSLongitudeRef]))
    return None


def _degrees(parts: Any, side: object) -> float:
    size = sum(float(part) / 60**power for power, part in enumerate(parts))
    return -size if str(side).upper().startswith(("S", "W")) else size

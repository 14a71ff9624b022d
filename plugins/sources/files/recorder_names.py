"""Reads the camera and the start time from the names that recorders give their files."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import PurePath

from .clocks import YEARS

_DAY = r"(?P<year>\d{4})(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
_DAY_BEFORE_YEAR = r"(?P<first>\d\d?)(?P<dash>[-_.])(?P<other>\d\d?)(?P=dash)(?P<year>\d{4})"
_THEN = r"(?:[ _]at[ _]|(?P<iso>T)|[-_ .,]{0,3})"
# An hour has one digit only where a mark follows it.
_HOUR = r"(?P<hour>\d\d|(?<!\d)\d(?=[-_.:]\d\d[-_.:]))"
_CLOCK = rf"{_HOUR}(?P<colon>[-_.:]?|h)(?P<minute>\d\d)(?:(?P=colon)|m|min)(?P<second>\d\d)"
_FRACTION = r"(?:(?:\.|-(?=\d{6}$|\d{3}Z)|(?=\d{3}(?!\d)))(?P<fraction>\d{1,6}))?(?!\d)"
_HALF = r"(?:[-_ \u202f]?(?P<half>[ap])m(?![a-z]))?"
# Outside the ISO form, "-1500" is the time at which the file ends.
_ZONE = (
    r"(?P<zone>Z(?![a-z])|[ _(]{0,2}(?:UTC|GMT)(?:[-+]\d\d?(?:[:_]?\d\d)?(?!\d)|(?![-+\w]))"
    r"|\+\d\d[:_]?\d\d(?!\d)|(?(iso)-(?:0\d|1[012])[:_]?[03]0(?!\d)))?"
)
_REST = r"(?:[-_ ]+(?P<after>(?:cam|camera|ch|channel)[-_ ]?\d{1,3})(?![a-z\d]))?[^/]*$"
_NAME = r"(?P<name>[^/]*?)(?<!\d)"
_PATTERNS = (
    # Frigate: 2026-12-26/13/lobby/04.10
    rf"/{_DAY}/(?P<hour>\d\d)/(?P<own>[^/]+)/(?P<minute>\d\d)\.(?P<second>\d\d)(?P<utc>)$",
    # Dahua's own storage: 2026-12-26/001/dav/14/14.04.10-14.59.59[M][0@0][0]
    rf"/{_DAY}/(?P<channel>\d+)/(?:dav|mp4)/\d\d/{_CLOCK}-[^/]*$",
    # Most others: a name, the day and the time, and perhaps a fraction of a second.
    rf"/{_NAME}{_DAY}{_THEN}{_CLOCK}{_FRACTION}{_HALF}{_ZONE}{_REST}",
    # UniFi, and exports in a country's own order: Front Door - 12-26-2026, 2.04.10pm
    rf"/{_NAME}{_DAY_BEFORE_YEAR}(?P<comma>,)?{_THEN}{_CLOCK}{_FRACTION}{_HALF}{_ZONE}{_REST}",
    # A folder for each day: lobby/2026-12-26/14-04-10
    rf"/{_DAY}/(?:\d\d/)?{_CLOCK}(?:-\d\d\.\d\d\.\d\d[^/]*)?$",
    # ZoneMinder: 3/2026-12-26/1841/1841-video
    rf"/{_DAY}/(?P<event>\d+)/(?P=event)-video(?:\.\w+)?$",
)
_NO_CAMERA = r"(?:VID|PXL|IMG|MOV|MVI|DJI|video|clip|rec|recording|Rec[MS]\w{2})?"
_DATED_FOLDER = (
    r"(?:Mp4)?Record|(?:19|20)\d\d(?:[-_.]?\d\d){0,2}|(?:19|20)\d\d(?:[-_.]?\d\d){2}(?:[-_ T]\d\d[^/]*|[AP]M)"
)


@dataclass(frozen=True)
class Named:
    camera: str | None
    day: date
    start: datetime | None
    """On the recorder's own clock, unless it has a zone. None if the name gives only the day."""
    is_summer: bool | None = None
    """Whether the clock was on summer time, if the name says."""


def read_name(path: PurePath) -> Named | None:
    text = f"/{path.with_suffix('').as_posix().lstrip('/')}" if path.name else ""
    for pattern in _PATTERNS:
        if match := re.search(pattern, text, re.IGNORECASE | re.ASCII):
            # A serial number can look like a date.
            with suppress(ValueError):
                return _named(
                    {key: value for key, value in match.groupdict().items() if value is not None}, text[: match.start()]
                )
    return None


def _named(parts: dict[str, str], folder: str) -> Named:
    day = _day(parts)
    if day.year not in YEARS:
        raise ValueError(day)
    typed = parts.get("name", "")
    name = re.sub(r"(?:_DST|_main|_extra\d?)?[-_ .,(\[]*$", "", typed)
    if "own" in parts:
        camera: str | None = parts["own"]
    elif "channel" in parts:
        camera = "-".join(filter(None, (_undated(folder), parts["channel"])))
    elif re.fullmatch(_NO_CAMERA, name, re.IGNORECASE):
        camera = parts.get("after") or _undated(folder)
    else:
        camera = name
    start = _start(day, parts, is_utc="utc" in parts or name == "PXL") if "hour" in parts else None
    is_summer = typed.endswith("DST") if re.match(r"Rec[MS]\w{2}_", typed) else None
    return Named(camera if camera and camera.isprintable() and camera.strip() else None, day, start, is_summer)


def _day(parts: dict[str, str]) -> date:
    """Where the year comes last, only UniFi's comma, dots or a number over 12 tell the day from the month."""
    if "first" not in parts:
        return date(int(parts["year"]), int(parts["month"]), int(parts["day"]))
    first, other = int(parts["first"]), int(parts["other"])
    is_day_first = first > 12 or (other <= 12 and parts["dash"] == ".")
    if not (is_day_first or other > 12 or first == other or "comma" in parts):
        raise ValueError(first, other)
    return date(int(parts["year"]), *((other, first) if is_day_first else (first, other)))


def _start(day: date, parts: dict[str, str], *, is_utc: bool) -> datetime:
    hour, minute, second = (int(parts[key]) for key in ("hour", "minute", "second"))
    if "half" in parts and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    zone = UTC if is_utc or parts.get("zone") else None
    if offset := re.search(r"([-+])(\d\d?)[:_]?(\d\d)?$", parts.get("zone", "")):
        zone = timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    microsecond = int(parts.get("fraction", "").ljust(6, "0"))
    return datetime(day.year, day.month, day.day, hour, minute, second, microsecond, zone)


def _undated(folder: str) -> str:
    """The innermost folder that is not named for a year, month, day or hour."""
    return re.sub(rf"(?:/(?:{_DATED_FOLDER})(?:/\d\d){{0,3}})+$", "", folder).rpartition("/")[2]

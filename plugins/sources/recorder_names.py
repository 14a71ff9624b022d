"""Reads the camera and the start time from the names that recorders give their files."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import PurePath

from passerby.plugins.sources.clocks import YEARS

_DAY = r"(?P<year>\d{4})(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
_CLOCK = r"(?P<hour>\d\d)(?P<colon>[-_.:]?|h)(?P<minute>\d\d)(?:(?P=colon)|m)(?P<second>\d\d)"
_HALF = r"(?:[ _\u202f]?(?P<half>[ap])m(?![a-z]))?"
_ZONE = r"(?P<zone>Z(?![a-z])|[ _]?(?:UTC|GMT)(?![-+\w])|(?: ?(?:UTC|GMT)|(?=\+))[-+]\d\d:?\d\d(?!\d))?"
_NAME = r"(?P<name>[^/]*?)(?<!\d)"
_PATTERNS = (
    # Frigate: 2026-12-26/13/lobby/04.10
    rf"/{_DAY}/(?P<hour>\d\d)/(?P<own>[^/]+)/(?P<minute>\d\d)\.(?P<second>\d\d)(?P<utc>)$",
    # Dahua's own storage: 2026-12-26/001/dav/14/14.04.10-14.59.59[M][0@0][0]
    rf"/{_DAY}/(?P<channel>\d+)/(?:dav|mp4)/\d\d/{_CLOCK}-[^/]*$",
    # UniFi: Front Door - 12-26-2026, 2.04.10pm
    rf"/{_NAME}(?P<month>\d\d?)-(?P<day>\d\d?)-(?P<year>\d{{4}}), (?P<hour>\d\d?)\.(?P<minute>\d\d)\.(?P<second>\d\d)"
    rf"{_HALF}{_ZONE}[^/]*$",
    # Most others: a name, the day and the time, and perhaps a fraction of a second.
    rf"/{_NAME}{_DAY}(?:[-_T .]|[ _]at[ _])?{_CLOCK}"
    rf"(?:(?:\.|-(?=\d{{6}}$)|(?=\d{{3}}(?!\d)))(?P<fraction>\d{{1,6}}))?(?!\d){_HALF}{_ZONE}[^/]*$",
    # A folder for each day: lobby/2026-12-26/14-04-10
    rf"/{_DAY}/(?:\d\d/)?{_CLOCK}$",
    # ZoneMinder: 3/2026-12-26/1841/1841-video
    rf"/{_DAY}/(?P<event>\d+)/(?P=event)-video(?:\.\w+)?$",
)
_NO_CAMERA = r"(?:VID|PXL|IMG|MOV|MVI|DJI|video|clip|rec|recording|Rec[MS]\w{2})?"
_DATED_FOLDER = r"(?:Mp4)?Record|(?:19|20)\d\d(?:[-_.]?\d\d){0,2}"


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
    day = date(int(parts["year"]), int(parts["month"]), int(parts["day"]))
    if day.year not in YEARS:
        raise ValueError(day)
    typed = parts.get("name", "")
    name = re.sub(r"(?:_DST|_main|_extra\d?)?[-_ .,(\[]*$", "", typed)
    if "own" in parts:
        camera: str | None = parts["own"]
    elif "channel" in parts:
        camera = "-".join(filter(None, (_undated(folder), parts["channel"])))
    else:
        camera = _undated(folder) if re.fullmatch(_NO_CAMERA, name, re.IGNORECASE) else name
    start = _start(day, parts, is_utc="utc" in parts or name == "PXL") if "hour" in parts else None
    is_summer = typed.endswith("DST") if re.match(r"Rec[MS]\w{2}_", typed) else None
    return Named(camera if camera and camera.isprintable() and camera.strip() else None, day, start, is_summer)


def _start(day: date, parts: dict[str, str], *, is_utc: bool) -> datetime:
    hour, minute, second = (int(parts[key]) for key in ("hour", "minute", "second"))
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    zone = UTC if is_utc or "zone" in parts else None
    if offset := re.search(r"[-+].*", parts.get("zone", "")):
        zone = datetime.strptime(offset[0], "%z").tzinfo  # type: ignore[assignment]
    microsecond = int(parts.get("fraction", "").ljust(6, "0"))
    return datetime(day.year, day.month, day.day, hour, minute, second, microsecond, zone)


def _undated(folder: str) -> str:
    """The innermost folder that is not named for a year, month, day or hour."""
    return re.sub(rf"(?:/(?:{_DATED_FOLDER})(?:/\d\d){{0,3}})+$", "", folder).rpartition("/")[2]

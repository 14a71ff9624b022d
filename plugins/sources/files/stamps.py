"""Finds a date, and perhaps a time of day, in the name of one file or folder."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta, timezone

from .clocks import AHEAD_S, YEARS

DAY_S = 86400
FIRST_EPOCH_S = 1_200_000_000
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?<![a-z])(?:{'|'.join(MONTHS)})(?:[a-z]?uary|ch|il|[ey]|ust|t|t?ember|ober)?(?![a-z])"

_LONG_YEARS = (
    # 20261226, 2026-12-26, a dashcam's 2026_1226, Yi's 2026Y12M26D
    r"(?P<year>\d{4})[-_.Y年]?(?P<month>\d\d)[-_.M月]?(?P<day>\d\d)(?:日|D(?=\d\dH))?",
    rf"(?P<year>\d{{4}})[-_. 年](?P<month>\d\d?|{MONTH})[-_. 月](?P<day>\d\d?)(?!\d)日?",
    r"(?P<first>\d\d?)(?P<dash>[-_. ])(?P<other>\d\d?)(?P=dash)(?P<year>\d{4})(?!\d)",
    rf"(?P<day>\d\d?)[-_. ]{{0,2}}(?P<month>{MONTH})[-_., ]{{0,2}}(?P<year>\d{{4}})(?!\d)",
    rf"(?P<month>{MONTH})[-_. ]{{0,2}}(?P<day>\d\d?)(?:st|nd|rd|th)?[-_., ]{{1,2}}(?P<year>\d{{4}})(?!\d)",
)
_PACKED = r"(?P<first>\d\d)(?P<other>\d\d)(?P<year>\d{4})"
_SHORT_YEAR = r"(?P<first>\d\d)(?P<dash>[-_.]?)(?P<other>\d\d)(?P=dash)(?P<last>\d\d)(?!\d)"
# "at" in the languages of screenshots and chat apps.
_THEN = r"(?:[-_ ](?:at|um|om|à|a las?|às|alle|kl\.?|o|в)[-_ ]|(?P<iso>T)|[-_ .,@]{0,3})"
# An hour has one digit only where a mark follows it.
_HOUR = r"(?P<hour>\d\d|(?<!\d)\d(?=[-_.: h]\d\d))"
_MINUTE = rf"{_HOUR}(?P<colon>[-_.: h时]?)(?P<minute>\d\d)"
CLOCK = rf"{_MINUTE}(?:(?P=colon)|min|m|分)(?P<second>\d\d)(?:s(?![a-z])|秒)?"
_FRACTION = r"(?:(?:\.?|-(?=\d{6}$|\d{3}Z))(?P<fraction>\d{1,6})(?!-\d\d-\d\d\.))?(?!\d)"
_HALF = r"(?:[-_ \u202f\xa0]?(?P<half>[ap])\.?[ \u202f\xa0]?m(?![a-z]))?"
_ZONE = (
    r"(?P<zone>Z(?![a-z])|[-_ (]{0,2}(?:UTC|GMT)(?:[-+]\d\d?(?:[:_]?\d\d)?(?!\d)|(?![+a-z\d]))"
    r"|[ _]?\+\d\d[-:_]?\d\d(?!\d)|(?P<west> ?-(?:0\d|1[012])[:_]?[03]0(?![-_.]?\d)))?"
)
_NAMED_ZONE = r"[-_ (]+(?:[A-Z]{1,2}[SD]T|[CEW]ET)(?![A-Za-z])"


def _patterns(days: tuple[str, ...], rest: str) -> list[str]:
    """Not compiled yet, since every process imports this."""
    return [rf"(?ai)(?<!\d)(?=(?P<all>{day}{rest}))" for day in days]


_EXACT = _THEN + CLOCK + _FRACTION + _HALF + _ZONE
_SECONDS = _patterns(_LONG_YEARS, _EXACT), _patterns((_PACKED, _SHORT_YEAR), _EXACT)
_ROUGH = (
    _patterns(_LONG_YEARS, _THEN + _MINUTE + r"(?!\d)" + _HALF + _ZONE),
    _patterns(_LONG_YEARS, r"(?!\d)"),
)
_FOLDERS = _patterns(_LONG_YEARS[:1], r"[-_T ]?(?P<hour>\d\d)H?$"), _patterns((rf"^(?=..[-_.]){_SHORT_YEAR}$",), "")


@dataclass(frozen=True)
class Stamp:
    readings: tuple[datetime, ...]
    """The likeliest first."""
    span_s: int
    """0 for one with seconds. Otherwise a minute, an hour or a day."""
    is_sure: bool
    before: str
    text: str
    after: str


def find_stamp(text: str, *, is_folder: bool = False) -> Stamp | None:
    """The fullest that the text holds, and of those the first."""
    if not re.search(r"\d\d", text):
        return None
    hours, short_days = _FOLDERS if is_folder else ([], [])
    for patterns in (*_SECONDS, None, _ROUGH[0], hours, _ROUGH[1], short_days):
        if found := list(_epochs(text) if patterns is None else _stamps(text, patterns)):
            first = min(found, key=lambda stamp: len(stamp.before))
            # Numbers that can be grouped in two ways are in doubt.
            rivals = [stamp for stamp in found if len(stamp.before) < len(text) - len(first.after)]
            if patterns is _SECONDS[1]:
                rivals = [first]
            return replace(rivals[0], readings=tuple(dict.fromkeys(at for one in rivals for at in one.readings)))
    return None


def _epochs(text: str) -> Iterator[Stamp]:
    """Seconds or milliseconds since 1970. Without a fraction, the number could be any serial one."""
    for match in re.finditer(r"(?ai)(?<!\d)(1\d{9})(?:\.(\d{1,6})|(\d{3}))?(?![a-z\d])", text):
        if FIRST_EPOCH_S < (at_s := float(f"{match[1]}.{match[2] or match[3] or 0}")) < time.time() + AHEAD_S:
            yield Stamp((datetime.fromtimestamp(at_s, UTC),), 0, bool(match[2]), *_around(text, *match.span()))


def _stamps(text: str, patterns: list[str]) -> Iterator[Stamp]:
    for match in (match for pattern in patterns for match in re.finditer(pattern, text)):
        parts = {key: value for key, value in match.groupdict().items() if value is not None}
        end, forms = match.end("all"), [parts]
        # Outside the ISO form, "-1000" may be a counter. After a packed time it is when the file ends.
        if "west" in parts and "iso" not in parts:
            local = parts | {"zone": ""}
            end, forms = (end, [parts, local]) if parts["colon"] else (match.start("west"), [local])
        with suppress(ValueError):  # A serial number can look like a date.
            if readings := tuple(dict.fromkeys(_moment(day, form) for day in _days(parts) for form in forms)):
                span_s = 0 if "second" in parts else 60 if "minute" in parts else 3600 if "hour" in parts else DAY_S
                may_be_afternoon = len(parts.get("hour", "")) == 1 and "half" not in parts
                is_sure = not (span_s or may_be_afternoon or "last" in parts or re.match(_NAMED_ZONE, text[end:]))
                yield Stamp(readings, span_s, is_sure, *_around(text, match.start(), end))


def _around(text: str, start: int, end: int) -> tuple[str, str, str]:
    return text[:start], text[start:end], text[end:]


def _days(parts: dict[str, str]) -> Iterator[date]:
    if "day" in parts:
        month = parts["month"].lower()
        number = int(month) if month.isdecimal() else MONTHS.index(month[:3]) + 1
        orders = [(int(parts["year"]), number, int(parts["day"]))]
    else:
        first, other, last = int(parts["first"]), int(parts["other"]), int(parts.get("year") or parts["last"])
        year = last + 2000 * ("last" in parts)
        orders = [(year, other, first), (year, first, other)]
        if "last" in parts:
            orders.insert(2 * (parts["dash"] == "."), (2000 + first, other, last))
        elif parts.get("dash") == "." and other <= 12:  # No country puts the month first with dots.
            del orders[1]
        elif "," in parts["all"] and "half" in parts and parts.get("dash") == "-" and first <= 12:  # UniFi
            del orders[0]
    for year, number, day in orders:
        with suppress(ValueError):
            found = date(year, number, day)
            is_plain = "day" in parts and "second" in parts
            if year in YEARS and (is_plain or found < datetime.fromtimestamp(time.time() + AHEAD_S, UTC).date()):
                yield found


def _moment(day: date, parts: dict[str, str]) -> datetime:
    hour, minute, second = (int(parts.get(key, 0)) for key in ("hour", "minute", "second"))
    if "half" in parts and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    zone = UTC if parts.get("zone") else None
    if offset := re.search(r"([-+])(\d\d?)[-:_]?(\d\d)?$", parts.get("zone", "")):
        zone = timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    microsecond = int(parts.get("fraction", "").ljust(6, "0"))
    return datetime(day.year, day.month, day.day, hour, minute, second, microsecond, zone)

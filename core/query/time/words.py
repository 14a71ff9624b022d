"""Finds the pieces of a time in a query: days, times of day and stretches that end now."""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import TypeAlias

from passerby.core.errors import UsageError
from passerby.core.query.english import NUMBERS
from passerby.core.query.time.clock import DAY
from passerby.core.text.words import listed, tidy

WEEKDAYS = listed("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = listed("january february march april may june july august september october november december")
PARTS = {"morning": (6, 12), "lunchtime": (11, 14), "afternoon": (12, 18), "evening": (17, 0), "night": (18, 6)}
PARTS |= {"overnight": PARTS["night"], "daytime": (6, 18), "early hours": (0, 6), "small hours": (0, 6)}
_UNITS_S = {"s": 1, "mi": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "mo": 30 * 86_400, "y": 365 * 86_400}
_HOLIDAYS = {
    "christmas eve": ("dec", "24"),
    "christmas day": ("dec", "25"),
    "boxing day": ("dec", "26"),
    "new year'?s eve": ("dec", "31"),
    "new year'?s day": ("jan", "1"),
}
_VAGUE = {"a": 1, "an": 1, "half an": 0.5, "half": 0.5, "couple of": 2, "a couple of": 2, "few": 3, "a few": 3}
_VAGUE |= {"couple": 2, "a couple": 2}


@dataclass(frozen=True)
class Days:
    first: date
    count: int = 1
    recurs_days: int = 0
    """For "Monday" or "3 May", which mean the latest one: how far apart they come."""


@dataclass(frozen=True)
class Stretch:
    """Exact moments. A single one starts where it ends."""

    start: datetime
    end: datetime


@dataclass(frozen=True)
class Clock:
    hour: int
    minute: int = 0
    second: int = 0
    half: str | None = None
    """The "a" or "p" as typed, "24" where the digits leave no doubt, "?" for a bare hour and None for "2:30"."""


@dataclass(frozen=True)
class DayPart:
    start: time
    end: time


Meaning: TypeAlias = Days | Stretch | Clock | DayPart | frozenset[int]


@dataclass(frozen=True)
class Piece:
    meaning: Meaning
    start: int
    end: int
    weak: bool = False
    """Whether the words may be no time at all ("sat", "evening", "3") unless what stands around them says so."""


_WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)"
_MONTH = rf"(?!may (?:be|have)\b)(?:{'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_COUNT = rf"(?:\d{{1,6}}(?:\.\d+)?|{'|'.join((*NUMBERS, *sorted(_VAGUE, key=len, reverse=True)))})"
_SHORT_UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|h)"
_UNIT = rf"(?:{_SHORT_UNIT}|days?|d|weeks?|months?|years?)"
_PART = "|".join(PARTS)
_NTH = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? ((?:19|20)\d\d))?"
_NOT_A_TIME = r"(?! (?:hat|glasses|dress|gown|suit|coat|vision|blue|down|on (?:a|the)|in (?:a|the))\b)"
_NOT_AN_HOUR = r"(?![:.]?\d|'| ?(?:(?:-|to|and) ?\d+ ?)?-?(?:years?|yrs?|yo|ft|foot|feet|cm|k?m|people|men|women)\b)"


def find_pieces(text: str, now: datetime) -> list[Piece]:
    """`text` is in lower case, and `now` is on the site's clock."""
    pieces: list[Piece] = []
    for pattern, read, weak in _rules(now):
        for match in re.finditer(rf"(?:(?<!\w)|(?<=\0t))(?:{pattern})(?:(?!\w)|(?=t\d))", text):
            try:
                meaning = read(match)
            except (ValueError, OverflowError):
                raise UsageError(f'"{match[0]}" is not a date or time that exists. Check its numbers.') from None
            pieces.append(Piece(meaning, *match.span(), weak))
            if match[0] == "tonight":
                pieces.append(Piece(_part("night"), match.end(), match.end()))
            text = text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]
    return sorted(pieces, key=lambda piece: piece.start)


def _rules(now: datetime) -> Iterator[tuple[str, Callable[[re.Match[str]], Meaning], bool]]:
    """Earlier rules take their words first."""
    today, utc = now.date(), now.astimezone(UTC)
    exact = r"\d{4}-\d\d-\d\d(?:t[\d:.]+(?:z|[+-](?:0\d|1[0-4])(?::?\d\d)?)| [\d:.]+(?:z|\+\d\d(?::?\d\d)?))"
    yield exact, lambda m: _moment(datetime.fromisoformat(m[0].upper()).astimezone(UTC)), False
    yield r"(\d{4}-\d\d-\d\d[t ][\d:.]+) ?(?:utc|gmt)", lambda m: _moment(datetime.fromisoformat(f"{m[1]}Z")), False
    yield r"(?<=[\dm] )(utc|gmt|bst|[ecmp][sd]t|ces?t)|\d\d:?\d\d(z)", _other_zone, False
    open_hours = r"(?:after|out of|outside(?: of)?)[ -](?:business |office |working |opening )?hours"
    yield rf"{open_hours}|outside(?: of)?(?= \d[\d:]* ?(?:[ap]m)? ?(?:-|to) ?\d)", _other_hours, False
    yield r"(20\d\d)(0[1-9]|1[0-2])([0-3]\d)", lambda m: Days(date(int(m[1]), int(m[2]), int(m[3]))), False
    yield rf"(\d\d?)([-/]?)({_MONTH})\2(?:20)?(\d\d)(?!:)", lambda m: _date(today, f"20{m[4]}", m[3], m[1]), False
    yield r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", lambda m: Days(date(int(m[1]), int(m[3]), int(m[4]))), False
    yield r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=/)\d\d)", _numeric_date, False
    yield r"(20\d\d)-(0[1-9]|1[0-2])", lambda m: _month(today, MONTHS[int(m[2]) - 1], m[1]), False
    yield rf"({_COUNT}) ?(?:-|to|and) ?({_COUNT}) ?({_SHORT_UNIT}) ago", lambda m: _between_ago(m, utc), False
    for rolling in (
        rf"(?:last|past|previous) ({_COUNT})[ -]?({_UNIT})",
        rf"(?:the last|past) ()({_UNIT})",
        r"last ()(hour|minute)",
    ):
        yield rolling, lambda m: Stretch(utc - _length(m[1], m[2]), utc), False
    yield rf"({_COUNT}) ?({_UNIT}) ago", lambda m: _ago(m, now), False
    yield r"(?:right |just )?now", lambda m: _moment(utc), True

    days_of_month = rf"(?:the )?(?<![:.]){_NTH} ?(?:-|to) ?(?:the )?{_NTH} (?:of )?({_MONTH}){_YEAR}"
    days_between = rf"(?<=between )(?:the )?{_NTH} and (?:the )?{_NTH} (?:of )?({_MONTH}){_YEAR}"
    for days in (days_of_month, days_between):
        yield days, lambda m: _date(today, m[4], m[3], m[1], m[2]), False
    named = rf"(?:{_WEEKDAY},? )?"
    no_clock = r"(?![:.]\d| ?[ap]\.?m\b)"
    day_first = rf"{named}(?:the )?(?<![:.]){_NTH}[-. ]? ?(?:of )?({_MONTH}){_YEAR}"
    yield day_first, lambda m: _date(today, m[3], m[2], m[1]), False
    month_first = rf"{named}({_MONTH})\.? (?:the )?{_NTH}{no_clock}(?:-{_NTH}{no_clock})?{_YEAR}"
    yield month_first, lambda m: _date(today, m[4], m[1], m[2], m[3]), False
    yield rf"({_MONTH}) ((?:19|20)\d\d)", lambda m: _month(today, m[1], m[2]), False
    yield "|".join(_HOLIDAYS), lambda m: _holiday(today, m[0]), False
    yield r"the (\d\d?)(?:st|nd|rd|th)(?! (?:floor|level|street|avenue))", lambda m: _day_of_month(today, m[1]), True
    yield r"(?<![:.])(\d\d?)/(\d\d?)(?![:.]?\d| ?[ap]m)", _date_without_year, False
    yield r"(\d\d?)\.(0?[1-9]|1[0-2])\.(?= \d)", lambda m: _date(today, None, MONTHS[int(m[2]) - 1], m[1]), False
    yield rf"last ({_MONTH})", lambda m: _month(today.replace(day=1) - DAY, m[1], None), False
    yield "|".join(MONTHS), lambda m: _month(today, m[0], None), True

    yield r"(?<=\bin )20\d\d", lambda m: _period(date(int(m[0]), 1, 1), "this", "year"), False
    yield r"(?:the )?day before yesterday", lambda m: Days(today - 2 * DAY), False
    yield r"yesterday|last(?= (?:night|evening))", lambda m: Days(today - DAY), False
    yield rf"(?:earlier )?(?:today|this(?= (?:{_PART})))", lambda m: Days(today), False
    yield r"tomorrow", lambda m: Days(today + DAY), False
    # In the small hours, "tonight" is the night that began yesterday.
    yield r"tonight", lambda m: Days(today - DAY * (now.hour < PARTS["night"][1])), False
    yield rf"({_WEEKDAY}) (?:of )?(last|this) week", lambda m: _in_week(today, m[2], m[1]), False
    yield rf"(last|this) week,? (?:on )?({_WEEKDAY})", lambda m: _in_week(today, m[1], m[2]), False
    yield r"(last|this|the(?= weekend)) (weekend|week|month|year)", lambda m: _period(today, m[1], m[2]), False
    yield rf"(last|this past|this) ({_WEEKDAY})", lambda m: _latest(today - DAY * (m[1] != "this"), m[2]), False
    yield rf"next ({_WEEKDAY})", lambda m: Days(_latest(today, m[1]).first + 7 * DAY), False

    yield r"(?:every )?(?:week ?|work ?|working )days?|mon(?:day)? ?(?:-|to) ?fri(?:day)?", lambda m: _week(0, 4), False
    yield r"(?:every )?weekends?", lambda m: _week(5, 6), False
    yield r"every ?day|daily|every(?= (?:morning|afternoon|evening|night))", lambda m: _week(0, 6), False
    every_span = rf"every ({_WEEKDAY}) ?(?:-|to) ?({_WEEKDAY})"
    yield every_span, lambda m: _week(_weekday(m[1]), _weekday(m[2])), False
    yield rf"(?:every|each) ({_WEEKDAY})|({'|'.join(WEEKDAYS)})s", lambda m: frozenset({_weekday(m[1] or m[2])}), False
    sure_day = rf"{'|'.join(WEEKDAYS)}|mon|tues?|thu(?:rs?)?|fri|(?<!the ){_WEEKDAY}(?= (?:{_PART}))"
    yield sure_day, lambda m: _latest(today, m[0]), False
    yield rf"(?<!the ){_WEEKDAY}{_NOT_A_TIME}", lambda m: _latest(today, m[0]), True

    hour = rf"(\d\d?|{'|'.join(NUMBERS)})"
    half = r" ?([ap])\.?m\b\.?"
    yield rf"(half past|quarter past|quarter to) {hour}(?:{half})?", _spoken_clock, False
    yield rf"{hour}(?:[:.]?(\d\d))?(?::(\d\d))?{half}", lambda m: _clock(m[1], m[2], m[3], m[4]), False
    yield r"(\d\d?)[:h](\d\d)(?::(\d\d)(?:\.\d+)?)?(?: ?(?:h|hrs|hours))?", lambda m: _clock(m[1], m[2], m[3]), False
    yield r"([012]\d)([0-5]\d) ?(?:h|hrs|hours)", lambda m: _clock(m[1], m[2], None, "24"), False
    yield rf"{hour} ?o'? ?clock", lambda m: _clock(m[1]), False
    yield rf"(?:12 )?(noon|midday|midnight){_NOT_A_TIME}", lambda m: Clock(12 * (m[1] != "midnight"), half="24"), False
    yield rf"({_PART})s|(overnight|daytime|lunchtime)", lambda m: _part(m[1] or m[2]), False
    yield rf"({_PART})(?: ?time)?{_NOT_A_TIME}", lambda m: _part(m[1]), True
    yield r"(1\d|2[0-3])h", lambda m: _clock(m[1], half="24"), True
    yield rf"([01]\d|2[0-3])([0-5]\d){_NOT_AN_HOUR}", lambda m: _clock(m[1], m[2], None, "24"), True
    yield rf"([01]?\d|2[0-4])(?:\.([0-5]\d))?{_NOT_AN_HOUR}", lambda m: _clock(m[1], m[2]), True


def _moment(at: datetime) -> Stretch:
    return Stretch(at, at)


def _other_zone(match: re.Match[str]) -> Stretch:
    zone = (match[1] or match[2]).upper()
    raise UsageError(f'Times are read in the site\'s zone, not {zone}. Or write "2026-12-26T14:00-05:00".')


def _other_hours(match: re.Match[str]) -> Stretch:
    raise UsageError(f'"{match[0]}" is unclear. Give the hours to search, as in "6pm to 7am", or write "outdoors".')


def _length(count: str, unit: str) -> timedelta:
    unit_s = next(size for name, size in _UNITS_S.items() if unit.startswith(name))
    return timedelta(seconds=unit_s * (_VAGUE.get(count) or NUMBERS.get(count) or float(count or 1)))


def moment_ago(text: str, now: datetime) -> datetime | None:
    """Of words such as "3 days ago", which a search reads as that whole day. Months are the calendar's."""
    if not (match := re.search(rf"(?<![\w.])({_COUNT}) ?({_UNIT}) ago\W*$", tidy(text).lower())):
        return None
    length = _length(match[1], match[2])
    months = length / _length("", match[2]) * {"mo": 1, "ye": 12}.get(match[2][:2], 0)
    if not months or months % 1:
        return now - length
    year, month = divmod(12 * now.year + now.month - 1 - int(months), 12)
    return now.replace(year=year, month=month + 1, day=min(now.day, monthrange(year, month + 1)[1]))


def _ago(match: re.Match[str], now: datetime) -> Meaning:
    length = _length(match[1], match[2])
    return _moment(now.astimezone(UTC) - length) if re.fullmatch(_SHORT_UNIT, match[2]) else Days(now.date() - length)


def _between_ago(match: re.Match[str], now: datetime) -> Stretch:
    return Stretch(*sorted(now - _length(count, match[3]) for count in (match[1], match[2])))


def _numeric_date(match: re.Match[str]) -> Days:
    first, second, year = int(match[1]), int(match[3]), int(match[4]) + 2000 * (len(match[4]) == 2)
    if match[2] != "." and first != second and 0 < first <= 12 and 0 < second <= 12:
        readings = f"{date(year, second, first)} or {date(year, first, second)}"
        raise UsageError(f'"{match[0]}" could have the day or the month first. Write {readings}.')
    return Days(date(year, first, second) if second > 12 else date(year, second, first))


def _date_without_year(match: re.Match[str]) -> Days:
    raise UsageError(f'"{match[0]}" is unclear. Name the month of a date, as in "26 December", or add the year.')


def _holiday(today: date, name: str) -> Days:
    return next(_date(today, None, *day) for pattern, day in _HOLIDAYS.items() if re.fullmatch(pattern, name))


def _day_of_month(today: date, day: str) -> Days:
    month = today if int(day) <= today.day else today.replace(day=1) - DAY
    return Days(month.replace(day=int(day)))


def _month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3]) + 1


def _date(today: date, year: str | None, month: str, day: str, last_day: str | None = None) -> Days:
    number, count = _month_number(month), int(last_day or day) - int(day) + 1
    if count < 1:
        raise ValueError
    if year:
        return Days(date(int(year), number, int(day)), count)
    return Days(date(today.year - ((number, int(day)) > (today.month, today.day)), number, int(day)), count, 365)


def _month(today: date, month: str, year: str | None) -> Days:
    days = _date(today, year, month, "1")
    return replace(days, count=((days.first + 31 * DAY).replace(day=1) - days.first).days)


def _weekday(name: str) -> int:
    return [day[:3] for day in WEEKDAYS].index(name[:3])


def _latest(today: date, name: str) -> Days:
    return Days(today - DAY * ((today.weekday() - _weekday(name)) % 7), recurs_days=7)


def _in_week(today: date, which: str, name: str) -> Days:
    return Days(_period(today, which, "week").first + DAY * _weekday(name))


def _period(today: date, which: str, unit: str) -> Days:
    back = which == "last"
    if unit == "weekend":
        return Days(_latest(today - 2 * DAY * back, "sat").first, 2)
    if unit == "week":
        return Days(today - DAY * (today.weekday() + 7 * back), 7)
    if unit == "month":
        day = today.replace(day=1) - DAY * back
        return _month(today, MONTHS[day.month - 1], str(day.year))
    first = date(today.year - back, 1, 1)
    return Days(first, (first.replace(year=first.year + 1) - first).days)


def _week(first: int, last: int) -> frozenset[int]:
    return frozenset((first + step) % 7 for step in range((last - first) % 7 + 1))


def _part(name: str) -> DayPart:
    return DayPart(*map(time, PARTS[name]))


def _clock(hour: str, minute: str | None = None, second: str | None = None, half: str | None = None) -> Clock:
    number = NUMBERS.get(hour) or int(hour)
    if (number > 12 and half == "a") or number > 24:
        raise ValueError
    if number > 12 or (hour.startswith("0") and half is None):
        half = "24"
    time(number % 24, int(minute or 0), int(second or 0))
    return Clock(number % 24, int(minute or 0), int(second or 0), half or (None if minute else "?"))


def _spoken_clock(match: re.Match[str]) -> Clock:
    clock = _clock(match[2], half=match[3])
    return replace(clock, minute={"half past": 30, "quarter past": 15, "quarter to": -15}[match[1]])

"""Reads when, in the site's time zone."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import TypeVar
from zoneinfo import ZoneInfo

from passerby.core.errors import UsageError
from passerby.core.query.request import Weekly
from passerby.core.query.time.clock import DAY, hours_on, instant, length_of
from passerby.core.query.time.links import Said, gather
from passerby.core.query.time.words import Clock, DayPart, Days, Stretch
from passerby.core.text.words import blank, tidy

AROUND = timedelta(minutes=30)
"""How far a single time, such as "at 3pm", reaches each way."""

_MIDNIGHT = time(0)
_TIME_OF_DAY = re.compile(r"\s*(\d\d?([:.]\d\d){0,2}\s*([ap]\.?m\.?)?|noon|midnight)\s*", re.IGNORECASE)
_EXAMPLE = 'Write it like "2pm to 4pm last Saturday", "last 2 hours" or "weekdays 7-9am".'
T = TypeVar("T")


@dataclass(frozen=True)
class When:
    since: datetime | None = None
    until: datetime | None = None
    weekly: Weekly | None = None


def read_time(text: str, zone: ZoneInfo, now: datetime, notes: list[str]) -> tuple[When, list[tuple[int, int]]]:
    """Also gives where in the text it was said."""
    said, spans = gather(text, now.astimezone(zone))
    if not said:
        return When(), []
    typed = text[spans[0][0] : spans[-1][1]]
    try:
        when = _Reader(said, zone, now, notes).read()
    except _UnclearError as error:
        raise UsageError(f'The time "{typed}" {error}') from None
    except (OverflowError, ValueError):
        raise UsageError(f'The time "{typed}" lies outside the calendar. Check its year.') from None
    if when.since and when.until and when.since >= when.until:
        raise UsageError(f'The time "{typed}" does not end after it starts. Check the order, and summer time.')
    if when.since and when.since > now:
        notes.append(f'"{typed}" lies in the future.')
    return when, spans


def read_times_told(text: str, zone: ZoneInfo, now: datetime, notes: list[str]) -> tuple[When, list[tuple[int, int]]]:
    """A statement may tell of several times that make no one range. The days that hold them all are then searched."""
    try:
        return read_time(text, zone, now, notes)
    except UsageError:
        spans = gather(text, now.astimezone(zone))[1]
        told = "".join(char if any(start <= at < end for start, end in spans) else "\0" for at, char in enumerate(text))
        times = [each.strip(" ,") for each in re.split(r"\0{3,}", told) if each.strip("\0")]
        moments: list[datetime] = []
        for each in times if len(times) > 1 else ():
            with suppress(UsageError):
                when = read_time(each.replace("\0", " "), zone, now, [])[0]
                moments += [when.since, when.until - timedelta.resolution] if when.since and when.until else []
        if not moments:
            raise
    first, last = (moment.astimezone(zone).date() for moment in (min(moments), max(moments)))
    notes.append("Several times are given, so the whole of the days that hold them is searched.")
    return When(hours_on(first, _MIDNIGHT, _MIDNIGHT, zone)[0], hours_on(last, _MIDNIGHT, _MIDNIGHT, zone)[1]), spans


def parse_moment(text: str, zone: ZoneInfo, now: datetime, *, end: bool = False) -> datetime:
    """One moment, in UTC. A day or a part of one gives its start, or with `end` its end."""
    text = tidy(text)[:100]
    with suppress(ValueError, OverflowError):
        if not re.fullmatch(r"[\dW-]+", text):
            exact = datetime.fromisoformat(text.upper())
            return exact.astimezone(UTC) if exact.tzinfo else instant(exact, zone, end=end)
    if text.lower() == "now":
        return now.astimezone(UTC)
    rest = f"at {text}"  # Here a month's or a day's short name can only be a time.
    said, spans = gather(rest, now.astimezone(zone))
    for span in spans:
        rest = blank(rest, *span)
    with suppress(_UnclearError, ValueError, OverflowError):
        if said and not rest.strip(", "):
            return _Reader(said, zone, now, []).edge(said, end=end)
    raise UsageError(f'"{text}" is not a time. Write it like "2026-12-26 14:00", "yesterday 2pm" or "2 hours ago".')


def parse_span(
    since: str | datetime | None, until: str | datetime | None, zone: ZoneInfo, now: datetime
) -> tuple[datetime | None, datetime | None]:
    """An `until` that names no day lies on the day of `since`. Read as today's, it would take in the days between."""
    first = None if since is None else parse_moment(str(since), zone, now)
    day = first if first and _TIME_OF_DAY.fullmatch(str(until)) else now
    return first, None if until is None else parse_moment(str(until), zone, day, end=True)


class _UnclearError(Exception):
    """Ends a sentence that starts with the time as it was typed."""


def _of(kind: type[T], said: list[Said]) -> list[T]:
    return [one.meaning for one in said if isinstance(one.meaning, kind)]


class _Reader:
    def __init__(self, said: list[Said], zone: ZoneInfo, now: datetime, notes: list[str]) -> None:
        self.said = said
        self.zone = zone
        self.now = now
        self.today = now.astimezone(zone).date()
        self.notes = notes

    def read(self) -> When:
        dated = [one for one in self.said if isinstance(one.meaning, Days | Stretch)]
        hourly = [one for one in self.said if isinstance(one.meaning, Clock | DayPart)]
        recurring = _of(frozenset, self.said)
        if recurring:  # In "every Monday and Tuesday", Tuesday recurs too.
            also = [one for one in dated if one.link in ("and", "or") and isinstance(one.meaning, Days)]
            recurring += [frozenset({days.first.weekday()}) for days in _of(Days, also)]
            dated = [one for one in dated if one not in also]
        weekdays = frozenset[int]().union(*recurring)
        if not recurring and (whole := self._from_one_time_to_another(dated)):
            return whole
        one_time = bool(hourly) and len(_of(Clock, hourly)) < 2 and len(dated) < 2 and not recurring
        if one_time and self.said[0].link == "since" and all(one.link not in ("after", "before") for one in hourly):
            since = self.edge(self.said, end=False)
            return When(since if dated or since <= self.now else self._on(self.today - DAY, hourly, end=False))
        start, end = self._hours(hourly)
        if len(dated) == 1 and hourly and not recurring and dated[0].link in ("", "from", "between"):
            days = dated[0].meaning
            if isinstance(days, Days) and days.count == 1:
                return self._within_one_day(days, hourly, start, end)
        when = self._dates(dated)
        if not hourly and not recurring:
            return when
        days_given = weekdays or (when.weekly or Weekly()).weekdays
        return replace(when, weekly=Weekly(days_given, start, end))

    def _within_one_day(self, days: Days, hourly: list[Said], start: time, end: time) -> When:
        day = days.first
        if _is_night(hourly):
            day += DAY * (start < time(12))
        elif (
            len(hourly) == 1 and length_of(start, end) == 2 * AROUND and AROUND < length_of(_MIDNIGHT, end) < 2 * AROUND
        ):
            day -= DAY  # The search for "at 00:10" starts the evening before.
        if days.recurs_days == 7 and hours_on(day, start, end, self.zone)[0] > self.now:
            day -= 7 * DAY  # "Saturday night", asked on a Saturday morning.
        return When(*hours_on(day, start, end, self.zone))

    def _from_one_time_to_another(self, dated: list[Said]) -> When | None:
        """Reads "Friday 10pm to Saturday 2am", where each side has at most one time of day."""
        for at, one in enumerate(self.said):
            left, right = self.said[:at], self.said[at:]
            if one.link not in ("to", "before") or not left or any(len(_of(Clock, side)) > 1 for side in (left, right)):
                continue
            daily = any(other.link in ("after", "before") for other in left[1:] + right[1:])
            timed = len(self.said) > len(dated) and (bool(_of(Clock, self.said)) or len(_of(DayPart, self.said)) > 1)
            sides = [[other for other in side if other in dated] for side in (left, right)]
            if timed and not daily and len(sides[1]) == 1 and (len(sides[0]) == 1 or _of(Stretch, right)):
                if sides[0]:
                    first, last = _in_order(sides[0][0], sides[1][0])
                    left = [first if other in dated else other for other in left]
                    right = [last if other in dated else other for other in right]
                return When(self.edge(left, end=False), self.edge(right, end=True))
        return None

    def edge(self, said: list[Said], *, end: bool) -> datetime:
        """Where one day, with or without a time of day, starts or ends."""
        stretches, days = _of(Stretch, said), _of(Days, said)
        hourly = [one for one in said if isinstance(one.meaning, Clock | DayPart)]
        if len(stretches) + len(days) > 1 or (stretches and hourly) or _of(frozenset, said):
            raise _UnclearError(f"names more than one time. {_EXAMPLE}")
        if stretches:
            return stretches[0].end if end else stretches[0].start
        if hourly:
            return self._on(days[0].first if days else self.today, hourly, end=end)
        return instant(datetime.combine(days[0].first + DAY * days[0].count * end, _MIDNIGHT), self.zone, end=end)

    def _on(self, day: date, hourly: list[Said], *, end: bool) -> datetime:
        clocks, parts = _of(Clock, hourly), _of(DayPart, hourly)
        if len(clocks) > 1 or len(parts) > 1:
            raise _UnclearError(f"names more than one time. {_EXAMPLE}")
        if not clocks:
            return hours_on(day, parts[0].start, parts[0].end, self.zone)[end]
        at = self._time(clocks[0], parts)
        next_day = _is_night(hourly) and at < time(12)
        return instant(datetime.combine(day + DAY * next_day, at), self.zone, end=end)

    def _dates(self, dated: list[Said]) -> When:
        if not dated:
            return When()
        if len(dated) == 1:
            start, end = self.edge(dated, end=False), self.edge(dated, end=True)
            link = dated[0].link
            if start == end and link == "from":
                link = "since"
            sides = {"since": When(start), "after": When(end), "before": When(until=start), "to": When(until=end)}
            return sides.get(link) or (When(start, end) if start < end else When(start - AROUND, end + AROUND))
        if len(dated) == 2 and dated[1].link in ("to", "before"):
            first, last = _in_order(*dated)
            return When(self.edge([first], end=first.link == "after"), self.edge([last], end=last.link == "to"))
        spans = _of(Days, dated)
        if len(spans) == len(dated) and all(one.link in ("and", "or") for one in dated[-1:]):
            days = sorted({span.first + DAY * step for span in spans for step in range(span.count)})
            length = (days[-1] - days[0]).days + 1
            if length == len(days) or length <= 7:
                weekly = None if length == len(days) else Weekly(frozenset(day.weekday() for day in days))
                return replace(self._dates([Said("", Days(days[0], length))]), weekly=weekly)
        raise _UnclearError(f"names more than one stretch of days. Search them one at a time. {_EXAMPLE}")

    def _hours(self, hourly: list[Said]) -> tuple[time, time]:
        """The hours of each day."""
        clocks, parts = _of(Clock, hourly), _of(DayPart, hourly)
        links = [one.link for one in hourly if isinstance(one.meaning, Clock if clocks else DayPart)]
        if not hourly:
            return _MIDNIGHT, _MIDNIGHT
        if len(clocks) == 2 and links[1] in ("to", "before"):
            return self._range(clocks[0], clocks[1], parts)
        if len(clocks) == 2 and links == ["before", "after"]:
            return self._time(clocks[1], parts), self._time(clocks[0], parts)
        if not clocks and len(parts) == 2 and (links[1] == "to" or parts[0].start < parts[1].start <= parts[0].end):
            return parts[0].start, parts[1].end
        if len(links) > 1 or len(parts) > 1:
            raise _UnclearError(f"names more than one time of day. Search them one at a time. {_EXAMPLE}")
        if not clocks:
            sides = {"before": (_MIDNIGHT, parts[0].start), "after": (parts[0].end, _MIDNIGHT)}
            return sides.get(links[0], (parts[0].start, parts[0].end))
        at = self._time(clocks[0], parts)
        day = parts[0] if parts else DayPart(_MIDNIGHT, _MIDNIGHT)
        if links[0] in ("after", "since", "from"):
            # Whoever asks for "after 10pm" means the small hours too.
            if not parts and (at == _MIDNIGHT or at >= time(17)):
                return at, time(6)
            return at, day.end if _within(at, day) else _MIDNIGHT
        if links[0] in ("before", "to"):
            return day.start if _within(at, day) and at != day.start else _MIDNIGHT, at
        self.notes.append(f"A single time is searched {AROUND.seconds // 60} minutes each way.")
        wall = datetime.combine(self.today, at)
        return (wall - AROUND).time(), (wall + AROUND).time()

    def _range(self, first: Clock, last: Clock, parts: list[DayPart]) -> tuple[time, time]:
        """A side without am or pm takes the one that makes the range shortest: "11 to 2pm", "9am to 5"."""
        sure = [clock.half in ("a", "p", "24") for clock in (first, last)]
        if sure[0] == sure[1] and not (parts and not sure[0]):
            return self._time(first, parts), self._time(last, parts)
        if sure[1] and first.half is None and last.half == "24":
            return _at(first), _at(last)
        starts = [self._time(first, parts)] if sure[0] or not sure[1] else _either_half(first)
        ends = [_at(last)] if sure[1] else _either_half(last)
        return min(((start, end) for start in starts for end in ends), key=lambda pair: length_of(*pair))

    def _time(self, clock: Clock, parts: list[DayPart]) -> time:
        if clock.half in ("a", "p", "24"):
            return _at(clock)
        if parts:
            morning, later = _either_half(clock)
            if _within(morning, parts[0]) != _within(later, parts[0]):
                return morning if _within(morning, parts[0]) else later
            return morning if parts[0].end == time(12) else later
        if clock.half == "?":
            raise _UnclearError(f'could be morning or afternoon. Write "{clock.hour}am" or "{clock.hour}pm".')
        if clock.hour < 7:
            self.notes.append(f'{_at(clock):%H:%M} was read on the 24-hour clock. Add "pm" for the afternoon.')
        return _at(clock)


def _at(clock: Clock) -> time:
    hour = clock.hour % 12 + 12 * (clock.half == "p") if clock.half in ("a", "p") else clock.hour
    minutes = (hour * 60 + clock.minute) % (24 * 60)
    return time(minutes // 60, minutes % 60, clock.second)


def _either_half(clock: Clock) -> list[time]:
    return [_at(replace(clock, half=half)) for half in "ap"]


def _within(at: time, part: DayPart) -> bool:
    return at == part.start or length_of(part.start, at) < length_of(part.start, part.end)


def _is_night(hourly: list[Said]) -> bool:
    """Whether the hours belong to a night, whose small hours fall on the next date."""
    return any(_MIDNIGHT < part.end < part.start for part in _of(DayPart, hourly))


def _in_order(first: Said, last: Said) -> tuple[Said, Said]:
    """Moves a day without a year or week so that the range runs forward: "30 December to 3 January"."""
    start, end = first.meaning, last.meaning
    if not (isinstance(start, Days) and isinstance(end, Days)):
        return first, last
    if end.recurs_days and (end.first < start.first or not start.recurs_days):
        return first, last._replace(meaning=_nearest(end, start.first, 1))
    if start.recurs_days and not end.recurs_days:
        return first._replace(meaning=_nearest(start, end.first, -1)), last
    return first, last


def _nearest(days: Days, anchor: date, direction: int) -> Days:
    """The first recurrence on or after the anchor, or with a direction of -1 on or before it."""
    if days.recurs_days == 7:
        return replace(days, first=anchor + DAY * direction * (direction * (days.first - anchor).days % 7))
    first = days.first.replace(year=anchor.year)
    return replace(days, first=first.replace(year=anchor.year + direction * (direction * (first - anchor).days < 0)))

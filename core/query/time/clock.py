"""The site's wall clock to UTC, across changes of summer time."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from passerby.core.query.request import Weekly

DAY = timedelta(days=1)


def instant(wall: datetime, zone: ZoneInfo, *, end: bool = False) -> datetime:
    """A time that the clock skips is the moment of the skip. One that it shows twice starts early and ends late."""
    while wall.replace(tzinfo=zone).astimezone(UTC).astimezone(zone).replace(tzinfo=None) != wall:
        wall = wall.replace(second=0, microsecond=0) + timedelta(minutes=1)
    if not end:
        return wall.replace(tzinfo=zone).astimezone(UTC)
    # An end is not part of its range, so "1am to 2am" stops before an hour from 2am that is repeated.
    return (wall - timedelta.resolution).replace(tzinfo=zone, fold=1).astimezone(UTC) + timedelta.resolution


def length_of(start: time, end: time) -> timedelta:
    """On the clock's face. An end at or before the start is on the next day."""
    return (datetime.combine(date.min, end) - datetime.combine(date.min, start)) % DAY or DAY


def hours_on(day: date, start: time, end: time, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """An end at or before the start is on the next day."""
    last_day = day if end > start else day + DAY
    return instant(datetime.combine(day, start), zone), instant(datetime.combine(last_day, end), zone, end=True)


def weekly_spans(weekly: Weekly, zone: ZoneInfo, since: datetime, until: datetime) -> list[tuple[datetime, datetime]]:
    """The stretches between `since` and `until` that lie in the recurring hours: in UTC, in order and apart."""
    spans: list[tuple[datetime, datetime]] = []
    since, until = since.astimezone(UTC), until.astimezone(UTC)
    for ordinal in range(since.astimezone(zone).toordinal() - 1, until.astimezone(zone).toordinal() + 1):
        day = date.fromordinal(ordinal)
        if day.weekday() in weekly.weekdays:
            start, end = hours_on(day, weekly.start, weekly.end, zone)
            start, end = max(start, since), min(end, until)
            if start < end:
                spans.append((spans.pop()[0] if spans and spans[-1][1] >= start else start, end))
    return spans

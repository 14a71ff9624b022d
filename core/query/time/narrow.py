"""Reads the stretch that a destructive command is given. Where a search takes the wider reading, this does not."""

from datetime import datetime
from zoneinfo import ZoneInfo

from passerby.core.query.time.ranges import parse_moment, parse_span
from passerby.core.query.time.words import moment_ago


def parse_narrow_span(
    since: str | datetime | None, until: str | datetime | None, zone: ZoneInfo, now: datetime
) -> tuple[datetime | None, datetime | None]:
    """Days ago are a moment. An `until` that is a day ends where that day begins, unless `since` lies in it too."""
    first, last = parse_span(since, until, zone, now)
    if first:
        late = parse_moment(str(since), zone, now, end=True)
        comes_twice = len({each.astimezone(zone).replace(tzinfo=None) for each in (first, late)}) == 1
        first = moment_ago(str(since), now) or (late if comes_twice else first)
    if last:
        # `parse_span` puts a time of day on the day of `since`.
        day = first if first and last != parse_moment(str(until), zone, now, end=True) else now
        beginning = parse_moment(str(until), zone, day)
        last = moment_ago(str(until), now) or (last if first and first >= beginning else beginning)
    return first, last

"""Replays a watch over the stored footage."""

from collections import Counter, deque
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from passerby.core.alerts.models import Rule, Trial
from passerby.core.alerts.reading import read_rule
from passerby.core.language.request import Weekly
from passerby.core.search.answer import Result
from passerby.core.search.coverage import read_coverage
from passerby.core.search.engine import Searcher
from passerby.core.search.likely import FAILING
from passerby.core.search.results import read_query
from passerby.core.store.store import Store

DAY = timedelta(days=1)


def try_rule(
    store: Store, searcher: Searcher, rule: Rule, zone: ZoneInfo, limit: int, allowed: Collection[str] | None
) -> Trial:
    now, cameras = datetime.now(UTC), searcher.cameras(allowed)
    reading = read_rule(searcher, rule, zone, now, allowed)
    request, cooldown_us = reading.request, round(rule.cooldown_s * 1e6)
    fired, newest = Counter[str](), deque[Result](maxlen=limit)
    quiet_until_us: dict[str, int] = {}
    for result in filter(reading.fits, searcher.judge_all(request, FAILING)):
        with store.read() as connection:
            spans = reading.spans(connection, result, cameras)
        for first_us, last_us in spans:
            at_us = max(first_us, quiet_until_us.get(result.camera, first_us))
            if at_us <= last_us:
                fired[result.camera] += 1
                newest.appendleft(result)
                if cooldown_us:
                    quiet_until_us[result.camera] = at_us + cooldown_us
                break

    watched = {
        name: camera
        for name, camera in cameras.items()
        if (request.cameras is None or name in request.cameras)
        and (not request.zones or camera.zones.keys() & request.zones)
    }
    with store.read() as connection:
        searched_s = {each.camera: each.searched_s for each in read_coverage(connection, request, watched, zone, now)}
    rates = [fired[camera] / seconds for camera, seconds in searched_s.items() if seconds]
    return Trial(
        reading=read_query(request, rule.search.like, zone, searcher.parser.say),
        searched_s=sum(searched_s.values()),
        count=fired.total(),
        per_day=sum(rates) * _seconds_a_day(request.weekly or Weekly()) if rates else None,
        results=list(newest),
    )


def _seconds_a_day(weekly: Weekly) -> float:
    length = (datetime.combine(date.min, weekly.end) - datetime.combine(date.min, weekly.start)) % DAY or DAY
    return length.total_seconds() * len(weekly.weekdays) / 7

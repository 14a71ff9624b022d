"""Replays a watch over the stored footage."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import select

from passerby.core.alerts.models import Rule, Trial
from passerby.core.alerts.rule import ReadRule, read_rule
from passerby.core.config import Camera
from passerby.core.query.request import Weekly
from passerby.core.query.time.clock import length_of
from passerby.core.search.coverage import read_coverage
from passerby.core.search.engine import Searcher
from passerby.core.search.results import Ranking, read_query
from passerby.core.store import tables as t
from passerby.core.store.bulk import BATCH, listed
from passerby.core.store.store import Store


def try_rule(
    store: Store, searcher: Searcher, rule: Rule, zone: ZoneInfo, limit: int, allowed: Collection[str] | None
) -> Trial:
    now, cameras = datetime.now(UTC), searcher.cameras(allowed)
    reading = read_rule(searcher, rule, zone, now, allowed)
    request = reading.request
    watched = {
        name: camera
        for name, camera in cameras.items()
        if (request.cameras is None or name in request.cameras)
        and (not request.zones or camera.zones.keys() & request.zones)
    }
    # Paths are read later, and only of those who look right.
    ranking = searcher.rank_all(replace(request, zones=()))
    fired, newest = Counter[str](), deque[int](maxlen=limit)
    for place, camera in _firing(store, reading, ranking, watched):
        fired[camera] += 1
        newest.appendleft(place)

    with store.read() as connection:
        searched_s = {each.camera: each.searched_s for each in read_coverage(connection, request, watched, zone, now)}
    rates = [fired[camera] / seconds for camera, seconds in searched_s.items() if seconds]
    return Trial(
        reading=read_query(request, rule.search.like, zone, searcher.parser.say),
        searched_s=sum(searched_s.values()),
        count=fired.total(),
        per_day=sum(rates) * _seconds_a_day(request.weekly or Weekly()) if rates else None,
        results=searcher.results(ranking, np.array(newest, np.int64)),
    )


def _firing(
    store: Store, reading: ReadRule, ranking: Ranking, cameras: Mapping[str, Camera]
) -> Iterator[tuple[int, str]]:
    """The place among the candidates and the camera of each sighting that would raise an alert, by their start."""
    places, cooldown_us = np.flatnonzero(reading.fitting(ranking)), round(reading.rule.cooldown_s * 1e6)
    places = places[np.argsort(ranking.candidates.start_us(places), kind="stable")]
    quiet_until_us: dict[str, int] = {}
    for batch in (places[first : first + BATCH] for first in range(0, len(places), BATCH)):
        row, numbers, spans = t.sightings.c, ranking.candidates.numbers[batch], defaultdict(list)
        which = row.number.in_(listed(numbers))
        with store.read() as connection:
            camera_of = dict(connection.execute(select(row.number, row.camera).where(which)).all())
            for number, first_us, last_us in reading.stays(connection, which, cameras).tolist():
                spans[number].append((first_us, last_us))
        for place, number in zip(batch.tolist(), numbers.tolist(), strict=True):
            for first_us, last_us in spans.get(number, ()):
                at_us = max(first_us, quiet_until_us.get(camera := camera_of[number], first_us))
                if at_us <= last_us:
                    if cooldown_us:
                        quiet_until_us[camera] = at_us + cooldown_us
                    yield place, camera
                    break


def _seconds_a_day(weekly: Weekly) -> float:
    return length_of(weekly.start, weekly.end).total_seconds() * len(weekly.weekdays) / 7

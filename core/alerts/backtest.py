"""Replays a watch over the stored footage."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import numpy as np

from passerby.core.alerts.models import Trial
from passerby.core.alerts.rule import ReadRule
from passerby.core.alerts.visits import TrialVisits
from passerby.core.config import Camera
from passerby.core.query.request import Weekly
from passerby.core.query.time.clock import length_of
from passerby.core.sdk.arrays import batches
from passerby.core.search.coverage import read_coverage
from passerby.core.search.engine import Searcher
from passerby.core.search.results import Ranking
from passerby.core.store.queries.bulk import SIGHTINGS_AT_ONCE
from passerby.core.store.store import Store


def try_rule(store: Store, searcher: Searcher, reading: ReadRule, limit: int) -> Trial:
    request, cameras = reading.request, searcher.cameras(reading.viewer)
    # Paths are read later, and only of those who look right.
    ranking = searcher.rank_all(request, reading.viewer, reading.example)
    fired, newest = Counter[str](), deque[int](maxlen=limit)
    for place, camera in _firing(store, reading, ranking, cameras, TrialVisits(store, searcher, reading.rule.visit_s)):
        fired[camera] += 1
        newest.appendleft(place)

    coverage = read_coverage(store, request, cameras, reading.zone, datetime.now(UTC))
    searched_s = {each.camera: each.searched_s for each in coverage}
    rates = [fired[camera] / seconds for camera, seconds in searched_s.items() if seconds]
    return Trial(
        reading=searcher.explain(request, reading.rule.search.like),
        searched_s=sum(searched_s.values()),
        count=fired.total(),
        per_day=sum(rates) * _seconds_a_day(request.weekly or Weekly()) if rates else None,
        results=searcher.results(ranking, np.array(newest, np.int64), request),
    )


def _firing(
    store: Store, reading: ReadRule, ranking: Ranking, cameras: Mapping[str, Camera], visits: TrialVisits
) -> Iterator[tuple[int, str]]:
    """The place among the candidates and the camera of each sighting that would raise an alert, by their start."""
    places, cooldown_us = np.flatnonzero(reading.fitting(ranking)), round(reading.rule.cooldown_s * 1e6)
    places = places[np.argsort(ranking.candidates.start_us(places), kind="stable")]
    quiet_until_us: dict[str, int] = {}
    for batch in batches(places, SIGHTINGS_AT_ONCE):
        numbers, spans = ranking.candidates.numbers[batch], defaultdict(list)
        with store.read():
            camera_of = {each: name for name, columns in store.bulk.spans(numbers) for each in columns[0].tolist()}
            for number, first_us, last_us in reading.stays(store, numbers, cameras).tolist():
                spans[number].append((first_us, last_us))
        for place, number in zip(batch.tolist(), numbers.tolist(), strict=True):
            for first_us, last_us in spans.get(number, ()):
                at_us = max(first_us, quiet_until_us.get(camera := camera_of[number], first_us))
                if at_us <= last_us:
                    if visits.is_repeat(number):
                        break
                    if cooldown_us:
                        quiet_until_us[camera] = at_us + cooldown_us
                    yield place, camera
                    break


def _seconds_a_day(weekly: Weekly) -> float:
    return length_of(weekly.start, weekly.end).total_seconds() * len(weekly.weekdays) / 7

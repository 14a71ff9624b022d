"""Counts who was in view over time, so that each bar says what a search of its stretch would."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.public import Public
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.answer import Coverage
from passerby.core.search.coverage import SearchedTime, summarise
from passerby.core.search.reports.matched import Matched
from passerby.core.store.packing import from_us, to_us

MOST_BINS = 120
MOST_STRETCHES = 400
HOUR_S, DAY_S = 3600, 86400
WIDTHS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, HOUR_S, 3 * HOUR_S, 6 * HOUR_S, 12 * HOUR_S, DAY_S, 2 * DAY_S)


class Bin(Public):
    since: datetime
    until: datetime
    total: int
    """The sightings that were in view during it."""
    likely: int
    arrived: int
    """Those of `total` that are in no earlier bin."""
    arrived_likely: int


class CameraFootage(Public):
    camera: str
    stretches: list[tuple[datetime, datetime]]
    """The video that was searched, for drawing. Breaks that are too short to draw are left out."""


class Histogram(Public):
    bins: list[Bin]
    """Of one round width, across the asked time or else the footage. Empty when there is neither."""
    coverage: list[Coverage]
    footage: list[CameraFootage]
    exact: bool
    """False when the counts are estimates, as in the answer."""


def make_histogram(matched: Matched, zone: ZoneInfo) -> Histogram:
    coverage, edges_us = list(map(summarise, matched.searched)), _edges_us(matched, zone)
    if not edges_us:
        return Histogram(bins=[], coverage=coverage, footage=[], exact=matched.is_exact)
    first, last = (_bin_of(moments_us, edges_us) for moments_us in (matched.start_us, matched.end_us))
    columns: dict[str, list[int]] = {}
    for name, arrivals, chosen in (("total", "arrived", slice(None)), ("likely", "arrived_likely", matched.likely)):
        came, went = (np.bincount(side[chosen], minlength=len(edges_us)) * matched.weight for side in (first, last))
        columns |= {name: (np.cumsum(came - went) + went).tolist(), arrivals: came.tolist()}
    bins = [
        Bin(since=from_us(edge_us), until=from_us(edge_us + edges_us.step), **dict(zip(columns, counts, strict=True)))
        for edge_us, *counts in zip(edges_us, *columns.values(), strict=True)
    ]
    shortest_us = len(edges_us) * edges_us.step // MOST_STRETCHES
    footage = [_footage(time, shortest_us) for time in matched.searched if len(time.spans)]
    return Histogram(bins=bins, coverage=coverage, footage=footage, exact=matched.is_exact)


def _edges_us(matched: Matched, zone: ZoneInfo) -> range:
    """Where each bin begins, which is at a round time on the site's clock."""
    since, until = matched.request.since, matched.request.until
    moments_us = matched.extent_us() + [to_us(moment) for moment in (since, until) if moment]
    if not moments_us:
        return range(0)
    first_us = to_us(since) if since else min(moments_us)
    last_us = max(to_us(until) if until else max(moments_us), first_us + 1)

    least_s = (last_us - first_us) / 1e6 / (MOST_BINS - 1)
    weeks_s = 7 * DAY_S * int(np.ceil(least_s / (7 * DAY_S)))
    width_us = 10**6 * next((width_s for width_s in WIDTHS_S if width_s >= least_s), weeks_s)
    first_us -= to_us(from_us(first_us).astimezone(zone).replace(tzinfo=UTC)) % width_us
    return range(first_us, last_us, width_us)


def _bin_of(moments_us: Numbers, edges_us: range) -> Numbers:
    places = moments_us - edges_us.start
    places //= edges_us.step
    return places.clip(0, len(edges_us) - 1, out=places)


def _footage(time: SearchedTime, shortest_break_us: int) -> CameraFootage:
    since_us, until_us = time.spans.T
    is_break = since_us[1:] - until_us[:-1] >= shortest_break_us
    begins, ends = since_us[np.append(True, is_break)], until_us[np.append(is_break, True)]
    stretches = zip(map(from_us, begins.tolist()), map(from_us, ends.tolist()), strict=True)
    return CameraFootage(camera=time.camera, stretches=list(stretches))

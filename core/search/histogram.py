"""Counts a search's sightings over time."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.public import Public
from passerby.core.query.request import Request
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.answer import Coverage
from passerby.core.store.packing import from_us, to_us

MOST_BINS = 120
HOUR_S, DAY_S = 3600, 86400
WIDTHS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, HOUR_S, 3 * HOUR_S, 6 * HOUR_S, 12 * HOUR_S, DAY_S, 2 * DAY_S)


class Bin(Public):
    since: datetime
    until: datetime
    total: int
    """The sightings that began in it. The first bin also holds those that began earlier and reach into it."""
    likely: int


class Histogram(Public):
    bins: list[Bin]
    """Of one round width, across the asked time or else the footage. Empty when there is neither."""
    coverage: list[Coverage]
    exact: bool = True
    """False when the counts are estimates, as in the answer."""


def count(
    start_us: Numbers, likely: Mask, request: Request, coverage: list[Coverage], zone: ZoneInfo, weight: int = 1
) -> Histogram:
    """`weight` is how many sightings each of these stands for."""
    ends = [moment for camera in coverage for moment in (camera.since, camera.until)]
    ends += [moment for camera in coverage for gap in camera.gaps for moment in (gap.since, gap.until)]
    moments_us = [to_us(moment) for moment in (*ends, request.since, request.until) if moment]
    moments_us += [int(start_us.min()), int(start_us.max()) + 1] if len(start_us) else []
    if not moments_us:
        return Histogram(bins=[], coverage=coverage)
    first_us = to_us(request.since) if request.since else min(moments_us)
    last_us = max(to_us(request.until) if request.until else max(moments_us), first_us + 1)

    least_s = (last_us - first_us) / 1e6 / (MOST_BINS - 1)
    weeks_s = 7 * DAY_S * int(np.ceil(least_s / (7 * DAY_S)))
    width_us = 10**6 * next((width_s for width_s in WIDTHS_S if width_s >= least_s), weeks_s)
    # Bins begin at round times on the site's clock.
    first_us -= to_us(from_us(first_us).astimezone(zone).replace(tzinfo=UTC)) % width_us
    edges_us = range(first_us, last_us, width_us)
    places = start_us - first_us
    places //= width_us
    places.clip(0, len(edges_us) - 1, out=places)
    totals, likelies = (np.bincount(chosen, minlength=len(edges_us)).tolist() for chosen in (places, places[likely]))
    bins = [
        Bin(since=from_us(edge_us), until=from_us(edge_us + width_us), total=total * weight, likely=matching * weight)
        for edge_us, total, matching in zip(edges_us, totals, likelies, strict=True)
    ]
    return Histogram(bins=bins, coverage=coverage)

"""Counts a search's sightings by the hour or day, and by place. Each counts once, when it came into view."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from itertools import pairwise
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.config import Camera, Config
from passerby.core.errors import UsageError
from passerby.core.query.place.areas import lies_in
from passerby.core.query.request import MapRegion
from passerby.core.query.time.clock import instant
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.coverage import SearchedTime
from passerby.core.search.engine import Searcher
from passerby.core.search.filters import weekly_spans_us
from passerby.core.search.options import Search, searched_cameras
from passerby.core.search.reports.count_table import CountedPlace, CountTable
from passerby.core.search.reports.matched import Matched
from passerby.core.store.packing import DAY_US, from_us, to_us
from passerby.core.viewer import Viewer

Every: TypeAlias = Literal["hour", "day"]
By: TypeAlias = Literal["camera", "area", "zone", "site"]
HOUR_US = DAY_US // 24
MOST_COUNTS = 500_000


class CountedSearch(Search):
    every: Every = "hour"
    """On the site's clock."""
    by: By = "camera"


def tabulate(searcher: Searcher, search: CountedSearch, viewer: Viewer, config: Config) -> CountTable:
    """`config` holds only the areas that the viewer may know of."""
    cameras, is_apart = searcher.cameras(viewer), search.by in ("camera", "zone")
    areas = {name: _area_of(name, camera, config) for name, camera in cameras.items() if search.by != "site"}
    numbers, notes, is_exact = dict[CountedPlace, int](), list[str](), True
    blocks: list[Numbers] = [np.zeros((7, 0), np.int64)]
    for zone in _zones(searcher, search, viewer, cameras) if search.by == "zone" else [None]:
        matched = searcher.matching(search.model_copy(update={"zone": [zone]}) if zone else search, viewer)
        places = {name: CountedPlace(name if is_apart else None, areas.get(name), zone) for name in sorted(cameras)}
        numbered = {name: numbers.setdefault(place, len(numbers)) for name, place in places.items()}
        blocks += _count(matched, numbered, search.every, config.timezone)
        notes, is_exact = [*notes, *matched.request.notes], is_exact and matched.is_exact
    request = searcher.read(search, viewer) if search.by == "zone" else matched.request
    query = searcher.explain(replace(request, notes=tuple(dict.fromkeys(notes))), search.like)
    columns = np.hstack(blocks)
    return CountTable(query, is_exact, list(numbers), columns[:, np.argsort(columns[0], kind="stable")])


def _area_of(name: str, camera: Camera, config: Config) -> str | None:
    """One for each camera, so that the areas add up to the site."""
    drawn = (x for x, shape in config.areas.items() if lies_in(MapRegion(shapes=(shape,)), name, camera.location))
    return camera.area.strip("/") if camera.area else next(drawn, None)


def _zones(searcher: Searcher, search: Search, viewer: Viewer, cameras: Mapping[str, Camera]) -> Sequence[str | None]:
    request = searcher.read(search, viewer)
    drawn = {zone for camera in searched_cameras(request, cameras).values() for zone in camera.zones}
    if not drawn:
        raise UsageError("None of these cameras has a zone. Draw one on a camera's page, or count by camera.")
    return sorted(request.zones or drawn)


def _count(matched: Matched, places: Mapping[str, int], every: Every, zone: ZoneInfo) -> Iterator[Numbers]:
    """The columns of a `CountTable` for each place. `places` gives the number of each camera's."""
    matched = replace(matched, start_us=_arrivals_us(matched, zone))
    if not (extent_us := matched.extent_us()):
        return
    edges_us, searched = _edges_us(min(extent_us), max(extent_us), every, zone), defaultdict(list)
    for each in matched.searched:
        searched[places.get(each.camera)].append(each)

    # Each place gets a stretch of one line of seconds, so that one sort serves to count them all.
    edges_s = (edges_us - edges_us[0]) // 10**6
    line_s = matched.start_us - edges_us[0]
    line_s //= 10**6
    offsets_s = np.array([places.get(name, -1) for name in matched.camera_names], np.int64) * edges_s[-1]
    line_s += offsets_s.take(matched.camera)
    likely_s = np.sort(line_s[matched.likely])
    line_s.sort()

    size = 0
    for place in sorted({*places.values()}):
        found = [np.diff(each.searchsorted(edges_s + place * edges_s[-1])) for each in (line_s, likely_s)]
        searched_us, photos, missed_us = _searched(searched[place], edges_us)
        columns = np.array([edges_us[:-1], edges_us[1:], np.full(len(photos), place), *found, searched_us, photos])
        columns = columns[:, found[0] + searched_us + photos + missed_us > 0]
        if (size := size + columns.shape[1]) > MOST_COUNTS:
            raise UsageError(f"That makes over {MOST_COUNTS:,} counts. Ask for less time, fewer places, or days.")
        yield columns


def _arrivals_us(matched: Matched, zone: ZoneInfo) -> Numbers:
    """Someone who was there before the asked time counts at its beginning."""
    request, start_us = matched.request, matched.start_us
    if request.since:
        start_us = np.maximum(start_us, to_us(request.since))
    if request.weekly and len(start_us):
        spans = weekly_spans_us(request.weekly, zone, int(start_us.min()), int(matched.end_us.max()))
        start_us = np.maximum(start_us, spans[:, 0].take(spans[:, 1].searchsorted(start_us, "right"), mode="clip"))
    return start_us


def _edges_us(since_us: int, until_us: int, every: Every, zone: ZoneInfo) -> Numbers:
    """Of whole days on the site's clock. An hour that the clock repeats is two, and one that it skips is none."""
    first, last = (from_us(moment_us).astimezone(zone).toordinal() for moment_us in (since_us, until_us))
    days = list(map(date.fromordinal, range(first, last + 2)))
    midnights_us = [to_us(instant(datetime.combine(day, time()), zone)) for day in days]
    edges_us = [*midnights_us]
    for day, (begin_us, end_us) in zip(days, pairwise(midnights_us), strict=False) if every == "hour" else ():
        edges_us += range(begin_us, end_us, HOUR_US) if end_us - begin_us == DAY_US else _hours_us(day, zone)
    return np.unique(edges_us)


def _hours_us(day: date, zone: ZoneInfo) -> Iterator[int]:
    for hour in range(24):
        moment = instant(datetime.combine(day, time(hour)), zone)
        yield from (to_us(moment), to_us(moment.astimezone(zone).replace(fold=1)))


def _searched(cameras: Sequence[SearchedTime], edges_us: Numbers) -> Numbers:
    """For each period: the microseconds of video, the photos, and the microseconds of gaps."""
    before = np.zeros((3, len(edges_us)), np.int64)
    for each in cameras:
        before[0] += _time_before(each.spans, edges_us)
        before[1] += np.sort(each.photos_us).searchsorted(edges_us)
        before[2] += _time_before(each.gaps, edges_us) if len(each.gaps) else 0
    return np.diff(before)


def _time_before(spans: Numbers, moments_us: Numbers) -> Numbers:
    """How much of the spans, which are in order and apart, lies before each moment."""
    since_us, until_us = spans.T
    begun = since_us.searchsorted(moments_us)
    whole_us, left_us = np.append(0, np.cumsum(until_us - since_us))[begun], np.append(0, until_us)[begun] - moments_us
    return np.asarray(whole_us - np.maximum(left_us, 0) * (begun > 0))

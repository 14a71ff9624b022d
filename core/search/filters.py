"""Which sightings lie inside a request's time and place."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import func, or_, select

from passerby.core.config import Camera, Outline
from passerby.core.geometry import inside
from passerby.core.query.place.areas import lies_in
from passerby.core.query.request import MapRegion, Request, Weekly
from passerby.core.query.time.clock import weekly_spans
from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.index.table import STRETCH, Index, Table, locate
from passerby.core.store import tables
from passerby.core.store.bulk import BATCH, listed, unlisted
from passerby.core.store.packing import LOOK, from_us, to_us
from passerby.core.store.store import Store


def weekly_spans_us(weekly: Weekly, zone: ZoneInfo, since_us: int, until_us: int) -> Numbers:
    """Rows of since and until, in order."""
    spans = weekly_spans(weekly, zone, from_us(since_us), from_us(until_us) + timedelta(microseconds=1))
    return np.array([(to_us(since), to_us(until)) for since, until in spans], np.int64).reshape(-1, 2)


def overlapping(spans: Numbers, start_us: Numbers, end_us: Numbers) -> Mask:
    """Whether each stretch from start to end touches one of the spans, which are in order and apart."""
    following = np.searchsorted(spans[:, 1], start_us, side="right")
    touches: Mask = np.append(spans[:, 0], np.iinfo(np.int64).max)[following] <= end_us
    return touches


def standing_in(outlines: list[Outline], boxes_xyxy: Floats, width: Numbers | int, height: Numbers | int) -> Mask:
    """A person stands at the middle of the bottom edge of their box."""
    x1, _, x2, y2 = boxes_xyxy.T
    # Feet on or beyond the picture's edge still count as inside a zone that was drawn up to that edge.
    feet_xy = np.clip(np.stack([(x1 + x2) / 2 / width, y2 / height], axis=1), 1e-4, 1 - 1e-4)
    standing: Mask = np.any([inside(feet_xy, outline) for outline in outlines], axis=0)
    return standing


class Filters:
    def __init__(self, store: Store, index: Index, zone: ZoneInfo) -> None:
        self._store = store
        self._index = index
        self._zone = zone

    def rows(self, request: Request, table: Table, cameras: Mapping[str, Camera], only: int | None = None) -> Numbers:
        """The rows whose sighting overlaps the asked time and was in the asked place. `only` names one to test."""
        chosen = np.zeros(len(table) if only is None else 1, np.bool_)
        runs = self._in_time(request, table) if only is None else [slice(only, only + 1)]
        for run in runs:
            inside = chosen[run] if only is None else chosen
            inside[:] = table.present[run]
            if request.since:
                inside &= table.end_us[run] >= to_us(request.since)
            if request.until:
                inside &= table.start_us[run] < to_us(request.until)
            if request.cameras is not None:
                inside &= self._in_place(request.cameras, request.regions, table.camera[run], table.number[run])
        rows = np.flatnonzero(chosen) if only is None else only + np.flatnonzero(chosen)
        if request.weekly and len(rows):
            start_us, end_us = table.start_us[rows], table.end_us[rows]
            rows = rows[overlapping(self._spans_us(request, start_us, end_us), start_us, end_us)]
        if request.zones:
            entered, camera_of_row = np.zeros(len(rows), np.bool_), table.camera[rows]
            for name, camera in cameras.items():
                if outlines := [outline for zone, outline in camera.zones.items() if zone in request.zones]:
                    places = np.flatnonzero(self._index.on_cameras(camera_of_row, [name]))
                    for batch in (places[first : first + BATCH] for first in range(0, len(places), BATCH)):
                        entered[batch] = self._stood_in(outlines, table.number[rows[batch]])
            rows = rows[entered]
        return rows

    def _in_time(self, request: Request, table: Table) -> list[slice]:
        """Runs of rows, outside which none lies in the asked time."""
        start_us, end_us = table.bounds_us.copy()
        touched = start_us <= end_us
        if touched.any():
            touched &= overlapping(self._spans_us(request, start_us, end_us), start_us, end_us)
        edges = np.flatnonzero(np.diff(touched, prepend=False, append=False)) * STRETCH
        return [slice(*run) for run in edges.reshape(-1, 2).tolist()]

    def _spans_us(self, request: Request, start_us: Numbers, end_us: Numbers) -> Numbers:
        """The asked time, as far as these sightings reach."""
        since_us, until_us = int(start_us.min()), int(end_us.max())
        since_us = max(since_us, to_us(request.since)) if request.since else since_us
        until_us = min(until_us, to_us(request.until) - 1) if request.until else until_us
        if request.weekly:
            return weekly_spans_us(request.weekly, self._zone, since_us, until_us)
        return np.array([[since_us, until_us + 1]])

    def _in_place(self, cameras: Sequence[str], regions: Sequence[MapRegion], seen_by: Numbers, of: Numbers) -> Mask:
        """Of sightings by their cameras and numbers. On the map, a file's own place counts instead of its camera's."""
        chosen = self._index.on_cameras(seen_by, cameras)
        if not any(region.shapes for region in regions):
            return chosen
        feed, sighting = tables.feeds.c, tables.sightings.c
        placed = select(feed.camera, feed.latitude, feed.longitude, func.group_concat(sighting.number))
        placed = placed.join(tables.sightings, sighting.feed == feed.id).where(feed.latitude >= -90)
        placed = placed.where(sighting.number.between(int(of[0]), int(of[-1])))
        found: dict[bool, list[str]] = {True: [], False: []}
        with self._store.read() as connection:
            for camera, north, east, numbers in connection.execute(
                placed.group_by(feed.latitude, feed.longitude, feed.camera)
            ):
                found[all(lies_in(region, camera, (north, east)) for region in regions)].append(numbers)
        for within, texts in found.items():
            chosen[locate(of, unlisted(",".join(texts)))] = within
        return chosen

    def _stood_in(self, outlines: list[Outline], numbers: Numbers) -> Mask:
        path, sighting = tables.paths.c, tables.sightings.c
        wanted = select(func.coalesce(sighting.whole, sighting.number), sighting.width, sighting.height, path.looks)
        wanted = wanted.join_from(tables.paths, tables.sightings, sighting.number == path.sighting)
        with self._store.read() as connection:
            pieces = or_(sighting.number.in_(listed(numbers)), sighting.whole.in_(listed(numbers)))
            chunks = connection.execute(wanted.where(pieces)).all()
        if not chunks:
            return np.zeros(len(numbers), np.bool_)
        *owners, packed = zip(*chunks, strict=True)
        owner, width, height = np.repeat(owners, [len(chunk) // LOOK.itemsize for chunk in packed], axis=1)
        boxes_xyxy = np.frombuffer(b"".join(packed), LOOK)["box_xyxy"]
        return np.isin(numbers, owner[standing_in(outlines, boxes_xyxy, width, height)])

"""Lists what moved through a search's time and place and was not recognised as a person."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.errors import NotFoundError, UsageError
from passerby.core.public import Public
from passerby.core.query.request import Request
from passerby.core.search.coverage import in_recordings
from passerby.core.search.engine import Searcher
from passerby.core.search.filters import overlapping, weekly_spans_us
from passerby.core.search.options import Search, searched_cameras
from passerby.core.search.thumbnails import brightened
from passerby.core.store.packing import ALWAYS_US, from_us, span_us
from passerby.core.store.queries.base import Record, Wanted
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

ROWS_AT_ONCE = 500


class UnexplainedMovement(Public):
    """Something of a person's size moved through, and was not recognised. It may have been anyone."""

    id: str
    camera: str
    start: datetime
    end: datetime
    box: tuple[float, float, float, float]
    size: tuple[int, int]
    """Width and height of the upright source picture, in which the box lies."""
    picture: str


class UnexplainedPage(Public):
    unexplained: list[UnexplainedMovement]
    """The newest first."""
    next: str | None
    """The cursor for the next page."""


class UnexplainedMovements:
    """As one viewer sees them."""

    def __init__(self, store: Store, searcher: Searcher, zone: ZoneInfo, viewer: Viewer) -> None:
        self._store, self._searcher, self._zone, self._viewer = store, searcher, zone, viewer

    def find(self, search: Search) -> UnexplainedPage:
        """Those that the search's coverage counts. Nothing is known of their looks, so its description is ignored."""
        request = self._searcher.read(search, self._viewer)
        request, feeds = in_recordings(self._store, request, search.recording, self._viewer)
        rows = list(islice(self._rows(request, feeds, _place(search.cursor)), search.limit + 1))
        self._store.audit.add(self._viewer.name, "search.unexplained", search.model_dump_json(exclude_defaults=True))
        last = rows[search.limit - 1] if len(rows) > search.limit else None
        return UnexplainedPage(
            unexplained=list(map(_movement, rows[: search.limit])), next=f"{last.id}_{last.end_us}" if last else None
        )

    def picture(self, movement: str) -> bytes:
        """As a JPEG. One that the viewer may not see is answered like one that does not exist."""
        row = self._store.unexplained.get(id=movement)
        if row and self._viewer.sees(row.camera) and (jpeg := self._store.sightings.blob(row.picture)):
            return brightened(jpeg)
        raise NotFoundError(f"There is no unexplained movement {movement!r}. It may have been erased; list them again.")

    def _rows(self, request: Request, feeds: Wanted | None, before: tuple[int, str] | None) -> Iterator[Record]:
        cameras = list(searched_cameras(request, self._searcher.cameras(self._viewer)))
        asked_us = span_us(request.since, request.until)
        while rows := self._store.unexplained.newest(cameras, asked_us, feeds, before, ROWS_AT_ONCE):
            before = rows[-1].end_us, rows[-1].id
            if request.weekly:
                start_us, end_us = np.array([(row.start_us, row.end_us) for row in rows]).T
                hours = weekly_spans_us(request.weekly, self._zone, int(start_us.min()), int(end_us.max()))
                rows = [row for row, fits in zip(rows, overlapping(hours, start_us, end_us), strict=True) if fits]
            yield from rows


def _place(cursor: str | None) -> tuple[int, str] | None:
    if cursor is None:
        return None
    name, _, end_us = cursor.partition("_")
    if not (name.isalnum() and end_us.removeprefix("-").isdecimal() and abs(int(end_us)) < ALWAYS_US):
        raise UsageError(
            "cursor: this is not the `next` of a list of unexplained movement. Leave it out to start anew."
        )
    return int(end_us), name


def _movement(row: Record) -> UnexplainedMovement:
    return UnexplainedMovement(
        id=row.id,
        camera=row.camera,
        start=from_us(row.start_us),
        end=from_us(row.end_us),
        box=row.box_xyxy,
        size=(row.width, row.height),
        picture=f"/api/unexplained/{row.id}/picture",
    )

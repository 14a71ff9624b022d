"""Movement that was not recognised as a person. Its picture may show anyone, and goes when its time is erased."""

from collections.abc import Collection, Sequence

import numpy as np
from sqlalchemy import func, select, true, tuple_

from passerby.core.sdk.arrays import Numbers, batches
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.functions import joined, unlisted
from passerby.core.store.queries.base import EVENT, FEED, Condition, Record, Rows, Wanted, one_of

MOVEMENT, BLANK = t.unexplained.c, t.blanks.c
ERASE_AT_ONCE = 500
MOVED_UNTIL_US = select(func.max(MOVEMENT.start_us)).filter_by(feed=FEED.id).scalar_subquery()
"""For a statement about `feeds`: when the last one began. A killed or overloaded camera's coverage ends before that."""


class UnexplainedRows(Rows):
    def spans(self, since_us: int, until_us: int, among: Wanted | None) -> dict[str, Numbers]:
        """For each camera, rows of the start and end of those that reach into this time."""
        wanted = select(MOVEMENT.camera, joined(MOVEMENT.start_us), joined(MOVEMENT.end_us))
        wanted = wanted.where(_during(since_us, until_us), one_of(MOVEMENT.feed, among))
        rows = self._rows(wanted.group_by(MOVEMENT.camera))
        return {camera: np.array([unlisted(start), unlisted(end)]).T for camera, start, end in rows}

    def newest(
        self,
        cameras: Collection[str],
        span_us: tuple[int, int],
        among: Wanted | None,
        before: tuple[int, str] | None,
        limit: int,
    ) -> Sequence[Record]:
        """`before` is the end and the id of the last one that was given."""
        wanted = self._all.where(MOVEMENT.camera.in_(cameras), _during(*span_us), one_of(MOVEMENT.feed, among))
        wanted = wanted.where(tuple_(MOVEMENT.end_us, MOVEMENT.id) < before) if before else wanted
        return self._rows(wanted.order_by(MOVEMENT.end_us.desc(), MOVEMENT.id.desc()).limit(limit))

    def expiring_sizes(self, cameras: Collection[str]) -> Sequence[Record]:
        """The end and the bytes of each that retention applies to, the oldest first."""
        wanted = select(MOVEMENT.end_us, MOVEMENT.size_bytes).where(FEED.id == MOVEMENT.feed, FEED.expires)
        return self._rows(wanted.where(MOVEMENT.camera.in_(cameras)).order_by(MOVEMENT.end_us))

    def count(self, span_us: tuple[int, int], **equal: object) -> int:
        wanted = select(func.count()).select_from(t.unexplained).filter_by(**equal)
        return self._value(wanted.where(_during(*span_us))) or 0

    def is_erased(self, event: e.NotRecognised) -> bool:
        """Whether its time was erased before it was written."""
        during = (BLANK.since_offset_us <= event.until_offset_us) & (BLANK.until_offset_us >= event.since_offset_us)
        return self._value(select(BLANK.feed).where(BLANK.feed == event.feed, during).limit(1)) is not None

    def erase_during(self, blank: e.FeedBlanked) -> None:
        start_us = select(FEED.start_us).filter_by(id=blank.feed).scalar_subquery()
        is_early = MOVEMENT.start_us <= start_us + blank.until_offset_us
        self._erase(MOVEMENT.feed == blank.feed, is_early, MOVEMENT.end_us >= start_us + blank.since_offset_us)

    def erase_feeds(self, feeds: Collection[str], since_us: int | None = None) -> None:
        self._erase(MOVEMENT.feed.in_(feeds), true() if since_us is None else MOVEMENT.start_us >= since_us)

    def _erase(self, *conditions: Condition) -> None:
        """No tombstone is needed, since no reader keeps a copy."""
        with self._store.write():
            for ids in batches(self._values(select(MOVEMENT.id).where(*conditions)), ERASE_AT_ONCE):
                self._store.blob_files.drop("sighting", ids)
                self._drop(t.events, EVENT.sighting.in_(ids))
                self._drop(t.unexplained, MOVEMENT.id.in_(ids))
                self._store.owe_wipe()


def _during(since_us: int, until_us: int) -> Condition:
    return (MOVEMENT.end_us >= since_us) & (MOVEMENT.start_us < until_us)

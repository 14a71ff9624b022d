"""Movement that was not recognised as a person. Its picture may show anyone, and goes when its time is erased."""

from collections.abc import Collection

from sqlalchemy import select, true

from passerby.core.sdk.arrays import batches
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.queries.base import EVENT, FEED, Condition, Rows

MOVEMENT, BLANK = t.unexplained.c, t.blanks.c
ERASE_AT_ONCE = 500


class UnexplainedRows(Rows):
    def is_erased(self, event: e.NotRecognised) -> bool:
        """Whether its time was erased before it was written."""
        during = (BLANK.since_offset_us <= event.until_offset_us) & (BLANK.until_offset_us > event.since_offset_us)
        return self._value(select(BLANK.feed).where(BLANK.feed == event.feed, during).limit(1)) is not None

    def erase_during(self, blank: e.FeedBlanked) -> None:
        start_us = select(FEED.start_us).filter_by(id=blank.feed).scalar_subquery()
        is_early = MOVEMENT.start_us < start_us + blank.until_offset_us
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

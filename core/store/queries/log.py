"""Reads the log for its followers, and deletes events about feeds that no longer say anything."""

import os
from collections.abc import Mapping, Sequence

from sqlalchemy import case, func, select

from passerby.core.passwords import path_of
from passerby.core.sdk.arrays import batches
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.functions import JsonField
from passerby.core.store.packing import DAY_US
from passerby.core.store.queries.base import EVENT, FEED, Queries, Record
from passerby.core.store.queries.erased_spans import BARS_SOMEONE
from passerby.core.store.queries.feeds import COVERED_UNTIL_US

ITS_FEED = JsonField(EVENT.data, "feed")
ENTRIES_AT_ONCE, DELETED_AT_ONCE, FEEDS_AT_ONCE = 500, 2000, 200
TIDIED, SEEN = "tidied", "tidying"
"""Places: where the log ended at the last compaction but one, and at the last.

What is still being extended was written between the two, so nothing earlier is read again.
"""


class Log(Queries):
    def entries(self, after: int) -> Sequence[Record]:
        """The next events as they are stored, each with its `camera`."""
        of_sighting = select(t.sightings.c.camera).where(t.sightings.c.id == EVENT.sighting).scalar_subquery()
        of_feed = select(FEED.camera).where(FEED.id == ITS_FEED).scalar_subquery()
        wanted = select(t.events, func.coalesce(of_sighting, of_feed).label("camera")).where(EVENT.position > after)
        return self._rows(wanted.order_by(EVENT.position).limit(ENTRIES_AT_ONCE))

    def has_content(self) -> bool:
        """Opening an empty store beside a record of removals adds only tombstones."""
        return (
            self._value(select(EVENT.position).where(EVENT.type.not_in([e.FileErased.type, e.FeedBlanked.type])))
            is not None
        )

    def last_recorded_us(self) -> int:
        return self._value(select(EVENT.recorded_us).order_by(EVENT.position.desc()).limit(1)) or 0

    def place(self, follower: str) -> int | None:
        """How far a follower of the log, or a task of upkeep, has come."""
        return self._value(select(t.followers.c.position).filter_by(name=follower))

    def compact(self, horizons_us: Mapping[str, int]) -> None:
        """A rebuild gives the same tables afterwards. The horizons say before when each live camera keeps nothing."""
        with self._store.read(SCAN_DEADLINE_S):
            seen, newest = self.place(SEEN) or 0, self._store.position()
            spent, useless = self._spent_feeds(horizons_us), self._replaced(self.place(TIDIED) or 0)
        self._delete(useless)
        for feeds in batches(spent, FEEDS_AT_ONCE):
            self.forget(feeds)
        if newest != seen:
            with self._store.write():
                self._store.followers.put(name=TIDIED, position=seen)
                self._store.followers.put(name=SEEN, position=newest)

    def forget(self, feeds: list[str], *, but_blanks: bool = False) -> None:
        """Their events are looked for beforehand, so that writers do not wait for a reading of the whole log."""
        theirs = EVENT.sighting.is_(None) & EVENT.type.startswith("feed.") & ITS_FEED.in_(feeds)
        theirs &= EVENT.type.not_in([e.FeedBlanked.type, e.BlanksLifted.type] if but_blanks else [])
        with self._store.read(SCAN_DEADLINE_S):
            newest, positions = self._store.position(), self._values(select(EVENT.position).where(theirs))
        with self._store.write():
            self._store.erasure.erase(t.sightings.c.feed.in_(feeds), "removed")  # An import may have begun meanwhile.
            self._store.unexplained.erase_feeds(feeds)
            self._drop(t.events, EVENT.position > newest, theirs)  # such as an erasure's
            self._delete(positions)
            for column in (t.coverage.c.feed, t.repeats.c.feed, FEED.id, *([] if but_blanks else [t.blanks.c.feed])):
                self._drop(column.table, column.in_(feeds))

    def _delete(self, positions: list[int]) -> None:
        for batch in batches(positions, DELETED_AT_ONCE):
            self._drop(t.events, EVENT.position.in_(batch))

    def _spent_feeds(self, horizons_us: Mapping[str, int]) -> list[str]:
        """Those that ended before their camera's horizon, of which no sighting is left, and that cannot be read again.

        Finding their events takes long, so they wait until one of them is a day overdue.
        """
        has_sightings = select(t.sightings.c.number).filter_by(feed=FEED.id).exists()
        has_erased = select(t.blanks.c.feed).where(t.blanks.c.feed == FEED.id, BARS_SOMEONE).exists()
        empty = select(FEED.id, FEED.kind, FEED.location, func.coalesce(COVERED_UNTIL_US, FEED.start_us))
        is_over = case((FEED.kind == "live", FEED.finished), else_=~has_erased)
        empty = empty.where(FEED.expires, ~has_sightings, is_over)
        overdue_us = {
            name: horizon_us - end_us
            for camera, horizon_us in horizons_us.items()
            for name, kind, path, end_us in self._rows(empty.where(FEED.camera == camera, FEED.start_us < horizon_us))
            if end_us < horizon_us and (kind == "live" or not os.path.lexists(path_of(path)))
        }
        return list(overdue_us) if max(overdue_us.values(), default=0) > DAY_US else []

    def _replaced(self, after: int) -> list[int]:
        """The positions of events that a later one replaces."""
        latest, replaced = dict[object, tuple[int, int]](), []
        about_time = EVENT.sighting.is_(None), EVENT.type.in_([e.Covered.type, e.FeedBlanked.type])
        for position, this in self._store.events(*about_time, EVENT.position > after):
            assert isinstance(this, e.Covered | e.FeedBlanked)
            # Only a checkpoint replaces a checkpoint, and only a longer blank a blank.
            key = this.feed, this.since_offset_us, this.bars if isinstance(this, e.FeedBlanked) else this.checkpoint
            if key in latest and not (isinstance(this, e.FeedBlanked) and latest[key][1] > this.until_offset_us):
                replaced.append(latest[key][0])
            latest[key] = position, this.until_offset_us
        return replaced

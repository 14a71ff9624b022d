"""Deletes sightings from the log, with all that is stored about them."""

import time
from collections.abc import Callable
from datetime import datetime

from sqlalchemy import func, select, true

from passerby.core.errors import DiskFullError
from passerby.core.public import Public
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.packing import ALWAYS_US, now_us, span_us
from passerby.core.store.queries.base import FEED, ROW, Condition, Queries
from passerby.core.store.queries.erased_spans import EVERYONE
from passerby.core.store.queries.feeds import COVERED_UNTIL_US
from passerby.core.store.queries.sightings import IN_A_CASE, WHOLE, with_pieces
from passerby.core.store.unexplained import MOVED_UNTIL_US

ERASE_AT_ONCE = 1000
BATCH = 200
"""Sightings to a transaction, so that cameras can write in between."""
YIELD_S = 0.1
"""SQLite has no queue: a writer in another process looks this often for its turn."""


class ErasureScope(Public):
    """The sightings that meet all that is given. One that only overlaps the time counts."""

    sighting: str | None = None
    camera: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def span_us(self) -> tuple[int, int]:
        return span_us(self.since, self.until)


class Erasures(Queries):
    def count(self, scope: ErasureScope) -> tuple[int, int]:
        """Its sightings, and those of them that are in a case."""
        passes = select(func.count(WHOLE.distinct())).where(_inside(scope))
        return self._value(passes) or 0, self._value(passes.where(IN_A_CASE)) or 0

    def count_unexplained(self, scope: ErasureScope) -> int:
        """The unexplained movements in its time, or in that of its one sighting."""
        unexplained = self._store.unexplained
        if scope.sighting is None:
            return unexplained.count(scope.span_us, **scope.model_dump(include={"camera"}, exclude_none=True))
        pieces = self._rows(
            select(t.sightings).where(with_pieces(self._values(select(ROW.number).where(_inside(scope)))))
        )
        return sum(unexplained.count((each.start_us, each.end_us + 1), feed=each.feed) for each in pieces)

    def erase_scope(self, scope: ErasureScope) -> set[str]:
        """Gives the feeds that lost a sighting."""
        (since_us, until_us), touched = scope.span_us, set[str]()
        if scope.sighting is None:
            self._blank_time(scope)

        def blank(batch: Condition) -> None:
            touched.update(self._values(select(ROW.feed).where(batch)))
            self._store.erased_spans.bar_linked(batch)
            beyond = true() if scope.sighting is not None else (ROW.start_us < since_us) | (ROW.end_us >= until_us)
            self._store.erased_spans.add(self._store.erased_spans.of(batch & beyond))

        self.erase_in_batches(_inside(scope), "asked", blank)
        return touched

    def erase_in_batches(self, which: Condition, reason: str, before: Callable[[Condition], None] | None = None) -> int:
        """Gives the number erased. Erasing needs room for the write-ahead log, so on a full disk batches shrink."""
        left = self._values(select(ROW.number).where(which).order_by("number"))
        done, erased, size = 0, 0, BATCH
        while done < len(left):
            try:
                with self._store.write():
                    # Asked again, since one may have been put into a case meanwhile.
                    numbers = self._values(select(ROW.number).where(ROW.number.in_(left[done : done + size]), which))
                    if before:
                        before(with_pieces(numbers))
                    self.erase(ROW.number.in_(numbers), reason)
            except DiskFullError:
                if size == 1:
                    raise
                size = max(size // 4, 1)
            else:
                done, erased = done + size, erased + len(numbers)
                time.sleep(YIELD_S if done < len(left) else 0)
        return erased

    def erase(self, which: Condition, reason: str) -> None:
        """In one transaction, which leaves a tombstone."""
        with self._store.write():
            while chosen := self._values(select(ROW.number).where(which).limit(ERASE_AT_ONCE)):
                numbers, ids = zip(
                    *sorted(self._rows(select(ROW.number, ROW.id).where(with_pieces(chosen)))), strict=True
                )
                self._store.blob_files.drop("sighting", ids)
                for table, keys in ((t.events, ids), (t.taught, numbers), (t.supports, numbers), (t.scenes, numbers)):
                    self._drop(table, table.c.sighting.in_(keys))
                # What lessons keep of their files goes too, unless those are only being indexed again.
                files = select(FEED.fingerprint).where(FEED.id.in_(select(ROW.feed).where(ROW.number.in_(numbers))))
                for table in () if reason in ("replaced", "resumed") else (t.supports, t.examples):
                    self._drop(table, table.c.fingerprint.in_(files))
                alerts = select(t.alerts.c.position).where(t.alerts.c.sighting.in_(numbers))
                self._drop(t.outbox, t.outbox.c.alert.in_(alerts))
                self._store.append([e.Erased(numbers=numbers, reason=reason)])
                self._store.owe_wipe()

    def last_position(self) -> int | None:
        return self._value(select(func.max(t.erasures.c.position)))

    def _blank_time(self, scope: ErasureScope) -> None:
        """A camera's time still to come is not erased. What an import has yet to read is."""
        (first_us, last_us), blanks = scope.span_us, []
        feeds = select(FEED.id, FEED.kind, FEED.finished, FEED.start_us, COVERED_UNTIL_US, MOVED_UNTIL_US)
        feeds = feeds.where(FEED.start_us < last_us)
        with self._store.write():
            rows = self._rows(feeds if scope.camera is None else feeds.where(FEED.camera == scope.camera))
            for name, kind, finished, start_us, *ends_us in rows:
                known_us = max(filter(None, ends_us), default=start_us)
                end_us = known_us if finished else now_us() if kind == "live" else ALWAYS_US
                since_us, until_us = max(first_us, start_us), min(last_us, end_us)
                if since_us <= until_us:
                    span = {"since_offset_us": since_us - start_us, "until_offset_us": until_us - start_us}
                    blanks.append(e.FeedBlanked(feed=name, bars=EVERYONE, **span))
            self._store.erased_spans.add(blanks)


def _inside(scope: ErasureScope) -> Condition:
    chosen = (ROW.end_us >= scope.span_us[0]) & (ROW.start_us < scope.span_us[1])
    for column, value in ((ROW.id, scope.sighting), (ROW.camera, scope.camera)):
        chosen &= true() if value is None else column == value
    return chosen

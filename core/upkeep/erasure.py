"""Erases what a user asks to have forgotten."""

import shutil
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Connection, and_, func, select, true

from passerby.core.errors import DiskFullError, NotFoundError, UsageError
from passerby.core.public import Public
from passerby.core.query.time.ranges import parse_span
from passerby.core.store import tables as t
from passerby.core.store.audit import audit
from passerby.core.store.erased_spans import EVERYONE, blanks_of
from passerby.core.store.events import FeedBlanked
from passerby.core.store.feeds import COVERED_UNTIL_US
from passerby.core.store.packing import ALWAYS_US, to_us
from passerby.core.store.store import Store, in_a_case, now_us, with_pieces

BATCH = 200
"""Sightings to a transaction, so that cameras can write in between."""
YIELD_S = 0.1
"""SQLite has no queue: a writer in another process looks this often for its turn."""

Blanker = Callable[[Connection, ColumnElement[bool]], list[FeedBlanked]]


class ErasureScope(Public):
    """The sightings that meet all that is given. One that only overlaps the time counts."""

    sighting: str | None = None
    camera: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Erasure(Public):
    sightings: int
    in_cases: int
    """How many of them are in a case, from which they go too."""
    uploads_removed: tuple[str, ...] = ()
    uploads_kept: tuple[str, ...] = ()
    """Uploaded files that still show someone erased. Each goes with its last sighting."""


def read_selection(
    zone: ZoneInfo, sighting: str | None, camera: str | None, since: datetime | str | None, until: datetime | str | None
) -> ErasureScope:
    first, last = parse_span(since, until, zone, datetime.now(UTC))
    chosen = ErasureScope(sighting=sighting, camera=camera, since=first, until=last)
    if chosen == ErasureScope():
        raise UsageError("Say what to erase: a sighting, a camera, or a time with since or until.")
    if chosen.since and chosen.until and chosen.since >= chosen.until:
        raise UsageError("Nothing lies in that time, because since is not before until.")
    return chosen


class Eraser:
    def __init__(self, store: Store, selection: ErasureScope) -> None:
        self._store, self._selection = store, selection
        self._since_us = to_us(selection.since) if selection.since else -ALWAYS_US
        self._until_us = to_us(selection.until) if selection.until else ALWAYS_US
        row = t.sightings.c
        self._chosen = and_(row.end_us >= self._since_us, row.start_us < self._until_us)
        for column, value in ((row.id, selection.sighting), (row.camera, selection.camera)):
            self._chosen &= true() if value is None else column == value
        self._touched: set[str] = set()
        self._emptied: set[str] = set()

    def preview(self) -> Erasure:
        row, sighting, camera = t.sightings.c, self._selection.sighting, self._selection.camera
        passes = select(func.count(func.coalesce(row.whole, row.number).distinct())).where(self._chosen)
        with self._store.read() as connection:
            if sighting is not None and not connection.scalar(select(row.number).filter_by(id=sighting)):
                raise NotFoundError(f"There is no sighting {sighting!r}. It may have been erased already.")
            if camera is not None and not connection.scalar(select(t.feeds.c.id).filter_by(camera=camera).limit(1)):
                raise NotFoundError(f"Nothing is stored for a camera named {camera!r}. See `passerby camera list`.")
            counts = [connection.execute(wanted).scalar_one() for wanted in (passes, passes.where(in_a_case()))]
        return Erasure(sightings=counts[0], in_cases=counts[1])

    def erase(self, actor: str) -> Erasure:
        """If it is interrupted, the same call finishes it."""
        found = self.preview()
        audit(self._store, actor, "erase", f"{self._selection.model_dump_json(exclude_none=True)}: {found.sightings}")
        if self._selection.sighting is None:
            with self._store.write() as writer:
                writer.append(self._blank_time(writer.connection))
        erase_in_batches(self._store, self._chosen, "asked", self._blank_batch)
        removed, kept = self._drop_uploads()
        self._store.wipe()
        return found.model_copy(update={"uploads_removed": tuple(removed), "uploads_kept": tuple(kept)})

    def _blank_time(self, connection: Connection) -> list[FeedBlanked]:
        """A camera's time still to come is not erased. What an import has yet to read is."""
        feed, camera = t.feeds.c, self._selection.camera
        feeds = select(feed.id, feed.kind, feed.finished, feed.start_us, COVERED_UNTIL_US)
        feeds = feeds.where(feed.start_us < self._until_us)
        blanks = []
        for name, kind, finished, start_us, covered_us in connection.execute(
            feeds if camera is None else feeds.where(feed.camera == camera)
        ):
            end_us = (covered_us or start_us) if finished else now_us() if kind == "live" else ALWAYS_US
            since_us, until_us = max(self._since_us, start_us), min(self._until_us, end_us)
            if since_us <= until_us:
                span = {"since_offset_us": since_us - start_us, "until_offset_us": until_us - start_us}
                blanks.append(FeedBlanked(feed=name, bars=EVERYONE, **span))
            if (since_us, until_us) == (start_us, end_us):
                self._emptied.add(name)
        return blanks

    def _blank_batch(self, connection: Connection, batch: ColumnElement[bool]) -> list[FeedBlanked]:
        row = t.sightings.c
        self._touched.update(connection.scalars(select(row.feed).where(batch)))
        if self._selection.sighting is None:
            batch &= (row.start_us < self._since_us) | (row.end_us >= self._until_us)
        return list(blanks_of(connection, batch))

    def _drop_uploads(self) -> tuple[list[str], list[str]]:
        """Only files that passerby itself was sent. Users' own are never touched."""
        feed, uploads = t.feeds.c, self._store.uploads.resolve()
        unused = ~select(t.sightings.c.number).where(t.sightings.c.feed == feed.id).exists()
        wanted = select(feed.id, feed.location, feed.fingerprint, feed.finished, unused)
        wanted = wanted.where(feed.location.startswith(str(uploads), autoescape=True))
        with self._store.read() as connection:
            rows = connection.execute(wanted).all()
        removed, kept, concerned = [], [], self._touched | self._emptied
        for name, location, fingerprint, is_finished, is_unused in rows:
            path = Path(location)
            if name not in concerned or path.parent.parent != uploads or not path.exists():
                continue
            # A file that is cut short is never finished.
            is_read = is_finished or self._store.database.lock("file", fingerprint).is_free()
            if name in self._emptied or (is_unused and is_read):
                shutil.rmtree(path.parent)
                removed.append(location)
            else:
                kept.append(location)
        return removed, kept


def erase_in_batches(store: Store, which: ColumnElement[bool], reason: str, blank: Blanker | None = None) -> int:
    """Gives the number erased. Erasing needs room for the write-ahead log, so on a full disk batches get smaller."""
    with store.read() as connection:
        left = connection.scalars(select(t.sightings.c.number).where(which).order_by("number")).all()
    done, erased, size = 0, 0, BATCH
    while done < len(left):
        try:
            with store.write() as writer:
                # Asked again, since one may have been put into a case meanwhile.
                still = select(t.sightings.c.number).where(t.sightings.c.number.in_(left[done : done + size]), which)
                numbers = writer.connection.scalars(still).all()
                if blank:
                    writer.append(blank(writer.connection, with_pieces(numbers)))
                writer.erase(t.sightings.c.number.in_(numbers), reason)
        except DiskFullError:
            if size == 1:
                raise
            size = max(size // 4, 1)
        else:
            done, erased = done + size, erased + len(numbers)
            time.sleep(YIELD_S if done < len(left) else 0)
    return erased

"""The event log, with one writer at a time and readers that have deadlines."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import ColumnElement, Connection, func, select
from sqlalchemy.exc import DatabaseError, IntegrityError

from passerby.core.errors import PasserbyError
from passerby.core.store import tables as t
from passerby.core.store.database import connect, is_current, migrate
from passerby.core.store.events import Erased, Event, SightingEvent, event_types
from passerby.core.store.projections import PROJECTIONS, project

ERASE_AT_ONCE = 1000


class StoreError(PasserbyError):
    """The database cannot be read or written: the disk is full, say."""


@dataclass(frozen=True)
class Blob:
    key: str
    sighting: str
    data: bytes


def now_us() -> int:
    return time.time_ns() // 1000


def read_log(connection: Connection, after: int = 0, limit: int | None = None) -> Iterator[tuple[int, Event]]:
    """Events with their positions, in order."""
    types = event_types()
    for row in connection.execute(
        select(t.events).where(t.events.c.position > after).order_by("position").limit(limit)
    ):
        yield row.position, types[row.type, row.version].model_validate_json(row.data)


@dataclass(frozen=True)
class Writer:
    """One transaction, in which the log and its projections change together."""

    connection: Connection

    def append(self, events: Iterable[Event], blobs: Iterable[Blob] = ()) -> None:
        if rows := [vars(blob) for blob in blobs]:
            self.connection.execute(t.blobs.insert(), rows)
        for event in events:
            row = {"type": event.type, "version": event.version, "recorded_us": now_us()}
            row["sighting"] = event.sighting if isinstance(event, SightingEvent) else None
            row["data"] = event.model_dump_json()
            project(event, self.connection.execute(t.events.insert(), row).lastrowid, self.connection)

    def erase(self, which: ColumnElement[bool], reason: str) -> None:
        """Delete the sightings that meet a condition, with their events and blobs, and leave a tombstone."""
        chosen = select(t.sightings.c.number, t.sightings.c.id).where(which).limit(ERASE_AT_ONCE)
        while rows := self.connection.execute(chosen).all():
            # The pieces of a sighting that spans several files go together.
            wholes = select(t.sightings.c.whole).where(t.sightings.c.number.in_([row.number for row in rows]))
            pieces = select(t.sightings.c.number, t.sightings.c.id).where(t.sightings.c.whole.in_(wholes))
            rows = sorted({*rows, *self.connection.execute(pieces)})
            for table in (t.events, t.blobs):
                self.connection.execute(table.delete().where(table.c.sighting.in_([row.id for row in rows])))
            self._unlearn([row.number for row in rows], reason)
            self.append([Erased(numbers=tuple(row.number for row in rows), reason=reason)])

    def _unlearn(self, numbers: list[int], reason: str) -> None:
        """Delete what lessons keep of the sightings, and of their files unless those are only being indexed again."""
        for table in (t.taught, t.supports):
            self.connection.execute(table.delete().where(table.c.sighting.in_(numbers)))
        feeds = select(t.sightings.c.feed).where(t.sightings.c.number.in_(numbers))
        files = select(t.feeds.c.fingerprint).where(t.feeds.c.id.in_(feeds))
        for table in () if reason in ("replaced", "resumed") else (t.supports, t.examples):
            self.connection.execute(table.delete().where(table.c.fingerprint.in_(files)))


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "passerby.db"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite gives its other files the mode of this one. Not `touch`, which may close it and so drop its locks.
            if not self.path.exists():
                self.path.touch(mode=0o600)
            opening = FileLock(folder / "open.lock").acquire()
        except OSError as error:
            raise StoreError(f"{folder}: {error.strerror}. Choose another data folder.") from None
        self._engine = connect(self.path)
        self._writing = threading.Lock()
        with opening:
            with self.read() as connection:
                current = is_current(connection)
            if not current:
                with self.write() as writer:
                    migrate(writer.connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self, deadline_s: float = 60) -> Iterator[Connection]:
        """One snapshot. A statement that runs past the deadline is stopped, since it holds up checkpoints."""
        with self._transaction("BEGIN") as connection:
            driver: Any = connection.connection.driver_connection
            deadline = time.monotonic() + deadline_s
            driver.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            try:
                yield connection
            finally:
                driver.set_progress_handler(None, 0)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        with self._writing, self._transaction("BEGIN IMMEDIATE") as connection:
            yield Writer(connection)

    def append(self, events: Iterable[Event], blobs: Iterable[Blob] = ()) -> None:
        with self.write() as writer:
            writer.append(events, blobs)

    def position(self) -> int:
        """Of the newest event."""
        with self.read() as connection:
            return connection.scalar(select(func.max(t.events.c.position))) or 0

    def blob(self, key: str) -> bytes | None:
        with self.read() as connection:
            return connection.scalar(select(t.blobs.c.data).where(t.blobs.c.key == key))

    def rebuild(self) -> int:
        """Make the projections again from the log, and say how many events that took."""
        count = 0
        with self.write() as writer:
            for table in PROJECTIONS:
                writer.connection.execute(table.delete())
            for position, event in read_log(writer.connection):
                project(event, position, writer.connection)
                count += 1
        return count

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise StoreError(f"{self.path}: {error.orig}") from error

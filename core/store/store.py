"""The event log, with one writer at a time and readers that have deadlines."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from passerby.core.config import Config
from passerby.core.errors import DiskFullError, StoreError, UsageError
from passerby.core.store import tables as t
from passerby.core.store.database import Database
from passerby.core.store.disk_space import DiskSpace
from passerby.core.store.events import Erased, Event, SightingEvent, event_types
from passerby.core.store.prepared import run
from passerby.core.store.projections import PROJECTIONS, drop, project, put
from passerby.core.store.sqlite import FILE, Sqlite

UPLOADS = "uploads"
ERASE_AT_ONCE = 1000
UNWIPED = "unwiped"
"""The row of `followers` that is there while the files may hold bytes of what was deleted."""
NEW_EVENT, NEW_BLOB = t.events.insert().inline(), t.blobs.insert()
NEWEST = select(func.max(t.events.c.position))
PIECE, OTHER_PIECE = t.sightings.alias().c, t.sightings.alias().c


@dataclass(frozen=True)
class Blob:
    key: str
    sighting: str
    data: bytes


def now_us() -> int:
    return time.time_ns() // 1000


def blob_key() -> str:
    """In order of time, so that new keys share a page of their index. Random ones would each dirty another."""
    return f"{now_us() // 1000:011x}{secrets.token_hex(7)}"


def sighting_id() -> str:
    """Those made together begin alike, for the same reason. The beginning recurs every 73 minutes."""
    return f"{now_us() >> 16 & 0xFFFF:04x}{secrets.token_hex(6)}"


def read_log(connection: Connection, after: int = 0, limit: int | None = None) -> Iterator[tuple[int, Event]]:
    """Events with their positions, in order."""
    types = event_types()
    wanted = select(t.events).where(t.events.c.position > after).order_by("position").limit(limit)
    for row in connection.execute(wanted.execution_options(stream_results=True)):
        yield row.position, types[row.type, row.version].model_validate_json(row.data)


def place_kept(connection: Connection, follower: str) -> int | None:
    position: int | None = connection.scalar(select(t.followers.c.position).filter_by(name=follower))
    return position


def with_pieces(numbers: Select[Any] | Sequence[int]) -> ColumnElement[bool]:
    """These sightings, and the other pieces of those that span several files."""
    wholes = select(PIECE.whole).where(PIECE.number.in_(numbers), PIECE.whole.is_not(None))
    others = select(OTHER_PIECE.number).where(OTHER_PIECE.whole.in_(wholes))
    return t.sightings.c.number.in_(numbers) | t.sightings.c.number.in_(others)


def in_a_case() -> ColumnElement[bool]:
    return with_pieces(select(t.case_items.c.sighting))


@dataclass(frozen=True)
class Writer:
    """One transaction, in which the log and its projections change together."""

    connection: Connection

    def append(self, events: Iterable[Event], blobs: Iterable[Blob] = ()) -> None:
        connection = self.connection
        for blob in blobs:
            run(connection, NEW_BLOB, **vars(blob))
        for event in events:
            about = event.sighting if isinstance(event, SightingEvent) else None
            kind = {"type": event.type, "version": event.version}
            run(connection, NEW_EVENT, recorded_us=now_us(), sighting=about, data=event.model_dump_json(), **kind)
            # There is one writer, so the newest event is this one. RETURNING costs more than asking.
            project(event, run(connection, NEWEST)[0][0], connection)

    def owe_wipe(self) -> None:
        put(self.connection, t.followers, name=UNWIPED, position=self.connection.scalar(NEWEST))

    def erase(self, which: ColumnElement[bool], reason: str) -> None:
        """Delete the sightings that meet a condition, with their events and blobs, and leave a tombstone."""
        chosen = select(t.sightings.c.number, t.sightings.c.id).where(which).limit(ERASE_AT_ONCE)
        while rows := self.connection.execute(chosen).all():
            whole = with_pieces([row.number for row in rows])
            rows = sorted(self.connection.execute(select(t.sightings.c.number, t.sightings.c.id).where(whole)))
            for table in (t.events, t.blobs):
                self.connection.execute(table.delete().where(table.c.sighting.in_([row.id for row in rows])))
            self._unlearn([row.number for row in rows], reason)
            alerts = select(t.alerts.c.position).where(t.alerts.c.sighting.in_([row.number for row in rows]))
            drop(self.connection, t.outbox, t.outbox.c.alert.in_(alerts))
            self.append([Erased(numbers=tuple(row.number for row in rows), reason=reason)])
            self.owe_wipe()

    def _unlearn(self, numbers: list[int], reason: str) -> None:
        """Delete what lessons keep of the sightings, and of their files unless those are only being indexed again."""
        for table in (t.taught, t.supports):
            self.connection.execute(table.delete().where(table.c.sighting.in_(numbers)))
        feeds = select(t.sightings.c.feed).where(t.sightings.c.number.in_(numbers))
        files = select(t.feeds.c.fingerprint).where(t.feeds.c.id.in_(feeds))
        for table in () if reason in ("replaced", "resumed") else (t.supports, t.examples):
            self.connection.execute(table.delete().where(table.c.fingerprint.in_(files)))


def open_database(folder: Path, config: Config | None) -> Database:
    if config is None or config.database is None:
        return Sqlite(folder)
    try:
        from passerby.core.store.postgres import Postgres
    except ImportError:
        raise UsageError(
            "database: PostgreSQL needs an extra. In passerby's folder, run `pip install '.[postgres]'`."
        ) from None
    return Postgres(config.database.get_secret_value(), config.blobs.get_secret_value() if config.blobs else None)


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, folder: Path, config: Config | None = None) -> None:
        self.folder = folder
        self.path = folder / FILE
        """Of the database, if that is SQLite."""
        self.uploads = folder / UPLOADS
        self.disk_space = DiskSpace(folder)
        self.unaudited: deque[dict[str, Any]] = deque()
        """Rows of the audit trail that wait for room on the disk."""
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.database = open_database(folder, config)
            opening = self.database.opening()
        except OSError as error:
            raise StoreError(f"{folder}: {error.strerror}. Choose another data folder.") from None
        self._writing = threading.Lock()
        with opening:
            # SQLite needs a little room even to read. A first attempt that finds none gives up the reserve.
            with suppress(DiskFullError), self.read():
                pass
            with self.read() as connection:
                current = self.database.is_current(connection)
            if not current:
                with self.write() as writer:
                    self.database.migrate(writer.connection)

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def read(self, deadline_s: float = 60) -> Iterator[Connection]:
        """One snapshot. A statement that runs past the deadline is stopped, since it holds up checkpoints."""
        with self._transaction() as connection, self.database.reading(connection, deadline_s):
            yield connection

    @contextmanager
    def write(self) -> Iterator[Writer]:
        with self._writing, self._transaction() as connection:
            self.database.begin_writing(connection)
            yield Writer(connection)

    def append(self, events: Iterable[Event], blobs: Iterable[Blob] = ()) -> None:
        with self.write() as writer:
            writer.append(events, blobs)

    def position(self) -> int:
        """Of the newest event."""
        with self.read() as connection:
            return connection.scalar(NEWEST) or 0

    def blob(self, key: str) -> bytes | None:
        with self.read() as connection:
            data: bytes | None = connection.scalar(select(t.blobs.c.data).where(t.blobs.c.key == key))
        return data

    def rebuild(self) -> int:
        """Make the projections again from the log, and say how many events that took."""
        count = 0
        with self.write() as writer:
            for table in (*PROJECTIONS, t.snapshots):
                writer.connection.execute(table.delete())
            for position, event in read_log(writer.connection):
                project(event, position, writer.connection)
                count += 1
        return count

    def wipe(self) -> None:
        """Overwrite what is left in the files of anything deleted, and give its space back."""
        with self.read() as connection:
            position = place_kept(connection, UNWIPED)
        if position is not None:
            self.database.wipe()
            with self.write() as writer:
                drop(writer.connection, t.followers, t.followers.c.name == UNWIPED, t.followers.c.position == position)

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        try:
            with self.database.connection() as connection:
                yield connection
        except DiskFullError:
            self.disk_space.give_up_reserve()
            raise

"""Keeps crops and clips in a shared folder or an object store. Vectors stay in the database, where they are searched.

A blob is first committed with its event, and moved later. Its file is listed in `shelved` before it is written.
So no crash can lose a picture, or leave a file that erasure does not find.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Select, select

from passerby.core.errors import StoreError
from passerby.core.passwords import mask
from passerby.core.store import tables as t
from passerby.core.store.database import Database
from passerby.core.store.events import ClipKept, Viewed
from passerby.core.store.flushing import flush
from passerby.core.store.functions import JsonField
from passerby.core.store.projections import drop, put

MOVED = b"\0passerby shelf\0"
"""Takes the place of a blob's data, followed by its key."""
FOLLOWER = "shelf"
MARKER = "passerby-blobs"
"""A file without which the place is not used, since a share that is not mounted looks like an empty one."""
BATCH = 100


class BlobFiles:
    def __init__(self, database: Database, url: str | None) -> None:
        self._database, self._url = database, url

    def move(self) -> bool:
        """Move the next few. Says whether there may be more."""
        if not self._url:
            return False
        with self._database.lock("shelf") as lock:
            with self._database.connection() as connection:
                after = connection.scalar(select(t.followers.c.position).filter_by(name=FOLLOWER))
                events = connection.execute(_pictures(after or 0)).all()
                keys: list[str] = [key for event in events for key in tuple(event)[1:] if key]
                blobs = connection.execute(select(t.blobs).where(t.blobs.c.key.in_(keys))).all()
                blobs = [blob for blob in blobs if not blob.data.startswith(MOVED)]
            if not events:
                return False
            with self._files() as files:
                self._check(files, is_new=after is None)
            with self._writing() as connection:
                _list(connection, blobs)
            for blob in blobs:
                self._write(self._path(blob.key), blob.data)
            with self._writing() as connection:
                if not lock.is_held():  # Another node may have swept meanwhile.
                    _list(connection, blobs)
                    return True
                for blob in blobs:
                    connection.execute(t.blobs.update().filter_by(key=blob.key).values(data=MOVED + blob.key.encode()))
                put(connection, t.followers, name=FOLLOWER, position=events[-1][0])
        return True

    def sweep(self) -> None:
        """Delete the files whose blobs have been deleted."""
        gone = select(t.shelved.c.key).where(~select(t.blobs.c.key).filter_by(key=t.shelved.c.key).exists())
        with self._database.lock("shelf"):
            with self._database.connection() as connection:
                keys = connection.scalars(gone).all()
            for batch in (keys[first : first + BATCH] for first in range(0, len(keys), BATCH)):
                with self._files() as files:
                    self._check(files)
                    for key in batch:
                        with suppress(FileNotFoundError):
                            files.rm_file(self._path(key))
                with self._writing() as connection:
                    drop(connection, t.shelved, t.shelved.c.key.in_(batch))

    def fetched(self, data: bytes) -> bytes:
        if not data.startswith(MOVED):
            return data
        with self._files() as files:
            return bytes(files.cat_file(self._path(data.removeprefix(MOVED).decode())))

    def _check(self, files: Any, is_new: bool = False) -> None:
        folder = self._place[1]
        if is_new:
            if _is_local(files):
                Path(folder).mkdir(mode=0o700, exist_ok=True)
            self._write(f"{folder}/{MARKER}", b"")
        files.info(f"{folder}/{MARKER}")

    def _write(self, path: str, data: bytes) -> None:
        with self._files() as files:
            if not _is_local(files):
                files.pipe_file(path, data)
                return
            Path(path).parent.mkdir(exist_ok=True)
            Path(path).write_bytes(data)
            flush([Path(path)])

    def _path(self, key: str) -> str:
        name = hashlib.sha256(key.encode()).hexdigest()[:32]
        return f"{self._place[1]}/{name[:3]}/{name[3:]}"

    @cached_property
    def _place(self) -> tuple[Any, str]:
        """The file system, and the folder in it."""
        import fsspec

        files, folder = fsspec.url_to_fs(self._url)
        return files, folder.rstrip("/")

    @contextmanager
    def _files(self) -> Iterator[Any]:
        if not self._url:
            raise StoreError(f"{self._database.name}: its pictures lie elsewhere. Set `blobs` as on the other nodes.")
        try:
            yield self._place[0]
        except StoreError:
            raise
        except Exception as error:  # Each of fsspec's back ends has errors of its own.
            problem = mask(f"{type(error).__name__}: {error}", self._url)
            raise StoreError(f"{mask(self._url)}: {problem}. Check that place, and `blobs` in passerby.toml.") from None

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._database.connection() as connection:
            self._database.begin_writing(connection)
            yield connection


def _is_local(files: Any) -> bool:
    return bool(getattr(files, "local_file", False))


def _list(connection: Connection, blobs: Sequence[Any]) -> None:
    for blob in blobs:
        put(connection, t.shelved, key=blob.key, sighting=blob.sighting, size_bytes=len(blob.data))


def _pictures(after: int) -> Select[Any]:
    event = t.events.c
    keys = (JsonField(event.data, field) for field in ("person", "face", "blob"))
    wanted = select(event.position, *keys).where(event.position > after, event.type.in_([Viewed.type, ClipKept.type]))
    return wanted.order_by(event.position).limit(BATCH)

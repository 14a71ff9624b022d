"""Keeps blobs as files: clips in SQLite's data folder, or crops and clips in the place that PostgreSQL's nodes share.

A blob is first committed with its event, and moved later. Its file is listed in `shelved` before it is written.
So no crash can lose a picture, or leave a file that erasure does not find.
"""

import errno
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from passerby.core.errors import DiskFullError, StoreError
from passerby.core.passwords import mask
from passerby.core.sdk.arrays import batches
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.events import Blob, ClipKept, Viewed
from passerby.core.store.flushing import flush
from passerby.core.store.functions import BLOB_BYTES, JsonField
from passerby.core.store.projections import put
from passerby.core.store.queries.base import EVENT, Queries, Record

if TYPE_CHECKING:
    from passerby.core.store.store import Store

CLIPS = "clips"
MOVED = b"\0passerby shelf\0"
"""Takes the place of a blob's data, followed by its key."""
FOLLOWER = "shelf"
MARKER = "passerby-blobs"
"""A file without which a shared place is not used, since a share that is not mounted looks like an empty one."""
BATCH, CLIPS_AT_ONCE = 100, 5
UNNOTED_EVENTS = 2000
"""This many that hold nothing to move are read again, to spare a write."""
BLOB, SHELVED = t.blobs.c, t.shelved.c


class BlobFiles(Queries):
    def __init__(self, store: "Store", shared_url: str | None) -> None:
        super().__init__(store)
        self._is_own = not store.database.is_shared
        self._url = str(store.folder / CLIPS) if self._is_own else shared_url

    def move(self) -> bool:
        """Move the next few. Says whether there may be more."""
        if not self._url:
            return False
        store = self._store
        with store.database.lock("shelf") as lock:
            with store.read(SCAN_DEADLINE_S):
                after, newest = store.log.place(FOLLOWER), store.position()
                events = self._pictures(after or 0)
                keys: list[str] = [key for event in events for key in tuple(event)[1:] if key]
                blobs = self._rows(select(t.blobs).where(BLOB.key.in_(keys)))
                blobs = [blob for blob in blobs if not blob.data.startswith(MOVED)]
            if not events:
                if self._is_own and newest > (after or 0) + UNNOTED_EVENTS:
                    store.followers.put(name=FOLLOWER, position=newest)
                return False
            with self._files() as files:
                self._check(files, is_new=after is None)
            self._list(blobs)
            for blob in blobs:
                self._write(self._path(blob.key), blob.data)
            with store.write() as connection:
                alive = self._list(blobs)  # Again, since a node that took the lock over may have swept.
                if lock.is_held():
                    store.database.drop_blobs(connection, "key", [blob.key for blob in alive])
                    marks = [Blob(blob.key, blob.sighting, MOVED + blob.key.encode()) for blob in alive]
                    store.database.add_blobs(connection, marks)
                    store.followers.put(name=FOLLOWER, position=events[-1][0])
        return True

    def drop(self, field: str, values: Sequence[str]) -> None:
        """Delete blobs by their `key` or `sighting`. Their files go at the next `sweep`."""
        with self._store.write() as connection:
            self._store.database.drop_blobs(connection, field, values)
            connection.execute(t.shelved.update().where(SHELVED[field].in_(values)).values(is_spent=True))

    def sweep(self) -> None:
        spent = select(SHELVED.key).where(SHELVED.is_spent)
        if self._value(spent) is None:
            return
        with self._store.database.lock("shelf"):
            for batch in batches(self._values(spent), BATCH):
                with self._files() as files:
                    self._check(files)
                    for key in batch:
                        with suppress(FileNotFoundError):
                            files.rm_file(self._path(key))
                self._drop(t.shelved, SHELVED.key.in_(batch))

    def fetched(self, data: bytes) -> bytes | None:
        """A blob's bytes, wherever they are. None if its file has just been erased."""
        if not data.startswith(MOVED):
            return data
        with self._files() as files:
            with suppress(FileNotFoundError):
                return bytes(files.cat_file(self._path(data.removeprefix(MOVED).decode())))
            self._check(files)
        return None

    def own_files(self) -> list[Path]:
        """Within the data folder, those that blobs have been moved to."""
        keys = select(SHELVED.key).where(SHELVED.key == BLOB.key, SHELVED.size_bytes != BLOB_BYTES)
        return [Path(CLIPS, _name(key)) for key in self._values(keys, SCAN_DEADLINE_S)] if self._is_own else []

    def _pictures(self, after: int) -> Sequence[Record]:
        kinds, most = ([ClipKept.type], CLIPS_AT_ONCE) if self._is_own else ([ClipKept.type, Viewed.type], BATCH)
        keys = (JsonField(EVENT.data, field) for field in ("person", "face", "blob"))
        wanted = select(EVENT.position, *keys).where(EVENT.position > after, EVENT.type.in_(kinds))
        return self._rows(wanted.order_by(EVENT.position).limit(most))

    def _list(self, blobs: Sequence[Record]) -> list[Record]:
        """Gives those that have not been erased since they were read."""
        with self._store.write() as connection:
            alive = self._values(select(BLOB.key).where(BLOB.key.in_([blob.key for blob in blobs])))
            for key, sighting, data in blobs:
                put(connection, t.shelved, key=key, sighting=sighting, size_bytes=len(data), is_spent=key not in alive)
        return [blob for blob in blobs if blob.key in alive]

    def _check(self, files: Any, is_new: bool = False) -> None:
        folder = self._place[1]
        if (is_new or self._is_own) and _is_local(files):
            Path(folder).mkdir(mode=0o700, exist_ok=True)
        if not self._is_own:
            if is_new:
                self._write(f"{folder}/{MARKER}", b"")
            files.info(f"{folder}/{MARKER}")

    def _write(self, path: str, data: bytes) -> None:
        with self._files() as files:
            if not _is_local(files):
                files.pipe_file(path, data)
                return
            Path(path).parent.mkdir(exist_ok=True)
            Path(path).write_bytes(data)
            flush([Path(path), Path(path).parent])

    def _path(self, key: str) -> str:
        return f"{self._place[1]}/{_name(key)}"

    @cached_property
    def _place(self) -> tuple[Any, str]:
        """The file system, and the folder in it. A data folder's name is no URL, whatever it holds."""
        import fsspec

        files, folder = (fsspec.filesystem("file"), self._url) if self._is_own else fsspec.url_to_fs(self._url)
        return files, str(folder).rstrip("/")

    @contextmanager
    def _files(self) -> Iterator[Any]:
        if not self._url:
            name = self._store.database.name
            raise StoreError(f"{name}: its pictures lie elsewhere. Set `blobs` as on the other nodes.")
        try:
            yield self._place[0]
        except StoreError:
            raise
        except Exception as error:  # Each of fsspec's back ends has errors of its own.
            kind = DiskFullError if getattr(error, "errno", None) == errno.ENOSPC else StoreError
            problem = mask(f"{type(error).__name__}: {error}", self._url)
            setting = "" if self._is_own else ", and `blobs` in passerby.toml"
            raise kind(f"{mask(self._url)}: {problem}. Check that place{setting}.") from None


def _name(key: str) -> str:
    name = hashlib.sha256(key.encode()).hexdigest()[:32]
    return f"{name[:3]}/{name[3:]}"


def _is_local(files: Any) -> bool:
    return bool(getattr(files, "local_file", False))

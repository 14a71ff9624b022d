"""The default database: one SQLite file in the data folder."""

import hashlib
import platform
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import sqlite_vec
from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError

from passerby.core.errors import DiskFullError, StoreError
from passerby.core.store.database import WAIT_FOR_WRITER_S, Database, Lock
from passerby.core.store.wiping import wipe

FILE = "passerby.db"
KEPT_LOG_BYTES = 16 * 2**20
NO_ROOM = ("database or disk is full", "disk I/O error")
"""The second is what SQLite says of a quota, or when it cannot size its shared memory."""
EXPLAINED = {
    "database is locked": f"another program, such as `passerby rebuild`, has been writing for {WAIT_FOR_WRITER_S} s. "
    "Try again when it is done.",
    "interrupted": "reading took too long, and was stopped. Ask for a shorter time or fewer cameras.",
}


class Sqlite(Database):
    is_shared = False

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self.name = str(self._path)
        # SQLite gives its other files the mode of this one. Not `touch`, which may close it and so drop its locks.
        if not self._path.exists():
            self._path.touch(mode=0o600)
        driver = sqlite3 if platform.machine() == "aarch64" else import_module("pysqlite3.dbapi2")
        # Transactions are begun by hand: the driver's own would leave reads and changes of schema outside them.
        arguments = {"timeout": WAIT_FOR_WRITER_S, "isolation_level": None, "check_same_thread": False}
        url = URL.create("sqlite", database=self.name)
        self.engine = create_engine(url, module=driver, connect_args=arguments, max_overflow=-1, hide_parameters=True)
        event.listen(self.engine, "connect", _prepare)

    @contextmanager
    def reading(self, connection: Connection, deadline_s: float) -> Iterator[None]:
        connection.exec_driver_sql("BEGIN")
        driver: Any = connection.connection.driver_connection
        deadline = time.monotonic() + deadline_s
        driver.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            yield
        finally:
            driver.set_progress_handler(None, 0)

    def begin_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def opening(self) -> AbstractContextManager[object]:
        return FileLock(self._path.parent / "open.lock").acquire()

    def lock(self, kind: str, name: str = "") -> Lock:
        """256 files serve all names."""
        file = f"locks/{hashlib.sha256(name.encode()).hexdigest()[:2]}" if name else f"{kind}.lock"
        return _LockFile(self._path.parent / file)

    def explained(self, cause: BaseException | None) -> StoreError:
        return _explained(self._path, cause)

    def wipe(self) -> None:
        wipe(self._path)

    def damage(self, connection: Connection) -> list[str]:
        return [line for line in connection.exec_driver_sql("PRAGMA integrity_check(5)").scalars() if line != "ok"]

    def size_bytes(self) -> int:
        return self._path.stat().st_size

    def copy_into(self, path: Path) -> None:
        """One snapshot, with no trace of what was deleted. Writers go on meanwhile."""
        try:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(path),))
        except DatabaseError as error:
            raise _explained(path, error.orig) from error


class _LockFile(Lock):
    def __init__(self, path: Path) -> None:
        self._file = FileLock(path, timeout=0, thread_local=False)

    def try_take(self) -> bool:
        try:
            self._file.acquire()
        except Timeout:
            return False
        return True

    def is_held(self) -> bool:
        return self._file.is_locked

    def release(self) -> None:
        self._file.release(force=True)


def _explained(path: Path, cause: BaseException | None) -> StoreError:
    if str(cause) in NO_ROOM:
        return DiskFullError(f"{path}: the disk is full or cannot be written ({cause}). Free some space.")
    return StoreError(f"{path}: {EXPLAINED.get(str(cause), cause)}")


def _prepare(connection: Any, _record: object) -> None:
    connection.enable_load_extension(True)
    sqlite_vec.load(connection)
    connection.enable_load_extension(False)
    # It can be chosen only while the file is empty, and asking for it later would wait for the writer.
    if not connection.execute("PRAGMA page_count").fetchone()[0]:
        connection.execute("PRAGMA auto_vacuum=FULL")
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")
    connection.executescript(f"PRAGMA journal_size_limit={KEPT_LOG_BYTES}; PRAGMA temp_store=MEMORY")
    # With less, a large transaction writes the pages of its indexes to the log again and again.
    connection.execute("PRAGMA cache_size=-16384")

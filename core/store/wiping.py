"""Rids SQLite's files of what was deleted.

`secure_delete` zeroes a row where it lies. That leaves its older images in the write-ahead log, and now and then
a copy in the unused middle of a page from which the row once moved. VACUUM would remove those too, but needs twice
the disk and stops every camera while it copies the store. See https://www.sqlite.org/fileformat2.html.

This runs as a process of its own, because closing the file would drop the locks of all connections of a process.
"""

import os
import sqlite3
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from passerby.core.errors import StoreError

PATIENCE_S = 90
"""Longer than a reader's usual deadline."""
TURN_S = 0.5
"""How long writers are held up at a time, for the sake of a reader that has yet to finish."""
MAPS_PER_TURN = 64
"""About 200 MB of the file."""
YIELD_S = 0.02
TREE_PAGES = (1, 5)
"""The kinds of entry in a pointer map that stand for pages of a table or index."""
HEADER = struct.Struct(">B2xHH")
"""A page's first byte, its number of cells, and where their content begins."""
HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By a page's first byte."""


def wipe(path: Path) -> None:
    done = subprocess.run([sys.executable, "-P", "-m", __name__, path], capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise StoreError(f"{path}: what was erased is not yet wiped from the file ({cause}). Run `passerby expire`.")


def _wipe(path: str, descriptor: int) -> None:
    def connect() -> sqlite3.Connection:
        return sqlite3.connect(path, timeout=TURN_S, isolation_level=None)

    def alone(maps: range) -> bool:
        """With the writer's lock held and the log written back, nothing else changes the file."""
        locker.execute("BEGIN IMMEDIATE")
        with locker:
            busy, frames, written = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            if busy or written < frames:
                return False
            if sum(_zero_unused(descriptor, page, page_bytes) for page in maps):
                os.fsync(descriptor)
                # A commit makes the other connections drop their cached pages, which they might write back.
                locker.execute("PRAGMA user_version=0")
        return True

    def empty_log() -> bool:
        return not other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    with closing(connect()) as locker, closing(connect()) as other:
        _persist(empty_log)
        if not other.execute("PRAGMA auto_vacuum").fetchone()[0]:  # Without it there are no pointer maps.
            other.executescript("PRAGMA auto_vacuum=FULL; VACUUM")
        (page_bytes,), (pages,) = (other.execute(f"PRAGMA {name}").fetchone() for name in ("page_size", "page_count"))
        every = range(2, pages + 1, page_bytes // 5 + 1)
        # From the end, because a shrinking file moves its pages towards the beginning.
        for first in reversed(range(0, len(every), MAPS_PER_TURN)):
            _persist(alone, every[first : first + MAPS_PER_TURN])
            time.sleep(YIELD_S if first else 0)
        _persist(empty_log)


def _zero_unused(descriptor: int, map_page: int, page_bytes: int) -> int:
    """In the pages that one pointer map lists. Gives how many held something."""
    changed, start, count = 0, (map_page - 1) * page_bytes, page_bytes // 5
    pages, zeros = os.pread(descriptor, (1 + count) * page_bytes, start), memoryview(bytes(page_bytes))
    for offset, kind in zip(range(page_bytes, len(pages), page_bytes), pages[: 5 * count : 5], strict=False):
        if kind in TREE_PAGES:
            first_byte, cells, until = HEADER.unpack_from(pages, offset)
            since = HEADER_BYTES.get(first_byte, page_bytes) + 2 * cells
            if since < until <= page_bytes and not pages.startswith(zeros[since:until], offset + since):
                os.pwrite(descriptor, zeros[since:until], start + offset + since)
                changed += 1
    return changed


def _persist(attempt: Callable[..., bool], *arguments: object) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        try:
            if attempt(*arguments):
                return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        time.sleep(0.1)
    sys.exit("another program, such as a backup, is still using it")


if __name__ == "__main__":
    _wipe(sys.argv[1], os.open(sys.argv[1], os.O_RDWR))

"""Keeps some of the disk from ingest, so that searching, signing in and erasing go on when it is full."""

import asyncio
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from passerby.core.errors import DiskFullError

log = logging.getLogger(__name__)
T = TypeVar("T")

SPARE_BYTES = 64 * 2**20
"""Ingest pauses with this much free, or with a tenth of a smaller disk."""
RESERVE_BYTES = 2**20
"""The size of a file that is given up when some other program has taken the rest."""
RETRY_S = 1


class DiskSpace:
    def __init__(self, folder: Path) -> None:
        self._is_paused = False
        self._folder, self._reserve = folder, folder / "reserve"

    def lack(self) -> DiskFullError | None:
        usage = shutil.disk_usage(self._folder)
        if usage.free >= min(SPARE_BYTES, usage.total // 10) + (0 if self._reserve.exists() else RESERVE_BYTES):
            return None
        return DiskFullError(f"{self._folder}: the disk is full. Free some space, or run `passerby erase`.")

    def give_up_reserve(self) -> None:
        with suppress(OSError):
            self._reserve.unlink()

    @contextmanager
    def ingesting(self) -> Iterator[None]:
        """Around a write that can wait. It says once when such writes stop, and once when they go on."""
        try:
            if error := self.lack():
                raise error
            yield
        except DiskFullError as error:
            if not self._is_paused:
                log.warning("%s Ingest is paused, and resumes by itself. Search goes on.", error)
            self._is_paused = True
            raise
        if self._is_paused:
            log.warning("%s: there is room again. Ingest goes on.", self._folder)
        self._is_paused = False
        if not self._reserve.exists():
            with suppress(OSError):
                self._reserve.write_bytes(bytes(RESERVE_BYTES))

    async def wait_for(self, write: Callable[[], T]) -> T:
        """Run a transaction on a thread, as soon as there is room for it."""

        def attempt() -> T:
            with self.ingesting():
                return write()

        while True:
            with suppress(DiskFullError):
                return await asyncio.to_thread(attempt)
            await asyncio.sleep(RETRY_S)

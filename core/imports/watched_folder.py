"""Imports a folder's files as they appear, each once it has stopped growing."""

import asyncio
import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from passerby.core.config import Camera
from passerby.core.imports.queue import ImportJob, ImportQueue
from passerby.core.ingest.runner import Runner
from passerby.core.passwords import shown
from passerby.core.registry import Registry
from passerby.core.sdk.folders import stamp_of
from passerby.core.sources import find_feeds, watched_folder
from passerby.core.viewer import Viewer

SETTLE_S = 5
SCAN_EVERY_S = 1
"""Folders are polled, because a network share sends no notice of changes. A large one is polled less often."""
RETRY_AFTER_S = (10, 60, 600, 3600)
"""Then a file that fails waits until it changes or the service starts again, since each attempt reads it anew."""


@dataclass
class _File:
    stamp: str
    due_s: float
    failures: int = 0
    problem: str | None = None


class FolderRunner(Runner):
    def __init__(self, name: str, settings: Camera, registry: Registry, queue: ImportQueue) -> None:
        super().__init__(name, settings)
        self._registry, self._queue = registry, queue
        self._folder = watched_folder(self._url) or Path()
        self._files: dict[str, _File] = {}
        self._job: ImportJob | None = None

    async def run(self) -> None:
        """An import that is under way is cancelled with it, and resumes at the next start."""
        try:
            while True:
                began_s = time.monotonic()
                await self._look()
                await asyncio.sleep(max(SCAN_EVERY_S, 10 * (time.monotonic() - began_s)))
        finally:
            if self._job:
                self._job.cancel()
                self._job = None

    async def _look(self) -> None:
        if self._job and not self._job.is_over:
            return
        if self._job:
            self._note(self._job)
        if not await asyncio.to_thread(os.path.isdir, self._folder):
            self._job = None
            self._enter("down", f"There is no folder {shown(str(self._folder))}.")
            return
        problems = await asyncio.to_thread(self._scan)
        problems += [file.problem for file in self._files.values() if file.problem]
        self._enter("impaired" if problems else "live", "; ".join(list(dict.fromkeys(problems))[:3]) or None)
        due = [path for path, file in self._files.items() if file.due_s <= time.monotonic()]
        self._job = ImportJob(self.name, due, Viewer.local(), {"camera": self.name, "expires": True}) if due else None
        if self._job:
            self._queue.line_up(f"imports of {self.name}", self._job)

    def _scan(self) -> list[str]:
        """Gives what could not be looked into."""
        (found, problems), files = find_feeds(self._registry, str(self._folder)), {}
        for path in found:
            with suppress(OSError):
                stamp, old = stamp_of(Path(path)), self._files.get(path)
                files[path] = old if old and old.stamp == stamp else _File(stamp, time.monotonic() + SETTLE_S)
        self._files = files
        return list(map(shown, problems))

    def _note(self, job: ImportJob) -> None:
        failures = {failure.location: str(failure) for failure in job.summary.failures}
        for path in job.paths:
            file, own = self._files[path], failures.get(shown(path))
            file.problem, file.failures = own or failures.get(job.name), file.failures + bool(own)
            wait_s = (*RETRY_AFTER_S, math.inf)[min(max(file.failures - 1, 0), len(RETRY_AFTER_S))]
            file.due_s = time.monotonic() + wait_s if file.problem else math.inf

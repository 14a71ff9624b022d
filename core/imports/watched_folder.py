"""Imports a folder's files as they appear, each once it has stopped growing."""

import asyncio
import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from passerby.core.config import Camera
from passerby.core.imports.freshness import FRESH_S, written_s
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
MOST_AT_ONCE = 8
"""More files than this that arrive together are a backlog, but for the newest."""
MISDATED_IN_A_ROW = 3
MISDATED = (
    f"Its new clips raise no alerts, because their times are over {FRESH_S // 60} minutes from now. "
    "Check the camera's clock and the site's timezone, or set its clock_offset_s"
)


@dataclass
class _File:
    stamp: str
    due_s: float
    written_s: float
    is_new: bool
    failures: int = 0
    problem: str | None = None


class FolderRunner(Runner):
    """New files have a line of their own, so that no alert waits behind a backlog."""

    def __init__(self, name: str, settings: Camera, registry: Registry, queue: ImportQueue) -> None:
        super().__init__(name, settings)
        self._registry, self._queue = registry, queue
        self._folder = watched_folder(self._url) or Path()
        self._files: dict[str, _File] = {}
        self._jobs: dict[str, tuple[ImportJob, list[_File]]] = {}
        self._new_line, self._old_line = f"new clips of {name}", f"imports of {name}"
        self._misdated = 0

    async def run(self) -> None:
        """An import that is under way is cancelled with it, and resumes at the next start."""
        try:
            while True:
                began_s = time.monotonic()
                await self._look()
                await asyncio.sleep(max(SCAN_EVERY_S, 10 * (time.monotonic() - began_s)))
        finally:
            while self._jobs:
                self._jobs.popitem()[1][0].cancel()

    async def _look(self) -> None:
        for line in [line for line, (job, _) in self._jobs.items() if job.is_over]:
            self._note(line, *self._jobs.pop(line))
        if not await asyncio.to_thread(os.path.isdir, self._folder):
            self._enter("down", f"There is no folder {shown(str(self._folder))}.")
            return
        problems = await asyncio.to_thread(self._scan) + [MISDATED] * (self._misdated >= MISDATED_IN_A_ROW)
        problems += [file.problem for file in self._files.values() if file.problem]
        self._enter("impaired" if problems else "live", "; ".join(list(dict.fromkeys(problems))[:3]) or None)
        taken = {path for job, _ in self._jobs.values() for path in job.paths}
        due = {path: file for path, file in self._files.items() if file.due_s <= time.monotonic() and path not in taken}
        new = sorted((path for path, file in due.items() if file.is_new), key=lambda path: due[path].written_s)
        for path in new[:-MOST_AT_ONCE]:
            due[path].is_new = False
        self._line_up(self._new_line, new[-MOST_AT_ONCE:])
        self._line_up(self._old_line, [path for path, file in due.items() if not file.is_new])

    def _line_up(self, line: str, paths: list[str]) -> None:
        if paths and line not in self._jobs:
            options = {"camera": self.name, "expires": True, "alerts": True, "skip_removed": True}
            job = ImportJob(self.name, paths, Viewer.local(), options)
            self._jobs[line] = job, [self._files[path] for path in paths]
            self._queue.line_up(line, job)

    def _scan(self) -> list[str]:
        """Gives what could not be looked into."""
        (found, problems), files = find_feeds(self._registry, str(self._folder)), {}
        for path in found:
            with suppress(OSError):
                stamp, file = stamp_of(Path(path)), self._files.get(path)
                if not file or file.stamp != stamp:
                    at_s = written_s(path)
                    file = _File(stamp, time.monotonic() + SETTLE_S, at_s, is_new=time.time() - at_s <= FRESH_S)
                files[path] = file
        self._files = files
        return list(map(shown, problems))

    def _note(self, line: str, job: ImportJob, files: list[_File]) -> None:
        """A file that has changed meanwhile has a new entry, which this leaves alone."""
        if line == self._new_line and job.summary.indexed:
            self._misdated = 0 if job.summary.fresh else self._misdated + 1
        failures = {failure.location: str(failure) for failure in job.summary.failures}
        for path, file in zip(job.paths, files, strict=True):
            own = failures.get(shown(path))
            file.problem, file.failures = own or failures.get(job.name), file.failures + bool(own)
            wait_s = (*RETRY_AFTER_S, math.inf)[min(max(file.failures - 1, 0), len(RETRY_AFTER_S))]
            file.due_s = time.monotonic() + wait_s if file.problem else math.inf

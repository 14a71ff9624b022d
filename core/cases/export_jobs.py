"""Exports that run in the background, so that they show their progress and outlast a reload of the page.

A zip has no name on the disk. It goes after an hour, or as soon as one of its sightings is no longer in the case.
"""

import asyncio
import logging
import os
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, Literal

from passerby.core.cases.case_zip import ExportRequest
from passerby.core.cases.cases import CaseFiles
from passerby.core.cases.exporter import Exporter
from passerby.core.cases.manifest import ExportMode
from passerby.core.errors import NotFoundError, PasserbyError
from passerby.core.public import Public
from passerby.core.viewer import Viewer

log = logging.getLogger(__name__)

KEPT_S = 3600
CHECK_EVERY_S = 2
PIECE_BYTES = 2**20
OUTDATED = "A sighting has been erased or taken out of the case, so the zip was dropped. Export the case again."


class ExportProgress(Public):
    state: Literal["waiting", "running", "done", "failed"]
    """Exports wait for each other."""
    mode: ExportMode
    started: datetime
    count: int
    """How many sightings the case held when the export began."""
    share: float = 0
    """How much is done, from 0 to 1."""
    notice: str | None = None
    """What to know before handing the zip over."""
    problems: list[str]
    """What the zip lacks, or why the export failed."""


@dataclass
class _Job:
    request: ExportRequest
    cases: CaseFiles
    progress: ExportProgress
    file: IO[bytes]
    task: asyncio.Task[None] | None = None

    def update(self, **fields: object) -> None:
        self.progress = self.progress.model_copy(update=fields)

    def is_current(self) -> bool:
        try:
            return {item.sighting.id for item in self.request.case.items} <= set(self.cases.held(self.request.case.id))
        except NotFoundError:
            return False


class ExportJobs:
    """Each viewer has at most one for a case, which nobody else sees."""

    def __init__(self, exporter: Exporter, folder: Path) -> None:
        self.exporter, self._folder = exporter, folder
        self._jobs: dict[tuple[Viewer, str], _Job] = {}

    async def aclose(self) -> None:
        await asyncio.gather(*(self.cancel(*key) for key in list(self._jobs)))
        await self.exporter.aclose()

    async def start(self, request: ExportRequest, cases: CaseFiles) -> ExportProgress:
        """In place of the viewer's earlier export of that case."""
        while (key := (request.viewer, request.case.id)) in self._jobs:
            await self.cancel(*key)
        progress = ExportProgress(
            state="waiting", mode=request.mode, started=datetime.now(UTC), count=len(request.case.items), problems=[]
        )
        job = self._jobs[key] = _Job(request, cases, progress, tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        job.task = asyncio.create_task(self._run(job))
        job.task.add_done_callback(partial(self._forget, key, job))
        return progress

    def progress(self, viewer: Viewer, case: str) -> ExportProgress | None:
        job = self._jobs.get((viewer, case))
        return job.progress if job else None

    async def cancel(self, viewer: Viewer, case: str) -> None:
        if (job := self._jobs.pop((viewer, case), None)) and job.task:
            job.task.cancel()
            await asyncio.wait([job.task])

    async def zip(self, viewer: Viewer, case: str) -> tuple[int, AsyncIterator[bytes]]:
        """Its size in bytes, and its pieces."""
        job = self._jobs.get((viewer, case))
        if not job or not await asyncio.to_thread(job.is_current) or job.progress.state != "done" or job.file.closed:
            raise NotFoundError("No zip of this case is ready. Export the case, and wait until that is done.")
        return os.fstat(job.file.fileno()).st_size, _pieces(os.fdopen(os.dup(job.file.fileno()), "rb"))

    async def _run(self, job: _Job) -> None:
        ends_s = time.monotonic() + KEPT_S
        writing = asyncio.create_task(self._write(job))
        try:
            while time.monotonic() < ends_s and (is_current := await asyncio.to_thread(job.is_current)):
                ends_s = ends_s if writing.done() else time.monotonic() + KEPT_S
                await asyncio.sleep(CHECK_EVERY_S)
        except PasserbyError:  # The store cannot say whether someone was erased.
            is_current = False
        finally:
            writing.cancel()
            await asyncio.wait([writing])
            _discard(job.file)
        if not is_current:
            job.update(state="failed", notice=None, problems=[OUTDATED])
            await asyncio.sleep(KEPT_S)

    async def _write(self, job: _Job) -> None:
        request = replace(job.request, progress=lambda share: job.update(state="running", share=round(share, 3)))
        try:
            manifest = await self.exporter.write(request, job.file)
            job.update(state="done", share=1, notice=manifest.notice, problems=manifest.problems)
        except PasserbyError as error:
            job.update(state="failed", problems=[str(error)])
        except Exception:
            log.exception("The export of the case %s failed.", request.case.id)
            job.update(state="failed", problems=["The server met a fault of its own. Its log has the details."])
        if job.progress.state == "failed":
            _discard(job.file)

    def _forget(self, key: tuple[Viewer, str], job: _Job, _: object) -> None:
        _discard(job.file)
        if self._jobs.get(key) is job:
            del self._jobs[key]


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, the last flush fails.
        file.close()


async def _pieces(file: IO[bytes]) -> AsyncIterator[bytes]:
    """By position, because downloads share one."""
    with file:
        place = 0
        while piece := await asyncio.to_thread(os.pread, file.fileno(), PIECE_BYTES, place):
            place += len(piece)
            yield piece

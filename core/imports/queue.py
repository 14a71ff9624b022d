"""Queues, retries and reports the imports of a running service."""

import asyncio
import json
import logging
import secrets
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

from passerby.core.errors import ConflictError, InputFailure, PasserbyError, UsageError
from passerby.core.imports.importer import Importer
from passerby.core.imports.progress import Summary, list_kinds
from passerby.core.passwords import shown
from passerby.core.store.uploads import TICKET
from passerby.core.supervisor import Supervisor, Task
from passerby.core.viewer import Viewer

log = logging.getLogger(__name__)
State: TypeAlias = Literal["waiting", "running", "done", "failed", "cancelled"]
REMEMBERED_JOBS = 1000
ATTEMPTS = 3
"""For a job that fails as a whole, as when the store or a model is away."""
IDLE_S = 3600


@dataclass(eq=False)
class ImportJob:
    name: str
    paths: list[str]
    owner: Viewer
    options: dict[str, Any]
    """For `Importer.run`."""
    uploaded: bool = False
    """If so, its one file has a folder to itself, which goes unless the store comes to refer to the file."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    state: State = "waiting"
    summary: Summary = field(default_factory=Summary)
    attempts: int = 0
    running: asyncio.Task[Summary] | None = None

    @property
    def is_over(self) -> bool:
        return self.state not in ("waiting", "running")

    @property
    def has_stopped(self) -> bool:
        """Short of its end."""
        return self.state in ("failed", "cancelled")

    @property
    def upload(self) -> str | None:
        """The id of its upload."""
        return Path(self.paths[0]).parent.name if self.uploaded else None

    @property
    def can_retry(self) -> bool:
        """An upload of which nothing could be used is gone, and has to be sent again."""
        return self.has_stopped and (not self.uploaded or Path(self.paths[0]).exists())

    def cancel(self) -> None:
        self.state = "cancelled"
        if self.running:
            self.running.cancel()


class ImportQueue:
    """The jobs of one line run in turn. Lines run side by side, so that an archive holds up no upload."""

    def __init__(self, importer: Importer, supervisor: Supervisor) -> None:
        self.jobs: dict[str, ImportJob] = {}
        """Those that were asked for through the API."""
        self._importer, self._store, self._supervisor = importer, importer.writer.store, supervisor
        self._lines: dict[str, tuple[Task, deque[ImportJob]]] = {}
        self._is_closed = False

    @property
    def waiting(self) -> int:
        return sum(job.state == "waiting" for job in list(self.jobs.values()))

    def resume_uploads(self, owners: Mapping[str, Viewer]) -> None:
        """One whose token has been revoked may add to its own camera, and change nothing else.

        One that the store does not know, as after a restore, is indexed like a new one, and so kept or dropped.
        """
        uploads = self._store.uploads
        uploads.sweep_parts()
        uploads.sweep()
        known = uploads.feeds()
        for folder in uploads.folders():
            try:
                name, file, owner, options = json.loads((folder / TICKET).read_bytes())
            except (FileNotFoundError, ValueError):
                if folder.name in known:
                    continue
                name = file = min((path.name for path in folder.glob("[!.]*")), default="")
                owner, options = "", {}
            camera = options.get("camera")
            viewer = owners.get(owner) or Viewer(owner, "operator", (), camera and frozenset([camera]))
            self.add(ImportJob(name, [str(folder / file)], viewer, options, uploaded=True))

    def keep_upload(self, path: Path, owner: Viewer, name: str, options: dict[str, Any]) -> ImportJob:
        """Of a file that has been received whole. From here on it outlasts a crash."""
        _write_ticket(path, owner, name, options)
        return ImportJob(name, [str(self._store.uploads.keep(path.parent) / path.name)], owner, options, uploaded=True)

    def add(self, job: ImportJob) -> None:
        for old in [old.id for old in self.jobs.values() if old.is_over][:-REMEMBERED_JOBS]:
            del self.jobs[old]
        self.jobs[job.id] = job
        self.line_up("imports", job)

    async def cancel(self, job: ImportJob) -> None:
        """What it has found stays, as unfinished recordings. An upload of which nothing was read is deleted."""
        if job.is_over:
            raise ConflictError(f"{job.name} cannot be cancelled, because its indexing has ended.")
        job.cancel()
        if job.running:
            await asyncio.wait([job.running])
        if job.uploaded:
            await asyncio.to_thread(self._drop_unused, job.paths[0])

    async def retry(self, job: ImportJob) -> ImportJob:
        """It goes on from where it stopped, under the same id."""
        if not job.has_stopped:
            raise ConflictError(f"{job.name} has neither failed nor been cancelled, so there is nothing to try again.")
        if not job.can_retry:
            raise ConflictError(f"{job.name} was not kept on the server. Send it again.")
        again = ImportJob(job.name, job.paths, job.owner, job.options, job.uploaded, job.id)
        self.jobs[job.id] = again  # At once, so that a second click finds it waiting.
        if job.uploaded:
            await asyncio.to_thread(_write_ticket, Path(job.paths[0]), job.owner, job.name, job.options)
        self.add(again)
        return again

    def line_up(self, line: str, job: ImportJob) -> None:
        if line not in self._lines:
            self._lines[line] = Task(line, partial(self._run_next, line)), deque()
            if not self._is_closed:
                self._supervisor.start(self._lines[line][0])
        self._lines[line][1].append(job)
        self._lines[line][0].wake.set()

    async def aclose(self) -> None:
        was_closed, self._is_closed = self._is_closed, True
        await asyncio.gather(*(self._supervisor.stop(task) for task, _ in self._lines.values() if not was_closed))
        if left := [job for job in self.jobs.values() if not job.is_over]:
            log.warning("%d indexing jobs were not finished. Those of uploads go on at the next start.", len(left))

    async def _run_next(self, line: str) -> float:
        task, jobs = self._lines[line]
        while jobs and jobs[0].is_over:
            jobs.popleft()
        if not jobs:
            return IDLE_S
        job = jobs[0]

        def progress(summary: Summary) -> None:
            job.summary = summary
            if summary.sightings or summary.indexed:
                task.works()

        job.state, job.attempts = "running", job.attempts + 1
        run = self._importer.run(job.owner, job.paths, progress=progress, uploaded=job.uploaded, **job.options)
        job.running = asyncio.create_task(run)
        try:
            job.summary = await job.running
            if job.uploaded:
                await asyncio.to_thread(self._drop_unused, job.paths[0])
        except asyncio.CancelledError:
            if not job.is_over or any(each.cancelling() for each in [asyncio.current_task()] if each):
                raise
            return 0
        except UsageError as error:
            job.summary.failures.append(InputFailure(job.name, str(error)))
        except Exception as error:
            cause = (
                str(error) if isinstance(error, PasserbyError) else "the server met a fault of its own. See its log."
            )
            if job.attempts == ATTEMPTS:
                job.state, job.summary.failures = "failed", [InputFailure(job.name, cause)]
            raise
        job.state = "failed" if job.summary.failures else "done"
        for failure in job.summary.failures if job.id not in self.jobs else ():
            log.warning("%s", failure)
        if job.summary.passed_over and job.id not in self.jobs:
            log.warning("%s: passed over %s", job.name, list_kinds(job.summary.passed_over))
        return 0

    def _drop_unused(self, path: str) -> None:
        """Also one of which everything was erased while it was being read."""
        uploads = self._store.uploads
        if (upload := uploads.id_of(shown(path)) or "") in uploads.feeds(upload):
            (uploads.folder / upload / TICKET).unlink(missing_ok=True)
            uploads.forget_erased(upload)
            uploads.sweep()
        elif upload:
            uploads.remove(upload)


def _write_ticket(path: Path, owner: Viewer, name: str, options: dict[str, Any]) -> None:
    path.with_name(TICKET).write_text(json.dumps([name, path.name, owner.name, options]))

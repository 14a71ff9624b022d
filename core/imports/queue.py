"""Indexes what is asked for while serving, one job after another."""

import asyncio
import json
import logging
import secrets
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, TypeAlias

from sqlalchemy import select

from passerby.core.errors import InputFailure, PasserbyError
from passerby.core.imports.progress import Summary
from passerby.core.site import Passerby
from passerby.core.store import tables as t

log = logging.getLogger(__name__)
State: TypeAlias = Literal["waiting", "running", "done", "failed"]
REMEMBERED_JOBS = 1000
TICKET = ".job.json"
"""Lies beside an upload until it is indexed, so that a restart takes the job up again."""


@dataclass
class ImportJob:
    name: str
    path: Path
    owner: str
    options: dict[str, Any]
    """For `Passerby.index_async`."""
    uploaded: bool = False
    """If so, the file has a folder to itself, which goes unless the store comes to refer to the file."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    state: State = "waiting"
    summary: Summary = field(default_factory=Summary)


class ImportQueue:
    def __init__(self, site: Passerby) -> None:
        self.jobs: dict[str, ImportJob] = {}
        self.waiting: asyncio.Queue[ImportJob] = asyncio.Queue()
        self._site = site
        self._working = asyncio.create_task(self._work())
        for ticket in sorted(site.store.uploads.glob(f"*/{TICKET}")):
            name, file, owner, options = json.loads(ticket.read_bytes())
            self.add(ImportJob(name, ticket.with_name(file), owner, options, uploaded=True))

    def add(self, job: ImportJob) -> None:
        over = [old.id for old in self.jobs.values() if old.state in ("done", "failed")]
        for old in over[:-REMEMBERED_JOBS]:
            del self.jobs[old]
        if job.uploaded:
            draft = job.path.with_name(f"{TICKET}.new")
            draft.write_text(json.dumps([job.name, job.path.name, job.owner, job.options]))
            draft.replace(job.path.with_name(TICKET))
        self.jobs[job.id] = job
        self.waiting.put_nowait(job)

    async def aclose(self) -> None:
        self._working.cancel()
        await asyncio.gather(self._working, return_exceptions=True)
        if left := [job for job in self.jobs.values() if job.state in ("waiting", "running")]:
            log.warning("%d indexing jobs were not finished. Those of uploads go on at the next start.", len(left))

    async def _work(self) -> None:
        async with self._site.describers:  # keeps the models loaded between jobs
            while True:
                await self._run(await self.waiting.get())

    async def _run(self, job: ImportJob) -> None:
        job.state = "running"
        try:
            job.summary = await self._site.index_async(
                job.path, progress=lambda summary: setattr(job, "summary", summary), **job.options
            )
            if job.uploaded:
                await asyncio.to_thread(self._drop_unused, job.path)
        except PasserbyError as error:
            job.summary.failures.append(InputFailure(job.name, str(error)))
        except Exception:
            log.exception("Indexing %s failed.", job.path)
            job.summary.failures.append(InputFailure(job.name, "the server met a fault of its own. See its log."))
        job.state = "failed" if job.summary.failures else "done"

    def _drop_unused(self, path: Path) -> None:
        with self._site.store.read() as connection:
            used = connection.scalar(select(t.feeds.c.id).where(t.feeds.c.location == str(path.resolve())))
        if used:
            path.with_name(TICKET).unlink(missing_ok=True)
        else:
            shutil.rmtree(path.parent)

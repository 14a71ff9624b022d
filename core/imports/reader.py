"""Opens and analyses the files of an import, in worker processes."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Protocol

from passerby.core.analysis.jobs import analyse_feed, load_detector, open_location
from passerby.core.analysis.options import AnalysisOptions
from passerby.core.analysis.steps import Step
from passerby.core.config import Config
from passerby.core.imports.inputs import InputFile
from passerby.core.ingest.describe import Batch, Describers
from passerby.core.ingest.draft import described_batches
from passerby.core.sdk import Feed
from passerby.core.store.events import FeedStarted
from passerby.core.workers.pool import Pool, cores

MOST_WORKERS = 16
STEP_DEADLINE_S = 120
SLOWEST_BYTES_PER_S = 2e6


@dataclass(frozen=True)
class FileJob:
    feed: Feed
    started: FeedStarted
    options: AnalysisOptions

    def starting_at(self, resume_us: int, lead_in_us: int = 0) -> "FileJob":
        return replace(self, options=replace(self.options, resume_us=resume_us, lead_in_us=lead_in_us))


class Reader(Protocol):
    size: int
    """How many files it can analyse at once."""

    async def load(self) -> None:
        """Fails here, once, if a model cannot be had."""

    async def open(self, item: InputFile) -> Feed: ...

    def batches(self, job: FileJob) -> AsyncGenerator[Batch, None]: ...

    async def aclose(self) -> None: ...


def opening_deadline_s(size_bytes: int) -> float:
    """Opening a file reads all of it for its fingerprint, perhaps over a slow network."""
    return STEP_DEADLINE_S + size_bytes / SLOWEST_BYTES_PER_S


class LocalReader:
    def __init__(self, config: Config, describers: Describers, size: int | None = None) -> None:
        self.size = size or min(cores(), MOST_WORKERS)
        self._pool, self._describers = Pool(config, self.size), describers

    async def load(self) -> None:
        await self._describers.load()

    async def open(self, item: InputFile) -> Feed:
        async with self._pool.worker() as worker:
            deadline_s = opening_deadline_s(item.size_bytes)
            return await worker.call(open_location, item.location, item.source, deadline_s=deadline_s)

    def batches(self, job: FileJob) -> AsyncGenerator[Batch, None]:
        return described_batches(self._steps(job), job.started.feed, self._describers, vetoes=job.feed.kind != "photo")

    async def _steps(self, job: FileJob) -> AsyncGenerator[Step, None]:
        feed, detector = job.feed, job.started.detector
        async with self._pool.worker() as worker:
            await worker.call(load_detector, detector, deadline_s=None)
            arguments = feed, detector, job.options
            async with aclosing(worker.stream(analyse_feed, *arguments, deadline_s=STEP_DEADLINE_S)) as steps:
                if feed.kind != "photo":
                    async for step in steps:
                        yield step
                    return
                held = [step async for step in steps]
        # A photo's few steps are taken all at once, so that its worker can go on while they are described.
        for step in held:
            yield step

    async def aclose(self) -> None:
        await self._pool.close()

"""Supervises the processes in which plugins run, so that one that hangs or crashes costs only its own job.

They are plain subprocesses: `multiprocessing` would import the user's main module again in each.
"""

import asyncio
import itertools
import os
import pickle
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, TypeVar

from passerby.core.config import Config
from passerby.core.errors import PluginError
from passerby.core.workers.process import LENGTH, framed

T = TypeVar("T")
WorkerJob = Callable[..., Iterator[T]]
"""A generator function at the top of a module. Its first argument is the worker's registry."""

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
NO_TELEMETRY = dict.fromkeys(["HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"], "1")
LONGEST_BACK_OFF_S = 5


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class HangError(PluginError):
    """A job missed its deadline. Its thread cannot be stopped, short of ending the process."""


class Worker:
    """One process. It runs any number of jobs at once, and starts when it is given the first."""

    def __init__(self, config: Config) -> None:
        self.sound = True
        """False once it has died, or holds a job that missed its deadline."""
        self.has_died = False
        self._config = config
        self._process: asyncio.subprocess.Process | None = None
        self._listening: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()
        self._numbers = itertools.count()
        self._inboxes: dict[int, asyncio.Queue[tuple[str, Any]]] = {}

    async def stream(
        self,
        job: WorkerJob[T],
        *arguments: object,
        deadline_s: float | None,
        finish: asyncio.Event | None = None,
        note: Callable[[], object] = lambda: None,
    ) -> AsyncGenerator[T, None]:
        """What the job yields. The deadline is for each item. Close the stream to stop the job.

        With `finish`, the job's last argument is its `Leash`, which follows that event so that it can end in order.
        The control also gets what `note` gives, whenever an item is taken.
        """
        await self._start()
        if not self.sound:
            raise PluginError("the worker has stopped")
        number = next(self._numbers)
        inbox = self._inboxes[number] = asyncio.Queue()
        self._send("start", number, job, finish is not None, *arguments)
        relay = finish and asyncio.create_task(self._relay(finish, number))
        try:
            while True:
                try:
                    async with asyncio.timeout(deadline_s):
                        kind, value = await inbox.get()
                except TimeoutError:
                    self.sound = False
                    raise HangError(f"a plugin gave no answer for {deadline_s:g} s") from None
                if kind == "done":
                    return
                if kind == "error":
                    raise value
                self._send("more", number, note())
                yield value
        finally:
            if relay:
                relay.cancel()
            del self._inboxes[number]
            self._send("stop", number)

    async def call(self, job: WorkerJob[T], *arguments: object, deadline_s: float | None) -> T:
        """For a job that yields once."""
        async with aclosing(self.stream(job, *arguments, deadline_s=deadline_s)) as items:
            return await anext(items)

    async def close(self) -> None:
        self.sound = False
        if self._process and self._listening:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._listening

    async def _relay(self, finish: asyncio.Event, number: int) -> None:
        await finish.wait()
        self._send("finish", number)

    async def _start(self) -> None:
        async with self._starting:
            if self._process is None:
                self._process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "passerby.core.workers.process"),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    env=os.environ | ONE_THREAD | NO_TELEMETRY,
                    start_new_session=True,  # Ctrl-C is for the core, which then stops its workers.
                )
                self._listening = asyncio.create_task(self._listen(self._process))
                self._send(self._config)

    def _send(self, *message: object) -> None:
        if self._process and self._process.stdin and not self._process.stdin.is_closing():
            self._process.stdin.write(framed(*message))

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout
        with suppress(asyncio.IncompleteReadError):
            while True:
                (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
                number, kind, value = pickle.loads(await process.stdout.readexactly(length))
                if number in self._inboxes:
                    self._inboxes[number].put_nowait((kind, value))
        self.sound, self.has_died = False, True
        error = PluginError(f"the worker stopped with status {await process.wait()}")
        for inbox in self._inboxes.values():
            inbox.put_nowait(("error", error))


class Pool:
    """Lends workers out to one user at a time, and replaces those that are lost, with back-off.

    It grows, up to `size`, when `backlog` users are waiting. `prepare` is run on each new worker.
    """

    def __init__(
        self,
        config: Config,
        size: int,
        *,
        backlog: int = 1,
        prepare: Callable[[Worker], Awaitable[object]] | None = None,
    ) -> None:
        self._config, self._size, self._backlog, self._prepare = config, size, backlog, prepare
        self._workers: set[Worker] = set()
        self._unprepared: set[Worker] = set()
        self._idle: asyncio.Queue[Worker] = asyncio.Queue()
        self._waiting = 0
        self._losses = 0

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        self._waiting += 1
        queued = self._waiting - self._idle.qsize()
        if not self._workers or (queued >= self._backlog and len(self._workers) < self._size):
            self._add()
        try:
            worker = await self._idle.get()
            while not worker.sound:
                await self._replace(worker)
                worker = await self._idle.get()
        finally:
            self._waiting -= 1
        try:
            if worker in self._unprepared:
                await asyncio.sleep(min(0.1 * (2**self._losses - 1), LONGEST_BACK_OFF_S))
                if self._prepare:
                    await self._prepare(worker)
                self._unprepared.remove(worker)
            yield worker
        finally:
            if worker.sound:
                self._losses = 0
                self._idle.put_nowait(worker)
            elif worker in self._workers:
                await self._replace(worker)

    async def close(self) -> None:
        """It can be used again afterwards, in another event loop too."""
        workers, self._workers = self._workers, set()
        self._unprepared, self._idle = set(), asyncio.Queue()
        await asyncio.gather(*(worker.close() for worker in workers))

    def _add(self) -> None:
        worker = Worker(self._config)
        self._workers.add(worker)
        self._unprepared.add(worker)
        self._idle.put_nowait(worker)

    async def _replace(self, worker: Worker) -> None:
        self._losses = min(self._losses + 1, 10)
        self._workers.discard(worker)
        self._unprepared.discard(worker)
        self._add()
        await worker.close()

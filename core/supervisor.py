"""Keeps the background tasks of `serve` going. One that fails is logged, shown and tried again."""

import asyncio
import logging
import os
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import psutil
from pydantic import TypeAdapter

from passerby.core.errors import PasserbyError
from passerby.core.health import TaskHealth
from passerby.core.passwords import cause_of, mask

log = logging.getLogger(__name__)
T = TypeVar("T")
FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 30
REPORT = "failing.json"
"""In the data folder, for `doctor`. It cannot be in the store, which may be what fails."""
REPORTED = TypeAdapter(tuple[int, list[TaskHealth]])


class Lane(ThreadPoolExecutor):
    """Threads for one kind of work, which then never waits behind another kind."""

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self.submit(work, *arguments))


class Task:
    """Takes one step after another. A step gives the seconds to rest before the next, or None if it was the last."""

    def __init__(self, name: str, step: Callable[[], Awaitable[float | None]], longest_wait_s: float = LONGEST_WAIT_S):
        self.health = TaskHealth(name=name, problem=None, since=datetime.now(UTC), failures=0)
        self.step, self.wake, self.is_finishing = step, asyncio.Event(), False
        self.changed: Callable[[], None] = lambda: None
        self._longest_wait_s, self._wait_s = longest_wait_s, FIRST_WAIT_S

    async def run(self) -> None:
        try:
            while True:
                is_last = self.is_finishing
                try:
                    rest_s = await self.step()
                except Exception as error:
                    self._fail(error)
                    await asyncio.sleep(0 if self.is_finishing else self._wait_s)
                    rest_s, self._wait_s = 0, min(2 * self._wait_s, self._longest_wait_s)
                else:
                    self.works()
                if is_last or rest_s is None:
                    return
                await self.rest(rest_s)
        finally:
            self._show(None)

    async def rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.wake.wait()
        self.wake.clear()

    def finish(self) -> None:
        """After one more step."""
        self.is_finishing = True
        self.wake.set()

    def works(self) -> None:
        """A step that runs for long says so as soon as it is under way."""
        if self.health.problem:
            log.warning("The task %r works again.", self.health.name)
            self._wait_s = FIRST_WAIT_S
            self._show(None)

    def _fail(self, error: BaseException) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if (problem := cause_of(error)) != self.health.problem:
            trace = "" if isinstance(error, PasserbyError) else "\n" + mask("".join(traceback.format_exception(error)))
            log.error("The task %r failed, and is tried again: %s%s", self.health.name, problem, trace)
        self._show(problem, self.health.failures + 1)

    def _show(self, problem: str | None, failures: int = 0) -> None:
        old = self.health
        since = old.since if bool(problem) == bool(old.problem) else datetime.now(UTC)
        self.health = TaskHealth(name=old.name, problem=problem, since=since, failures=failures or old.failures)
        if problem != old.problem:
            self.changed()


class Supervisor:
    def __init__(self, folder: Path) -> None:
        self.tasks: dict[Task, asyncio.Task[None]] = {}
        self._report = folder / REPORT

    def start(self, task: Task, run: Callable[[Callable[[], Awaitable[None]]], Awaitable[None]] | None = None) -> None:
        """`run` may decide when the task runs."""
        task.changed = self._write_report
        self.tasks[task] = asyncio.ensure_future(run(task.run) if run else task.run())
        self._write_report()

    async def stop(self, task: Task, grace_s: float = 0) -> None:
        """With grace, it may take a last step."""
        running = self.tasks.pop(task)
        if grace_s:
            task.finish()
            await asyncio.wait([running], timeout=grace_s)
        running.cancel()
        await asyncio.wait([running])

    def health(self) -> list[TaskHealth]:
        return [task.health for task in list(self.tasks)]

    def _write_report(self) -> None:
        with suppress(OSError):  # The log and the API still tell.
            if failing := [each for each in self.health() if each.problem]:
                self._report.with_suffix(".new").write_bytes(REPORTED.dump_json((os.getpid(), failing)))
                self._report.with_suffix(".new").replace(self._report)
            else:
                self._report.unlink(missing_ok=True)


def failing_tasks(folder: Path) -> list[TaskHealth]:
    """Of a `serve` in another process."""
    with suppress(FileNotFoundError):
        process, failing = REPORTED.validate_json((folder / REPORT).read_bytes())
        return failing if psutil.pid_exists(process) else []
    return []

"""Sends one target's part of the outbox. A message leaves it only once the target has taken it."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from passerby.core.alerts.notify.target import Notification, Target
from passerby.core.alerts.scenes import scene_of
from passerby.core.alerts.wording import link_to, read_alert
from passerby.core.config import Config
from passerby.core.errors import PasserbyError
from passerby.core.health import TargetHealth
from passerby.core.media.library import Library
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.supervisor import Lane, Task

log = logging.getLogger(__name__)

FIRST_WAIT_S, LONGEST_WAIT_S = 1, 15
POLL_S = 2
DEADLINE_S = 60


class Notifier:
    def __init__(self, target: Target, store: Store, config: Config, lane: Lane, library: Library) -> None:
        self.task = Task(f"notifications to {target.name}", self._send, LONGEST_WAIT_S)
        self.problem: str | None = None
        self._target, self._store, self._config, self._lane, self._library = target, store, config, lane, library
        self._service: str | None = None
        self._wait_s = FIRST_WAIT_S

    def health(self) -> TargetHealth:
        name = self._target.name
        return TargetHealth(
            name=name, service=self._service, problem=self.problem, waiting=self._store.outbox.count(name)
        )

    async def _send(self) -> float:
        """A target that is away is no fault of the task's."""
        outbox, name = self._store.outbox, self._target.name
        if not (self._service or await self._attempt(self._load)):
            return LONGEST_WAIT_S
        while waiting := await self._lane.run(outbox.oldest, name):
            message = await self._message(waiting)
            if message and not await self._attempt(partial(self._target.send, message)):
                wait_s, self._wait_s = self._wait_s, min(2 * self._wait_s, LONGEST_WAIT_S)
                return wait_s
            await self._lane.run(partial(outbox.drop, id=waiting.id))
        self.problem, self._wait_s = None, FIRST_WAIT_S
        return POLL_S

    def _load(self) -> None:
        self._service = self._target.service

    async def _attempt(self, work: Callable[[], None]) -> bool:
        try:
            await on_own_thread(work, self._target.name)
        except PasserbyError as error:
            if str(error) != self.problem:
                log.warning("%s Its notifications wait.", error)
            self.problem = str(error)
        else:
            self.problem = None
        return self.problem is None

    async def _message(self, waiting: Record) -> Notification | None:
        """None if its sighting has just been erased."""
        if waiting.notice:
            return Notification(waiting.notice, link_to(self._config, "alerts"))
        if (row := await self._lane.run(self._store.alerts.at, waiting.alert)) is None:
            return None
        alert, jpeg = (
            read_alert(row, row.watch, self._config),
            await scene_of(row, self._store, self._library, self._lane),
        )
        return Notification(alert.sentence, alert.link, jpeg)


async def on_own_thread(work: Callable[[], None], target: str) -> None:
    """So a target that hangs holds up no other, no request and no exit."""
    future = Future[None]()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            work()
            future.set_result(None)
        except PasserbyError as error:
            future.set_exception(error)
        except Exception as error:  # Its text may hold the URL.
            future.set_exception(PasserbyError(f"Sending to {target!r} failed with {type(error).__name__}."))

    threading.Thread(target=run, daemon=True).start()
    try:
        await asyncio.wait_for(asyncio.wrap_future(future), DEADLINE_S)
    except TimeoutError:
        raise PasserbyError(f"The target {target!r} gave no answer for {DEADLINE_S} s. Check that service.") from None

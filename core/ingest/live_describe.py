"""The attribute plugins as cameras use them: none waits long for another, and a stuck one is passed over."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence

from passerby.core.errors import PasserbyError
from passerby.core.ingest.describe import AttributeWorkers, Describers
from passerby.core.registry import Registry
from passerby.core.sdk import Readings, View

log = logging.getLogger(__name__)

PATIENCE_S = 5
OVERDUE_S = 30
"""An answer that takes longer, its turn included, is given up."""
LOADING_S = 10
"""How long cameras wait at the start for any but the default plugin."""


class LiveDescriber:
    def __init__(self, workers: AttributeWorkers) -> None:
        self.workers = workers
        self.problem: str | None = None
        self.is_slow = False
        self._calls: set[asyncio.Task[Readings | None]] = set()
        self._overdue: set[asyncio.Task[Readings | None]] = set()

    def start(self, views: Sequence[View]) -> asyncio.Task[Readings | None]:
        call = asyncio.create_task(self._call(views))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        call.add_done_callback(self._overdue.discard)
        return call

    async def read(self, views: Sequence[View]) -> Readings | None:
        """None if the plugin failed, or is still busy with views that it was given long ago."""
        if self._overdue:
            return None
        call = self.start(views)
        # Not cancelled when it is late: its own deadline replaces a worker that hangs.
        await asyncio.wait([call], timeout=PATIENCE_S)
        self.is_slow = not call.done()
        await asyncio.wait([call], timeout=OVERDUE_S - PATIENCE_S)
        if call.done():
            return call.result()
        self._overdue.add(call)
        self._fail(f"the attribute plugin {self.workers.plugin} has given no answer for {OVERDUE_S:g} s")
        return None

    async def close(self) -> None:
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)

    async def _call(self, views: Sequence[View]) -> Readings | None:
        try:
            readings = await self.workers.read(views)
        except PasserbyError as error:
            self._fail(str(error))
            return None
        self.problem = None
        return readings

    def _fail(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s. People seen meanwhile count as a gap in coverage.", problem.rstrip("."))
        self.problem = problem


class LiveDescribers:
    def __init__(self, describers: Describers, registry: Registry) -> None:
        self.describers = describers
        self.plugins = [LiveDescriber(workers) for workers in describers.plugins]
        self._registry = registry

    async def load(self) -> None:
        """The default plugin's model may be a long download, and is waited for. No other plugin can hold cameras up."""
        calls = {plugin.workers.plugin: plugin.start([]) for plugin in self.plugins}
        if calls:
            await asyncio.wait(calls.values(), timeout=LOADING_S)
        for name, call in calls.items():
            if self._registry.describers.providers[name].role == "default":
                await call

    async def read(self, views: Sequence[View]) -> AsyncGenerator[dict[LiveDescriber, Readings | None], None]:
        """The readings of prompt plugins come together, since one may overrule another. The others' follow.

        The first answer is empty if there is no plugin, or all are late.
        """
        calls = {plugin: asyncio.create_task(plugin.read(views)) for plugin in self.plugins}
        try:
            if prompt := [call for plugin, call in calls.items() if not plugin.is_slow and not plugin.problem]:
                await asyncio.wait(prompt, timeout=PATIENCE_S)
            elif calls:
                await asyncio.wait(calls.values(), timeout=PATIENCE_S, return_when=asyncio.FIRST_COMPLETED)
            while True:
                yield {plugin: calls.pop(plugin).result() for plugin in list(calls) if calls[plugin].done()}
                if not calls:
                    return
                await asyncio.wait(calls.values(), return_when=asyncio.FIRST_COMPLETED)
        finally:
            for call in calls.values():
                call.cancel()

    async def close(self) -> None:
        await asyncio.gather(*(plugin.close() for plugin in self.plugins))

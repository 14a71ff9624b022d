"""Spreads an import over a Dask cluster. It needs the `cluster` extra.

This process plans and records as in any import, so the workers need no database. A task analyses and describes one
stretch of a file, up to a checkpoint, and gives back its events. Dask runs it again if its worker dies.
"""

import asyncio
import hashlib
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from concurrent.futures import CancelledError
from contextlib import aclosing, asynccontextmanager
from typing import Any, Self, TypeVar

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from passerby.core.config import Config
from passerby.core.errors import PasserbyError, PluginError
from passerby.core.imports.inputs import InputFile
from passerby.core.imports.reader import FileJob, LocalReader
from passerby.core.ingest.describe import Batch, Describers
from passerby.core.registry import Registry
from passerby.core.sdk import Feed
from passerby.core.store.events import LayoutAdded

T = TypeVar("T")

CONNECT_S = 10
WAIT_FOR_WORKERS_S = 60
STRETCH_S = 30
"""A task ends at the first checkpoint after this much work."""
IDLE_S = 30
"""When a worker has had no task for this long, its models are unloaded."""
SENT_SETTINGS = {"models", "attributes", "gender", "age", "plugins", "device"}
"""No password of a camera, broker or database. What the user has not set is left to each worker's defaults."""


class ClusterReader:
    def __init__(self, address: str, client: Any, plugin: str, size: int) -> None:
        self.size = size
        self._address, self._client, self._plugin = address, client, plugin

    @classmethod
    async def connect(cls, address: str, config: Config, describers: Describers) -> Self:
        settings = {name: getattr(config, name) for name in sorted(SENT_SETTINGS & config.model_fields_set)}
        plugin = ReaderPlugin(settings | {"timezone": config.timezone}, describers.layouts)
        try:
            client = await Client(address, asynchronous=True, set_as_default=False, timeout=CONNECT_S)
        except (OSError, ValueError) as error:
            raise PasserbyError(f"{address}: no Dask scheduler answers there ({error}).") from None
        try:
            await client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_S)
            await client.register_plugin(plugin)
            return cls(address, client, plugin.name, max(sum((await client.nthreads()).values()), 1))
        except Exception as error:
            await client.close()
            if isinstance(error, TimeoutError):
                raise PasserbyError(f"{address}: the cluster has no workers. Start some with `dask worker`.") from None
            advice = "Install the same passerby on its scheduler and workers."
            raise PasserbyError(f"{address}: the cluster cannot run passerby ({error!r}). {advice}") from None

    async def load(self) -> None:
        await self._run(RemoteReader.load)

    async def open(self, item: InputFile) -> Feed:
        return await self._run(RemoteReader.open, item)

    async def batches(self, job: FileJob) -> AsyncGenerator[Batch, None]:
        while True:
            batches, resume_us = await self._run(RemoteReader.read, job, STRETCH_S)
            for batch in batches:
                yield batch
            if resume_us is None:
                return
            job = job.starting_at(resume_us)

    async def aclose(self) -> None:
        await self._client.close()

    async def _run(self, work: Callable[..., Awaitable[T]], *arguments: object) -> T:
        try:
            result: T | PasserbyError = await self._client.submit(_task, self._plugin, work, *arguments, pure=False)
        except KilledWorker:
            raise PluginError("each of the cluster's workers that took it died") from None
        except (CancelledError, OSError):
            raise PasserbyError(f"{self._address}: the cluster is lost. Run the command again to go on.") from None
        if isinstance(result, PasserbyError):
            raise result
        return result


class RemoteReader(LocalReader):
    """On a Dask worker. Plugins run in supervised processes here too, so one that crashes costs only its file."""

    def __init__(self, config: Config, layouts: list[LayoutAdded], size: int) -> None:
        super().__init__(config, Describers(Registry(config)), size)
        if self._describers.layouts != layouts:
            raise PasserbyError("A worker of the cluster has other attribute plugins or models. Install the same.")

    async def read(self, job: FileJob, stretch_s: float) -> tuple[list[Batch], int | None]:
        """Also where to go on, or None at the end of the file."""
        done, due_s = [], time.monotonic() + stretch_s
        async with aclosing(self.batches(job)) as batches:
            async for batch in batches:
                done.append(batch)
                if batch.analysed and batch.analysed.checkpoint and time.monotonic() >= due_s:
                    return done, batch.analysed.until_us
        return done, None

    async def close(self) -> None:
        await asyncio.gather(self.aclose(), *(plugin.close() for plugin in self._describers.plugins))


class ReaderPlugin(WorkerPlugin):  # type: ignore[misc]
    """Keeps a worker's models loaded from task to task. Imports with the same settings share one."""

    idempotent = True

    def __init__(self, settings: dict[str, Any], layouts: list[LayoutAdded]) -> None:
        self.name = f"passerby-{hashlib.sha256(repr((settings, layouts)).encode()).hexdigest()[:16]}"
        self._settings, self._layouts = settings, layouts
        self._reader: RemoteReader | None = None
        self._users = 0
        self._unloading: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def reader(self, size: int) -> AsyncIterator[RemoteReader]:
        if self._unloading and self._reader:
            self._unloading.cancel()
        self._reader = self._reader or RemoteReader(Config(**self._settings), self._layouts, size)
        self._users += 1
        try:
            yield self._reader
        finally:
            self._users -= 1
            if not self._users:
                self._unloading = asyncio.create_task(self._unload(self._reader))

    async def _unload(self, reader: RemoteReader) -> None:
        await asyncio.sleep(IDLE_S)
        self._reader = None
        await reader.close()


async def _task(plugin: str, work: Callable[..., Awaitable[T]], *arguments: object) -> T | PasserbyError:
    """An error is given back, since Dask would log one that is raised with the task's arguments."""
    worker = get_worker()
    try:
        async with worker.plugins[plugin].reader(worker.state.nthreads) as reader:
            return await work(reader, *arguments)
    except PasserbyError as error:
        return error

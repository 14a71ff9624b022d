"""Writes a case as a zip of evidence. Exports take turns in one worker, which yields to all other work."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from passerby.core.cases.case_zip import CaseZip, ExportRequest
from passerby.core.cases.manifest import NOTICES, Manifest
from passerby.core.errors import DiskFullError, UsageError
from passerby.core.registry import Registry
from passerby.core.store.store import Store
from passerby.core.workers.pool import Pool

IDLE_S = 60
"""The worker then ends, and its models' memory is free again."""


def yield_to_others(registry: Registry) -> Iterator[None]:
    if hasattr(os, "setpriority"):
        os.setpriority(os.PRIO_PROCESS, os.getpid(), 19)
    yield None


class Exporter:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store, self._registry = store, registry
        self._pool = Pool(registry.config, 1, prepare=lambda worker: worker.call(yield_to_others, deadline_s=None))
        self._turn = asyncio.Lock()
        self._resting: asyncio.Task[None] | None = None

    async def aclose(self) -> None:
        if self._resting:
            self._resting.cancel()
        await self._pool.close()

    async def write(self, request: ExportRequest, file: IO[bytes]) -> Manifest:
        """Pictures that cannot be had or blurred are left out, and the report and the manifest say why."""
        if request.mode not in NOTICES:
            raise UsageError(f"There is no export mode {request.mode!r}. Choose from: {', '.join(NOTICES)}.")
        case, sightings = request.case, ", ".join(item.sighting.id for item in request.case.items)
        detail = f"case {case.id} ({case.name}), {request.mode}: {sightings}"
        await asyncio.to_thread(self._store.audit.add, request.viewer.name, "export", detail)
        try:
            async with self._own_turn():
                with ZipFile(file, "w") as archive:
                    return await CaseZip(self._store, self._registry, self._pool, request, archive).write()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise DiskFullError("The disk has no room for this zip. Free some, or export fewer sightings.") from None

    @asynccontextmanager
    async def _own_turn(self) -> AsyncIterator[None]:
        async with self._turn:
            if self._resting:
                self._resting.cancel()
            try:
                yield
            finally:
                self._resting = asyncio.create_task(self._rest())

    async def _rest(self) -> None:
        await asyncio.sleep(IDLE_S)
        async with self._turn:
            await self._pool.close()


def save_export(store: Store, registry: Registry, request: ExportRequest, path: Path) -> Manifest:
    """As a new file, which is there whole or not at all."""

    async def write(file: IO[bytes]) -> Manifest:
        async with aclosing(Exporter(store, registry)) as exporter:
            return await exporter.write(request, file)

    partial = Path(f"{path}.part")
    if os.path.lexists(path):
        raise UsageError(f"{path} exists already. Give the zip another name.")
    try:
        with partial.open("wb") as file:
            manifest = asyncio.run(write(file))
        partial.rename(path)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Choose another place for the zip.") from None
    finally:
        with suppress(OSError):
            partial.unlink()
    return manifest

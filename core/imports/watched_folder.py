"""Imports a folder's files as they appear, each once it has stopped growing."""

import asyncio
import time
from dataclasses import dataclass, field
from pathlib import Path

from passerby.core.cameras.connection import Runner
from passerby.core.config import Camera
from passerby.core.errors import PasserbyError, SourceError
from passerby.core.imports.inputs import find_inputs
from passerby.core.passwords import shown
from passerby.core.site import Passerby
from passerby.core.sources import watched_folder

SETTLE_S = 5
SCAN_EVERY_S = 1
"""Folders are polled, because a network share sends no notice of changes. A large one is polled less often."""


@dataclass
class _File:
    stamp: tuple[int, int]
    """Its size and the time of its last change."""
    since_s: float = field(default_factory=time.monotonic)
    imported: tuple[int, int] | None = None


class FolderRunner(Runner):
    def __init__(self, name: str, settings: Camera, site: Passerby) -> None:
        super().__init__(name, settings)
        self._site = site
        self._folder = watched_folder(self._url) or Path()
        self._files: dict[str, _File] = {}

    async def run(self) -> None:
        """An import that is under way is cancelled with it, and resumes at the next start."""
        while True:
            began_s = time.monotonic()
            try:
                ready = await asyncio.to_thread(self._scan)
                scan_s = time.monotonic() - began_s
                if self._health.state != "live":
                    self._enter("live")
                if ready:
                    await self._import(ready)
            except (PasserbyError, OSError) as error:
                self._enter("down", str(error))
                scan_s = SCAN_EVERY_S
            await asyncio.sleep(max(SCAN_EVERY_S, 10 * scan_s))

    def _scan(self) -> list[str]:
        if not self._folder.is_dir():
            raise SourceError(f"There is no folder {shown(str(self._folder))}.")
        files = {}
        for item in find_inputs(self._site.registry, [str(self._folder)])[0]:
            try:
                status = Path(item.location).stat()
            except OSError:
                continue
            stamp = status.st_size, status.st_mtime_ns
            file = files[item.location] = self._files.get(item.location) or _File(stamp)
            if file.stamp != stamp:
                file.stamp, file.since_s = stamp, time.monotonic()
        self._files, settled_s = files, time.monotonic() - SETTLE_S
        return [path for path, file in files.items() if file.imported != file.stamp and file.since_s <= settled_s]

    async def _import(self, paths: list[str]) -> None:
        summary = await self._site.index_async(paths, camera=self.name)
        for path in paths:
            self._files[path].imported = self._files[path].stamp
        self._enter("live", "; ".join(map(str, summary.failures[:3])) or None)

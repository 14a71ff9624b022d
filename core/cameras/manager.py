"""Starts, restarts and stops cameras as their settings change."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from pydantic import SecretStr

from passerby.core.config import Camera
from passerby.core.errors import SourceError
from passerby.core.ingest.runner import Runner
from passerby.core.passwords import Login, mask, mask_url
from passerby.core.workers.pool import cores

FINISH_S = 4
"""How long a camera may take to end its tracks. Those that it has not ended by then are ended at the next start."""
UNANALYSED = {"area", "location", "zones", "lines", "clock_offset_s"}


def name_cameras(urls: Iterable[str], taken: Mapping[str, Camera]) -> dict[str, Camera]:
    """Settings for URLs that were given without any. Each is named after its file, or its host and path."""
    cameras: dict[str, Camera] = {}
    for url in dict.fromkeys(urls):
        if any(camera.url == SecretStr(url) for camera in taken.values()):
            continue
        try:
            parts = urlsplit(Login.readings(mask(url))[0].address)
            stem = "-".join(filter(None, [parts.hostname, PurePosixPath(parts.path).name]))
        except (SourceError, ValueError):
            stem = PurePosixPath(mask_url(url)).stem
        name = stem = "".join(filter(str.isprintable, stem))[:100] or "camera"
        number = 1
        while name in cameras or (name in taken and taken[name].url):
            name = f"{stem}-{(number := number + 1)}"
        cameras[name] = Camera(url=SecretStr(url))
    return cameras


class CameraManager:
    def __init__(self, make: Callable[[str, Camera], Runner]) -> None:
        self.runners: dict[str, Runner] = {}
        self._make = make
        self._tasks: dict[Runner, asyncio.Task[None]] = {}

    async def follow(self, cameras: Mapping[str, Camera]) -> None:
        wanted = {name: camera for name, camera in cameras.items() if camera.url}
        stale = [each for name, each in self.runners.items() if _is_stale(each, wanted.get(name))]
        await asyncio.gather(*map(self._stop, stale))
        for name in wanted.keys() - self.runners.keys():
            self.runners[name] = self._make(name, wanted[name])

    def start(self) -> None:
        """Only some at each call. A camera's first seconds are its dearest, and many at once would be an overload.

        It raises what ended a runner, which the next call starts again.
        """
        for runner, task in list(self._tasks.items()):
            if task.done() and not task.cancelled() and task.exception():
                self._tasks.pop(runner).result()
        for runner in [runner for runner in self.runners.values() if runner not in self._tasks][: cores()]:
            self._tasks[runner] = asyncio.create_task(runner.run())

    async def _stop(self, runner: Runner) -> None:
        runner.finish.set()
        if task := self._tasks.get(runner):
            await asyncio.wait([task], timeout=FINISH_S if runner.is_busy else 0)
            task.cancel()
            await asyncio.wait([task])
            del self._tasks[runner]
        del self.runners[runner.name]


def _is_stale(runner: Runner, wanted: Camera | None) -> bool:
    """Zones and lines play no part in the analysis, unless they fix another turn than the one that was found out."""
    if wanted is None:
        return True
    old, new = (camera.model_dump(exclude=UNANALYSED) for camera in (runner.settings, wanted))
    is_turned_otherwise = runner.settings.fixed_turn is None and wanted.fixed_turn not in (None, runner.health().turn)
    return old != new or is_turned_otherwise

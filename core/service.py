"""All that runs in the background of `passerby serve`: imports, cameras, watches and delivery."""

import asyncio
import logging
from collections.abc import Collection, Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

from passerby.core.alerts.delivery import Delivery
from passerby.core.alerts.watcher import Watcher
from passerby.core.config import Camera
from passerby.core.errors import NotFoundError, PasserbyError
from passerby.core.live.camera import CameraRunner, Runner, Surroundings
from passerby.core.live.crew import Crew
from passerby.core.live.describers import LiveDescribers
from passerby.core.live.folder import FolderRunner
from passerby.core.live.governor import Governor
from passerby.core.live.health import Health
from passerby.core.live.nodes import Alone, Peer
from passerby.core.live.recording import LiveRecorder
from passerby.core.live.roster import Roster, name_cameras
from passerby.core.live.sources import is_folder
from passerby.core.pipeline.progress import Summary
from passerby.core.pipeline.workers import cores
from passerby.core.site import Passerby
from passerby.core.upkeep.housekeeping import Housekeeping

log = logging.getLogger(__name__)

POLL_S = 0.5
"""How soon a change that another process made is noticed."""
LAST_DELIVERY_S = 3
SNAPSHOT_EVERY_S = 300


class Service:
    """Among `locations`, paths are indexed and URLs are followed like cameras."""

    def __init__(self, site: Passerby, locations: Sequence[str] = ()) -> None:
        self.progress = Summary()
        """Of indexing the paths."""
        self._site = site
        self._paths = [location for location in locations if "://" not in location]
        self.indexing = bool(self._paths)
        """Whether that is still under way."""
        self._given = name_cameras((location for location in locations if "://" in location), site.cameras())
        self._stored = asyncio.Event()
        describers = LiveDescribers(site.describing, site.registry)
        self._around = Surroundings(
            site.store, site.registry, Crew(site.config), describers, Governor(cores()), self._stored.set
        )
        self._roster = Roster(self._runner)
        self._node = Peer(site.store) if site.store.database.is_shared else Alone(site.store)
        self._watcher = Watcher(site.store, site.searcher, site.config)
        self._delivery = Delivery(site.store, site.config.mqtt) if site.config.mqtt else None
        self._is_stopping = False
        self._exit = AsyncExitStack()

    async def __aenter__(self) -> Self:
        """What is started first stops last, so that the cameras' last sightings are still judged and delivered."""
        async with AsyncExitStack() as stack:
            node = self._node
            node.join()
            stack.push_async_callback(asyncio.to_thread, node.leave)
            await stack.enter_async_context(self._site.describing)
            stack.push_async_callback(self._around.describers.close)
            stack.push_async_callback(self._around.crew.close)
            if self._delivery:
                self._background(stack, node.when_leading(self._delivery.run), LAST_DELIVERY_S)
                stack.callback(self._delivery.finish)
            stack.callback(self._watcher.abandoned.set)
            self._background(stack, node.when_leading(self._watch), LAST_DELIVERY_S)
            stack.callback(self._stop_watching)
            stack.callback(node.wind_down)
            stack.push_async_callback(self._roster.follow, {})
            await self._roster.follow(await asyncio.to_thread(self._cameras))
            self._background(stack, self._keep_cameras())
            site = self._site
            housekeeping = Housekeeping(site.store, site.config.retention, site.describing)
            self._background(stack, node.when_leading(housekeeping.run))
            self._background(stack, self._prepare_search())
            if self._paths:
                self._background(stack, self._index())
            self._exit = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit.aclose()

    def health(self, *, allowed: Collection[str] | None = None) -> Health:
        health = self._node.with_others(self._own_health())
        cameras = [camera for camera in health.cameras if allowed is None or camera.name in allowed]
        return Health(cameras=cameras, broker=health.broker)

    def snapshot(self, camera: str) -> bytes:
        """A recent picture from a running camera, as a JPEG."""
        runner = self._roster.runners.get(camera)
        if runner is None or runner.snapshot is None:
            raise NotFoundError(f"There is no picture from a camera named {camera!r} yet.")
        return runner.snapshot

    def _own_health(self) -> Health:
        runners = dict(self._roster.runners)
        cameras = [runners[name].health() for name in sorted(runners)]
        return Health(cameras=cameras, broker=self._delivery.health() if self._delivery else None)

    def _background(self, stack: AsyncExitStack, work: Coroutine[Any, Any, None], grace_s: float = 0) -> None:
        task = asyncio.create_task(work)

        @stack.push_async_callback
        async def stop() -> None:
            await asyncio.wait([task], timeout=grace_s)
            task.cancel()
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()

    def _runner(self, name: str, camera: Camera) -> Runner:
        if camera.url and is_folder(camera.url.get_secret_value()):
            return FolderRunner(name, camera, self._site)
        return CameraRunner(name, camera, self._around)

    def _cameras(self) -> dict[str, Camera]:
        cameras = self._site.cameras()
        for name, given in self._given.items():
            known = cameras.get(name, given)
            cameras[name] = known if known.url else known.model_copy(update={"url": given.url})
        return cameras

    async def _keep_cameras(self) -> None:
        around, is_loaded, problem = self._around, False, None
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    cameras = await asyncio.to_thread(self._cameras)
                    offered = [name for name, camera in cameras.items() if camera.url]
                    if offered and not is_loaded:
                        await self._roster.follow(cameras)  # so that they show as connecting meanwhile
                        await around.describers.load()
                        await self._roster.follow({} if around.store.database.is_shared else cameras)
                        is_loaded = True
                    share = await asyncio.to_thread(self._node.share, offered, self._own_health)
                except PasserbyError as error:
                    if problem != str(error):
                        log.warning("The cameras' settings cannot be read: %s", error)
                    problem = str(error)
                else:
                    await self._roster.follow({name: cameras[name] for name in share.cameras})
                    if share.orphans and not is_loaded:
                        await around.describers.load()
                    for feed in share.orphans:
                        tasks.create_task(LiveRecorder(around.store, around.describers, feed, around.stored).recover())
                    self._roster.start()
                    problem = None
                await asyncio.sleep(POLL_S)

    async def _watch(self) -> None:
        # Other nodes' cameras do not set `_stored`.
        rest_s = POLL_S / 2 if self._site.store.database.is_shared else 10 * POLL_S
        while True:
            is_last = self._is_stopping
            self._stored.clear()
            try:
                if await asyncio.to_thread(self._watcher.catch_up) and self._delivery:
                    self._delivery.wake.set()
            except Exception:
                log.exception("The watches could not be checked. That is tried again.")
                await asyncio.sleep(2)
            if is_last:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stored.wait(), rest_s)

    async def _prepare_search(self) -> None:
        while True:
            try:
                steps = self._site.searcher.prepare()
                while await asyncio.to_thread(next, steps, "done") is None:
                    pass
            except PasserbyError as error:
                log.warning("Preparing the search index is tried again later: %s", error)
            await asyncio.sleep(SNAPSHOT_EVERY_S)

    def _stop_watching(self) -> None:
        self._is_stopping = True
        self._stored.set()

    async def _index(self) -> None:
        try:
            self.progress = await self._site.index_async(
                self._paths, progress=lambda now: setattr(self, "progress", now)
            )
            for failure in self.progress.failures:
                log.warning("%s", failure)
        except PasserbyError as error:
            log.warning("Indexing has stopped: %s", error)
        finally:
            self.indexing = False

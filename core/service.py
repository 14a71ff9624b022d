"""All that runs in the background of `passerby serve`: imports, cameras, watches and delivery."""

import asyncio
import logging
from collections.abc import Collection, Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

from passerby.core.alerts.delivery import Delivery
from passerby.core.alerts.watcher import Watcher
from passerby.core.cameras.assignment import ClusterNode, SingleNode
from passerby.core.cameras.connection import CameraRunner, CameraServices, Runner
from passerby.core.cameras.manager import CameraManager, name_cameras
from passerby.core.cameras.overload import OverloadControl
from passerby.core.cameras.recording import LiveRecorder
from passerby.core.config import Camera
from passerby.core.errors import NotFoundError, PasserbyError
from passerby.core.health import Health
from passerby.core.imports.progress import Summary
from passerby.core.imports.watched_folder import FolderRunner
from passerby.core.ingest.live_describe import LiveDescribers
from passerby.core.site import Passerby
from passerby.core.sources import watched_folder
from passerby.core.upkeep.housekeeping import Housekeeping
from passerby.core.workers.pool import cores
from passerby.core.workers.shared import SharedWorkers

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
        describers = LiveDescribers(site.describers, site.registry)
        self._services = CameraServices(
            site.store,
            site.registry,
            SharedWorkers(site.config),
            describers,
            OverloadControl(cores()),
            self._stored.set,
        )
        self._manager = CameraManager(self._runner)
        self._node = ClusterNode(site.store) if site.store.database.is_shared else SingleNode(site.store)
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
            await stack.enter_async_context(self._site.describers)
            stack.push_async_callback(self._services.describers.close)
            stack.push_async_callback(self._services.workers.close)
            if self._delivery:
                self._background(stack, node.when_leading(self._delivery.run), LAST_DELIVERY_S)
                stack.callback(self._delivery.finish)
            stack.callback(self._watcher.abandoned.set)
            self._background(stack, node.when_leading(self._watch), LAST_DELIVERY_S)
            stack.callback(self._stop_watching)
            stack.callback(node.wind_down)
            stack.push_async_callback(self._manager.follow, {})
            await self._manager.follow(await asyncio.to_thread(self._cameras))
            self._background(stack, self._keep_cameras())
            site = self._site
            housekeeping = Housekeeping(site.store, site.config.retention, site.describers)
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
        runner = self._manager.runners.get(camera)
        if runner is None or runner.snapshot is None:
            raise NotFoundError(f"There is no picture from a camera named {camera!r} yet.")
        return runner.snapshot

    def _own_health(self) -> Health:
        runners = dict(self._manager.runners)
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
        if camera.url and watched_folder(camera.url.get_secret_value()):
            return FolderRunner(name, camera, self._site)
        return CameraRunner(name, camera, self._services)

    def _cameras(self) -> dict[str, Camera]:
        cameras = self._site.cameras()
        for name, given in self._given.items():
            known = cameras.get(name, given)
            cameras[name] = known if known.url else known.model_copy(update={"url": given.url})
        return cameras

    async def _keep_cameras(self) -> None:
        services, is_loaded, problem = self._services, False, None
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    cameras = await asyncio.to_thread(self._cameras)
                    offered = [name for name, camera in cameras.items() if camera.url]
                    if offered and not is_loaded:
                        await self._manager.follow(cameras)  # so that they show as connecting meanwhile
                        await services.describers.load()
                        await self._manager.follow({} if services.store.database.is_shared else cameras)
                        is_loaded = True
                    share = await asyncio.to_thread(self._node.share, offered, self._own_health)
                except PasserbyError as error:
                    if problem != str(error):
                        log.warning("The cameras' settings cannot be read: %s", error)
                    problem = str(error)
                else:
                    await self._manager.follow({name: cameras[name] for name in share.cameras})
                    if share.orphans and not is_loaded:
                        await services.describers.load()
                    for feed in share.orphans:
                        tasks.create_task(
                            LiveRecorder(services.store, services.describers, feed, services.stored).recover()
                        )
                    self._manager.start()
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

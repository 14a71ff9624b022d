"""All that runs in the background of `passerby serve`: imports, cameras, watches and delivery."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Self

from passerby.core.alerts.delivery import Delivery
from passerby.core.alerts.notify.notifier import Notifier
from passerby.core.alerts.troubles import TroubleMonitor, Vitals
from passerby.core.alerts.watcher import Watcher
from passerby.core.alerts.watches import SavedWatches
from passerby.core.cameras.assignment import ClusterNode, SingleNode
from passerby.core.cameras.connection import CameraRunner, CameraServices
from passerby.core.cameras.manager import CameraManager, name_cameras
from passerby.core.cameras.overload import OverloadControl
from passerby.core.cameras.recording import LiveRecorder, Recording
from passerby.core.cases.export_jobs import ExportJobs
from passerby.core.cases.exporter import Exporter
from passerby.core.config import Camera
from passerby.core.health import Health
from passerby.core.imports.queue import ImportJob, ImportQueue
from passerby.core.imports.watched_folder import FolderRunner
from passerby.core.ingest.live_describe import LiveDescribers
from passerby.core.ingest.runner import Runner
from passerby.core.media.library import Library
from passerby.core.site import Passerby
from passerby.core.sources import watched_folder
from passerby.core.supervisor import Lane, Supervisor, Task
from passerby.core.upkeep.housekeeping import Housekeeping
from passerby.core.viewer import Viewer
from passerby.core.workers.pool import cores
from passerby.core.workers.shared import SharedWorkers

POLL_S = 0.5
"""How soon a change that another process made is noticed."""
LAST_STEP_S = 2
LONGEST_WATCH_WAIT_S = 2
"""Tasks that alerts depend on are tried again this soon."""
RECORDING_THREADS = 4
"""For the cameras' writes, the watches and delivery, which no request and no upkeep can hold up."""
SNAPSHOT_EVERY_S = 300


class Service:
    """Among `locations`, paths are indexed and URLs are followed like cameras."""

    def __init__(self, site: Passerby, locations: Sequence[str] = ()) -> None:
        self._site, store = site, site.store
        self.supervisor = Supervisor(store.folder)
        self.imports = ImportQueue(site.importer, self.supervisor)
        paths = [location for location in locations if "://" not in location]
        self.startup = ImportJob("serve", paths, site.viewer, {"skip_removed": True}) if paths else None
        self._given = name_cameras((location for location in locations if "://" in location), site.cameras())
        self._lane = Lane(RECORDING_THREADS, "recording")
        self._watching = Task("watches", self._watch, LONGEST_WATCH_WAIT_S)
        self._recovery, self._orphans = Task("recovery of open tracks", self._recover), deque[str]()
        self._describers, self._has_models = LiveDescribers(site.writer.describers, site.registry), False
        recording = Recording(site.writer, self._describers, self._lane, self._watching.wake.set)
        self._services = CameraServices(site.registry, SharedWorkers(site.config), OverloadControl(cores()), recording)
        self._manager = CameraManager(self._runner)
        self._node = ClusterNode(store) if store.database.is_shared else SingleNode(store)
        self._watcher = Watcher(store, site.searcher, site.config)
        self._delivery = (
            Delivery(store, site.searcher, site.config, site.config.mqtt, self._lane) if site.config.mqtt else None
        )
        self.library = Library(store, site.config)
        self.exports = ExportJobs(Exporter(store, site.registry), store.folder)
        self._notifiers = {
            name: Notifier(site.targets.get(name), store, site.config, self._lane, self.library)
            for name in sorted(site.config.notify)
        }
        self._senders = [each.task for each in (self._delivery, *self._notifiers.values()) if each]
        self._monitor = TroubleMonitor(store, site.searcher, site.config, self._watcher)
        self._exit = AsyncExitStack()

    async def __aenter__(self) -> Self:
        """What is started first stops last, so that the cameras' last sightings are still judged and delivered."""
        async with AsyncExitStack() as stack:
            site, node = self._site, self._node

            def start(task: Task, *, once_a_site: bool = False, grace_s: float = 0) -> None:
                self.supervisor.start(task, node.when_leading if once_a_site else None)
                stack.push_async_callback(self.supervisor.stop, task, grace_s)

            node.join()
            stack.push_async_callback(asyncio.to_thread, node.leave)
            stack.callback(self._lane.shutdown, wait=False)
            await stack.enter_async_context(site.writer.describers)
            stack.push_async_callback(self._describers.close)
            stack.push_async_callback(self._services.workers.close)
            stack.push_async_callback(self.library.aclose)
            stack.push_async_callback(self.exports.aclose)
            for task in self._senders:
                self.supervisor.start(task, node.when_leading)
            stack.push_async_callback(self._stop_sending)
            stack.callback(self._watcher.abandoned.set)
            start(self._watching, once_a_site=True, grace_s=LAST_STEP_S)
            stack.callback(node.wind_down)
            stack.push_async_callback(self.imports.aclose)
            stack.push_async_callback(self._manager.follow, {})
            await self._manager.follow(await asyncio.to_thread(self._cameras))
            start(self._recovery)
            start(Task("cameras", self._keep_cameras, LONGEST_WATCH_WAIT_S))
            start(Task("health of watches", self._check_watches), once_a_site=True)
            for task in Housekeeping(site.writer, site.config.retention).tasks:
                start(task, once_a_site=True)
            start(Task("audit trail", self._catch_up_audit))
            if site.store.database.is_shared:
                start(Task("erasing uploads", self._sweep_uploads))
            start(Task("search index", self._prepare_search))
            self.imports.resume_uploads({token.name: token.viewer(site.cameras) for token in site.tokens.all()})
            if self.startup:
                self.imports.line_up("imports of the given paths", self.startup)
            self._exit = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit.aclose()

    def health(self, viewer: Viewer) -> Health:
        """The broker, backlogs and the names of tasks are of the whole site, and so not for a viewer of some areas."""
        site, health = self._site, self._node.with_others(self._own_health())
        watches = list(SavedWatches(site.store, site.searcher, site.config, viewer).health())
        targets = [notifier.health() for notifier in self._notifiers.values()]
        if not viewer.is_limited:
            return health.model_copy(update={"watches": watches, "targets": targets})
        hidden = {"name": "a background task", "problem": "An admin of the whole site can see the cause."}
        tasks = [task.model_copy(update=hidden) for task in health.tasks if task.problem][:1]
        cameras = [camera for camera in health.cameras if viewer.sees(camera.name)]
        targets = [target.model_copy(update={"waiting": 0}) for target in targets]
        return Health(cameras=cameras, broker=None, tasks=tasks, targets=targets, watches=watches)

    def snapshot(self, camera: str) -> bytes | None:
        """A recent picture from a running camera, as a JPEG."""
        runner = self._manager.runners.get(camera)
        return runner.snapshot if runner else None

    def _own_health(self) -> Health:
        runners = dict(self._manager.runners)
        cameras = [runners[name].health() for name in sorted(runners)]
        return Health(
            cameras=cameras, broker=self._delivery.health() if self._delivery else None, tasks=self.supervisor.health()
        )

    def _runner(self, name: str, camera: Camera) -> Runner:
        if camera.url and watched_folder(camera.url.get_secret_value()):
            return FolderRunner(name, camera, self._site.registry, self.imports)
        return CameraRunner(name, camera, self._services)

    def _cameras(self) -> dict[str, Camera]:
        cameras = self._site.cameras()
        for name, given in self._given.items():
            known = cameras.get(name, given)
            cameras[name] = known if known.url else known.model_copy(update={"url": given.url})
        return cameras

    async def _keep_cameras(self) -> float:
        cameras = await self._lane.run(self._cameras)
        offered = [name for name, camera in cameras.items() if camera.url]
        if offered and not self._has_models:
            await self._manager.follow(cameras)  # so that they show as connecting meanwhile
            await self._describers.load()
            await self._manager.follow({} if self._site.store.database.is_shared else cameras)
            self._has_models = True
        share = await self._lane.run(self._node.share, offered, self._own_health)
        if share.orphans:
            self._orphans += share.orphans
            self._recovery.wake.set()
        await self._manager.follow({name: cameras[name] for name in share.cameras})
        self._manager.start()
        return POLL_S

    async def _recover(self) -> float:
        while self._orphans:
            if not self._has_models:
                await self._describers.load()
            await LiveRecorder(self._services.recording, self._orphans[0]).recover()
            self._orphans.popleft()
        return SNAPSHOT_EVERY_S

    async def _watch(self) -> float:
        if await self._lane.run(self._watcher.catch_up):
            self._wake_senders()
        # Other nodes' cameras do not wake it, nor do the files of watched folders.
        return POLL_S / 2 if self._site.store.database.is_shared else 2 * POLL_S

    async def _check_watches(self) -> float:
        if await self._lane.run(lambda: self._monitor.check(self._vitals())):
            self._wake_senders()
        return 4 * POLL_S

    def _vitals(self) -> Vitals:
        plugins = self._describers.plugins
        return Vitals(
            cameras={camera.name: camera for camera in self._node.with_others(self._own_health()).cameras},
            live=[name for name, camera in self._cameras().items() if camera.url],
            failing_targets=[name for name, notifier in self._notifiers.items() if notifier.problem],
            can_describe=not plugins or not all(plugin.problem for plugin in plugins),
        )

    def _wake_senders(self) -> None:
        for task in self._senders:
            task.wake.set()

    async def _stop_sending(self) -> None:
        """Together, so that targets which hang do not add up."""
        await asyncio.gather(*(self.supervisor.stop(task, LAST_STEP_S) for task in self._senders))

    async def _catch_up_audit(self) -> float:
        await asyncio.to_thread(self._site.store.audit.catch_up)
        return 4 * POLL_S

    async def _sweep_uploads(self) -> float:
        """Another node may have erased one that lies here."""
        await asyncio.to_thread(self._site.store.uploads.sweep)
        return 10 * POLL_S

    async def _prepare_search(self) -> float:
        steps = self._site.searcher.prepare()
        while await asyncio.to_thread(next, steps, "done") is None:
            pass
        return SNAPSHOT_EVERY_S

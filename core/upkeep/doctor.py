"""Checks a site: its store, disk, clock, plugins, models, tasks, cameras, broker and capacity. It changes no data."""

import asyncio
import re
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Protocol

import psutil

from passerby.core.broker import Broker
from passerby.core.config import Camera, Config, Mqtt
from passerby.core.errors import PasserbyError, SourceError
from passerby.core.health import BLINDNESS, Blindness
from passerby.core.ingest.writer import SightingWriter
from passerby.core.passwords import mask, path_of
from passerby.core.registry import Registry
from passerby.core.sdk import archives
from passerby.core.search.coverage import blind_now
from passerby.core.sources import read_camera, watched_folder
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.packing import now_us
from passerby.core.store.store import UNWIPED, Store
from passerby.core.supervisor import failing_tasks
from passerby.core.upkeep.capacity import usual_cameras
from passerby.core.upkeep.clock import doubt
from passerby.core.upkeep.models import list_models
from passerby.core.upkeep.plugins import inventory
from passerby.core.upkeep.redescribing import Redescribing
from passerby.core.upkeep.retention import terms_in_words
from passerby.core.workers.pool import Worker

CAMERA_DEADLINE_S = 30
CAPACITY_DEADLINE_S = 300
"""The first use of a model builds it."""
CAMERAS_AT_ONCE = 4
CLOCK_SLACK_US = 60_000_000
NETWORK_FILE_SYSTEMS = r"(fuse\.)?(nfs|cifs|smb|afp|9p|ceph|gluster|lustre|sshfs|rclone|dav|s3fs)"


@dataclass(frozen=True)
class Check:
    subject: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str


class Examined(Protocol):
    store: Store
    config: Config
    config_path: Path

    @property
    def registry(self) -> Registry: ...

    @property
    def writer(self) -> SightingWriter: ...

    def cameras(self) -> dict[str, Camera]: ...


async def examine(site: Examined) -> AsyncIterator[Check]:
    """One check's failure stops no other."""
    for subject, checks in {"store": _store, "disk": _disk, "clock": _clock, "models": _models}.items():
        try:
            for check in checks(site):
                yield check
        except PasserbyError as error:
            yield Check(subject, "failed", str(error))
    failing = failing_tasks(site.store.folder)
    for task in failing:
        yield Check("tasks", "failed", f"`serve` keeps trying {task.name!r}, which fails: {task.problem}")
    if not failing:
        yield Check("tasks", "ok", "No background task of `serve` is failing.")
    for check in _watches(site.store):
        yield check
    yield Check("retention", "ok", terms_in_words(site.config.retention))
    for check in await _cameras(site):
        yield check
    yield await _broker(site.config.mqtt) if site.config.mqtt else Check("broker", "ok", "None is configured.")
    yield await _capacity(site)


def _store(site: Examined) -> Iterator[Check]:
    store = site.store
    with store.read(SCAN_DEADLINE_S):
        faults = store.damage() or store.sightings.lacking_data()
    if faults:
        yield Check("store", "failed", f"{store.database.name} is damaged ({faults[0]}). Restore a backup.")
        return
    count, size_mb = store.bulk.count(), store.database.size_bytes() / 1e6
    yield Check("store", "ok", f"{store.database.name} is sound. Sightings: {count:,}, in {size_mb:,.1f} MB.")
    if lost := sum(not (store.folder / path).exists() for path in store.blob_files.own_files()):
        yield Check("store", "warning", f"Files of clips that are gone: {lost:,}. Copy clips/ from a backup.")
    if store.log.place(UNWIPED) is not None:
        yield Check("store", "warning", "Its files may hold bytes of deleted sightings. Run `passerby expire`.")
    if not store.database.is_shared and store.path.stat().st_mode & store.folder.stat().st_mode & 0o044:
        yield Check("store", "warning", f"Other users can read it. Run `chmod 700` on {store.folder}.")
    if _shows_passwords(site):
        yield Check("store", "warning", f"Other users can read passwords. Run `chmod 600` on {site.config_path}.")
    if gone := [
        file
        for file in store.feeds.locations_with_sightings()
        if "://" not in file and not archives.exists(path_of(file))
    ]:
        detail = f"Source files that are gone: {len(gone):,}, such as {gone[0]}. Index them from their new place."
        yield Check("store", "warning", detail)


def _watches(store: Store) -> list[Check]:
    with suppress(PasserbyError):  # The store's own check has said why.
        return [
            Check("watches", "warning", f"{row.watch}, as `serve` last saw it: {row.problem}")
            for row in store.troubles.find()
            if row.problem
        ]
    return []


def _shows_passwords(site: Examined) -> bool:
    path = site.config_path
    if not path.exists() or not path.stat().st_mode & 0o004 or not path.parent.stat().st_mode & 0o001:
        return False
    return bool(site.config.notify) or any(mask(line) != line for line in path.read_text("utf-8-sig").splitlines())


def file_system(folder: Path) -> str:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.resolve().is_relative_to(mount.mountpoint)]
    # Of two mounts in one place, the later hides the earlier.
    return str(max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype) if mounts else ""


def _disk(site: Examined) -> Iterator[Check]:
    folder = site.store.folder
    if lack := site.store.disk_space.lack():
        yield Check("disk", "failed", str(lack))
    else:
        yield Check("disk", "ok", f"{shutil.disk_usage(folder).free / 1e9:,.1f} GB are free.")
    kind = "" if site.store.database.is_shared else file_system(folder)
    if re.match(NETWORK_FILE_SYSTEMS, kind):
        detail = f"{folder} is on a network share ({kind}), where SQLite can be damaged. Move it to a local disk."
        yield Check("disk", "warning", detail)


def _clock(site: Examined) -> Iterator[Check]:
    newest_us, problem = site.store.log.last_recorded_us(), doubt(site.store)
    if newest_us > now_us() + CLOCK_SLACK_US:
        problem = (
            f"The newest event was recorded {(newest_us - now_us()) / 3.6e9:,.1f} hours from now. Check the clock."
        )
    yield Check("clock", "warning" if problem else "ok", problem or f"Times are read in {site.config.timezone}.")


def _models(site: Examined) -> Iterator[Check]:
    config = site.config
    wanted = {*config.plugins, *(config.attributes or ()), *(camera.detector for camera in site.cameras().values())}
    for plugin in inventory(site.registry):
        if plugin.problem and plugin.name in wanted:
            yield Check("plugins", "failed", f"{plugin.name}: {plugin.problem}")
    for model in list_models(site.registry):
        if names := model.incomplete():
            yield Check("models", "failed", f"{model.folder / names[0]} is incomplete. Delete it, or copy it again.")
        elif model.missing():
            yield Check("models", "warning", f"{model.plugin} downloads its model on first use. See `passerby models`.")
        else:
            yield Check("models", "ok", f"{model.plugin} has its model.")
    if stale := Redescribing(site.writer).count():
        yield Check(
            "models", "warning", f"Sightings that a model in use has not seen: {stale:,}. `serve` works on them."
        )


def first_item(registry: Registry, url: str) -> Iterator[None]:
    """A job for a worker."""
    if next(iter(read_camera(registry, url)), None) is None:
        raise SourceError("it ended without a picture")
    yield None


async def _cameras(site: Examined) -> list[Check]:
    turn, blind = asyncio.Semaphore(CAMERAS_AT_ONCE), dict[str, Blindness]()
    with suppress(PasserbyError):  # The store's own check has said why.
        blind = blind_now(site.store, datetime.now(UTC))

    async def check(name: str, url: str) -> Check:
        try:
            if folder := watched_folder(url):
                if not await asyncio.to_thread(folder.is_dir):
                    raise SourceError(f"there is no folder {folder}.")
            else:
                async with turn, AsyncExitStack() as stack:
                    stack.push_async_callback((worker := Worker(site.config)).close)
                    await worker.call(first_item, url, deadline_s=CAMERA_DEADLINE_S)
        except PasserbyError as error:
            return Check("camera", "failed", f"{name}: {mask(str(error), url)}")
        if why := blind.get(name):
            return Check("camera", "warning", f"{name} answers, but it is {BLINDNESS[why]}. Check its lens and light.")
        return Check("camera", "ok", f"{name} answers.")

    urls = [pair for name, c in site.cameras().items() for pair in ((name, c.url), (f"{name}'s sub-stream", c.sub_url))]
    return list(await asyncio.gather(*(check(name, url.get_secret_value().strip()) for name, url in urls if url)))


async def _capacity(site: Examined) -> Check:
    try:
        registry = site.registry
        used = {*registry.active_describers, registry.detectors.name_for("default")}
        if any(model.plugin in used and model.missing() for model in list_models(registry)):
            return Check("capacity", "ok", "It is measured once the models are there: `passerby models --download`.")
        async with AsyncExitStack() as stack:
            stack.push_async_callback((worker := Worker(site.config)).close)
            count = await worker.call(usual_cameras, deadline_s=CAPACITY_DEADLINE_S)
    except PasserbyError as error:
        return Check("capacity", "warning", f"It could not be measured: {error}")
    urls = [camera.url.get_secret_value() for camera in site.cameras().values() if camera.url]
    live = sum(not watched_folder(url) for url in urls)
    detail = f"This machine can carry about {count} cameras at 720p or with sub-streams, with a visit every 20 s."
    if live > count and not site.store.database.is_shared:
        return Check("capacity", "warning", f"{detail} It has {live}, which may be slowed when they are that busy.")
    return Check("capacity", "ok", detail)


async def _broker(settings: Mqtt) -> Check:
    import aiomqtt

    try:
        broker = Broker(settings)
    except PasserbyError as error:
        return Check("broker", "failed", str(error))
    for _ in range(2):  # A password may have two readings.
        try:
            async with broker.client():
                return Check("broker", "ok", f"{broker.shown} answers.")
        except aiomqtt.MqttError as error:
            problem = broker.failed(error)
    return Check("broker", "failed", problem)

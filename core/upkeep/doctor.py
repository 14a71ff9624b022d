"""Checks a site: its store, disk, clock, plugins, models, cameras and broker. It changes nothing."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil
from sqlalchemy import func, select

from passerby.core.broker import Broker
from passerby.core.config import Mqtt
from passerby.core.errors import PasserbyError, SourceError
from passerby.core.passwords import mask, path_of
from passerby.core.registry import Registry
from passerby.core.site import Passerby
from passerby.core.sources import read_camera, watched_folder
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.store import UNWIPED, now_us, place_kept
from passerby.core.upkeep.clock import doubt
from passerby.core.upkeep.models import list_models
from passerby.core.upkeep.plugins import inventory
from passerby.core.upkeep.redescribing import Redescribing
from passerby.core.upkeep.retention import terms_in_words
from passerby.core.workers.pool import Worker

CAMERA_DEADLINE_S = 30
CAMERAS_AT_ONCE = 4
CLOCK_SLACK_US = 60_000_000
NETWORK_FILE_SYSTEMS = (
    "nfs",
    "cifs",
    "smb",
    "afp",
    "9p",
    "ceph",
    "gluster",
    "lustre",
    "sshfs",
    "rclone",
    "dav",
    "s3fs",
)


@dataclass(frozen=True)
class Check:
    subject: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str


async def examine(site: Passerby) -> AsyncIterator[Check]:
    """One check's failure stops no other."""
    for subject, checks in {"store": _store, "disk": _disk, "clock": _clock, "models": _models}.items():
        try:
            for check in checks(site):
                yield check
        except PasserbyError as error:
            yield Check(subject, "failed", str(error))
    yield Check("retention", "ok", terms_in_words(site.config.retention))
    for check in await _cameras(site):
        yield check
    yield await _broker(site.config.mqtt) if site.config.mqtt else Check("broker", "ok", "None is configured.")


def _store(site: Passerby) -> Iterator[Check]:
    store = site.store
    with store.read(SCAN_DEADLINE_S) as connection:
        faults = store.database.damage(connection)
        for key in () if faults else (t.sightings.c.thumbnail, t.vectors.c.blob, t.clips.c.blob):
            lost = select(func.count(key)).where(~select(t.blobs.c.key).where(t.blobs.c.key == key).exists())
            if count := connection.scalar(lost):
                faults.append(f"{count:,} of its {key.table.name} lack their data")
        if faults:
            yield Check("store", "failed", f"{store.database.name} is damaged ({faults[0]}). Restore a backup.")
            return
        count = connection.scalar(select(func.count()).select_from(t.sightings))
        size_mb = store.database.size_bytes(connection) / 1e6
        unwiped = place_kept(connection, UNWIPED) is not None
        files = connection.scalars(select(t.feeds.c.location).where(t.feeds.c.id.in_(select(t.sightings.c.feed)))).all()
    yield Check("store", "ok", f"{store.database.name} is sound. Sightings: {count:,}, in {size_mb:,.1f} MB.")
    if unwiped:
        yield Check("store", "warning", "Its files may hold bytes of deleted sightings. Run `passerby expire`.")
    if not store.database.is_shared and store.path.stat().st_mode & store.folder.stat().st_mode & 0o044:
        yield Check("store", "warning", f"Other users can read it. Run `chmod 700` on {store.folder}.")
    if _shows_passwords(site):
        yield Check("store", "warning", f"Other users can read passwords. Run `chmod 600` on {site.config_path}.")
    if gone := [file for file in files if "://" not in file and not path_of(file).exists()]:
        detail = f"Source files that are gone: {len(gone):,}, such as {gone[0]}. Index them from their new place."
        yield Check("store", "warning", detail)


def _shows_passwords(site: Passerby) -> bool:
    path = site.config_path
    if not path.exists() or not path.stat().st_mode & 0o004 or not path.parent.stat().st_mode & 0o001:
        return False
    return any(mask(line) != line for line in path.read_text("utf-8-sig").splitlines())


def file_system(folder: Path) -> str:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.resolve().is_relative_to(mount.mountpoint)]
    # Of two mounts in one place, the later hides the earlier.
    return str(max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype) if mounts else ""


def _disk(site: Passerby) -> Iterator[Check]:
    folder = site.store.folder
    if lack := site.store.disk_space.lack():
        yield Check("disk", "failed", str(lack))
    else:
        yield Check("disk", "ok", f"{shutil.disk_usage(folder).free / 1e9:,.1f} GB are free.")
    kind = "" if site.store.database.is_shared else file_system(folder)
    if kind.removeprefix("fuse.").startswith(NETWORK_FILE_SYSTEMS):
        detail = f"{folder} is on a network share ({kind}), where SQLite can be damaged. Move it to a local disk."
        yield Check("disk", "warning", detail)


def _clock(site: Passerby) -> Iterator[Check]:
    with site.store.read() as connection:
        newest_us = connection.scalar(select(t.events.c.recorded_us).order_by(t.events.c.position.desc()).limit(1))
        problem = doubt(connection)
    if (newest_us or 0) > now_us() + CLOCK_SLACK_US:
        problem = (
            f"The newest event was recorded {(newest_us - now_us()) / 3.6e9:,.1f} hours from now. Check the clock."
        )
    yield Check("clock", "warning" if problem else "ok", problem or f"Times are read in {site.config.timezone}.")


def _models(site: Passerby) -> Iterator[Check]:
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
    if stale := Redescribing(site.store, site.describers).count():
        yield Check(
            "models", "warning", f"Sightings that a model in use has not seen: {stale:,}. Run `passerby describe`."
        )


def first_item(registry: Registry, url: str) -> Iterator[None]:
    """A job for a worker."""
    if next(iter(read_camera(registry, url)), None) is None:
        raise SourceError("it ended without a picture")
    yield None


async def _cameras(site: Passerby) -> list[Check]:
    turn = asyncio.Semaphore(CAMERAS_AT_ONCE)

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
        return Check("camera", "ok", f"{name} answers.")

    urls = [pair for name, c in site.cameras().items() for pair in ((name, c.url), (f"{name}'s sub-stream", c.sub_url))]
    return list(await asyncio.gather(*(check(name, url.get_secret_value().strip()) for name, url in urls if url)))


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

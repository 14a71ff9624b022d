"""Gives frames and clips. Recent ones are kept in memory only, and any erasure drops them all."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from passerby.core.config import Config, Turn
from passerby.core.errors import NotFoundError, SourceError
from passerby.core.imports.reader import opening_deadline_s
from passerby.core.media import cutting
from passerby.core.media.footage import Footage, Quality, feed_of, read_footage
from passerby.core.media.playback import FootagePart
from passerby.core.passwords import path_of
from passerby.core.sdk import Feed, archives, stamp_of
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer
from passerby.core.workers.pool import Pool, WorkerJob

CACHE_BYTES = 256 * 2**20
WORKERS = 2
DEADLINE_S = 120
CAMERA_PICTURE_PX = 1920


class Library:
    def __init__(self, store: Store, config: Config, pool: Pool | None = None) -> None:
        self._store = store
        self._pool = pool or Pool(config, WORKERS)
        self._cache: OrderedDict[Hashable, bytes] = OrderedDict()
        self._making: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
        self._erased_at: int | None = None
        self._checked: dict[Feed, str] = {}

    async def aclose(self) -> None:
        await self._pool.close()

    def footage(self, sighting: str, viewer: Viewer) -> Footage:
        with self._store.read():
            return read_footage(self._store, self._store.sightings.require(sighting, viewer))

    def pieces(self, footage: Footage) -> list[Footage]:
        """In each file that the pass spans, in order."""
        with self._store.read():
            return [read_footage(self._store, row) for row in self._store.sightings.pieces(footage.number)]

    async def frame(self, footage: Footage, longest_px: int) -> bytes:
        """The whole picture of the best view."""
        if not footage.has_frame:
            raise _not_kept(footage)
        return await self._make(footage.feed, footage, cutting.still, footage.view_offset_us, longest_px, footage.turn)

    async def clip(self, footage: Footage, quality: Quality) -> bytes:
        if not footage.has_video:
            raise _not_kept(footage)
        return await self._make(footage.feed, footage, cutting.clip, footage.cut(quality))

    async def part(self, footage: Footage, part: FootagePart) -> bytes:
        """One of those that the player shows."""
        return await self._make(part.feed, footage, cutting.clip, part.cut)

    async def origin(self, footage: Footage) -> cutting.Origin:
        """For a job that reads the pictures itself."""
        if not footage.has_frame:
            raise _not_kept(footage)
        return await self._origin(footage.feed, footage)

    async def original(self, footage: Footage) -> Path:
        if not footage.has_original:
            raise NotFoundError(f"The sighting {footage.sighting} is not in a photo on this server.")
        return Path((await self._on_disk(footage.feed)).location)

    async def first_picture(self, camera: str, turn: Turn = 0) -> bytes:
        """Of the camera's newest file."""
        if (row := await asyncio.to_thread(self._store.feeds.newest_file, camera)) is None:
            raise NotFoundError(f"There is no picture from {camera!r} yet. Check its health, or give it footage.")
        return await self._make(feed_of(self._store, row), None, cutting.still, 0, CAMERA_PICTURE_PX, turn)

    async def _make(self, feed: Feed, footage: Footage | None, job: WorkerJob[bytes], *arguments: object) -> bytes:
        erased_at = await asyncio.to_thread(self._store.erasure.last_position)
        if erased_at != self._erased_at:
            self._cache.clear()
            self._erased_at = erased_at
        key = (feed, footage and footage.clip, job, arguments)
        # A browser asks for several ranges of one clip at once.
        async with self._making.setdefault(key, asyncio.Lock()):
            made = self._cache.pop(key, None) or await self._run(job, await self._origin(feed, footage), *arguments)
            self._cache[key] = made
        excess = sum(map(len, self._cache.values())) - CACHE_BYTES
        while excess > 0:
            excess -= len(self._cache.popitem(last=False)[1])
        return made

    async def _run(self, job: WorkerJob[bytes], *arguments: object) -> bytes:
        async with (
            self._pool.worker() as worker,
            aclosing(worker.stream(job, *arguments, deadline_s=DEADLINE_S)) as items,
        ):
            return b"".join([item async for item in items])

    async def _origin(self, feed: Feed, footage: Footage | None) -> cutting.Origin:
        if footage is None or footage.clip is None:
            return await self._on_disk(feed)
        video = await asyncio.to_thread(self._store.sightings.blob, footage.clip)
        if video is None:
            raise _not_kept(footage)
        return cutting.StoredClip(video, footage.clip_offset_us)

    async def _on_disk(self, feed: Feed) -> Feed:
        """With the file's true name. Other pictures under that name would put the outline on the wrong person."""
        if "://" in feed.location:
            return feed
        path = path_of(feed.location)
        found, name = replace(feed, location=str(path)), Path(feed.location).name
        try:
            stamp, size_bytes = await asyncio.to_thread(lambda: (stamp_of(path), archives.size_of(path)))
        except OSError as error:
            raise SourceError(
                f"{name}: {error.strerror}. If the file has moved, index it again from its new place."
            ) from None
        if stamp not in (feed.stamp, self._checked.get(feed)):
            async with self._pool.worker() as worker:
                is_intact = await worker.call(cutting.is_intact, found, deadline_s=opening_deadline_s(size_bytes))
            if not is_intact:
                raise SourceError(f"{name}: the file has changed since it was indexed. Put the first one back.")
            self._checked[feed] = stamp
        return found


def _not_kept(footage: Footage) -> NotFoundError:
    if footage.feed.kind == "photo":
        return NotFoundError(f"The sighting {footage.sighting} is in a photo, which has no clip. Ask for its frame.")
    return NotFoundError(
        f"No clip of the sighting {footage.sighting} is kept here. Wait until it ends, or see its `clip_url`."
    )

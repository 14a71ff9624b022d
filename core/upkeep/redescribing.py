"""Describes stored sightings with a model or plugin that has not seen them, from their stored views."""

import asyncio
import zlib
from collections.abc import AsyncIterator

from passerby.core.ingest.describe import Batch, Description
from passerby.core.ingest.writer import SightingWriter
from passerby.core.sdk import View
from passerby.core.store.queries.base import Record

FOLLOWER = "describe"
"""Its position is a checksum of the layouts with which `serve` has described every sighting."""
BATCH = 200


class Redescribing:
    """It keeps no place: what is left to do can be read from the descriptions."""

    def __init__(self, writer: SightingWriter) -> None:
        self._writer, self._store, self._describers = writer, writer.store, writer.describers
        self._checksum = 1 + zlib.crc32(" ".join(each.layout for each in self._describers.layouts).encode())

    def count(self) -> int:
        return self._store.sightings.count_undescribed(self._describers.layouts)

    def ask(self) -> None:
        self._store.followers.drop(name=FOLLOWER)

    def is_due(self) -> bool:
        """After a change of model, or when asked. Otherwise each start would look through the whole store."""
        return self._store.log.place(FOLLOWER) != self._checksum

    def note_done(self) -> None:
        self._store.followers.put(name=FOLLOWER, position=self._checksum)

    async def run(self) -> AsyncIterator[str]:
        """The newest first, one at a time, so that a camera's views never wait for more than one. Yields their ids."""
        sightings, before = self._store.sightings, 2**62
        while rows := await asyncio.to_thread(sightings.undescribed, self._describers.layouts, before, BATCH):
            for row in rows:
                views, layouts = await asyncio.to_thread(self._read, row)
                plugins = [plugin for plugin in self._describers.plugins if plugin.layout.layout not in layouts]
                await Description(row.id).extend(batch := Batch(), plugins, views)
                if batch.events:
                    await self._writer.write_when_room(row.feed, batch)
                    yield row.id
            before = rows[-1].number

    def _read(self, row: Record) -> tuple[list[View], set[str]]:
        return self._store.sightings.views(row.id), {layout.id for layout in self._store.sightings.layouts(row.number)}

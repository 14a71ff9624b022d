"""Describes stored sightings with a model or plugin that has not seen them, from their stored views."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from functools import partial

from sqlalchemy import ColumnElement, Connection, false, func, or_, select

from passerby.core.ingest.describe import AttributeWorkers, Describers, Evidence
from passerby.core.sdk import View
from passerby.core.store import tables as t
from passerby.core.store.events import Described
from passerby.core.store.projections import drop, put
from passerby.core.store.store import Blob, Store, place_kept
from passerby.core.store.views import stored_views

ASKED = "describe"
"""The row of `followers` that asks `serve` to do the work."""
BATCH = 200


class Redescribing:
    """It keeps no place: what is left to do can be read from the descriptions."""

    def __init__(self, store: Store, describers: Describers) -> None:
        self._store, self._describers = store, describers

    def count(self) -> int:
        with self._store.read() as connection:
            return connection.execute(select(func.count()).select_from(t.sightings).where(self._stale())).scalar_one()

    def ask(self, wanted: bool = True) -> None:
        with self._store.write() as writer:
            if wanted:
                put(writer.connection, t.followers, name=ASKED, position=0)
            else:
                drop(writer.connection, t.followers, t.followers.c.name == ASKED)

    def is_asked(self) -> bool:
        with self._store.read() as connection:
            return place_kept(connection, ASKED) is not None

    async def run(self) -> AsyncIterator[str]:
        """The newest first, one at a time, so that a camera's views never wait for more than one. Yields their ids."""
        before = 2**62
        while batch := await asyncio.to_thread(self._batch, before):
            for before, sighting in batch:
                plugins, views = await asyncio.to_thread(self._read, before, sighting)
                results = []
                for plugin in plugins if views else ():
                    evidence = Evidence()
                    evidence.add(views, await plugin.read(views))
                    results.append((plugin, *plugin.described(sighting, evidence)))
                is_stored = await self._store.disk_space.wait_for(partial(self._write, sighting, results))
                if is_stored and results:
                    yield sighting

    def _stale(self) -> ColumnElement[bool]:
        lacking = (_lacks(plugin) for plugin in self._describers.plugins)
        return t.sightings.c.ended & t.sightings.c.thumbnail.is_not(None) & or_(false(), *lacking)

    def _batch(self, before: int) -> list[tuple[int, str]]:
        row = t.sightings.c
        wanted = select(row.number, row.id).where(self._stale(), row.number < before).order_by(row.number.desc())
        with self._store.read() as connection:
            return [(number, sighting) for number, sighting in connection.execute(wanted.limit(BATCH))]

    def _read(self, number: int, sighting: str) -> tuple[list[AttributeWorkers], list[View]]:
        this = select(t.sightings.c.id).filter_by(number=number)
        with self._store.read() as connection:
            plugins = [plugin for plugin in self._describers.plugins if connection.scalar(this.where(_lacks(plugin)))]
            return plugins, stored_views(connection, sighting)

    def _write(self, sighting: str, results: Sequence[tuple[AttributeWorkers, Described, list[Blob]]]) -> bool:
        with self._store.write() as writer:
            if not writer.connection.scalar(select(t.sightings.c.number).filter_by(id=sighting)):
                return False
            for plugin, described, blobs in results:
                layouts = [] if _is_known(writer.connection, plugin) else [plugin.layout]
                writer.append([*layouts, described], blobs)
            self._describers.lessons.apply(writer.connection, [sighting])
        return True


def _lacks(plugin: AttributeWorkers) -> ColumnElement[bool]:
    current = {"sighting": t.sightings.c.number, "plugin": plugin.plugin, "layout": plugin.layout.layout}
    return ~select(t.descriptions.c.sighting).filter_by(**current).exists()


def _is_known(connection: Connection, plugin: AttributeWorkers) -> bool:
    return connection.scalar(select(t.layouts.c.id).filter_by(id=plugin.layout.layout)) is not None

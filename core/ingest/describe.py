"""Sends views to the attribute plugins, each in workers of its own, and turns their readings into events."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from passerby.core.analysis.jobs import describe_views
from passerby.core.analysis.steps import Analysed
from passerby.core.errors import PluginError
from passerby.core.registry import Registry
from passerby.core.sdk import Floats, Part, Readings, Schema, View
from passerby.core.store.events import Blob, Described, Event, LayoutAdded, blob_key
from passerby.core.store.packing import pack_probabilities, pack_vector
from passerby.core.workers.pool import Pool, Worker, cores

DEADLINE_S = 60
MOST_WORKERS = 8
BACKLOG = 4
"""Another worker costs a copy of the model, so it starts only when this many calls are waiting."""


@dataclass
class Batch:
    """Events and their blobs, for one transaction. Making one needs no store."""

    events: list[Event] = field(default_factory=list)
    blobs: list[Blob] = field(default_factory=list)
    scenes: dict[str, bytes] = field(default_factory=dict)
    """By sighting."""
    analysed: Analysed | None = None
    """Of a file: how far its analysis has come with these."""
    is_anyone_in_view: bool = False
    """Whether a track is open after these. Its events may all be still to come."""

    def keep(self, sighting: str, data: bytes) -> str:
        self.blobs.append(Blob(blob_key(), sighting, data))
        return self.blobs[-1].key

    def extend(self, other: "Batch") -> None:
        self.events += other.events
        self.blobs += other.blobs
        self.scenes |= other.scenes


class AttributeWorkers:
    """One attribute plugin, at arm's length."""

    def __init__(self, registry: Registry, plugin: str) -> None:
        self.plugin = plugin
        schema = registry.describers[plugin].schema
        # What the settings turn off is never stored.
        self.kept = [column.partition("=")[0] in registry.attributes for column in schema.columns]
        columns = tuple(column for column, kept in zip(schema.columns, self.kept, strict=True) if kept)
        self.carried = carried_columns(schema)
        name = hashlib.sha256(repr((plugin, schema.model, columns)).encode()).hexdigest()[:16]
        self.layout = LayoutAdded(layout=name, plugin=plugin, model=schema.model, columns=columns)
        self._pool = Pool(registry.config, min(cores(), MOST_WORKERS), backlog=BACKLOG, prepare=self._load)

    async def read(self, views: Sequence[View]) -> Readings:
        try:
            async with self._pool.worker() as worker:
                return await worker.call(describe_views, self.plugin, views, deadline_s=DEADLINE_S)
        except PluginError as error:
            raise PluginError(f"the attribute plugin {self.plugin} failed: {error}") from None

    async def close(self) -> None:
        await self._pool.close()

    async def _load(self, worker: Worker) -> None:
        # No deadline, because the first load may be a long download.
        await worker.call(describe_views, self.plugin, [], deadline_s=None)


class Description:
    """What the plugins have read from one sighting's views so far."""

    def __init__(self, sighting: str) -> None:
        self.sighting = sighting
        self._read = defaultdict[str, list[tuple[Floats, Readings]]](list)

    @property
    def person(self) -> float | None:
        """The probability that the views show a person. None if no plugin says."""
        said = [(weights, x.person) for read in self._read.values() for weights, x in read if x.person is not None]
        if not said:
            return None
        weights, each_view = (np.hstack(side) for side in zip(*said, strict=True))
        (mean,) = combine(each_view[:, None], weights)
        return None if np.isnan(mean) else float(mean)

    async def extend(self, batch: Batch, plugins: Iterable[AttributeWorkers], views: Sequence[View]) -> None:
        for plugin in plugins if views else ():
            self.add(batch, plugin, views, await plugin.read(views))

    def add(self, batch: Batch, plugin: AttributeWorkers, views: Sequence[View], readings: Readings) -> None:
        """The batch gets the plugin's description of all views so far."""
        read = self._read[plugin.plugin]
        read.append((np.array([max(view.quality, 0.01) for view in views]), readings))
        each_view = np.vstack([each.probabilities for _, each in read])
        probabilities = combine(each_view, np.hstack([weights for weights, _ in read]), plugin.carried)
        sums: dict[Part, Floats] = {}
        for weights, each in read:
            for part, vectors in each.vectors.items():
                sums[part] = sums.get(part, 0.0) + weights @ np.nan_to_num(vectors)
        keys = {part: batch.keep(self.sighting, pack_vector(vector)) for part, vector in sums.items() if vector.any()}
        about = {"sighting": self.sighting, "plugin": plugin.plugin, "layout": plugin.layout.layout}
        batch.events.append(
            Described(probabilities=pack_probabilities(probabilities[plugin.kept]), vectors=keys, **about)
        )


class Describers:
    """The attribute plugins in use. All feeds share them, and the workers stop when the last `async with` ends."""

    def __init__(self, registry: Registry) -> None:
        self.plugins = [AttributeWorkers(registry, name) for name in registry.active_describers]
        self.layouts = [plugin.layout for plugin in self.plugins]
        self._users = 0

    async def __aenter__(self) -> None:
        self._users += 1

    async def __aexit__(self, *_: object) -> None:
        self._users -= 1
        if not self._users:
            await asyncio.gather(*(plugin.close() for plugin in self.plugins))

    async def load(self) -> None:
        """Fails here, once, if a model cannot be had."""
        for plugin in self.plugins:
            await plugin.read([])


def carried_columns(schema: Schema) -> list[tuple[slice, slice]]:
    """For each thing that is carried: its columns, and those of them that say that it is there."""
    starts = accumulate((len(attribute.columns) for attribute in schema.attributes), initial=0)
    return [
        (slice(at, at + len(each.columns)), slice(at, at + (1 if each.exclusive else len(each.values))))
        for each, at in zip(schema.attributes, starts, strict=False)
        if each.carried
    ]


def combine(probabilities: Floats, weights: Floats, carried: Iterable[tuple[slice, slice]] = ()) -> Floats:
    """The weighted mean of each column over the views that could see it; NaN if none could.

    A maximum believes the one wrong view, and a mean of logarithms the one view that misses a bag from the front.
    For a carried thing, a view also counts by how probably it shows the thing.
    """
    # A view of no quality still counts when it is the only one that saw something.
    shares = ~np.isnan(probabilities) * np.maximum(weights, 1e-6)[:, None]
    for columns, present in carried:
        shares[:, columns] *= np.nansum(probabilities[:, present], axis=1, keepdims=True) + 1e-6
    with np.errstate(invalid="ignore"):
        combined: Floats = (np.nansum(shares * probabilities, axis=0) / shares.sum(axis=0)).astype(np.float32)
    return combined

"""Sends views to the attribute plugins, each in workers of its own, and turns their readings into events."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from passerby.core.analysis.jobs import describe_views
from passerby.core.errors import PluginError
from passerby.core.ingest.combine import combine
from passerby.core.registry import Registry
from passerby.core.sdk import Floats, Part, Readings, View
from passerby.core.store.events import Described, LayoutAdded
from passerby.core.store.packing import pack_probabilities, pack_vector
from passerby.core.store.store import Blob, blob_key
from passerby.core.teaching.applying import Lessons
from passerby.core.workers.pool import Pool, Worker, cores

DEADLINE_S = 60
MOST_WORKERS = 8
BACKLOG = 4
"""Another worker costs a copy of the model, so it starts only when this many calls are waiting."""


@dataclass
class Evidence:
    """What one plugin has read from a sighting's views so far."""

    probabilities: list[Floats] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    vector_sums: dict[Part, Floats] = field(default_factory=dict)

    def add(self, views: Sequence[View], readings: Readings) -> None:
        weights = np.array([max(view.quality, 0.01) for view in views])
        self.probabilities.extend(readings.probabilities)
        self.weights.extend(weights)
        for part, vectors in readings.vectors.items():
            self.vector_sums[part] = self.vector_sums.get(part, 0.0) + weights @ np.nan_to_num(vectors)


class AttributeWorkers:
    """One attribute plugin, at arm's length."""

    def __init__(self, registry: Registry, plugin: str) -> None:
        self.plugin = plugin
        schema = registry.describers[plugin].schema
        # What the settings turn off is never stored.
        self._kept = [column.partition("=")[0] in registry.attributes for column in schema.columns]
        columns = tuple(column for column, kept in zip(schema.columns, self._kept, strict=True) if kept)
        name = hashlib.sha256(repr((plugin, schema.model, columns)).encode()).hexdigest()[:16]
        self.layout = LayoutAdded(layout=name, plugin=plugin, model=schema.model, columns=columns)
        self._pool = Pool(registry.config, min(cores(), MOST_WORKERS), backlog=BACKLOG, prepare=self._load)

    async def read(self, views: Sequence[View]) -> Readings:
        try:
            async with self._pool.worker() as worker:
                return await worker.call(describe_views, self.plugin, views, deadline_s=DEADLINE_S)
        except PluginError as error:
            raise PluginError(f"the attribute plugin {self.plugin} failed: {error}") from None

    def described(self, sighting: str, evidence: Evidence) -> tuple[Described, list[Blob]]:
        probabilities = combine(np.array(evidence.probabilities), np.array(evidence.weights))[self._kept]
        blobs = {
            part: Blob(blob_key(), sighting, pack_vector(vector))
            for part, vector in evidence.vector_sums.items()
            if vector.any()
        }
        event = Described(
            sighting=sighting,
            plugin=self.plugin,
            layout=self.layout.layout,
            probabilities=pack_probabilities(probabilities),
            vectors={part: blob.key for part, blob in blobs.items()},
        )
        return event, list(blobs.values())

    async def close(self) -> None:
        await self._pool.close()

    async def _load(self, worker: Worker) -> None:
        # No deadline, because the first load may be a long download.
        await worker.call(describe_views, self.plugin, [], deadline_s=None)


class Describers:
    """The attribute plugins in use. All feeds share them, and the workers stop when the last `async with` ends."""

    def __init__(self, registry: Registry) -> None:
        self.plugins = [AttributeWorkers(registry, name) for name in registry.active_describers]
        self.lessons = Lessons()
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

"""Keeps what search has read of each block of sightings, so that the next start need not read it row by row.

The rows of `snapshots` are always current, because the projections delete them along with any change.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save
from sqlalchemy import Connection, func, select

from passerby.core.errors import StoreError
from passerby.core.sdk.arrays import Numbers
from passerby.core.store import tables as t
from passerby.core.store.bulk import unlisted
from passerby.core.store.projections import put
from passerby.core.store.store import NEWEST, Store

Arrays: TypeAlias = dict[str, NDArray[Any]]

READ_AHEAD = 3
VERSION = 1
"""To be raised when the arrays of any sheet come to mean something else."""


def read_changes(connection: Connection, after: int) -> tuple[Numbers, int]:
    """The sightings that began, changed or were erased after a position, in order, and the position now."""
    changed = select(func.group_concat(t.sightings.c.number)).where(t.sightings.c.changed > after)
    erased = select(func.group_concat(t.erasures.c.sighting)).where(t.erasures.c.position > after)
    *texts, newest = connection.execute(select(*(each.scalar_subquery() for each in (changed, erased, NEWEST)))).one()
    return np.union1d(*map(unlisted, texts)), newest or 0


class Snapshot:
    """One kind of arrays. `read` makes them from the tables, and `recipe` is all else that they depend on."""

    def __init__(self, store: Store, name: str, recipe: object, read: Callable[[Numbers], Arrays]) -> None:
        self._store, self._read = store, read
        self._key = {"sheet": name, "recipe": hashlib.sha256(repr((VERSION, t.BLOCK, recipe)).encode()).hexdigest()}

    def get(self, block: int) -> Arrays:
        with self._store.read() as connection:
            data = connection.scalar(select(t.snapshots.c.data).filter_by(block=block, **self._key))
        return self._make(block) if data is None else load(data)

    def each(self) -> Iterator[Arrays]:
        """Of every block, in order. A few are read ahead, so that the disk works while the caller does."""
        ahead = deque[Future[Arrays]]()
        with ThreadPoolExecutor(READ_AHEAD) as readers:
            for block in self._blocks():
                ahead.append(readers.submit(self.get, block))
                if len(ahead) > READ_AHEAD:
                    yield ahead.popleft().result()
            yield from map(Future.result, ahead)

    def complete(self) -> Iterator[None]:
        """Save the blocks that are missing, one at each step."""
        with self._store.read() as connection:
            saved = set(connection.scalars(select(t.snapshots.c.block).filter_by(**self._key)))
        for block in self._blocks():
            if block not in saved and self._can_save(block, self._store.position()):
                self.get(block)
                yield

    def _blocks(self) -> Iterator[int]:
        """Those that hold a sighting, in order."""
        following = 0
        while True:
            with self._store.read() as connection:
                first = connection.scalar(
                    select(func.min(t.sightings.c.number)).where(t.sightings.c.number >= following)
                )
            if first is None:
                return
            yield first // t.BLOCK
            following = (first // t.BLOCK + 1) * t.BLOCK

    def _make(self, block: int) -> Arrays:
        inside = t.sightings.c.number.between(block * t.BLOCK, (block + 1) * t.BLOCK - 1)
        with self._store.read() as connection:
            position = connection.scalar(NEWEST) or 0
            numbers = np.sort(
                unlisted(connection.scalar(select(func.group_concat(t.sightings.c.number)).where(inside)))
            )
        arrays = self._read(numbers)
        if len(numbers) and self._can_save(block, position):
            data = save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
            # It is only a cache, so a search goes on without.
            with suppress(StoreError), self._store.write() as writer:
                if block not in read_changes(writer.connection, position)[0] // t.BLOCK:
                    put(writer.connection, t.snapshots, block=block, data=data, **self._key)
        return arrays

    def _can_save(self, block: int, position: int) -> bool:
        """The last block is still growing."""
        return block < position // t.BLOCK and not self._store.disk_space.lack()

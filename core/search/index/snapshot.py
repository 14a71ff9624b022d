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

from passerby.core.errors import StoreError
from passerby.core.sdk.arrays import Numbers
from passerby.core.store import tables as t
from passerby.core.store.store import Store

Arrays: TypeAlias = dict[str, NDArray[Any]]

READ_AHEAD = 3
VERSION = 1
"""To be raised when the arrays of any snapshot come to mean something else."""


def by_block(numbers: Numbers) -> dict[int, slice]:
    """Where each block's lie among some numbers, which ascend."""
    if not len(numbers):
        return {}
    names = np.arange(numbers[0] // t.BLOCK, numbers[-1] // t.BLOCK + 2)
    edges = np.searchsorted(numbers, names * t.BLOCK)
    return {int(names[at]): slice(edges[at], edges[at + 1]) for at in np.flatnonzero(np.diff(edges))}


class IndexSnapshot:
    """One kind of arrays. `read` makes them from the tables, and `recipe` is all else that they depend on."""

    def __init__(self, store: Store, name: str, recipe: object, read: Callable[[Numbers], Arrays]) -> None:
        self._store, self._read = store, read
        self._key = {"sheet": name, "recipe": hashlib.sha256(repr((VERSION, t.BLOCK, recipe)).encode()).hexdigest()}

    def get(self, block: int) -> Arrays:
        saved = self._store.snapshots.get(block=block, **self._key)
        return load(saved.data) if saved else self._make(block)

    def each(self) -> Iterator[Arrays]:
        """Of every block, in order. A few are read ahead, so that the disk works while the caller does."""
        ahead = deque[Future[Arrays]]()
        with ThreadPoolExecutor(READ_AHEAD) as readers:
            for block in self._store.bulk.blocks():
                ahead.append(readers.submit(self.get, block))
                if len(ahead) > READ_AHEAD:
                    yield ahead.popleft().result()
            yield from map(Future.result, ahead)

    def saved(self) -> set[int]:
        return self._store.bulk.saved_blocks(**self._key)

    def complete(self) -> Iterator[None]:
        """Save the blocks that are missing, one at each step."""
        saved = self.saved()
        for block in self._store.bulk.blocks():
            if block not in saved and self._can_save(block, self._store.position()):
                self.get(block)
                yield

    def _make(self, block: int) -> Arrays:
        with self._store.read():
            position = self._store.position()
            numbers = self._store.bulk.numbers(block * t.BLOCK, (block + 1) * t.BLOCK - 1)
        arrays = self._read(numbers)
        if len(numbers) and self._can_save(block, position):
            data = save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
            # It is only a cache, so a search goes on without.
            with suppress(StoreError), self._store.write():
                if block not in self._store.bulk.changes(position)[0] // t.BLOCK:
                    self._store.snapshots.put(block=block, data=data, **self._key)
        return arrays

    def _can_save(self, block: int, position: int) -> bool:
        """The last block is still growing."""
        return block < position // t.BLOCK and not self._store.disk_space.lack()

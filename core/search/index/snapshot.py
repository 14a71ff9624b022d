"""Keeps what search has read of each block of sightings, so that the next start need not read it row by row.

The rows of `snapshots` are always current, because the projections delete them along with any change.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from passerby.core.errors import StoreError
from passerby.core.sdk.arrays import Numbers, batches
from passerby.core.store import tables as t
from passerby.core.store.store import Store

Arrays: TypeAlias = dict[str, NDArray[Any]]

BLOCKS_AT_ONCE = 32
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
    """Sheets of arrays that `read` makes together from the tables. A sheet's recipe is all else that it depends on."""

    def __init__(
        self, store: Store, recipes: Mapping[str, object], read: Callable[[Numbers], Mapping[str, Arrays]]
    ) -> None:
        self._store, self._read = store, read
        self._keys = {
            sheet: {"sheet": sheet, "recipe": hashlib.sha256(repr((VERSION, t.BLOCK, recipe)).encode()).hexdigest()}
            for sheet, recipe in recipes.items()
        }
        self._last: tuple[int, int, Mapping[str, Arrays]] | None = None
        """The block that was made last, and the position before that. Its other sheets are often wanted next."""

    @classmethod
    def of_one(cls, store: Store, sheet: str, recipe: object, read: Callable[[Numbers], Arrays]) -> Self:
        return cls(store, {sheet: recipe}, lambda numbers: {sheet: read(numbers)})

    def get(self, sheet: str, block: int) -> Arrays:
        return next(self.each(sheet, [block]))

    def each(self, sheet: str, blocks: Sequence[int]) -> Iterator[Arrays]:
        for batch in batches(list(blocks), BLOCKS_AT_ONCE):
            saved = self._store.bulk.sheets(batch, **self._keys[sheet])
            for block in batch:
                yield load(saved.pop(block)) if block in saved else dict(self._make(block)[sheet])

    def saved(self) -> set[int]:
        """The blocks that have every sheet."""
        return set.intersection(*(self._store.bulk.saved_blocks(**key) for key in self._keys.values()))

    def complete(self) -> Iterator[None]:
        """Save the blocks that are missing, one at each step."""
        saved = self.saved()
        for block in self._store.bulk.blocks():
            if block not in saved and self._can_save(block, self._store.position()):
                self._make(block)
                yield

    def _make(self, block: int) -> Mapping[str, Arrays]:
        if (last := self._last) and last[0] == block and not self._has_changed(block, last[1]):
            return last[2]
        with self._store.read():
            position = self._store.position()
            numbers = self._store.bulk.numbers(block * t.BLOCK, (block + 1) * t.BLOCK - 1)
        sheets = self._read(numbers)
        if len(numbers) and self._can_save(block, position):
            files = {name: save({x: np.ascontiguousarray(sheets[name][x]) for x in sheets[name]}) for name in sheets}
            # It is only a cache, so a search goes on without.
            with suppress(StoreError), self._store.write():
                for sheet, data in () if self._has_changed(block, position) else files.items():
                    self._store.snapshots.put(block=block, data=data, **self._keys[sheet])
        elif len(sheets) > 1:
            self._last = block, position, sheets
        return sheets

    def _has_changed(self, block: int, position: int) -> bool:
        return block in self._store.bulk.changes(position)[0] // t.BLOCK

    def _can_save(self, block: int, position: int) -> bool:
        """The last block is still growing."""
        return block < position // t.BLOCK and not self._store.disk_space.lack()

"""Keeps a coarse copy of every path in memory: the cells that the feet passed, and what needs no zone or line."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from passerby.core.config import Camera
from passerby.core.query.request import Move, MoveKind, Movement
from passerby.core.sdk.arrays import Codes, Floats, Numbers, batches
from passerby.core.search.index.snapshot import Arrays, IndexSnapshot, by_block
from passerby.core.search.movement import grid, measures
from passerby.core.search.movement.judging import PathJudge
from passerby.core.search.movement.paths import Paths
from passerby.core.store.store import Store

NO, UNSEEN, YES, OPEN = range(4)
"""Codes of verdicts. Among the first three, "or" is the larger of two and "and" the smaller."""
VERDICTS = np.array([0, np.nan, 1], np.float32)
OF_COMPANY: tuple[MoveKind, ...] = ("alone", "group")
JUDGED: tuple[MoveKind, ...] = ("left", "right", "towards", "away", "running", "standing", *OF_COMPANY)
RULES = 1
"""To be raised when a rule for one of those changes."""
SHEET = "paths"
FEWEST_ADDED, FEWEST_FOR_A_BLOCK = 200, 2000
"""For fewer sightings it is quicker to read their paths than to add them, or to make their whole block."""
PATHS_AT_ONCE = 1000


def coded(verdicts: Floats) -> Codes:
    return np.nan_to_num(verdicts * YES, nan=UNSEEN).astype(np.uint8)


@dataclass(frozen=True)
class CoarsePaths:
    """Parallel arrays in order of the sightings' numbers, but for `cells`."""

    number: Numbers
    first: Numbers
    count: Numbers
    """Where its path lies in `cells`. A sighting without looks has none."""
    margin: NDArray[np.int8]
    """In cells, the furthest that its feet must be from an edge to count as past it."""
    quarter_turns: Codes
    elapsed_us: Numbers
    verdicts: Codes
    """Sightings x `JUDGED`, as if nobody else had been there."""
    cells: NDArray[np.uint16]
    """One for each run of looks in the same cell."""

    def __len__(self) -> int:
        return len(self.number)

    def at(self, places: NDArray[Any]) -> Self:
        return type(self)(**{name: x if name == "cells" else x[places] for name, x in vars(self).items()})

    def plus(self, other: Self) -> Self:
        moved = vars(other) | {"first": other.first + len(self.cells)}
        arrays: Arrays = {name: np.concatenate([x, moved[name]]) for name, x in vars(self).items()}
        both = type(self)(**arrays)
        return both.at(both.number.argsort(kind="stable"))

    @classmethod
    def blank(cls, numbers: Numbers) -> Self:
        first, count = np.zeros((2, len(numbers)), np.int32)
        margin, turns = np.zeros(len(numbers), np.int8), np.zeros(len(numbers), np.uint8)
        elapsed_us = np.zeros(len(numbers), np.int64)
        verdicts = np.zeros((len(numbers), len(JUDGED)), np.uint8)
        return cls(numbers, first, count, margin, turns, elapsed_us, verdicts, np.zeros(0, np.uint16))


class PathIndex:
    """A block is loaded when a search first reaches it. Threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._snapshot = IndexSnapshot.of_one(store, SHEET, (RULES, JUDGED, grid.SIDE), self._read)
        self._blocks: dict[int, CoarsePaths] = {}
        self._position = 0

    def complete(self) -> Iterator[None]:
        return self._snapshot.complete()

    def find(self, numbers: Numbers) -> Iterator[tuple[Numbers, CoarsePaths]]:
        """Block by block, the places among the numbers of those that it has, and their paths."""
        with self._lock:
            self._forget_changed()
            spans = by_block(numbers)
            saved = self._snapshot.saved() if spans.keys() - self._blocks.keys() else set()
        for name, span in spans.items():
            block, wanted = self._block(name, numbers[span], name in saved), numbers[span]
            places = block.number.searchsorted(wanted)
            is_known = np.append(block.number, -1)[places] == wanted
            yield span.start + np.flatnonzero(is_known), block.at(places[is_known])

    def _block(self, name: int, wanted: Numbers, is_saved: bool) -> CoarsePaths:
        with self._lock:
            if (block := self._blocks.get(name)) is None:
                is_whole = is_saved or len(wanted) >= FEWEST_FOR_A_BLOCK
                block = CoarsePaths(**self._snapshot.get(SHEET, name)) if is_whole else CoarsePaths.blank(wanted[:0])
            if len(lacking := wanted[~np.isin(wanted, block.number, kind="table")]) >= FEWEST_ADDED:
                block = block.plus(CoarsePaths(**self._read(lacking)))
            self._blocks[name] = block
            return block

    def _forget_changed(self) -> None:
        if not self._blocks:
            self._position = self._store.position()
            return
        numbers, self._position = self._store.bulk.changes(self._position)
        for name in self._blocks.keys() & by_block(numbers).keys():
            block = self._blocks.pop(name)
            # One that has lost most of its paths is loaded again, which frees their cells.
            if 2 * (left := block.at(~np.isin(block.number, numbers))).count.sum() > len(block.cells):
                self._blocks[name] = left

    def _read(self, numbers: Numbers) -> Arrays:
        found = CoarsePaths.blank(numbers)
        cells = [found.cells]
        for batch in batches(numbers, PATHS_AT_ONCE):
            # Asking for a pass gives the looks of all its pieces, and asking for a mere piece those of its own.
            asked = set(batch.tolist())
            if not (chunks := [chunk[1:] for chunk in self._store.sightings.paths(batch) if chunk[1] in asked]):
                continue
            paths = Paths(chunks)
            rows, passed = numbers.searchsorted(paths.number[paths.firsts]), grid.cells_of(paths.feet_xy())
            is_new = paths.is_first | (passed != np.roll(passed, 1))
            found.first[rows] = sum(map(len, cells)) + np.cumsum(is_new)[paths.firsts] - 1
            found.count[rows] = np.add.reduceat(is_new, paths.firsts)
            cells.append(passed[is_new])
            x, y = measures.margins(paths)
            widest = np.maximum.reduceat(np.maximum(x / paths.picture_width, y), paths.firsts)
            found.margin[rows] = np.minimum(np.ceil(widest * grid.SIDE + grid.ROUNDING), grid.DEEPEST)
            found.elapsed_us[rows], found.quarter_turns[rows] = (
                paths.elapsed_us[paths.lasts],
                paths.turn[paths.lasts] // 90,
            )
            judge = PathJudge(self._store, paths, Camera(), (), is_solitary=True)
            verdicts = np.transpose([judge.verdicts(Movement((Move(kind),)))[0] for kind in JUDGED])
            found.verdicts[rows] = coded(verdicts)
        return vars(found) | {"cells": np.concatenate(cells)}

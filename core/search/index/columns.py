"""Reads sightings' times, cameras and probabilities from the tables, as columns."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.core.sdk.arrays import Codes, Numbers
from passerby.core.search.index.snapshot import Arrays, IndexSnapshot
from passerby.core.search.lessons import Lesson
from passerby.core.store.packing import UNKNOWN
from passerby.core.store.store import Store


@dataclass(frozen=True)
class Columns:
    """Where several of `plugins` give one column, the first that knows counts. Lessons come before them all."""

    store: Store
    plugins: Sequence[str]
    offered: Sequence[str]
    """The plugins' columns."""
    lessons: Sequence[Lesson]

    @cached_property
    def places(self) -> dict[str, int]:
        taught = (column for lesson in self.lessons if not lesson.adapts for column in lesson.columns)
        return {name: place for place, name in enumerate(dict.fromkeys([*self.offered, *taught]))}

    @property
    def snapshot(self) -> IndexSnapshot:
        recipe = list(self.plugins), [lesson.id for lesson in self.lessons], list(self.places)
        return IndexSnapshot(self.store, "columns", recipe, self.read)

    def read(self, numbers: Numbers) -> Arrays:
        """The fields of a `Table` but `period`. `camera` counts in `cameras`, a list of names in JSON."""
        cameras = list[str]()
        start_us, end_us = np.zeros((2, len(numbers)), np.int64)
        present, camera = np.zeros(len(numbers), np.bool_), np.zeros(len(numbers), np.int32)
        codes = np.full((len(self.places), len(numbers)), UNKNOWN, np.uint8)
        with self.store.read():
            for name, (found, *values) in self.store.bulk.spans(numbers):
                rows = np.searchsorted(numbers, found)
                start_us[rows], end_us[rows], present[rows] = values
                camera[rows] = len(cameras)
                cameras.append(name)
            taught = [(x.columns, *self.store.bulk.taught(numbers, x.id, len(x.values))) for x in self.lessons]
            fill_codes(codes, self.places, numbers, [*taught, *self.store.bulk.descriptions(numbers, self.plugins)])
        arrays = {"number": numbers, "present": present, "start_us": start_us, "end_us": end_us, "codes": codes}
        # One that was erased has no camera, and counts as the first.
        return arrays | {"camera": camera, "cameras": np.frombuffer(json.dumps(cameras or [""]).encode(), np.uint8)}


def fill_codes(
    codes: Codes, places: Mapping[str, int], numbers: Numbers, blocks: Iterable[tuple[Sequence[str], Numbers, Codes]]
) -> None:
    """Into columns x sightings. Of the blocks, as `Bulk.descriptions` gives them, the first that knows counts."""
    for names, described, block in blocks:
        known = [at for at, name in enumerate(names) if name in places]
        cells = np.ix_(np.array([places[names[at]] for at in known], np.intp), numbers.searchsorted(described))
        earlier = codes[cells]
        codes[cells] = np.where(earlier == UNKNOWN, block.T[known], earlier)

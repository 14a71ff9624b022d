"""Reads sightings' times, cameras and probabilities from the tables, as columns."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from passerby.core.sdk.arrays import Numbers
from passerby.core.search.index.snapshot import Arrays, Snapshot
from passerby.core.search.lessons import Lesson
from passerby.core.store import tables
from passerby.core.store.bulk import listed, unlisted
from passerby.core.store.packing import UNKNOWN
from passerby.core.store.store import Store

Codes: TypeAlias = NDArray[np.uint8]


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
    def sheet(self) -> Snapshot:
        recipe = list(self.plugins), [lesson.id for lesson in self.lessons], list(self.places)
        return Snapshot(self.store, "columns", recipe, self.read)

    def read(self, numbers: Numbers) -> Arrays:
        """The fields of a `Table` but `period`. `camera` counts in `cameras`, a list of names in JSON."""
        row, cameras = tables.sightings.c, list[str]()
        start_us, end_us = np.zeros((2, len(numbers)), np.int64)
        present, camera = np.zeros(len(numbers), np.bool_), np.zeros(len(numbers), np.int32)
        codes = np.full((len(self.places), len(numbers)), UNKNOWN, np.uint8)
        shown = row.view_offset_us.is_not(None) & (func.coalesce(row.whole, row.number) == row.number)
        fields = row.number, row.start_us - row.lead_us, row.end_us + row.trail_us, shown
        by_camera = row.camera + ""  # An expression, or SQLite would walk the whole of its index by camera.
        wanted = select(by_camera, *map(func.group_concat, fields)).where(row.number.in_(listed(numbers)))
        with self.store.read() as connection:
            for name, *texts in connection.execute(wanted.group_by(by_camera)):
                found, *values = map(unlisted, texts)
                rows = np.searchsorted(numbers, found)
                start_us[rows], end_us[rows], present[rows] = values
                camera[rows] = len(cameras)
                cameras.append(name)
            for names, described, block in self._descriptions(connection, numbers):
                known = [at for at, name in enumerate(names) if name in self.places]
                cells = np.ix_(
                    np.array([self.places[names[at]] for at in known], np.intp), numbers.searchsorted(described)
                )
                earlier = codes[cells]
                codes[cells] = np.where(earlier == UNKNOWN, block.T[known], earlier)
        arrays = {"number": numbers, "present": present, "start_us": start_us, "end_us": end_us, "codes": codes}
        # One that was erased has no camera, and counts as the first.
        return arrays | {"camera": camera, "cameras": np.frombuffer(json.dumps(cameras or [""]).encode(), np.uint8)}

    def _descriptions(self, connection: Connection, numbers: Numbers) -> Iterator[tuple[list[str], Numbers, Codes]]:
        """One layout at a time, in the order in which they count."""
        taught = tables.taught.c
        for lesson in self.lessons:
            judged = select(func.group_concat(taught.sighting), func.group_concat(func.hex(taught.probabilities), ""))
            judged = judged.where(taught.sighting.in_(listed(numbers)), taught.lesson == lesson.id)
            text, digits = connection.execute(judged).one()
            codes = np.frombuffer(bytes.fromhex(digits or ""), np.uint8)
            yield lesson.columns, unlisted(text), codes.reshape(-1, len(lesson.values))
        row = tables.descriptions.c
        packed = func.group_concat(func.hex(row.probabilities), "")
        wanted = select(row.plugin, row.layout, func.group_concat(row.sighting), packed)
        wanted = wanted.where(row.sighting.in_(listed(numbers))).group_by(row.plugin, row.layout)
        blocks = [block for block in connection.execute(wanted) if block.plugin in self.plugins]
        for _, layout, text, digits in sorted(blocks, key=lambda block: self.plugins.index(block.plugin)):
            columns = connection.execute(select(tables.layouts).where(tables.layouts.c.id == layout)).one().columns
            described = unlisted(text)
            yield columns, described, np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(len(described), -1)

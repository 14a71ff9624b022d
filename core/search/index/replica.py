"""A copy in memory of all sightings, which starts from the snapshot and follows the log."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Codes, Numbers, batches
from passerby.core.search.index import table
from passerby.core.search.index.columns import Columns
from passerby.core.search.index.frequencies import Frequencies
from passerby.core.search.index.snapshot import Arrays
from passerby.core.search.index.table import OF_ROWS, Table, locate
from passerby.core.search.lessons import Lesson
from passerby.core.store.packing import ALWAYS_US, UNKNOWN
from passerby.core.store.queries.bulk import SIGHTINGS_AT_ONCE
from passerby.core.store.store import Store

ROOM = 2
"""Times the rows in use. The others take no memory until they are written."""


class Replica:
    """Threads may share it. A row is rewritten in place when its sighting changes, but never moves.

    An attribute is loaded when it is first read, and meanwhile holds up only those who read it too.
    """

    def __init__(self, store: Store, columns: Columns, numbered: Callable[[Arrays], Arrays]) -> None:
        """`numbered` gives the cameras of some spans the numbers that all tables share."""
        self._store, self._columns, self._numbered = store, columns, numbered
        self._lock, self._loading = threading.RLock(), defaultdict[str, threading.Lock](threading.Lock)
        self._frequencies, self._lessons = Frequencies(), list[Lesson]()
        self.attributes = columns.of_attributes([])
        """With their columns."""
        self._rows: Arrays = {name: np.zeros(0, kind) for name, kind in OF_ROWS.items()}
        self._codes: dict[str, Codes] = {}
        self._bounds_us, self._size = np.zeros((2, 0), np.int64), 0
        with store.read():
            self._position, count = store.position(), store.bulk.count()
        self._make_room(count)
        for spans in map(self._placed, columns.saved_spans()):
            # Later ones are left to the log, which gives them in order.
            count = int(np.searchsorted(spans["number"], self._position, side="right"))
            self._make_room(self._size + count)
            self._write(slice(self._size, self._size + count), {name: each[:count] for name, each in spans.items()})
            self._size += count
        self._table = self._view()

    def current(self, lessons: Sequence[Lesson]) -> Table:
        """Catch up with the log."""
        with self._lock:
            self._follow_lessons(lessons)
            self._follow_changes()
            return self._table

    def is_loading(self) -> bool:
        return any(lock.locked() for lock in list(self._loading.values()))

    def frequencies(self, column: str, base_rate: float) -> Floats:
        codes = self._table.column(column)
        with self._lock:
            codes = self._codes.get(column, codes)[: self._size]
            return self._frequencies.of(column, base_rate, self._rows["period"][: len(codes)], codes)

    def _column(self, name: str) -> Codes | None:
        attribute = name.partition("=")[0]
        while (codes := self._codes.get(name)) is None and name in self.attributes.get(attribute, ()):
            with self._lock:
                loading = self._loading[attribute]
            with loading:
                if name not in self._codes:
                    self._load(attribute)
        return codes

    def _load(self, attribute: str) -> None:
        """It loads nothing if the attribute is taught anew meanwhile."""
        with self._lock:
            before, lessons, room = self._table, self._lessons, len(self._rows["number"])
            position, columns = self._position, self.attributes.get(attribute, ())
        loaded = {name: np.zeros(room, np.uint8) for name in columns}
        self._columns.load(attribute, lessons, before.number, loaded)
        with self._lock:
            if _taught(lessons).get(attribute) == _taught(self._lessons).get(attribute):
                self._follow_changes()
                loaded = {
                    name: _longer(codes, len(before), len(self._rows["number"])) for name, codes in loaded.items()
                }
                numbers = self._table.number
                changed = np.union1d(
                    locate(numbers, self._store.bulk.changes(position)[0]), np.arange(len(before), self._size)
                )
                for rows in batches(changed, SIGHTINGS_AT_ONCE):
                    for name, codes in self._columns.codes(numbers[rows], columns, lessons).items():
                        loaded[name][rows] = codes
                self._frequencies.keep_only(self._codes)
                self._codes = self._codes | loaded

    def _follow_lessons(self, lessons: Sequence[Lesson]) -> None:
        if changed := {attribute for attribute, _ in _taught(lessons).items() ^ _taught(self._lessons).items()}:
            self._lessons, self.attributes = list(lessons), self._columns.of_attributes(lessons)
            self._codes = {name: x for name, x in self._codes.items() if name.partition("=")[0] not in changed}

    def _follow_changes(self) -> None:
        """Reading a sighting twice does no harm, so a read that fails is done again."""
        numbers, newest = self._store.bulk.changes(self._position)
        # A number is the position of a sighting's first event, so new ones always belong at the end.
        new = numbers[numbers > self._rows["number"][self._size - 1]] if self._size else numbers
        self._make_room(self._size + len(new))
        added = slice(self._size, self._size + len(new))
        self._rows["number"][added], self._size = new, added.stop
        for column in self._codes.values() if len(new) else ():
            column[added] = UNKNOWN
        for rows in batches(locate(self._rows["number"][: self._size], numbers), SIGHTINGS_AT_ONCE):
            with self._store.read():
                spans = self._placed(self._columns.spans(self._rows["number"][rows]))
                codes = self._columns.codes(spans["number"], self._codes, self._lessons)
            self._frequencies.count(self._rows["period"][rows], self._codes, rows, -1)
            for name, column in self._codes.items():
                column[rows] = codes[name]
            self._write(rows, spans)
            self._frequencies.count(self._rows["period"][rows], self._codes, rows, 1)
        self._position = newest
        self._table = self._view() if len(numbers) else self._table

    def _placed(self, spans: Arrays) -> Arrays:
        spans = self._numbered(spans)
        return spans | {"period": self._frequencies.periods(spans["camera"], spans["start_us"])}

    def _write(self, rows: slice | Numbers, spans: Arrays) -> None:
        places, present = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows, spans["present"]
        np.minimum.at(self._bounds_us[0], places[present] // table.STRETCH, spans["start_us"][present])
        np.maximum.at(self._bounds_us[1], places[present] // table.STRETCH, spans["end_us"][present])
        for name, array in self._rows.items():
            array[rows] = spans[name]

    def _make_room(self, size: int) -> None:
        if size > len(self._rows["number"]):
            room, used = ROOM * size + table.STRETCH, self._size
            self._rows = {name: _longer(array, used, room) for name, array in self._rows.items()}
            self._codes = {name: _longer(array, used, room) for name, array in self._codes.items()}
            more = np.tile([[ALWAYS_US], [-ALWAYS_US]], room // table.STRETCH + 1 - self._bounds_us.shape[1])
            self._bounds_us = np.hstack([self._bounds_us, more])

    def _view(self) -> Table:
        arrays = {name: array[: self._size] for name, array in self._rows.items()}
        bounds_us = self._bounds_us[:, : -(-self._size // table.STRETCH)]
        return Table(bounds_us=bounds_us, codes=self._column, whole=self, position=self._position, **arrays)


def _taught(lessons: Sequence[Lesson]) -> dict[str, str]:
    return {lesson.attribute: lesson.id for lesson in lessons}


def _longer(array: NDArray[Any], used: int, size: int) -> NDArray[Any]:
    if len(array) == size:
        return array
    longer = np.zeros(size, array.dtype)
    longer[:used] = array[:used]
    return longer

"""A copy in memory of what a search filters and scores, which starts from the snapshot and follows the log."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Codes, Mask, Numbers, batches
from passerby.core.search.index.columns import Columns
from passerby.core.search.index.frequencies import Frequencies
from passerby.core.search.index.snapshot import Arrays
from passerby.core.search.lessons import Lesson, read_lessons
from passerby.core.store.packing import ALWAYS_US, UNKNOWN
from passerby.core.store.queries.bulk import SIGHTINGS_AT_ONCE
from passerby.core.store.store import Store

GROWTH = 1.05
STRETCH = 4096
"""Rows that are skipped together when none of them lies in the asked time."""
OF_ROWS = ("number", "camera", "period", "start_us", "end_us", "codes", "present")
"""The fields of a `Table` with an entry for each row. A row shows only once the others are written."""


@dataclass(frozen=True)
class Table:
    """Parallel arrays, in order of the sightings' numbers."""

    number: Numbers
    present: Mask
    """False for a row that only keeps a place: its sighting has no view yet, is a piece of another, or was erased."""
    camera: Numbers
    period: Numbers
    """See `Frequencies`."""
    start_us: Numbers
    end_us: Numbers
    codes: Codes
    """Columns x sightings, as `packing.PROBABILITY` reads them."""
    bounds_us: Numbers
    """For each `STRETCH` of rows, a moment before which none starts and one after which none ends."""
    columns: Mapping[str, int]
    """The place of each `attribute=value` in `codes`."""
    is_whole: bool
    """Whether it holds every sighting of the store."""

    def __len__(self) -> int:
        return len(self.number)

    def first(self, size: int) -> "Table":
        arrays = {name: getattr(self, name)[..., :size] for name in OF_ROWS}
        return replace(self, bounds_us=self.bounds_us[:, : -(-size // STRETCH)], **arrays)

    def column(self, name: str) -> Codes:
        return self.codes[self.columns[name]] if name in self.columns else np.full(len(self), UNKNOWN, np.uint8)

    @classmethod
    def of_some(cls, columns: Mapping[str, int], arrays: Arrays) -> "Table":
        return cls(bounds_us=np.zeros((2, 0), np.int64), columns=columns, is_whole=False, **arrays)

    @classmethod
    def blank(cls, columns: Mapping[str, int], size: int) -> "Table":
        """It takes no memory until its rows are written."""
        number, start_us, end_us = np.zeros((3, size), np.int64)
        camera, period = np.zeros((2, size), np.int32)
        codes = np.zeros((len(columns), size), np.uint8)
        bounds_us = np.tile([[ALWAYS_US], [-ALWAYS_US]], size // STRETCH + 1)
        return cls(number, np.zeros(size, np.bool_), camera, period, start_us, end_us, codes, bounds_us, columns, True)


def locate(ascending: Numbers, numbers: Sequence[int] | Numbers) -> Numbers:
    """Where the numbers lie in an ascending array. Those that it lacks are left out."""
    wanted = np.asarray(numbers, np.int64)
    places = np.searchsorted(ascending, wanted)
    inside = places < len(ascending)
    return np.extract(ascending[places[inside]] == wanted[inside], places[inside])


class Index:
    """Threads may share it. A row of a table is rewritten in place when its sighting changes, but never moves."""

    def __init__(self, store: Store, plugins: Sequence[str], columns: Sequence[str]) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._cameras: dict[str, int] = {}
        self._frequencies = Frequencies()
        self._source = Columns(store, plugins, columns, [])
        self._room = self._table = Table.blank(self._source.places, 0)
        self._position: int | None = None

    def current(self) -> Table:
        """Catch up with the log."""
        with self._lock:
            self._follow_lessons()
            while self._position is None or not self._follow_changes(self._position):
                self._load()
            return self._table

    def prepare(self) -> Iterator[None]:
        """Do in small steps what the first searches would have to."""
        with self._lock:
            self._follow_lessons()
        yield from self._source.snapshot.complete()
        for column in self.current().columns:
            self.frequencies(column, 0)
            yield

    def apart(self, numbers: Numbers, lessons: Sequence[Lesson]) -> Table:
        """A table of these sightings alone, read from their own rows. It waits for nothing, and has no places."""
        source, nowhere = replace(self._source, lessons=lessons), np.zeros(len(numbers), np.int32)
        arrays: Arrays = source.read(numbers) | {"camera": nowhere, "period": nowhere}
        return Table.of_some(source.places, {name: arrays[name] for name in OF_ROWS})

    def only(self, numbers: Numbers) -> Table:
        """A table of these sightings alone that can be filtered. It loads none of the others."""
        with self._lock:
            self._follow_lessons()
            part, places = self._part(self._source.read(numbers)), self._source.places
        ends_us = part.start_us[part.present].min(initial=ALWAYS_US), part.end_us[part.present].max(initial=-ALWAYS_US)
        return replace(part, columns=places, bounds_us=np.tile(np.c_[list(ends_us)], -(-len(part) // STRETCH)))

    def camera_names(self) -> list[str]:
        """What `Table.camera` counts in."""
        with self._lock:
            return list(self._cameras)

    def on_cameras(self, camera: Numbers, names: Sequence[str]) -> Mask:
        """`camera` is taken from a table."""
        with self._lock:
            chosen = np.zeros(len(self._cameras), np.bool_)
            chosen[[self._cameras[name] for name in names if name in self._cameras]] = True
        return np.ones(len(camera), np.bool_) if chosen.all() else chosen[camera]

    def frequencies(self, column: str, base_rate: float) -> Floats:
        """How common a value is in each of the periods that `Table.period` names."""
        with self._lock:
            table = self._table
            return self._frequencies.of(column, base_rate, table.period, table.column(column))

    def _follow_lessons(self) -> None:
        """A lesson changes every sighting."""
        if (lessons := read_lessons(self._store)) != self._source.lessons:
            self._source = replace(self._source, lessons=lessons)
            self._clear(0)

    def _clear(self, size: int) -> None:
        self._room, self._position = Table.blank(self._source.places, size), None
        self._table = self._room.first(0)
        self._frequencies.forget()

    def _load(self) -> None:
        """Also when the room is used up: that needs no second copy, and frees the rows of those who were erased."""
        with self._store.read():
            position, count = self._store.position(), self._store.bulk.count()
        self._clear(int(count * GROWTH) + STRETCH)
        for part in map(self._part, self._source.snapshot.each()):
            # Later ones are left to the log, which gives them in order.
            part = part.first(int(np.searchsorted(part.number, position, side="right")))
            rows = slice(len(self._table), len(self._table) + len(part))
            self._write(rows, part)
            self._table = self._room.first(rows.stop)
        self._position = position

    def _follow_changes(self, position: int) -> bool:
        """Says whether there was room. Reading a sighting twice does no harm, so a read that fails is done again."""
        numbers, newest = self._store.bulk.changes(position)
        # A number is the position of a sighting's first event, so new ones always belong at the end.
        new = numbers[numbers > self._table.number[-1]] if len(self._table) else numbers
        rows = slice(len(self._table), len(self._table) + len(new))
        if rows.stop > len(self._room):
            return False
        self._room.number[rows], self._room.codes[:, rows] = new, UNKNOWN
        table = self._table = self._room.first(rows.stop)
        places = locate(table.number, numbers)
        for batch in batches(places, SIGHTINGS_AT_ONCE):
            part = self._part(self._source.read(table.number[batch]))
            self._frequencies.count(table.period[batch], table.codes[:, batch], table.columns, -1)
            self._frequencies.count(part.period, part.codes, table.columns, 1)
            self._write(batch, part)
        self._position = newest
        return True

    def _part(self, arrays: Arrays) -> Table:
        names = json.loads(arrays.pop("cameras").tobytes())
        known = np.array([self._cameras.setdefault(name, len(self._cameras)) for name in names], np.int32)
        camera = known[arrays.pop("camera")]
        period = self._frequencies.periods(camera, arrays["start_us"])
        return Table.of_some({}, arrays | {"camera": camera, "period": period})

    def _write(self, rows: slice | Numbers, part: Table) -> None:
        room = self._room
        places = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        stretches = places[part.present] // STRETCH
        np.minimum.at(room.bounds_us[0], stretches, part.start_us[part.present])
        np.maximum.at(room.bounds_us[1], stretches, part.end_us[part.present])
        for name in OF_ROWS:
            getattr(room, name)[..., rows] = getattr(part, name)

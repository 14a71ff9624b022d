"""A copy in memory of what a search filters and scores, one array to a column, which follows the log."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from passerby.core.sdk import Floats
from passerby.core.search.bulk import BATCH, listed, unlisted
from passerby.core.search.frequencies import Frequencies
from passerby.core.store import tables
from passerby.core.store.packing import UNKNOWN
from passerby.core.store.store import Store
from passerby.core.teaching.lessons import Lesson, read_lessons

Numbers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint8]

GROWTH = 1.25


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

    def __len__(self) -> int:
        return len(self.number)

    def __getitem__(self, rows: slice) -> "Table":
        return Table(**{name: array[..., rows] for name, array in vars(self).items()})

    @classmethod
    def blank(cls, columns: int, size: int) -> "Table":
        number, start_us, end_us = np.zeros((3, size), np.int64)
        camera, period = np.zeros((2, size), np.int32)
        codes = np.zeros((columns, size), np.uint8)
        return cls(number, np.zeros(size, np.bool_), camera, period, start_us, end_us, codes)


def locate(ascending: Numbers, numbers: Sequence[int] | Numbers) -> Numbers:
    """Where the numbers lie in an ascending array. Those that it lacks are left out."""
    wanted = np.asarray(numbers, np.int64)
    places = np.searchsorted(ascending, wanted)
    inside = places < len(ascending)
    return np.extract(ascending[places[inside]] == wanted[inside], places[inside])


class Index:
    """Threads may share it. A row is rewritten in place when its sighting changes, but never moves."""

    def __init__(self, store: Store, plugins: Sequence[str], columns: Sequence[str]) -> None:
        """Where several of `plugins` give one of `columns`, the first that knows counts."""
        self.columns = {name: place for place, name in enumerate(columns)}
        self._store = store
        self._plugins = list(plugins)
        self._lock = threading.Lock()
        self._cameras: dict[str, int] = {}
        self._frequencies = Frequencies()
        self._room = self._table = Table.blank(len(self.columns), 0)
        self._changed = self._erased = 0
        self._lessons: list[Lesson] = []

    def current(self) -> Table:
        """Catch up with the log."""
        with self._lock, self._store.read() as connection:
            self._follow_lessons(connection)
            self._follow_changes(connection)
            self._follow_erasures(connection)
            return self._table

    def on_cameras(self, table: Table, names: Sequence[str]) -> Mask:
        with self._lock:
            chosen = np.zeros(len(self._cameras), np.bool_)
            chosen[[self._cameras[name] for name in names if name in self._cameras]] = True
        return np.ones(len(table), np.bool_) if chosen.all() else chosen.take(table.camera)

    def frequencies(self, column: str, base_rate: float) -> Floats:
        """How common a value is in each of the periods that `Table.period` names."""
        with self._lock:
            place = self.columns[column]
            return self._frequencies.of(place, base_rate, self._table.period, self._table.codes[place])

    def _follow_lessons(self, connection: Connection) -> None:
        """A lesson changes every sighting. Columns are only ever added, so that none moves under a search."""
        lessons = read_lessons(connection)
        if lessons == self._lessons:
            return
        taught = (column for lesson in lessons if not lesson.adapts for column in lesson.columns)
        columns = {name: place for place, name in enumerate(dict.fromkeys([*self.columns, *taught]))}
        if added := len(columns) - len(self.columns):
            codes = np.pad(self._room.codes, ((0, added), (0, 0)), constant_values=UNKNOWN)
            self._room = replace(self._room, codes=codes)
            self._table = self._room[: len(self._table)]
        self.columns, self._lessons, self._changed = columns, lessons, 0

    def _follow_changes(self, connection: Connection) -> None:
        """Reading a sighting twice does no harm, so a read that fails half way is simply done again."""
        row = tables.sightings.c
        changes = select(func.group_concat(row.number), func.max(row.changed)).where(row.changed > self._changed)
        text, position = connection.execute(changes).one()
        if position is None:
            return
        numbers = np.sort(unlisted(text))
        self._extend(numbers[numbers > self._table.number[-1]] if len(self._table) else numbers)
        for first in range(0, len(numbers), BATCH):
            self._write(self._read(connection, numbers[first : first + BATCH]))
        self._changed = position

    def _read(self, connection: Connection, numbers: Numbers) -> Table:
        row, part = tables.sightings.c, Table.blank(len(self.columns), len(numbers))
        shown = row.view_offset_us.is_not(None) & (func.coalesce(row.whole, row.number) == row.number)
        fields = row.number, row.start_us - row.lead_us, row.end_us + row.trail_us, shown
        by_camera = row.camera + ""  # An expression, or SQLite would walk the whole of its index by camera.
        wanted = select(by_camera, *map(func.group_concat, fields)).where(row.number.in_(listed(numbers)))
        for camera, *texts in connection.execute(wanted.group_by(by_camera)):
            found, *values = map(unlisted, texts)
            rows = np.searchsorted(numbers, found)
            part.start_us[rows], part.end_us[rows], part.present[rows] = values
            part.camera[rows] = self._cameras.setdefault(camera, len(self._cameras))
        part.number[:] = numbers
        part.period[:] = self._frequencies.periods(part.camera, part.start_us)
        part.codes[:] = UNKNOWN
        for columns, described, block in self._descriptions(connection, numbers):
            rows = np.searchsorted(numbers, described)
            for name, values in zip(columns, block.T, strict=True):
                if name in self.columns:
                    column = part.codes[self.columns[name]]
                    column[rows] = np.where(column[rows] == UNKNOWN, values, column[rows])
        return part

    def _descriptions(self, connection: Connection, numbers: Numbers) -> Iterator[tuple[list[str], Numbers, Codes]]:
        """Blocks of one layout each, in the order of the plugins. Lessons come before them all."""
        taught = tables.taught.c
        for lesson in self._lessons:
            judged = select(func.group_concat(taught.sighting), func.group_concat(func.hex(taught.probabilities), ""))
            judged = judged.where(taught.sighting.in_(listed(numbers)), taught.lesson == lesson.id)
            text, digits = connection.execute(judged).one()
            codes = np.frombuffer(bytes.fromhex(digits or ""), np.uint8)
            yield lesson.columns, unlisted(text), codes.reshape(-1, len(lesson.values))
        row = tables.descriptions.c
        packed = func.group_concat(func.hex(row.probabilities), "")
        wanted = select(row.plugin, row.layout, func.group_concat(row.sighting), packed)
        wanted = wanted.where(row.sighting.in_(listed(numbers))).group_by(row.plugin, row.layout)
        blocks = [block for block in connection.execute(wanted) if block.plugin in self._plugins]
        for _, layout, text, digits in sorted(blocks, key=lambda block: self._plugins.index(block.plugin)):
            columns = connection.execute(select(tables.layouts).where(tables.layouts.c.id == layout)).one().columns
            described = unlisted(text)
            yield columns, described, np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(len(described), -1)

    def _write(self, part: Table) -> None:
        rows = locate(self._table.number, part.number)
        self._uncount(rows)
        for name, array in vars(part).items():
            getattr(self._table, name)[..., rows] = array
        self._frequencies.count(part.period, part.codes, 1)

    def _uncount(self, rows: Numbers) -> None:
        self._frequencies.count(self._table.period[rows], self._table.codes[:, rows], -1)

    def _extend(self, numbers: Numbers) -> None:
        """A number is the position of a sighting's first event, so new ones always belong at the end."""
        old, new = len(self._table), len(self._table) + len(numbers)
        if new > len(self._room):
            self._room = Table.blank(len(self.columns), int(new * GROWTH))
            for name, array in vars(self._table).items():
                getattr(self._room, name)[..., :old] = array
        self._room.number[old:new] = numbers
        self._room.codes[:, old:new] = UNKNOWN
        self._table = self._room[:new]

    def _follow_erasures(self, connection: Connection) -> None:
        row = tables.erasures.c
        erased = connection.execute(select(row.sighting, row.position).where(row.position > self._erased)).all()
        if erased:
            numbers, positions = zip(*erased, strict=True)
            rows = locate(self._table.number, numbers)
            self._uncount(rows)
            self._table.present[rows] = False
            self._table.codes[:, rows] = UNKNOWN
            self._erased = max(positions)

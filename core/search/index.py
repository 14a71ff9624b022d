"""A copy in memory of what a search filters and scores, one array to a column, which follows the log."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from passerby.core.sdk import Floats
from passerby.core.search.frequencies import Frequencies
from passerby.core.store import tables
from passerby.core.store.packing import UNKNOWN
from passerby.core.store.store import Store

Numbers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint8]

BATCH = 20_000
"""Rows held as Python objects at once."""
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
        kinds = (np.int64, np.bool_, np.int32, np.int32, np.int64, np.int64)
        arrays: list[Any] = [np.zeros(size, kind) for kind in kinds]
        return cls(*arrays, np.zeros((columns, size), np.uint8))  # type: ignore[call-arg]


def locate(ascending: Numbers, numbers: Sequence[int] | Numbers) -> Numbers:
    """Where the numbers lie in an ascending array. Those that it lacks are left out."""
    wanted = np.asarray(numbers, np.int64)
    places = np.searchsorted(ascending, wanted)
    inside = places < len(ascending)
    return places[inside][ascending[places[inside]] == wanted[inside]]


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

    def current(self) -> Table:
        """Catch up with the log."""
        with self._lock, self._store.read() as connection:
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

    def _follow_changes(self, connection: Connection) -> None:
        row = tables.sightings.c
        shown = row.view_offset_us.is_not(None) & (func.coalesce(row.whole, row.number) == row.number)
        span = row.start_us - row.lead_us, row.end_us + row.trail_us
        wanted = select(row.number, row.changed, *span, shown, row.camera)
        batches = []
        for batch in connection.execute(wanted.where(row.changed > self._changed)).partitions(BATCH):
            *plain, names = zip(*batch, strict=True)
            for name in dict.fromkeys(names):
                self._cameras.setdefault(name, len(self._cameras))
            batches.append(np.array([*plain, [self._cameras[name] for name in names]], np.int64))
        if not batches:
            return
        found = np.concatenate(batches, axis=1)
        number, changed, start_us, end_us, viewed, camera = found[:, np.argsort(found[0], kind="stable")]
        codes = self._read_codes(connection, number)

        # Nothing below reads the store, so a read that fails leaves the copy as it was.
        self._extend(number[number > self._table.number[-1]] if len(self._table) else number)
        table = self._table
        rows = locate(table.number, number)
        self._uncount(rows)
        table.camera[rows], table.start_us[rows], table.end_us[rows] = camera, start_us, end_us
        table.period[rows] = self._frequencies.periods(camera, start_us)
        table.codes[:, rows] = codes
        table.present[rows] = viewed
        self._frequencies.count(table.period[rows], codes, 1)
        self._changed = int(changed.max())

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

    def _read_codes(self, connection: Connection, numbers: Numbers) -> Codes:
        codes = np.full((len(self.columns), len(numbers)), UNKNOWN, np.uint8)
        layouts = {layout.id: layout.columns for layout in connection.execute(select(tables.layouts))}
        for plugin in self._plugins:
            for layout, described, block in self._descriptions(connection, plugin):
                rows = locate(numbers, described)
                for name, values in zip(layouts[layout], block.T, strict=True):
                    if name in self.columns:
                        column = codes[self.columns[name]]
                        column[rows] = np.where(column[rows] == UNKNOWN, values, column[rows])
        return codes

    def _descriptions(self, connection: Connection, plugin: str) -> Iterator[tuple[str, Numbers, Codes]]:
        """A plugin's changed descriptions, in blocks of one layout."""
        row, sighting = tables.descriptions.c, tables.sightings.c
        wanted = select(row.sighting, row.layout, row.probabilities).where(row.plugin == plugin)
        if self._changed:
            wanted = wanted.where(row.sighting.in_(select(sighting.number).where(sighting.changed > self._changed)))
        for batch in connection.execute(wanted).partitions(BATCH):
            for layout in {item[1] for item in batch}:
                numbers, _, packed = zip(*(item for item in batch if item[1] == layout), strict=True)
                yield layout, np.array(numbers), np.frombuffer(b"".join(packed), np.uint8).reshape(len(numbers), -1)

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

"""The clothing that a search is to find: a sighting's, or what lies in a box that someone drew."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby.core.errors import NotFoundError
from passerby.core.sdk import Floats, Part, Readings
from passerby.core.search.index.columns import fill_codes
from passerby.core.search.index.snapshot import Arrays
from passerby.core.search.index.table import OF_ROWS, Table
from passerby.core.search.ranking.candidates import IndexedCandidates, SearchData
from passerby.core.store.packing import UNKNOWN, pack_probabilities

GARMENTS: tuple[Part, ...] = ("torso", "legs")
WORN: tuple[Part, ...] = ("clothing", *GARMENTS)
IN_A_BOX = "@"
"""In the name of a drawn box, it follows the id of the sighting on whose footage the box lies."""
KEPT_BOXES = 256


@dataclass(frozen=True)
class Outfit:
    described: IndexedCandidates
    """One person's probabilities."""
    vectors: Mapping[Part, Floats]

    @classmethod
    def of(cls, sighting: IndexedCandidates, parts: Iterable[Part] = WORN) -> Self:
        return cls(sighting, _seen({part: sighting.data.vectors.load(part, sighting.numbers) for part in parts}))


class DrawnBoxes:
    """What was read from the newest ones. They are kept in memory only. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read = OrderedDict[str, Mapping[str, tuple[Sequence[str], Readings]]]()

    def keep(self, name: str, read: Mapping[str, tuple[Sequence[str], Readings]]) -> None:
        """`read` gives the columns and readings of each attribute plugin, of which the first that knows counts."""
        with self._lock:
            self._read[name] = read
            self._read.move_to_end(name)
            if len(self._read) > KEPT_BOXES:
                self._read.popitem(last=False)

    def example(self, name: str, data: SearchData) -> Outfit:
        if (read := self._read.get(name)) is None:
            raise NotFoundError("That box is no longer kept, as after a restart. Draw it again.")
        columns = [column for attribute in data.attributes.values() for column in attribute.columns]
        codes = np.full((len(columns), 1), UNKNOWN, np.uint8)
        row: Arrays = {field: np.zeros(1, kind) for field, kind in OF_ROWS.items()}
        table = Table.of_some(row, dict(zip(columns, codes, strict=True)))
        packed = ((names, pack_probabilities(readings.probabilities)) for names, readings in read.values())
        blocks = [(names, table.number, np.frombuffer(each, np.uint8)[None]) for names, each in packed]
        fill_codes(codes, {column: place for place, column in enumerate(columns)}, table.number, blocks)
        vectors = read[plugin][1].vectors if (plugin := data.vectors.encoder.plugin) in read else {}
        described = IndexedCandidates(data, table, np.arange(1))
        return Outfit(described, _seen({part: vectors[part] for part in WORN if part in vectors}))


def _seen(vectors: Mapping[Part, Floats]) -> dict[Part, Floats]:
    return {part: rows[0] for part, rows in vectors.items() if not np.isnan(rows[0, 0])}

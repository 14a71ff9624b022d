"""Counts as users get them. A month of a large site has tens of thousands, so they are kept as columns."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from passerby.core.public import Public
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.answer import ReadQuery
from passerby.core.store.packing import from_us


@dataclass(slots=True)
class Count:
    since: datetime
    until: datetime
    camera: str | None
    area: str | None
    zone: str | None
    sightings: int
    likely: int
    searched_s: float
    photos: int


class Counts(Public):
    query: ReadQuery
    exact: bool
    """False when `likely` is an estimate, or when there were too many paths to read. The query's notes say which."""
    counts: list[Count]
    """In order of time. `searched_s` and `photos` are summed over a row's cameras. Time in no row was not searched."""


class CountedPlace(NamedTuple):
    camera: str | None = None
    area: str | None = None
    zone: str | None = None


@dataclass(frozen=True)
class CountTable:
    query: ReadQuery
    exact: bool
    places: Sequence[CountedPlace]
    columns: Numbers
    """Since and until, the place's number, the sightings, the likely ones, the microseconds searched and the photos."""

    def counts(self) -> Counts:
        since_us, until_us, place, sightings, likely, searched_us, photos = self.columns
        names = np.array(self.places, object).reshape(-1, 3)[place].T
        numbers = (column.tolist() for column in (*names, sightings, likely, searched_us / 1e6, photos))
        rows = map(Count, _each(from_us, since_us), _each(from_us, until_us), *numbers)
        return Counts.model_construct(query=self.query, exact=self.exact, counts=list(rows))

    def as_json(self) -> str:
        """That of `counts`, in a quarter of the time."""
        about = Counts(query=self.query, exact=self.exact, counts=[]).model_dump_json(exclude={"counts"})
        return f'{about[:-1]},"counts":[{",".join(self._json_rows())}]}}'

    def _json_rows(self) -> Iterator[str]:
        since_us, until_us, place, sightings, likely, searched_us, photos = self.columns
        times = (_each(lambda us: f"{from_us(us):%Y-%m-%dT%H:%M:%SZ}", side) for side in (since_us, until_us))
        places = _each(lambda number: json.dumps(self.places[number]._asdict(), separators=(",", ":"))[1:-1], place)
        numbers = _each(str, sightings), _each(str, likely), _each(lambda us: str(us / 1e6), searched_us)
        return (
            f'{{"since":"{since}","until":"{until}",{where},'
            f'"sightings":{found},"likely":{fit},"searched_s":{seconds},"photos":{taken}}}'
            for since, until, where, found, fit, seconds, taken in zip(
                *times, places, *numbers, _each(str, photos), strict=True
            )
        )


def _each(convert: Callable[[int], Any], column: Numbers) -> list[Any]:
    """A column has few distinct values, which are converted once each."""
    distinct, which = np.unique(column, return_inverse=True)
    return list(np.array(list(map(convert, distinct.tolist())), object)[which].tolist())

"""What all queries share. Each joins the transaction that its thread is in, or else has one of its own."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy import ColumnElement, Row, Select, Table, func, select, true

from passerby.core.store import projections
from passerby.core.store import tables as t
from passerby.core.store.database import READ_DEADLINE_S

if TYPE_CHECKING:
    from passerby.core.store.store import Store

Record: TypeAlias = Row[*tuple[Any, ...]]
"""A row, with the fields that `tables.py` gives it."""
Wanted: TypeAlias = Select[*tuple[Any, ...]]
Condition: TypeAlias = ColumnElement[bool]
ROW, FEED, EVENT = t.sightings.c, t.feeds.c, t.events.c


def one_of(feed: ColumnElement[str], among: Wanted | None) -> Condition:
    """`among` selects the ids of feeds, and None stands for all."""
    return true() if among is None else feed.in_(among)


class Queries:
    def __init__(self, store: "Store") -> None:
        self._store = store

    def _rows(self, wanted: Wanted, deadline_s: float = READ_DEADLINE_S) -> Sequence[Record]:
        with self._store.read(deadline_s) as connection:
            return connection.execute(wanted).all()

    def _values(self, wanted: Wanted, deadline_s: float = READ_DEADLINE_S) -> list[Any]:
        return [row[0] for row in self._rows(wanted, deadline_s)]

    def _value(self, wanted: Wanted) -> Any | None:
        with self._store.read() as connection:
            return connection.scalar(wanted)

    def _drop(self, table: Table, *conditions: Condition) -> int:
        with self._store.write() as connection:
            return connection.execute(table.delete().where(*conditions)).rowcount


class Rows(Queries):
    """One table, whose rows are found by the values of their fields."""

    def __init__(self, store: "Store", table: Table) -> None:
        self._store, self._table, self._all = store, table, select(table)

    def find(self, **equal: object) -> Sequence[Record]:
        return self._rows(self._all.filter_by(**equal))

    def count_by_camera(self) -> dict[str, int]:
        rows = self._rows(select(self._table.c.camera, func.count()).group_by(self._table.c.camera))
        return {row[0]: row[1] for row in rows}

    def get(self, **equal: object) -> Record | None:
        return next(iter(self._rows(self._all.filter_by(**equal).limit(1))), None)


class OwnRows(Rows):
    """Of a table that stands apart from the log, and so is changed without an event."""

    def put(self, **row: object) -> None:
        with self._store.write() as connection:
            projections.put(connection, self._table, **row)

    def drop(self, **equal: object) -> int:
        return self._drop(self._table, *(self._table.c[name] == value for name, value in equal.items()))

    def drop_below(self, **least: int) -> int:
        return self._drop(self._table, *(self._table.c[name] < value for name, value in least.items()))

"""Runs the statements that every event needs straight on the driver, at a fraction of SQLAlchemy's cost a call."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from sqlalchemy import ClauseElement, Connection
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler


class _Prepared:
    def __init__(self, connection: Connection, statement: ClauseElement, names: Sequence[str]) -> None:
        dialect = connection.dialect
        compiled = statement.compile(dialect=dialect, column_keys=list(names))
        assert isinstance(compiled, SQLCompiler)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._sql, self._order = compiled.string, compiled.positiontup
        self._fixed = {name: bind.value for name, bind in binds.items() if not bind.required}
        converters = {name: bind.type.dialect_impl(dialect).bind_processor(dialect) for name, bind in binds.items()}
        self._converters: dict[str, Callable[[Any], Any]] = {name: f for name, f in converters.items() if f}
        self._cursor = connection.connection.cursor()
        self._error = dialect.loaded_dbapi.Error
        self._wrap = partial(DBAPIError.instance, self._sql, None, dbapi_base_err=self._error, dialect=dialect)

    def __call__(self, values: Mapping[str, Any]) -> Sequence[Any]:
        given = {**self._fixed, **values}
        for name, convert in self._converters.items():
            given[name] = convert(given[name])
        try:
            self._cursor.execute(self._sql, given if self._order is None else [given[name] for name in self._order])
            return self._cursor.fetchall() if self._cursor.description else ()
        except self._error as error:
            raise self._wrap(error) from error


def run(connection: Connection, statement: ClauseElement, /, **values: Any) -> Sequence[Any]:
    """`statement` must be a constant, since it is kept with the connection. Rows are the driver's plain tuples."""
    key, kept = (statement, *values), connection.info
    if key not in kept:
        kept[key] = _Prepared(connection, statement, list(values))
    rows: Sequence[Any] = kept[key](values)
    return rows

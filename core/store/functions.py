"""The few pieces of SQL that SQLite and PostgreSQL spell differently."""

import json
from functools import cache
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, FunctionElement, Insert, Select, Table, Text, cast, func, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from passerby.core.sdk.arrays import Numbers
from passerby.core.store import tables as t

PG_VECTOR = "ARRAY(SELECT (get_byte({0}, generate_series(0, length({0}) - 1)) # 128) - 128)::vector"


class _Spelt(FunctionElement[Any]):
    inherit_cache = True
    sqlite: ClassVar[str]
    postgresql: ClassVar[str]


@compiles(_Spelt)
def _spell(call: _Spelt, compiler: SQLCompiler, **options: Any) -> str:
    arguments = (compiler.process(each, **options | {"add_to_result_map": None}) for each in call.clauses)
    return str(getattr(call, compiler.dialect.name).format(*arguments))


class HexJoined(_Spelt):
    """The bytes of all rows, as one text of digits."""

    inherit_cache = True
    sqlite, postgresql = "group_concat(hex({}), '')", "string_agg(encode({}, 'hex'), '')"


class JsonField(_Spelt):
    """Of a text, by name. PostgreSQL refuses a whole document that holds a NUL anywhere."""

    inherit_cache = True
    sqlite, postgresql = "json_extract({}, '$.' || {})", r"(replace({}, E'\\u0000', E'\\ufffd')::json ->> {})"


class CosineDistance(_Spelt):
    """Between two vectors of signed bytes."""

    inherit_cache = True
    sqlite = "vec_distance_cosine(vec_int8({}), vec_int8({}))"
    postgresql = f"({PG_VECTOR} <=> {PG_VECTOR.format('{1}')})"


class _BlobBytes(_Spelt):
    inherit_cache = True
    sqlite, postgresql = "blobs.size_bytes", "length({})"


BLOB_BYTES = _BlobBytes(t.blobs.c.data)
"""The size of a row of `blobs`, without reading its data."""


class _Each(_Spelt):
    inherit_cache = True
    sqlite, postgresql = "json_each({})", "(SELECT unnest(translate({}, '[]', '{{}}')::bigint[]) AS value)"


def listed(numbers: Numbers) -> Select[Any]:
    """For `in_`. Many numbers travel as one text, since a row or parameter for each costs far more."""
    return select(_Each(json.dumps(numbers.tolist())).table_valued("value").c.value)


def joined(value: ColumnElement[Any]) -> ColumnElement[str]:
    """The values of all rows as one text, for `unlisted`."""
    return func.aggregate_strings(cast(value, Text), ",")


def unlisted(text: str | None) -> NDArray[np.int64]:
    return np.fromstring(text or "", np.int64, sep=",")


@cache
def upsert(table: Table, dialect: str) -> Insert:
    """A row takes the place of any that has its key."""
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    changes = {column.name: insert.excluded[column.name] for column in table.columns if not column.primary_key}
    statement: Insert = insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
    return statement

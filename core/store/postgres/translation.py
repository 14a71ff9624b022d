"""Says in PostgreSQL's words what the statements say in SQLite's."""

from typing import Any

from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Boolean, Function, Insert, Integer, Table, cast
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg
from sqlalchemy.types import NullType

REPLACE = "INSERT OR REPLACE "


class Translator(PGCompiler_psycopg):
    """SQLAlchemy calls `visit_NAME_func` for `func.NAME`."""

    def visit_insert(self, insert_stmt: Insert, *more: Any, **options: Any) -> str:
        sql: str = super().visit_insert(insert_stmt, *more, **options)  # type: ignore[no-untyped-call]
        if not sql.startswith(REPLACE):
            return sql
        table, quote = insert_stmt.table, self.preparer.quote
        assert isinstance(table, Table)
        key = ", ".join(quote(column.name) for column in table.primary_key)
        changes = ", ".join(f"{quote(column.name)} = excluded.{quote(column.name)}" for column in table.columns)
        return f"INSERT {sql.removeprefix(REPLACE)} ON CONFLICT ({key}) DO UPDATE SET {changes}"

    def visit_group_concat_func(self, call: Function[Any], **options: Any) -> str:
        value, *separator = call.clauses
        number = cast(value, Integer) if isinstance(value.type, Boolean) else value
        between = self.process(separator[0], **options) if separator else "','"
        return f"string_agg(({self.process(number, **options)})::text, {between})"

    def visit_hex_func(self, call: Function[Any], **options: Any) -> str:
        return f"encode({self._arguments(call, options)[0]}, 'hex')"

    def visit_min_func(self, call: Function[Any], **options: Any) -> str:
        arguments = self._arguments(call, options)
        return f"{'least' if arguments[1:] else 'min'}({', '.join(arguments)})"

    def visit_json_each_func(self, call: Function[Any], **options: Any) -> str:
        """Of a list of whole numbers."""
        return f"(SELECT unnest(translate({self._arguments(call, options)[0]}, '[]', '{{}}')::bigint[]) AS value)"

    def visit_json_extract_func(self, call: Function[Any], **options: Any) -> str:
        """Of a path such as `$.name`. It gives text, unless the call has a `type_`."""
        text, path = self._arguments(call, options)
        # The server refuses a whole document that holds a NUL anywhere.
        value = rf"(replace({text}, E'\\u0000', E'\\ufffd')::json ->> substr({path}, 3))"
        return value if isinstance(call.type, NullType) else f"{value}::{call.type.compile(self.dialect)}"

    def visit_vec_int8_func(self, call: Function[Any], **options: Any) -> str:
        (data,) = self._arguments(call, options)
        return f"ARRAY(SELECT (get_byte({data}, generate_series(0, length({data}) - 1)) # 128) - 128)::vector"

    def visit_vec_distance_cosine_func(self, call: Function[Any], **options: Any) -> str:
        return f"({' <=> '.join(self._arguments(call, options))})"

    def _arguments(self, call: Function[Any], options: dict[str, Any]) -> list[str]:
        return [self.process(argument, **options | {"add_to_result_map": None}) for argument in call.clauses]


class TextDumper(StrDumperUnknown):
    """PostgreSQL's text cannot hold a NUL, which a user's words may."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))

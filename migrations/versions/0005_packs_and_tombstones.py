"""SQLite keeps blobs in packs, watched folders expire, and erased files leave tombstones.

Copying every blob in this one transaction would need twice the disk. So it only sets their table aside, and
`Sqlite.finish_migration` empties that in small steps.
"""

import sqlalchemy as sa
from alembic import op

from passerby.core.store.packs import padded

revision = "0005"
down_revision = "0004"

NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("feeds", sa.Column("head", sa.Text))
    op.create_index("ix_feeds_head", "feeds", ["head", "kind", "finished"])
    _flag("feeds", "expires", "kind = 'live'", ["camera", "start_us"])
    _flag("shelved", "is_spent", "NOT EXISTS (SELECT 1 FROM blobs WHERE blobs.key = shelved.key)", ["key"])
    op.create_table(
        "erased_files",
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("feed", sa.Text, nullable=False),
        sa.Column("stamp", sa.Text),
        sa.Column("head", sa.Text, index=True),
        sa.Column("upload", sa.Text),
    )
    op.create_table(
        "sizes",
        sa.Column("sighting", NUMBER, primary_key=True, autoincrement=False),
        sa.Column("camera", sa.Text, nullable=False),
        sa.Column("end_us", sa.BigInteger, nullable=False, index=True),
        sa.Column("size_bytes", sa.BigInteger, nullable=False),
        sa.Index("ix_sizes_camera_end", "camera", "end_us"),
    )
    if op.get_bind().dialect.name == "sqlite":
        _make_packs()
        op.execute("DELETE FROM snapshots")
        for table, column in (("supports", "vector"), ("examples", "readings")):
            _pad(op.get_bind(), table, column)


def _flag(table: str, name: str, condition: str, indexed: list[str]) -> None:
    op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute(f"UPDATE {table} SET {name} = true WHERE {condition}")
    where = {"sqlite_where": sa.text(f"{name} = 1"), "postgresql_where": sa.text(name)}
    op.create_index(f"ix_{table}_{name}", table, indexed, **where)  # type: ignore[arg-type]


def _make_packs() -> None:
    op.rename_table("blobs", "unpacked")
    op.create_table(
        "packs", sa.Column("id", sa.Integer, primary_key=True), sa.Column("data", sa.LargeBinary, nullable=False)
    )
    op.create_table(
        "packed",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("sighting", sa.Text, nullable=False, index=True),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("pack", "start", "size_bytes")),
        sqlite_with_rowid=False,
    )
    op.execute(
        "CREATE VIEW blobs AS SELECT key, sighting, substr(data, start, size_bytes) AS data, size_bytes "
        "FROM packed LEFT JOIN packs ON id = pack"
    )


def _pad(connection: sa.Connection, table: str, column: str) -> None:
    """Emptying the table zeroes all its pages, with any old copies of its rows."""
    rows = [dict(row) for row in connection.execute(sa.text(f"SELECT * FROM {table}")).mappings()]
    op.execute(f"DELETE FROM {table}")
    for row in rows:
        connection.execute(sa.table(table, *map(sa.column, row)).insert(), row | {column: padded(row[column])})

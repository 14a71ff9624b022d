"""Opens the SQLite file, brings its tables up to date, and holds the statements that only SQLite knows."""

import platform
import sqlite3
from functools import cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

import sqlite_vec
from sqlalchemy import URL, Connection, Engine, Insert, Table, create_engine, event, inspect

from passerby.core.errors import DiskFullError, PasserbyError, StoreError

WAIT_FOR_WRITER_S = 60
FILE = "passerby.db"
KEPT_LOG_BYTES = 16 * 2**20
NO_ROOM = ("database or disk is full", "disk I/O error")
"""The second is what SQLite says of a quota, or when it cannot size its shared memory."""


def connect(path: Path) -> Engine:
    driver = sqlite3 if platform.machine() == "aarch64" else import_module("pysqlite3.dbapi2")
    # Transactions are begun by hand: the driver's own would leave reads and changes of schema outside them.
    arguments = {"timeout": WAIT_FOR_WRITER_S, "isolation_level": None, "check_same_thread": False}
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, module=driver, connect_args=arguments, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _record: object) -> None:
        connection.enable_load_extension(True)
        sqlite_vec.load(connection)
        connection.enable_load_extension(False)
        # It can be chosen only while the file is empty, and asking for it later would wait for the writer.
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            connection.execute("PRAGMA auto_vacuum=FULL")
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")
        connection.executescript(f"PRAGMA journal_size_limit={KEPT_LOG_BYTES}; PRAGMA temp_store=MEMORY")

    return engine


def explained(path: Path, cause: BaseException | None) -> StoreError:
    if str(cause) in NO_ROOM:
        return DiskFullError(f"{path}: the disk is full or cannot be written ({cause}). Free some space.")
    return StoreError(f"{path}: {cause}")


@cache
def replacing(table: Table) -> Insert:
    return table.insert().prefix_with("OR REPLACE")


def copy_into(engine: Engine, path: Path) -> None:
    """One snapshot, with no trace of what was deleted. Writers go on meanwhile."""
    with engine.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(path),))


def damage(connection: Connection) -> list[str]:
    return [line for line in connection.exec_driver_sql("PRAGMA integrity_check(5)").scalars() if line != "ok"]


def is_current(connection: Connection) -> bool:
    """Read from the migrations' file names, because importing Alembic would slow every command."""
    scripts = files("passerby.migrations").joinpath("versions").iterdir()
    known = sorted(script.name[:4] for script in scripts if script.name[:4].isdigit())
    if not inspect(connection).has_table("alembic_version"):
        return False
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision not in known:
        path = connection.engine.url.database
        raise PasserbyError(f"{path}: a newer passerby wrote this store (format {revision}). Upgrade passerby.")
    return bool(revision == known[-1])


def migrate(connection: Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "passerby.migrations:.")
    command.upgrade(settings, "head")

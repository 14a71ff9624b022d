"""Opens the SQLite file and brings its tables up to date."""

import platform
import sqlite3
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

import sqlite_vec
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect

from passerby.core.errors import PasserbyError

WAIT_FOR_WRITER_S = 60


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
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")

    return engine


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

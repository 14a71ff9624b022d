"""Run by `test_released`. Opens a store again and again, each time to be killed after a few more statements."""

import itertools
import os
import signal
import sys
from pathlib import Path

import alembic.command  # noqa: F401 (once, and not in each child)
from sqlalchemy import Engine, event

from passerby.core.store import sqlite
from passerby.core.store.store import Store

sqlite.REPACKED_BYTES = 20_000
for last in itertools.count(1, int(sys.argv[2])):
    if not os.fork():
        statements = itertools.count(1)
        event.listen(
            Engine,
            "after_cursor_execute",
            lambda *_: next(statements) == last and os.kill(os.getpid(), signal.SIGKILL),  # noqa: B023
        )
        store = Store(Path(sys.argv[1]))
        while store.blob_files.move():
            pass
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        sys.exit(status or last < 50)

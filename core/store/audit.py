"""The record of who searched, exported or watched for what."""

import getpass
import logging
import os
from contextlib import suppress

from passerby.core.errors import DiskFullError, StoreError
from passerby.core.store import tables as t
from passerby.core.store.store import Store, Writer, now_us

log = logging.getLogger(__name__)


def audit(store: Store, actor: str, action: str, detail: str) -> None:
    """A full disk stops no search. The row then goes to the log of messages, and waits in memory."""
    store.unaudited.append({"at_us": now_us(), "actor": actor, "action": action, "detail": detail})
    # The first failure gives up the disk's reserve.
    if not (catch_up(store) or catch_up(store)):
        log.warning("The disk is full, so this is not in the audit trail yet: %r", (actor, action, detail))


def catch_up(store: Store) -> bool:
    """Write the rows that wait. Says whether there was room."""
    rows = []
    with suppress(IndexError):
        while True:
            rows.append(store.unaudited.popleft())
    try:
        if rows:
            with store.write() as writer:
                writer.connection.execute(t.audit.insert(), rows)
    except StoreError as error:
        store.unaudited.extendleft(reversed(rows))
        if not isinstance(error, DiskFullError):
            raise
        return False
    return True


def note(writer: Writer, actor: str, action: str, detail: str) -> None:
    """In the transaction of the change itself."""
    writer.connection.execute(t.audit.insert().values(at_us=now_us(), actor=actor, action=action, detail=detail))


def local_actor() -> str:
    """The user of this process."""
    try:
        return f"local:{getpass.getuser()}"
    except (KeyError, OSError):  # A container's user may have no name.
        return f"local:{os.getuid()}"

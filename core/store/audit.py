"""The record of who searched, exported or watched for what."""

import getpass
import os

from passerby.core.store import tables as t
from passerby.core.store.store import Store, Writer, now_us


def audit(store: Store, actor: str, action: str, detail: str) -> None:
    with store.write() as writer:
        note(writer, actor, action, detail)


def note(writer: Writer, actor: str, action: str, detail: str) -> None:
    """In the transaction of the change itself."""
    writer.connection.execute(t.audit.insert().values(at_us=now_us(), actor=actor, action=action, detail=detail))


def local_actor() -> str:
    """The user of this process."""
    try:
        return f"local:{getpass.getuser()}"
    except (KeyError, OSError):  # A container's user may have no name.
        return f"local:{os.getuid()}"

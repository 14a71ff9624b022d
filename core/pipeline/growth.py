"""A recording that was indexed while it was still being written is replaced by its longer self."""

import hashlib
from pathlib import Path

from sqlalchemy import select

from passerby.core.store import tables as t
from passerby.core.store.events import FeedStarted
from passerby.core.store.store import Store

CHUNK_BYTES = 2**20


def earlier_parts(store: Store, started: FeedStarted) -> list[str]:
    """The feeds whose whole content this file begins with. A file that was overwritten has none."""
    if started.kind != "recording":
        return []
    here = select(t.feeds).filter_by(camera=started.camera, location=started.location)
    with store.read() as connection:
        rows = connection.execute(here.where(t.feeds.c.id != started.feed, t.feeds.c.stamp.is_not(None))).all()
    path = Path(started.location)
    # The middle of a stamp is the file's size at the time.
    return [row.id for row in rows if path.is_file() and _digest(path, int(row.stamp.split(":")[1])) == row.fingerprint]


def _digest(path: Path, size_bytes: int) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(min(CHUNK_BYTES, size_bytes - file.tell())):
            digest.update(chunk)
    return digest.hexdigest()

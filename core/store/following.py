"""Reads the log for outside followers, who may be limited to some cameras."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from passerby.core.store import tables as t

BATCH = 500


@dataclass(frozen=True)
class LogEntry:
    position: int
    type: str
    version: int
    recorded_us: int
    camera: str | None
    data: str
    """The event as stored, in JSON."""


def read_entries(
    connection: Connection, after: int, types: Collection[str], allowed: Collection[str] | None
) -> tuple[list[LogEntry], int]:
    """The next events of these types, or of any if none is named, and the position up to which the log was read.

    A limited follower gets only the events of its cameras' feeds and sightings, less what others did with them.
    """
    event = t.events.c
    of_sighting = select(t.sightings.c.camera).where(t.sightings.c.id == event.sighting).scalar_subquery()
    of_feed = select(t.feeds.c.camera).where(t.feeds.c.id == func.json_extract(event.data, "$.feed")).scalar_subquery()
    columns = event.position, event.type, event.version, event.recorded_us, func.coalesce(of_sighting, of_feed)
    rows = connection.execute(
        select(*columns, event.data).where(event.position > after).order_by(event.position).limit(BATCH)
    )
    entries = [LogEntry(*row) for row in rows]
    chosen = [entry for entry in entries if not types or entry.type in types]
    if allowed is not None:
        chosen = [e for e in chosen if e.camera in allowed and e.type.startswith(("feed.", "track.", "alert."))]
    return chosen, entries[-1].position if entries else after

"""Deletes events about feeds that no longer say anything. A rebuild gives the same tables without them."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, select

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.projections import drop
from passerby.core.store.store import Store

BATCH = 2000
SCAN_DEADLINE_S = 3600


def tidy_log(store: Store, horizons_us: Mapping[str, int]) -> None:
    """`horizons_us` says, for each live camera, before when nothing is kept."""
    with store.read(SCAN_DEADLINE_S) as connection:
        spent = _spent_feeds(connection, horizons_us)
        replaced = _sort_events(connection, spent)
    for first in range(0, len(replaced), BATCH):
        with store.write() as writer:
            drop(writer.connection, t.events, t.events.c.position.in_(replaced[first : first + BATCH]))
    for feed, positions in spent.items():
        with store.write() as writer:
            connection = writer.connection
            # With any that were appended since the log was read, such as an erasure's.
            later = (t.events.c.position > positions[-1]) & t.events.c.sighting.is_(None)
            drop(connection, t.events, later, t.events.c.type.startswith("feed."), t.events.c.data.contains(feed))
            for first in range(0, len(positions), BATCH):
                drop(connection, t.events, t.events.c.position.in_(positions[first : first + BATCH]))
            for column in (t.coverage.c.feed, t.blanks.c.feed, t.feeds.c.id):
                drop(connection, column.table, column == feed)


def _spent_feeds(connection: Connection, horizons_us: Mapping[str, int]) -> dict[str, list[int]]:
    """Connections to a camera that ended before its horizon, and of which no sighting is left."""
    feed = t.feeds.c
    last_us = select(func.max(t.coverage.c.until_us)).filter_by(feed=feed.id).scalar_subquery()
    has_sightings = select(t.sightings.c.number).filter_by(feed=feed.id).exists()
    empty = select(feed.id, feed.camera, func.coalesce(last_us, feed.start_us))
    rows = connection.execute(empty.where(feed.kind == "live", feed.finished, ~has_sightings))
    return {name: [] for name, camera, end_us in rows if end_us < horizons_us.get(camera, end_us)}


def _sort_events(connection: Connection, spent: Mapping[str, list[int]]) -> list[int]:
    """Gives the positions of events that a later one replaces, and adds those of spent feeds to their lists."""
    event, types = t.events.c, e.event_types()
    of_feeds = select(event.position, event.type, event.version, event.data).where(event.sighting.is_(None))
    latest: dict[tuple[object, ...], tuple[int, Any]] = {}
    replaced = []
    for position, kind, version, data in connection.execute(
        of_feeds.where(event.type.startswith("feed.")).order_by(event.position)
    ):
        this: Any = types[kind, version].model_validate_json(data)
        if this.feed in spent:
            spent[this.feed].append(position)
        elif isinstance(this, e.Covered | e.FeedBlanked):
            # Only a checkpoint replaces a checkpoint, and only a longer blank a blank.
            is_blank = isinstance(this, e.FeedBlanked)
            key = this.feed, this.since_offset_us, this.bars if isinstance(this, e.FeedBlanked) else this.checkpoint
            if key in latest and not (is_blank and latest[key][1] > this.until_offset_us):
                replaced.append(latest[key][0])
            latest[key] = position, this.until_offset_us
    return replaced

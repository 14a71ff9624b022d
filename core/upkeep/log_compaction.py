"""Deletes events about feeds that no longer say anything. A rebuild gives the same tables without them."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, func, select

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.feeds import COVERED_UNTIL_US
from passerby.core.store.projections import drop, put
from passerby.core.store.store import NEWEST, Store, place_kept

BATCH = 2000
FEEDS_AT_ONCE = 200
TIDIED, SEEN = "tidied", "tidying"
"""Rows of `followers`: where the log ended at the last run but one, and at the last.

What is still being extended was written between the two, so nothing earlier is read again.
"""


def tidy_log(store: Store, horizons_us: Mapping[str, int]) -> None:
    """`horizons_us` says, for each live camera, before when nothing is kept."""
    with store.read(SCAN_DEADLINE_S) as connection:
        seen, newest = place_kept(connection, SEEN) or 0, connection.scalar(NEWEST) or 0
        spent = _spent_feeds(connection, horizons_us)
        useless = _replaced(connection, place_kept(connection, TIDIED) or 0)
    for first in range(0, len(useless), BATCH):
        with store.write() as writer:
            drop(writer.connection, t.events, t.events.c.position.in_(useless[first : first + BATCH]))
    for first in range(0, len(spent), FEEDS_AT_ONCE):
        _forget(store, spent[first : first + FEEDS_AT_ONCE])
    if newest != seen:
        with store.write() as writer:
            for name, position in ((TIDIED, seen), (SEEN, newest)):
                put(writer.connection, t.followers, name=name, position=position)


def _forget(store: Store, feeds: list[str]) -> None:
    """Their events are looked for beforehand, so that writers do not wait for a reading of the whole log."""
    event = t.events.c
    theirs = _about_feeds() & func.json_extract(event.data, "$.feed").in_(feeds)
    with store.read(SCAN_DEADLINE_S) as connection:
        newest, positions = connection.scalar(NEWEST), connection.scalars(select(event.position).where(theirs)).all()
    with store.write() as writer:
        drop(writer.connection, t.events, event.position > newest, theirs)  # such as an erasure's
        for first in range(0, len(positions), BATCH):
            drop(writer.connection, t.events, event.position.in_(positions[first : first + BATCH]))
        for column in (t.coverage.c.feed, t.blanks.c.feed, t.feeds.c.id):
            drop(writer.connection, column.table, column.in_(feeds))


def _about_feeds() -> ColumnElement[bool]:
    return t.events.c.sighting.is_(None) & t.events.c.type.startswith("feed.")


def _spent_feeds(connection: Connection, horizons_us: Mapping[str, int]) -> list[str]:
    """Connections to a camera that ended before its horizon, and of which no sighting is left."""
    feed = t.feeds.c
    has_sightings = select(t.sightings.c.number).filter_by(feed=feed.id).exists()
    empty = select(feed.id, feed.camera, func.coalesce(COVERED_UNTIL_US, feed.start_us))
    rows = connection.execute(empty.where(feed.kind == "live", feed.finished, ~has_sightings))
    return [name for name, camera, end_us in rows if end_us < horizons_us.get(camera, end_us)]


def _replaced(connection: Connection, after: int) -> list[int]:
    """The positions of events that a later one replaces."""
    event, types = t.events.c, e.event_types()
    stretches = select(event.position, event.type, event.version, event.data).order_by(event.position)
    stretches = stretches.where(event.sighting.is_(None), event.type.in_([e.Covered.type, e.FeedBlanked.type]))
    latest: dict[tuple[object, ...], tuple[int, int]] = {}
    replaced = []
    for position, kind, version, data in connection.execute(stretches.where(event.position > after)):
        this = types[kind, version].model_validate_json(data)
        assert isinstance(this, e.Covered | e.FeedBlanked)
        # Only a checkpoint replaces a checkpoint, and only a longer blank a blank.
        key = this.feed, this.since_offset_us, this.bars if isinstance(this, e.FeedBlanked) else this.checkpoint
        if key in latest and not (isinstance(this, e.FeedBlanked) and latest[key][1] > this.until_offset_us):
            replaced.append(latest[key][0])
        latest[key] = position, this.until_offset_us
    return replaced

"""What erasure leaves in a feed: time that no longer counts as searched, and that an import may not fill again."""

import zlib
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, func, select

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.packing import LOOK
from passerby.core.store.store import Blob, Writer

EVERYONE, NOBODY = "*", ""
"""Values of `FeedBlanked.bars`. Any other names one track."""


def track_name(connection: Connection, number: int, detector: str) -> str:
    """The same whenever that detector finds the track again. It tells nothing about the person."""
    path = select(t.paths.c.looks).where(t.paths.c.sighting == number).order_by("position").limit(1)
    return f"{zlib.crc32((connection.scalar(path) or b'')[: LOOK.itemsize]):x} {detector}"


def blanks_of(connection: Connection, which: ColumnElement[bool]) -> Iterator[e.FeedBlanked]:
    """One for the time of each of these sightings, which bars that track alone."""
    row, feed = t.sightings.c, t.feeds.c
    spans = select(row.number, row.feed, feed.detector, row.start_us - feed.start_us, row.end_us - feed.start_us)
    for number, name, detector, since, until in connection.execute(spans.where(row.feed == feed.id, which)).all():
        bars = track_name(connection, number, detector)
        yield e.FeedBlanked(feed=name, since_offset_us=since, until_offset_us=until, bars=bars)


def append_unless_erased(writer: Writer, feed: str, events: Sequence[e.Event], blobs: Sequence[Blob]) -> None:
    """Someone may be erased while they are still in view, or be found again by a resumed import. They stay erased."""
    about = {event.sighting for event in events if isinstance(event, e.SightingEvent)}
    alive = set(writer.connection.scalars(select(t.sightings.c.id).where(t.sightings.c.id.in_(about))))
    alive |= {event.sighting for event in events if isinstance(event, e.TrackStarted)}
    kept = [event for event in events if not isinstance(event, e.SightingEvent) or event.sighting in alive]
    writer.append(kept, [blob for blob in blobs if blob.sighting in alive])
    if barred := _barred(writer.connection, feed, alive):
        writer.append(list(blanks_of(writer.connection, t.sightings.c.id.in_(barred))))
        writer.erase(t.sightings.c.id.in_(barred), "resumed")
    lost = [event for event in events if isinstance(event, e.Detected) and event.sighting not in alive]
    for event in lost:
        span = {"since_offset_us": event.looks[0][0], "until_offset_us": event.looks[-1][0]}
        writer.append([e.FeedBlanked(feed=feed, bars=NOBODY, **span)])


def _barred(connection: Connection, feed: str, sightings: Collection[str]) -> set[str]:
    """Another detector's tracks cannot be told from the erased one, so all that overlap it are barred."""
    row, blank, start_us = t.sightings.c, t.blanks.c, t.feeds.c.start_us
    overlaps = select(row.id, row.number, blank.bars, t.feeds.c.detector).where(
        t.feeds.c.id == feed,
        blank.feed == feed,
        func.length(blank.bars) > 0,
        row.id.in_(sightings),
        row.start_us <= start_us + blank.until_offset_us,
        row.end_us >= start_us + blank.since_offset_us,
    )
    return {
        sighting
        for sighting, number, bars, detector in (connection.execute(overlaps).all() if sightings else ())
        if bars.partition(" ")[2] != detector or bars == track_name(connection, number, detector)
    }

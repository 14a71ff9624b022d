"""Moves indexed files in time, without reading them again."""

from collections.abc import Sequence

from sqlalchemy import select

from passerby.core.errors import NotFoundError
from passerby.core.store import tables as t
from passerby.core.store.events import FeedRetimed
from passerby.core.store.segments import join_segments, part_segments
from passerby.core.store.store import Store, Writer


def retime(writer: Writer, moves: Sequence[FeedRetimed]) -> None:
    """Files that now meet others are joined to them, and those that no longer do are parted."""
    for move in moves:
        part_segments(writer, move.feed)
    writer.append(moves)
    for move in moves:
        join_segments(writer, move.feed)


def set_start(store: Store, location: str, start_us: int) -> int:
    """Say when the file at a path or URL began. Gives the number of feeds that were indexed from there."""
    with store.write() as writer:
        files = select(t.feeds.c.id).where(t.feeds.c.location == location, t.feeds.c.kind != "live")
        feeds = writer.connection.scalars(files).all()
        if not feeds:
            raise NotFoundError(f"{location} is not indexed. Give the path that a search shows as its source.")
        retime(writer, [FeedRetimed(feed=feed, start_us=start_us, clock_offset_us=None) for feed in feeds])
    return len(feeds)


def correct_clock(store: Store, camera: str, offset_us: int) -> int:
    """Give the files that were timed by a camera's clock this correction in place of the old. Says how many moved."""
    row = t.feeds.c
    with store.write() as writer:
        if not writer.connection.scalar(select(row.id).where(row.camera == camera).limit(1)):
            raise NotFoundError(f"Nothing is indexed for a camera named {camera!r}.")
        clocked = select(row.id, row.start_us - row.clock_offset_us)
        feeds = writer.connection.execute(clocked.where(row.camera == camera, row.clock_offset_us != offset_us)).all()
        retime(writer, [FeedRetimed(feed=id_, start_us=us + offset_us, clock_offset_us=offset_us) for id_, us in feeds])
    return len(feeds)

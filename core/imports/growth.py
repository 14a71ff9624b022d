"""A recording that was indexed while it was being written stays one feed, which goes on when the file has grown."""

from pathlib import Path

from sqlalchemy import select

from passerby.core.errors import SourceError
from passerby.core.passwords import shown
from passerby.core.sdk import Feed
from passerby.core.sdk.folders import first_part
from passerby.core.store import tables as t
from passerby.core.store.events import FeedGrown
from passerby.core.store.store import Store


def earlier_part(store: Store, feed: Feed) -> str | None:
    """The fingerprint of an indexed file that this new one begins with. One that was overwritten has none."""
    if feed.kind != "recording" or feed.stamp is None:
        return None
    row = t.feeds.c
    here = select(row.fingerprint, row.stamp).where(row.location == shown(feed.location), row.stamp.is_not(None))
    with store.read() as connection:
        if connection.scalar(select(row.id).filter_by(fingerprint=feed.fingerprint)):
            return None
        stamps = dict(connection.execute(here).all())
    try:
        return first_part(Path(feed.location), stamps) if stamps else None
    except OSError as error:
        raise SourceError(f"{error.strerror}. Check the path, its permissions and the disk.") from None


def grow(store: Store, part: str, feed: Feed) -> None:
    """It is then like an import that was interrupted, so what was erased or put into a case stays so."""
    row = t.feeds.c
    either = select(row.fingerprint, row.id).where(row.fingerprint.in_([part, feed.fingerprint]))
    with store.write() as writer:
        feeds = dict(writer.connection.execute(either).all())
        if feeds.keys() == {part}:  # Another import may have come first.
            writer.append([FeedGrown(feed=feeds[part], fingerprint=feed.fingerprint, stamp=feed.stamp)])

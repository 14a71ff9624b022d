"""Recognises a file that is indexed already, when it has moved or grown, or is a copy that was cut short.

All of these are one feed, so that what was erased from it or made of it holds for each.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from passerby.core.errors import SourceError
from passerby.core.passwords import path_of, shown
from passerby.core.sdk import Feed, archives
from passerby.core.sdk.folders import first_part, size_in, stamp_of
from passerby.core.store import events as e
from passerby.core.store.queries.base import Record
from passerby.core.store.queries.erased_spans import concealed
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

HEAD_BYTES = 2**14


def head_of(feed: Feed) -> str | None:
    """What a recording has in common with its shorter and longer copies."""
    if feed.kind != "recording" or feed.stamp is None:
        return None
    with suppress(OSError), archives.open_file(Path(feed.location)) as file:
        if len(data := file.read(HEAD_BYTES)) == HEAD_BYTES:
            return hashlib.sha256(data).hexdigest()[:32]
    return None


def has_stamp(location: str, stamp: str | None) -> bool:
    with suppress(OSError):
        return stamp is not None and stamp_of(path_of(location)) == stamp
    return False


class Copies:
    """Of one file, while its lock is held."""

    def __init__(self, store: Store, feed: Feed, head: str | None, viewer: Viewer) -> None:
        self._store, self._feed, self._head, self._viewer = store, feed, head, viewer
        self._location = shown(feed.location)

    def grow(self) -> Record | None:
        """Make the feed of a shorter copy this file's, and give it. It is then like an import that was interrupted."""
        store, feed = self._store, self._feed
        if not (row := self._longest_beginning(self._alike())):
            return None
        grown = e.FeedGrown(feed=row.id, fingerprint=feed.fingerprint, stamp=feed.stamp, head=self._head)
        moved = [e.FeedMoved(feed=row.id, location=self._location)] if row.location != self._location else []
        store.append([grown, *moved])
        if (upload := store.uploads.id_of(row.location)) and not store.uploads.feeds(upload):
            store.uploads.remove(upload)
        return store.feeds.get(id=row.id)

    def is_part_of_another(self) -> bool:
        own = {self._feed.fingerprint or "": self._feed.stamp or ""}
        for row in self._alike():
            with suppress(OSError):
                if first_part(path_of(self._store.uploads.current(row.location)), own) and self._is_there(row):
                    return True
        return False

    def tombstone(self) -> Record | None:
        """Of this file or a shorter or longer copy, if its feed is gone."""
        files, feeds = self._store.erased_files, self._store.feeds
        if same := files.get(fingerprint=concealed(self._feed.fingerprint or "")):
            return same if same.upload or not feeds.get(id=same.feed) else None
        alike = files.find(head=self._head) if self._head else ()
        alike = [row for row in alike if self._is_same_kind(row) and not feeds.get(id=row.feed)]
        # A longer one is gone and cannot be compared, so its first bytes must do.
        longer = (row for row in alike if size_in(row.stamp) > size_in(self._feed.stamp or ""))
        return self._longest_beginning(alike) or next(longer, None)

    def follow(self, earlier: Record) -> bool:
        """Note where a file is now. False for a copy, whose original is still in its place."""
        store, stamp = self._store, self._feed.stamp
        # An upload would bring back the pictures of those who were erased.
        shows_erased = store.uploads.id_of(self._location) and store.erased_spans.barring(earlier.id)
        if store.uploads.current(earlier.location) != self._location and (shows_erased or self._is_there(earlier)):
            return False
        if (earlier.location, earlier.stamp) != (self._location, stamp or earlier.stamp):
            store.append([e.FeedMoved(feed=earlier.id, location=self._location, stamp=stamp)])
        return True

    def _is_there(self, row: Record) -> bool:
        """Another file may have taken its place."""
        location = self._store.uploads.current(row.location)
        if "://" in location or has_stamp(location, row.stamp):
            return True
        with suppress(OSError):
            return bool(
                first_part(path_of(location), {row.fingerprint: row.stamp})
                if row.stamp
                else stamp_of(path_of(location))
            )
        return False

    def _alike(self) -> list[Record]:
        if self._feed.kind != "recording" or self._feed.stamp is None:
            return []
        rows = self._store.feeds.beginning_alike(self._head, self._location)
        return [row for row in rows if self._viewer.sees(row.camera) and self._is_same_kind(row)]

    def _is_same_kind(self, row: Record) -> bool:
        """Whatever follows the digest of the content, such as the stream, must be the same too."""
        return bool(row.fingerprint.partition("\n")[2] == (self._feed.fingerprint or "").partition("\n")[2])

    def _longest_beginning(self, rows: Sequence[Record]) -> Record | None:
        try:
            part = first_part(Path(self._feed.location), {row.fingerprint: row.stamp for row in rows}) if rows else None
        except OSError as error:
            raise SourceError(f"{error.strerror}. Check the path, its permissions and the disk.") from None
        return next((row for row in rows if row.fingerprint == part), None)

"""Knows the files that earlier runs have dealt with, so that none is read again only for its fingerprint."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from passerby.core.errors import DiskFullError
from passerby.core.imports.copies import has_stamp
from passerby.core.passwords import shown
from passerby.core.sdk import Feed
from passerby.core.sdk.arrays import batches
from passerby.core.sdk.folders import stream_of
from passerby.core.store.store import Store

AT_ONCE = 500


@dataclass(frozen=True)
class DoneBefore:
    feed: str
    """That it is, or repeats."""
    passed_over_as: str | None = None


class UntouchedFiles:
    """Of one run. A file that only repeats a feed, as a copy does, has a row in `repeats`."""

    def __init__(self, store: Store) -> None:
        self._store, self._repeats = store, list[tuple[Feed, str, str | None]]()

    def among(self, locations: Sequence[str]) -> dict[str, DoneBefore]:
        """A repeat counts only while its original is untouched too, since it may have to take its place."""
        found = {location: DoneBefore(feed) for location, feed in self._indexed(locations).items()}
        others = {_place(location): location for location in locations if location not in found}
        for places in batches(list(others), AT_ONCE):
            for row in self._store.feeds.repeats_at(places):
                if has_stamp(shown(others[row.place]), row.stamp) and has_stamp(row.location, row.original_stamp):
                    found[others[row.place]] = DoneBefore(row.feed, row.passed_over_as)
        return found

    def note_repeat(self, repeat: Feed, original: str, passed_over_as: str | None = None) -> None:
        """`original` is a location, which may be indexed only later in the run."""
        if repeat.stamp and repeat.streams == 1 and not self._store.uploads.id_of(shown(repeat.location)):
            self._repeats.append((repeat, original, passed_over_as))

    def save(self) -> None:
        if feeds := self._indexed([original for _, original, _ in self._repeats]):
            with suppress(DiskFullError), self._store.write():
                for repeat, original, kind in self._repeats:
                    if original in feeds:
                        row = {"stamp": repeat.stamp, "feed": feeds[original], "passed_over_as": kind}
                        self._store.repeats.put(place=_place(repeat.location), **row)

    def _indexed(self, locations: Sequence[str]) -> dict[str, str]:
        """Their feeds. Only a file itself can tell whether each of several streams has one."""
        given, feeds, several = {shown(location): location for location in locations}, dict[str, str](), set[str]()
        for some in batches(list(given), AT_ONCE):
            rows = [row for row in self._store.feeds.at_any(some) if has_stamp(row.location, row.stamp)]
            feeds |= {row.location: row.id for row in rows if row.finished}
            several |= {row.location for row in rows if stream_of(row.fingerprint)}
        return {given[location]: feed for location, feed in feeds.items() if location not in several}


def _place(location: str) -> str:
    return hashlib.sha256(shown(location).encode()).hexdigest()[:32]

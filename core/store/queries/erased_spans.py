"""What erasure leaves in a feed: time that no longer counts as searched, and that an import may not fill again."""

import zlib
from collections.abc import Collection, Sequence

from sqlalchemy import func, select

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.events import Blob
from passerby.core.store.packing import LOOK
from passerby.core.store.queries.base import FEED, ROW, Condition, Queries

EVERYONE, NOBODY = "*", ""
"""Values of `FeedBlanked.bars`. Any other names one track."""


class ErasedSpans(Queries):
    def of(self, which: Condition) -> list[e.FeedBlanked]:
        """One for the time of each of these sightings, which bars that track alone."""
        spans = select(ROW.number, ROW.feed, FEED.detector, ROW.start_us - FEED.start_us, ROW.end_us - FEED.start_us)
        return [
            e.FeedBlanked(feed=feed, since_offset_us=since, until_offset_us=until, bars=self._track(number, detector))
            for number, feed, detector, since, until in self._rows(spans.where(ROW.feed == FEED.id, which))
        ]

    def append_unless_erased(self, feed: str, events: Sequence[e.Event], blobs: Sequence[Blob]) -> None:
        """Someone may be erased while still in view, or be found again by a resumed import. They stay erased."""
        store, about = self._store, {event.sighting for event in events if isinstance(event, e.SightingEvent)}
        alive = set(self._values(select(ROW.id).where(ROW.id.in_(about))))
        alive |= {event.sighting for event in events if isinstance(event, e.TrackStarted)}
        kept = [event for event in events if not isinstance(event, e.SightingEvent) or event.sighting in alive]
        store.append(kept, [blob for blob in blobs if blob.sighting in alive])
        tracked = {event.sighting for event in kept if isinstance(event, e.Detected)}
        if tracked and (barred := self._barred(feed, tracked)):
            store.append(self.of(ROW.id.in_(barred)))
            store.erasure.erase(ROW.id.in_(barred), "resumed")
        for event in events:
            if isinstance(event, e.Detected) and event.sighting not in alive:
                span = {"since_offset_us": event.looks[0][0], "until_offset_us": event.looks[-1][0]}
                store.append([e.FeedBlanked(feed=feed, bars=NOBODY, **span)])

    def _track(self, number: int, detector: str) -> str:
        """The same whenever that detector finds the track again. It tells nothing about the person."""
        path = select(t.paths.c.looks).filter_by(sighting=number).order_by("position").limit(1)
        return f"{zlib.crc32((self._value(path) or b'')[: LOOK.itemsize]):x} {detector}"

    def _barred(self, feed: str, sightings: Collection[str]) -> set[str]:
        """Another detector's tracks cannot be told from the erased one, so all that overlap it are barred."""
        blank = t.blanks.c
        overlaps = select(ROW.id, ROW.number, blank.bars, FEED.detector).where(FEED.id == feed, blank.feed == feed)
        overlaps = overlaps.where(func.length(blank.bars) > 0, ROW.id.in_(sightings))
        overlaps = overlaps.where(ROW.start_us <= FEED.start_us + blank.until_offset_us)
        overlaps = overlaps.where(ROW.end_us >= FEED.start_us + blank.since_offset_us)
        return {
            sighting
            for sighting, number, bars, detector in self._rows(overlaps)
            if bars.partition(" ")[2] != detector or bars == self._track(number, detector)
        }

"""What erasure leaves in a feed: time that no longer counts as searched, and that an import may not fill again."""

import hashlib
import zlib
from collections.abc import Collection, Sequence

from sqlalchemy import func, select

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.events import Blob
from passerby.core.store.packing import LOOK
from passerby.core.store.queries.base import FEED, ROW, Condition, Queries, Record
from passerby.core.store.removals import Removal

EVERYONE, NOBODY = "*", ""
"""Values of `FeedBlanked.bars`. Any other is a `track_name`."""
BLANK = t.blanks.c
BARS_SOMEONE = func.length(BLANK.bars) > 0
FIRST_LOOKS = select(t.paths.c.looks).filter_by(sighting=ROW.number).order_by("position").limit(1).scalar_subquery()
UPLOADS_OWED = "uploads to check"
"""The row of `followers` that is there while an upload may have lost its last sighting."""


NO_UPLOAD = "none"
"""The `upload` of a tombstone for a live sighting that its recorder also keeps, and might be imported from there."""


def concealed(fingerprint: str) -> str:
    """As a tombstone has it. A URL would say too much."""
    return hashlib.sha256(fingerprint.encode()).hexdigest() if "://" in fingerprint else fingerprint


def track_name(packed_looks: bytes | None, detector: str) -> str:
    """The same whenever that detector finds the track again in the same way. It tells nothing about the person."""
    return f"{zlib.crc32((packed_looks or b'')[: LOOK.itemsize]):x} {detector}"


class ErasedSpans(Queries):
    def of(self, which: Condition) -> list[e.FeedBlanked]:
        """One for the time of each of these sightings, which bars that track alone."""
        spans = select(FIRST_LOOKS, ROW.feed, FEED.detector, ROW.start_us - FEED.start_us, ROW.end_us - FEED.start_us)
        return [
            e.FeedBlanked(feed=feed, since_offset_us=since, until_offset_us=until, bars=track_name(looks, detector))
            for looks, feed, detector, since, until in self._rows(spans.where(ROW.feed == FEED.id, which))
        ]

    def barring(self, feed: str) -> list[e.FeedBlanked]:
        rows = self._rows(select(t.blanks).where(BLANK.feed == feed, BARS_SOMEONE))
        return [e.FeedBlanked.model_validate(row._asdict()) for row in rows]

    def add(self, blanks: Sequence[e.FeedBlanked]) -> None:
        """Those that a user asked for, which outlive a restore."""
        with self._store.write():
            self._store.append(blanks)
            self._store.removals.add(map(self._removal, blanks))
            self._store.followers.put(name=UPLOADS_OWED, position=self._store.position())

    def bar_linked(self, which: Condition) -> None:
        """Keep out the footage that another system holds of these live sightings."""
        link = func.coalesce(ROW.clip_url, ROW.clipless_url)
        links = select(ROW.feed, link).where(which, link.is_not(None), FEED.id == ROW.feed)
        rows = self._rows(links.where(FEED.kind == "live"))
        files = [e.FileErased(feed=feed, fingerprint=concealed(url), upload=NO_UPLOAD) for feed, url in rows]
        self._store.append(files)
        self._store.removals.add(Removal(file=file) for file in files)

    def so_far(self) -> list[Removal]:
        """Earlier versions also barred a sighting in a case, so that it was not found a second time."""
        held = {(each.feed, each.bars) for each in self.of(ROW.number.in_(select(t.case_items.c.sighting)))}
        blanks = (e.FeedBlanked(**row._asdict()) for row in self._rows(select(t.blanks).where(BARS_SOMEONE)))
        files = [Removal(file=e.FileErased(**row._asdict())) for row in self._store.erased_files.find()]
        return files + [self._removal(blank) for blank in blanks if (blank.feed, blank.bars) not in held]

    def replace_feeds(self, feeds: Sequence[Record], upload: str) -> None:
        """By tombstones, which keep their blanks."""
        with self._store.write():
            self._store.log.forget([feed.id for feed in feeds], but_blanks=True)
            self._store.append(files := [file for feed in feeds if (file := tombstone_of(feed, upload))])
            self._store.removals.add(Removal(file=file) for file in files)

    def erase_again(self, removal: Removal) -> None:
        """In an older copy of the store, which may know the file by another id or analysis, or not at all."""
        store, file, blank = self._store, removal.file, removal.blank
        same = file and store.feeds.get(fingerprint=file.fingerprint)
        if file and file.upload and same and (upload := store.uploads.id_of(same.location)):
            store.erasure.erase(ROW.feed == same.id, "asked")
            store.uploads.forget(upload, [same])
            return
        feed = same or (blank and store.feeds.get(id=blank.feed))
        if file and not feed and not store.erased_files.get(fingerprint=file.fingerprint, **_refusing(file)):
            store.append([file])
        if not blank or not (feed or file):
            return
        blank = blank.model_copy(update={"feed": feed.id}) if feed else blank
        is_new = not self._value(select(BLANK.feed).filter_by(**blank.model_dump()))
        store.append([blank] if is_new else [])
        if feed and (is_new or blank.bars == EVERYONE):
            store.erasure.erase(ROW.id.in_(self._meant(feed, blank, removal.others or ())), "asked")
            store.followers.put(name=UPLOADS_OWED, position=store.position())

    def append_unless_erased(self, feed: str, events: Sequence[e.Event], blobs: Sequence[Blob]) -> None:
        """Someone may be erased while still in view, and a time before an import has reached it. They stay erased."""
        store, about = self._store, {event.sighting for event in events if isinstance(event, e.SightingEvent)}
        alive = set(self._values(select(ROW.id).where(ROW.id.in_(about))))
        alive |= {event.sighting for event in events if isinstance(event, e.TrackStarted)}
        alive |= {x.sighting for x in events if isinstance(x, e.NotRecognised) and not store.unexplained.is_erased(x)}
        kept = [event for event in events if not isinstance(event, e.SightingEvent) or event.sighting in alive]
        store.append(kept, [blob for blob in blobs if blob.sighting in alive])
        tracked = {event.sighting for event in kept if isinstance(event, e.Detected)}
        if tracked and (barred := self._in_erased_time(feed, tracked)):
            store.append(self.of(ROW.id.in_(barred)))
            store.erasure.erase(ROW.id.in_(barred), "resumed")
        for event in events:
            if isinstance(event, e.Detected) and event.sighting not in alive:
                span = {"since_offset_us": event.looks[0][0], "until_offset_us": event.looks[-1][0]}
                store.append([e.FeedBlanked(feed=feed, bars=NOBODY, **span)])

    def _meant(self, feed: Record, blank: e.FeedBlanked, others: Collection[str]) -> list[str]:
        """The track that it names. If the file was analysed in another way, any but the `others` may be the one."""
        tracks = self._tracks_in(feed, blank)
        named = [sighting for sighting, name in tracks.items() if name == blank.bars]
        is_sure = named or (feed.kind == "live" and blank.bars != EVERYONE)
        return named if is_sure else [sighting for sighting, name in tracks.items() if name not in others]

    def _tracks_in(self, feed: Record, blank: e.FeedBlanked) -> dict[str, str]:
        spans = select(ROW.id, FIRST_LOOKS, ROW.start_us - feed.start_us, ROW.end_us - feed.start_us)
        since_us, until_us = feed.start_us + blank.since_offset_us, feed.start_us + blank.until_offset_us
        rows = self._rows(spans.where(ROW.feed == feed.id, ROW.end_us >= since_us, ROW.start_us <= until_us))
        return {name: track_name(looks, feed.detector) for name, looks, *span in rows if blank.overlaps(*span)}

    def _removal(self, blank: e.FeedBlanked) -> Removal:
        if not (feed := self._store.feeds.get(id=blank.feed)):
            file = self._store.erased_files.get(feed=blank.feed)
            return Removal(blank=blank, file=e.FileErased(**file._asdict()) if file else None)
        names = self._tracks_in(feed, blank).values() if blank.bars != EVERYONE and feed.kind != "live" else ()
        return Removal(
            blank=blank, file=tombstone_of(feed, None), others=tuple(sorted({*names} - {blank.bars})) or None
        )

    def _in_erased_time(self, feed: str, sightings: Collection[str]) -> list[str]:
        blanks = select(t.blanks).filter_by(feed=feed, bars=EVERYONE)
        if not (erased := [e.FeedBlanked(**row._asdict()) for row in self._rows(blanks)]):
            return []
        spans = select(ROW.id, ROW.start_us - FEED.start_us, ROW.end_us - FEED.start_us).where(FEED.id == ROW.feed)
        rows = self._rows(spans.where(ROW.id.in_(sightings)))
        return [sighting for sighting, *span in rows if any(blank.overlaps(*span) for blank in erased)]


def tombstone_of(feed: Record, upload: str | None) -> e.FileErased | None:
    """A camera's time cannot be analysed again."""
    if not feed.fingerprint:
        return None
    return e.FileErased(
        feed=feed.id, fingerprint=concealed(feed.fingerprint), stamp=feed.stamp, head=feed.head, upload=upload
    )


def _refusing(file: e.FileErased) -> dict[str, str]:
    return {"upload": file.upload} if file.upload else {}

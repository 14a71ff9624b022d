"""Decides what a file's camera, time and detector are, and where its analysis starts.

A recording that was indexed while it was being written stays one feed, which goes on when the file has grown.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from passerby.core.config import Camera
from passerby.core.errors import SourceError
from passerby.core.imports.inputs import InputFile
from passerby.core.imports.manifest import Overrides
from passerby.core.passwords import path_of, shown
from passerby.core.sdk import Feed
from passerby.core.sdk.folders import content_of, first_part, stamp_of, stream_of, with_stream
from passerby.core.store import events as e
from passerby.core.store.queries.base import Record
from passerby.core.store.queries.joins import EDGE_US
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer


@dataclass(frozen=True)
class IndexOptions:
    known: Overrides
    """For every file. A row of a manifest overrules it."""
    again: bool
    viewer: Viewer


@dataclass(frozen=True)
class Plan:
    started: e.FeedStarted
    resume_us: int = 0
    resumes: bool = False
    """Whether it goes on with an interrupted run, on the same terms."""
    again: bool = False

    def begin(self, store: Store) -> None:
        """Drop what an earlier run found in the part that is about to be analysed."""
        started = self.started
        since_us = started.start_us + self.resume_us if self.resume_us else None
        with store.write():
            if held := store.erasure.held_from(started.feed, since_us):
                self._keep(store, held)
            store.erasure.erase_from(started.feed, since_us, "resumed" if self.resume_us else "replaced")
            if self.resume_us:
                store.append([e.FeedRewound(feed=started.feed, offset_us=self.resume_us)])
            else:
                store.append([started, e.BlanksLifted(feed=started.feed)] if self.again else [started])

    def _keep(self, store: Store, held: Sequence[Record]) -> None:
        """Sightings in a case stay. One that was complete is not recorded a second time."""
        if not self.resumes:
            raise SourceError(
                f"indexing it anew would replace sightings that are in a case ({', '.join(row.id for row in held)}). "
                "Take them out of the case first. `passerby retime` corrects a time without replacing them."
            )
        # Someone who was in view where a file ended may go on in what it has gained since.
        last_us = store.feeds.find(id=self.started.feed)[0].last_us or 0
        store.erasure.bar_starts([row.id for row in held if row.ended and row.end_us + EDGE_US < last_us])
        store.append([e.TrackEnded(sighting=row.id) for row in held if not row.ended])


def is_done(store: Store, item: InputFile, options: IndexOptions) -> bool:
    """Whether the file is indexed, and untouched since. That spares reading all of it for its fingerprint."""
    if options.again or item.known.start_us is not None:
        return False
    location = shown(item.location)
    # Only the file itself can tell whether each of several streams has its feed.
    rows = [row for row in store.feeds.find(location=location) if _has_stamp(location, row.stamp)]
    return any(row.finished for row in rows) and not any(stream_of(row.fingerprint) for row in rows)


def _has_stamp(location: str, stamp: str | None) -> bool:
    try:
        return stamp is not None and stamp_of(path_of(location)) == stamp
    except OSError:
        return False


def make_plan(
    item: InputFile, feed: Feed, earlier: Record | None, options: IndexOptions, cameras: Mapping[str, Camera]
) -> Plan:
    """`earlier` is the file's row of `feeds`. What the user does not set stays as it is there."""
    chosen = options.known.fields() | item.known.fields()
    if earlier:
        fields = earlier._asdict() | {"feed": earlier.id}
    else:
        fields = vars(feed) | {"feed": secrets.token_hex(8), "camera": feed.camera or item.camera}
    settings = cameras.get(str(chosen.get("camera", fields["camera"])), Camera())
    if settings.detector:
        chosen.setdefault("detector", settings.detector)
    set_by_user = earlier and not earlier.start_is_guess and earlier.clock_offset_us is None
    if "start_us" in chosen:
        chosen |= {"start_is_guess": False, "clock_offset_us": None}
    elif not set_by_user and (not feed.start_is_guess or (feed.start_is_on_clock and (options.again or not earlier))):
        offset_us, is_guess = settings.clock_offset_us, feed.start_is_guess
        chosen |= {"start_us": feed.start_us + offset_us, "start_is_guess": is_guess, "clock_offset_us": offset_us}
    resumes = earlier and not options.again and all(fields[name] == chosen[name] for name in chosen)
    # A copy does not take the place of a file that is still there, which may be an upload that erasure must find.
    is_there = earlier and _has_stamp(earlier.location, earlier.stamp)
    place = {"source": feed.source} | ({} if is_there else {"location": shown(feed.location), "stamp": feed.stamp})
    started = e.FeedStarted.model_validate(fields | chosen | place)
    return Plan(started, fields["resume_offset_us"] if resumes else 0, bool(resumes), options.again)


def earlier_part(store: Store, feed: Feed) -> str | None:
    """The fingerprint of an indexed file that this new one begins with. One that was overwritten has none."""
    if feed.kind != "recording" or feed.stamp is None:
        return None
    if store.feeds.get(fingerprint=feed.fingerprint):
        return None
    rows = (row for row in store.feeds.find(location=shown(feed.location)) if row.stamp)
    stamps = {
        row.fingerprint: row.stamp
        for row in rows
        if row.fingerprint == with_stream(content_of(row.fingerprint) or "", feed.stream)
    }
    try:
        return first_part(Path(feed.location), stamps) if stamps else None
    except OSError as error:
        raise SourceError(f"{error.strerror}. Check the path, its permissions and the disk.") from None


def grow(store: Store, part: str, feed: Feed) -> None:
    """It is then like an import that was interrupted, so what was erased or put into a case stays so."""
    with store.write():
        # Another import may have come first.
        if (row := store.feeds.get(fingerprint=part)) and not store.feeds.get(fingerprint=feed.fingerprint):
            store.append([e.FeedGrown(feed=row.id, fingerprint=feed.fingerprint, stamp=feed.stamp)])

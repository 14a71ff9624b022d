"""Decides what a file's camera, time and detector are, and where its analysis starts."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, func, select

from passerby.core.config import Camera
from passerby.core.errors import SourceError
from passerby.core.imports.inputs import InputFile
from passerby.core.imports.manifest import Overrides
from passerby.core.passwords import path_of, shown
from passerby.core.sdk import Feed
from passerby.core.sdk.folders import stamp_of
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.erased_spans import blanks_of
from passerby.core.store.segments import EDGE_US, part_segments
from passerby.core.store.store import Store, Writer, in_a_case


@dataclass(frozen=True)
class IndexOptions:
    known: Overrides
    """For every file. A row of a manifest overrules it."""
    again: bool = False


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
        stale = t.sightings.c.feed == started.feed
        if self.resume_us:
            stale &= t.sightings.c.start_us >= started.start_us + self.resume_us
        with store.write() as writer:
            if held := writer.connection.execute(select(t.sightings).where(stale, in_a_case())).all():
                self._keep(writer, held)
                stale &= ~in_a_case()
            # Erasing a piece would take the pieces in other files with it.
            if writer.connection.scalar(select(t.sightings.c.id).where(stale, t.sightings.c.whole.is_not(None))):
                part_segments(writer, started.feed)
            if self.resume_us:
                writer.erase(stale, "resumed")
                writer.append([e.FeedRewound(feed=started.feed, offset_us=self.resume_us)])
            else:
                writer.erase(stale, "replaced")
                writer.append([started, e.BlanksLifted(feed=started.feed)] if self.again else [started])

    def _keep(self, writer: Writer, held: Sequence[Row[Any]]) -> None:
        """Sightings in a case stay. One that was complete is not recorded a second time."""
        if not self.resumes:
            raise SourceError(
                f"indexing it anew would replace sightings that are in a case ({', '.join(row.id for row in held)}). "
                "Take them out of the case first. `passerby retime` corrects a time without replacing them."
            )
        # Someone who was in view where a file ended may go on in what it has gained since.
        last_us = writer.connection.scalar(select(func.max(t.coverage.c.until_us)).filter_by(feed=self.started.feed))
        gone = [row.id for row in held if row.ended and row.end_us + EDGE_US < (last_us or 0)]
        complete = blanks_of(writer.connection, t.sightings.c.id.in_(gone))
        writer.append([blank.model_copy(update={"until_offset_us": blank.since_offset_us}) for blank in complete])
        writer.append([e.TrackEnded(sighting=row.id) for row in held if not row.ended])


def is_done(store: Store, item: InputFile, options: IndexOptions) -> bool:
    """Whether the file is indexed, and untouched since. That spares reading all of it for its fingerprint."""
    if options.again or item.known.start_us is not None:
        return False
    location = shown(item.location)
    with store.read() as connection:
        stamps = connection.scalars(select(t.feeds.c.stamp).filter_by(location=location, finished=True)).all()
    return any(_has_stamp(location, stamp) for stamp in stamps)


def _has_stamp(location: str, stamp: str | None) -> bool:
    try:
        return stamp is not None and stamp_of(path_of(location)) == stamp
    except OSError:
        return False


def make_plan(
    item: InputFile, feed: Feed, earlier: Row[Any] | None, options: IndexOptions, cameras: Mapping[str, Camera]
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
    elif not feed.start_is_guess and not set_by_user:
        offset_us = settings.clock_offset_us
        chosen |= {"start_us": feed.start_us + offset_us, "start_is_guess": False, "clock_offset_us": offset_us}
    resumes = earlier and not options.again and all(fields[name] == chosen[name] for name in chosen)
    # A copy does not take the place of a file that is still there, which may be an upload that erasure must find.
    is_there = earlier and _has_stamp(earlier.location, earlier.stamp)
    place = {"source": feed.source} | ({} if is_there else {"location": shown(feed.location), "stamp": feed.stamp})
    started = e.FeedStarted.model_validate(fields | chosen | place)
    return Plan(started, fields["resume_offset_us"] if resumes else 0, bool(resumes), options.again)

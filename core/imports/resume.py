"""Decides what a file's camera, time and detector are, and where its analysis starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from passerby.core.config import Camera
from passerby.core.imports.freshness import is_fresh
from passerby.core.imports.inputs import InputFile
from passerby.core.imports.manifest import Overrides
from passerby.core.passwords import shown
from passerby.core.sdk import Feed
from passerby.core.store import events as e
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer


@dataclass(frozen=True)
class IndexOptions:
    known: Overrides
    """For every file. A row of a manifest overrules it."""
    again: bool
    viewer: Viewer
    expires: bool = False
    """Whether retention is to apply to the files that are new."""
    alerts: bool = False
    """Whether the files that are fresh may raise alerts."""
    uploaded: bool = False
    skip_removed: bool = False
    """For a run that nobody has just asked for, and that must not undo a removal."""
    fallback_us: int | None = None
    """The start of those new files that do not say for certain."""
    fallback_is_guess: bool = False
    recording: Record | None = None
    """The one feed that is to be read again, in place of any paths."""


@dataclass(frozen=True)
class Plan:
    started: e.FeedStarted
    resume_us: int = 0

    def begin(self, store: Store) -> Sequence[Record]:
        """Drop what an earlier run found in the part that is about to be analysed. Gives the sightings that stay."""
        started = self.started
        with store.write():
            kept = store.reanalysis.clear(started.feed, started.start_us + self.resume_us if self.resume_us else None)
            store.append([e.FeedRewound(feed=started.feed, offset_us=self.resume_us) if self.resume_us else started])
        return kept


def make_plan(
    item: InputFile,
    feed: Feed,
    earlier: Record | None,
    options: IndexOptions,
    cameras: Mapping[str, Camera],
    name: str,
    head: str | None,
) -> Plan:
    """`earlier` is the file's row of `feeds`. What the user does not set stays as it is there.

    `name` is the id for a feed that is new.
    """
    chosen = options.known.fields() | item.known.fields()
    if earlier:
        fields = earlier._asdict() | {"feed": earlier.id}
    else:
        fields = vars(feed) | {"feed": name, "camera": feed.camera or item.camera, "expires": options.expires}
        fields["uploader"] = options.viewer.name if options.uploaded else None
    settings = cameras.get(str(chosen.get("camera", fields["camera"])), Camera())
    if settings.detector:
        chosen.setdefault("detector", settings.detector)
    set_by_user = earlier and not earlier.start_is_guess and earlier.clock_offset_us is None
    if "start_us" in chosen:
        chosen |= {"start_is_guess": False, "clock_offset_us": None}
    elif options.fallback_us is not None and feed.start_is_guess and not earlier:
        chosen |= {"start_us": options.fallback_us, "start_is_guess": options.fallback_is_guess}
    elif not set_by_user and (not feed.start_is_guess or (feed.start_is_on_clock and (options.again or not earlier))):
        offset_us, is_guess = settings.clock_offset_us, feed.start_is_guess
        chosen |= {"start_us": feed.start_us + offset_us, "start_is_guess": is_guess, "clock_offset_us": offset_us}
    resumes = earlier and not options.again and all(fields[name] == chosen[name] for name in chosen)
    # A copy does not take the place of a file that is still there, which may be an upload that erasure must find.
    place = {"source": feed.source, "head": head} | ({} if earlier else {"location": shown(feed.location)})
    fields |= chosen | place
    fresh = options.alerts and is_fresh(feed.location, fields["start_us"], feed.duration_us)
    started = e.FeedStarted.model_validate(fields | {"fresh": fresh})
    return Plan(started, fields["resume_offset_us"] if resumes else 0)

"""What the log can say. Stored events are never rewritten: a change of meaning is a new `version` of the `type`."""

import secrets
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, JsonValue, model_validator

from passerby.core.config import Turn
from passerby.core.health import Blindness
from passerby.core.sdk import Box, Part
from passerby.core.store.packing import now_us
from passerby.core.viewer import Location

AlertState: TypeAlias = Literal["new", "seen", "false"]
HoldReason: TypeAlias = Literal["repeat", "silenced"]


class Event(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    type: ClassVar[str]
    version: ClassVar[int] = 1


class SightingEvent(Event):
    """It is deleted from the log when its sighting is erased."""

    sighting: str


def live_location(camera: str) -> str:
    """It stands for a camera's URL, whose user name and path may be as secret as its password."""
    return f"camera://{camera}"


class FeedStarted(Event):
    """The analysis of a file or of one connection to a camera begins, or begins again from nothing."""

    type = "feed.started"
    feed: str
    fingerprint: str | None
    location: Location
    kind: Literal["recording", "photo", "live"]
    camera: str
    detector: str
    start_us: int
    start_is_guess: bool
    clock_offset_us: int | None = None
    latitude: float | None = None
    longitude: float | None = None
    page: str | None = None
    stamp: str | None = None
    source: str | None = None
    head: str | None = None
    expires: bool = False
    fresh: bool = False
    uploader: str | None = None
    """The name of the token that sent the file."""

    @model_validator(mode="before")
    @classmethod
    def _of_a_camera(cls, given: dict[str, Any]) -> dict[str, Any]:
        is_live = given["kind"] == "live"
        return given | {"location": live_location(given["camera"]), "expires": True} if is_live else given


class Correction(BaseModel, frozen=True):
    """The time that a file had before users corrected it, so that they can go back to it."""

    start_us: int
    start_is_guess: bool
    clock_offset_us: int | None
    by_admin: bool
    """Whether an admin made the latest correction."""


class FeedRetimed(Event):
    """The file began at another time than was thought. Its sightings and coverage move with it."""

    type = "feed.retimed"
    feed: str
    start_us: int
    clock_offset_us: int | None
    start_is_guess: bool = False
    correction: Correction | None = None


class FeedReassigned(Event):
    """The file is of another camera than was thought. Its sightings, coverage and alerts move with it."""

    type = "feed.reassigned"
    feed: str
    camera: str


class FeedMoved(Event):
    """The file is gone from where it was indexed, and was met again here."""

    type = "feed.moved"
    feed: str
    location: Location
    stamp: str | None = None
    """None leaves it as it was."""


class FeedGrown(Event):
    """More was written to the file's end. Its analysis is unfinished again."""

    type = "feed.grown"
    feed: str
    fingerprint: str | None
    stamp: str | None
    head: str | None = None


class Covered(Event):
    """A stretch was analysed. A later event with the same beginning extends it."""

    type = "feed.covered"
    feed: str
    since_offset_us: int
    until_offset_us: int
    checkpoint: bool = False
    blind: Blindness | None = None
    """Why nobody could have been seen in it. Such a stretch was read, but is a gap."""


class FeedRewound(Event):
    """An interrupted analysis goes back to its last checkpoint."""

    type = "feed.rewound"
    feed: str
    offset_us: int


class FeedBlanked(Event):
    """Something was erased from a stretch. `bars` says who may not be found there again."""

    type = "feed.blanked"
    feed: str
    since_offset_us: int
    until_offset_us: int
    bars: str

    def overlaps(self, first_offset_us: int, last_offset_us: int) -> bool:
        """Whoever arrives only as the stretch ends was not in it, unless it is a single moment."""
        is_early = first_offset_us < self.until_offset_us or first_offset_us == self.since_offset_us
        return is_early and last_offset_us >= self.since_offset_us


class BlanksLifted(Event):
    """Earlier versions wrote it when the user asked for the whole file to be indexed again."""

    type = "feed.blanks_lifted"
    feed: str


class FileErased(Event):
    """Stands for a feed of which only the blanks are left. If its file is met again, that takes over its id and blanks.

    With `upload`, the id of the upload that held it if any did, all of it was erased and it is not taken again.
    """

    type = "file.erased"
    feed: str
    fingerprint: str
    stamp: str | None = None
    head: str | None = None
    upload: str | None = None


class FileRemoved(Event):
    """A user took the file off the site. It is indexed again only when someone asks for that.

    `upload` is the id of the upload that held it, if that holds nothing else and so is to be deleted.
    """

    type = "file.removed"
    feed: str
    fingerprint: str
    upload: str | None = None


class FeedFinished(Event):
    type = "feed.finished"
    feed: str


class TrackStarted(SightingEvent):
    type = "track.started"
    feed: str
    offset_us: int
    size_wh: tuple[int, int]
    turn: Turn = 0
    """By which the recorded picture is turned clockwise. Its size and boxes are those of the turned picture."""


class NotRecognised(SightingEvent):
    """Something of a person's size moved through. `sighting` is the id of that, and `picture` the key of a JPEG."""

    type = "track.unexplained"
    feed: str
    since_offset_us: int
    until_offset_us: int
    box_xyxy: Box
    size_wh: tuple[int, int]
    picture: str
    size_bytes: int


class Detected(SightingEvent):
    """A few seconds of a track, as (offset in microseconds, frame, box), oldest first."""

    type = "track.detected"
    looks: tuple[tuple[int, int, Box], ...]


class Viewed(SightingEvent):
    """A view, with all that is needed to describe it again. `person` and `face` are the keys of JPEG blobs."""

    type = "track.viewed"
    offset_us: int
    box_xyxy: Box
    quality: float
    person: str | None
    face: str | None = None
    face_px: float = 0.0
    hidden: tuple[Part, ...] = ()
    infrared: bool = False
    face_quality: float = 0.0
    inset_xyxy: tuple[int, int, int, int] | None = None
    """Where the box lies in the picture `person`, if that has a margin."""


class LayoutAdded(Event):
    """Says which model made the descriptions that refer to it, and what their bytes stand for."""

    type = "layout.added"
    layout: str
    plugin: str
    model: str
    columns: tuple[str, ...]


class Described(SightingEvent):
    """What one plugin makes of all views so far. `vectors` holds the keys of blobs."""

    type = "track.described"
    plugin: str
    layout: str
    probabilities: bytes
    vectors: dict[Part, str] = {}


class ClipLinked(SightingEvent):
    type = "track.clip_linked"
    url: str
    has_clip: bool = True


class ClipKept(SightingEvent):
    """`blob` is the key of an MP4, whose first frame lies at `start_offset_us`."""

    type = "track.clip_kept"
    blob: str
    start_offset_us: int


class ClipDropped(SightingEvent):
    """Its term is over. Its `ClipKept` and blob are deleted from the log."""

    type = "track.clip_dropped"


class TrackEnded(SightingEvent):
    type = "track.ended"


class Joined(SightingEvent):
    """This is one piece of a pass that spans several files of a camera, or with None is so no longer.

    Search shows only the piece whose number is `whole`. The pass began `lead_us` before it and ended `trail_us` after.
    """

    type = "track.joined"
    whole: int | None
    lead_us: int = 0
    trail_us: int = 0


class Marked(SightingEvent):
    """Someone said that the sighting is right or wrong for a search, or with None took that back."""

    type = "sighting.marked"
    search: str
    right: bool | None


class Labelled(SightingEvent):
    """Someone gave the sighting as an example of a value, or with None took that back."""

    type = "sighting.labelled"
    attribute: str
    value: str | None


class LabelsRemoved(Event):
    type = "labels.removed"
    attribute: str


class CaseSaved(Event):
    """A case was opened, or its name or note changed."""

    type = "case.saved"
    case: str
    name: str
    note: str
    author: str
    areas: tuple[str, ...] | None
    opened_us: int


class CaseRemoved(Event):
    type = "case.removed"
    case: str


class Collected(SightingEvent):
    """A sighting was put into a case. `finding` is the JSON of the search that found it and of its evidence."""

    type = "case.collected"
    case: str
    note: str
    author: str
    finding: str


class Discarded(SightingEvent):
    type = "case.discarded"
    case: str


class WatchSaved(Event):
    """`allowed` and `areas` are what its maker could see, if not all. `meaning` is how its words were read."""

    type = "watch.saved"
    name: str
    saved_us: int
    settings: dict[str, JsonValue]
    allowed: tuple[str, ...] | None = None
    areas: tuple[str, ...] | None = None
    meaning: dict[str, JsonValue] | None = None
    asked_us: int | None = None
    """Since when it has had these words, if that is before `saved_us`."""


class WatchRemoved(Event):
    type = "watch.removed"
    name: str


class WatchPaused(Event):
    """It raises no alert for anything before `until_us`. Resuming is a pause that ends at that moment."""

    type = "watch.paused"
    name: str
    until_us: int


class AlertRaised(SightingEvent):
    """`result` is the sighting as a search gave it at that moment. `picture` and `scene` are the keys of JPEG blobs."""

    type = "alert.raised"
    alert: str
    watch: str
    camera: str
    at_us: int
    picture: str
    result: dict[str, JsonValue]
    scene: str | None = None


class AlertMarked(SightingEvent):
    type = "alert.marked"
    alert: str
    state: AlertState


class AlertHeld(SightingEvent):
    """It matched and raised no alert, being the visitor of an earlier `alert`, or like one that was marked false."""

    type = "alert.held"
    watch: str
    alert: str
    reason: HoldReason


class Erased(Event):
    """The tombstone of erased sightings. Their numbers say nothing about anyone."""

    type = "sightings.erased"
    numbers: tuple[int, ...]
    reason: str


def event_types(base: type[Event] = Event) -> dict[tuple[str, int], type[Event]]:
    """Every event class, by its stored type and version."""
    found = {(base.type, base.version): base} if hasattr(base, "type") else {}
    for child in base.__subclasses__():
        found |= event_types(child)
    return found


@dataclass(frozen=True)
class Blob:
    key: str
    sighting: str
    data: bytes


def blob_key() -> str:
    """In order of time, so that new keys share a page of their index. Random ones would each dirty another."""
    return f"{now_us() // 1000:011x}{secrets.token_hex(7)}"


def sighting_id() -> str:
    """Those made together begin alike, for the same reason. The beginning recurs every 73 minutes."""
    return f"{now_us() >> 16 & 0xFFFF:04x}{secrets.token_hex(6)}"

"""Sources turn a path or URL into feeds, and a feed into packets, pictures or tracked people.

Every item's `at_us` is in microseconds after its feed's `start_us`. A file counts from its first frame.
A live feed leaves `start_us` at 0, so that its items carry the time since 1970 in UTC.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias, runtime_checkable

from passerby.core.sdk.arrays import Box, Image

if TYPE_CHECKING:
    import av


@dataclass(frozen=True)
class Feed:
    """One file, photo or camera stream."""

    location: str = field(repr=False)
    """The absolute path or the URL. A password in it is masked wherever it is shown or stored."""
    kind: Literal["recording", "photo", "live"]
    fingerprint: str | None = None
    """Equal for equal content under any name, so that it is indexed once. Live feeds have none.

    A feed whose fingerprint is the `clip_url` of a sighting was seen live, and is not indexed again.
    """
    start_us: int = 0
    start_is_guess: bool = False
    duration_us: int | None = None
    camera: str | None = None
    """What to call the camera when the user does not say."""
    detector: str | None = None
    """Which detector to use when the user does not say, if not the usual one."""
    latitude: float | None = None
    longitude: float | None = None
    """Where the file itself says that it was made. On the map this counts instead of its camera's location."""
    stamp: str | None = None
    """`stamp_of` the file, from before its fingerprint was taken. While that holds, it is not taken again."""
    read_us: int | None = None
    """How long it proved to be when it was indexed to its end. A source leaves it unset, and `read_from` may use it."""
    source: str | None = None
    """The name of the source that opened it, which the core fills in."""
    streams: int = 1
    """How many cameras the file holds. The core makes a feed of each."""
    stream: int = 0
    """Which of them `read` is to give. The core fills it in."""
    belongs_to: str | None = None
    """The location of a photo that shows the same moment. If that is indexed, this feed is passed over."""
    start_is_on_clock: bool = False
    """For a guess that was read from the camera's own clock, so that the correction of that clock applies."""
    problem: str | None = None
    """Why a live feed is poorer than it could be. Its camera is then `impaired`."""


@dataclass(frozen=True)
class CameraName:
    """What a file's path says of its camera."""

    name: str | None
    recorder: tuple[str, ...] = ()
    """For a name that every recorder uses, such as `ch01`: the folders that tell recorders apart, outermost first."""
    others: tuple[str, ...] = field(default=(), compare=False)
    """What else in the path may be its name. One counts if a store has such files under it already."""


@dataclass(frozen=True)
class Packet:
    """Encoded video, which the core decodes when it needs to."""

    at_us: int
    data: "av.Packet[av.VideoStream]"
    role: Literal["main", "sub"] = "main"


@dataclass(frozen=True)
class Picture:
    """A photo, or one decoded frame."""

    at_us: int
    image: Image


@dataclass(frozen=True)
class TrackedPerson:
    """A look at someone whom another system follows. The last one for a `track` has `ended` set.

    The time of a track that never has an `image` is a gap in coverage.
    """

    at_us: int
    track: str
    box_xyxy: Box
    image: Image | None = None
    """The whole picture that the box lies in, when there is a new one."""
    ended: bool = False
    clip_url: str | None = None
    has_clip: bool = True
    """If not, `clip_url` is not shown. It still keeps the same footage from being indexed again."""


@dataclass(frozen=True)
class Idle:
    """A live source of tracked people gives one every few seconds, to say that it has missed nobody so far."""

    at_us: int
    image: Image | None = None
    """What the camera shows now. It is not analysed."""
    problem: str | None = None
    """What the user should mend. The camera is `impaired` until an `Idle` comes without one."""


@dataclass(frozen=True)
class Waiting:
    """A live source that has nothing to show gives one every few seconds, so as not to be taken for hung.

    The time is not covered. The camera is `connecting` before its first frame and `impaired` after it.
    """

    at_us: int
    problem: str


Item: TypeAlias = Packet | Picture | TrackedPerson | Idle | Waiting


class Source(Protocol):
    """`open` and `read` run in a worker, and raise `SourceError` with the cause when they cannot go on."""

    def find(self, location: str) -> Iterable[str]:
        """The locations of the feeds that this source can read at a path or URL. Opens none of them.

        Those given before a `SourceError` are still read.
        """

    def open(self, location: str) -> Feed:
        """Look at one location that `find` gave."""

    def read(self, feed: Feed) -> Iterator[Item]:
        """The feed's items, from its start. A live feed is opened again if it raises, and is over if it returns."""


@runtime_checkable
class Seekable(Protocol):
    """A source that has this too shows frames and clips from deep in a long recording at once."""

    def read_from(self, feed: Feed, since_us: int) -> Iterator[Item]:
        """As `read`, with the same times, but it may leave out what comes before a keyframe ahead of that moment."""


@runtime_checkable
class NamesCameras(Protocol):
    """A source that has this too lets the core tell recorders apart before any file is opened."""

    def camera_of(self, path: PurePath, alone: bool) -> CameraName:
        """`alone` is for a file that the user named, and not its folder. An upload's path is relative."""

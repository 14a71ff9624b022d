"""What the analysis of a feed reports. Times are on the feed's clock, like its items'."""

from dataclasses import dataclass
from typing import TypeAlias

from passerby.core.config import Turn
from passerby.core.geometry import Look
from passerby.core.health import Blindness
from passerby.core.sdk import Box, View


@dataclass(frozen=True)
class TrackStep:
    """News of one sighting: a few seconds of looks, and views that are worth describing."""

    track: int
    """Unique among the open tracks of one feed."""
    size_wh: tuple[int, int]
    """Of the upright source picture."""
    looks: tuple[Look, ...] = ()
    """New since the track's last step, oldest first. Its first step has at least one."""
    views: tuple[View, ...] = ()
    """New since the track's last step. It has had at least one when it ends."""
    ended: bool = False
    clip_url: str | None = None
    scene: bytes | None = None
    """On a live camera, with each new view: a JPEG of the whole picture, with the person outlined."""
    has_clip: bool = True
    turn: Turn = 0
    """By which the recorded picture was turned to be upright. Boxes and `size_wh` are in the turned picture."""
    is_doubtful: bool = False
    """No detector took it for a person. It is unexplained, with its `scene`, unless a plugin reads it as one."""

    @property
    def is_external(self) -> bool:
        """Whether another system tracks it. Those are numbered below zero."""
        return self.track < 0


@dataclass(frozen=True)
class Unexplained:
    """Something of a person's size moved through, and was not recognised."""

    since_us: int
    until_us: int
    box_xyxy: Box
    size_wh: tuple[int, int]
    picture: bytes
    """A JPEG of the upright scene with it outlined, or of it alone."""


@dataclass(frozen=True)
class Analysed:
    """The feed has been looked at from `since_us` to `until_us`. Sent about once a second of wall time."""

    since_us: int
    until_us: int
    checkpoint: bool = False
    """No track is open, and an analysis resumed at `until_us` gives the same steps as this one will."""
    turn: Turn = 0
    """By which the picture is turned at present."""
    blind: Blindness | None = None
    """Why nobody could have been seen in the stretch, which is then a gap in coverage."""


Step: TypeAlias = TrackStep | Unexplained | Analysed

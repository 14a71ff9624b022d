"""What the analysis of a feed reports. Times are on the feed's clock, like its items'."""

from dataclasses import dataclass
from typing import TypeAlias

from passerby.core.geometry import Look
from passerby.core.sdk import View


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


@dataclass(frozen=True)
class Analysed:
    """The feed has been looked at from `since_us` to `until_us`. Sent about once a second of wall time."""

    since_us: int
    until_us: int
    checkpoint: bool = False
    """No track is open, and an analysis resumed at `until_us` gives the same steps as this one will."""


Step: TypeAlias = TrackStep | Analysed

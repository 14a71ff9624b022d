"""Turns the people whom another system tracks into sightings."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from passerby.core.analysis.masks import Masks
from passerby.core.analysis.steps import Analysed, Step, TrackStep
from passerby.core.analysis.views.crop import make_view
from passerby.core.config import Outline
from passerby.core.geometry import Look
from passerby.core.sdk import Idle, TrackedPerson, View

MOST_VIEWS = 8
FULL_QUALITY_PX = 224
"""The encoder sees no more of a taller person."""


@dataclass
class _Followed:
    number: int
    size_wh: tuple[int, int] | None = None
    """None until a picture has shown the person outside the masks. Until then the looks are held back."""
    looks: list[Look] = field(default_factory=list)
    last_us: int | None = None
    views: int = 0
    clip_url: str | None = None


class ExternalTracks:
    def __init__(self, masks: Sequence[Outline]) -> None:
        self._masks = Masks(masks)
        self._open: dict[str, _Followed] = {}
        # Below zero, apart from the numbers of the tracker.
        self._numbers = itertools.count(-1, -1)
        self._covered: Analysed | None = None

    def take(self, item: TrackedPerson | Idle) -> Iterator[Step]:
        if isinstance(item, TrackedPerson):
            yield from self._follow(item)
        covered = self._covered or Analysed(item.at_us, item.at_us)
        self._covered = Analysed(covered.since_us, max(covered.until_us, item.at_us))
        yield self._covered

    def end(self) -> Iterator[TrackStep]:
        tracks, self._open = self._open.values(), {}
        return (TrackStep(track.number, track.size_wh, ended=True) for track in tracks if track.size_wh)

    def _follow(self, item: TrackedPerson) -> Iterator[TrackStep]:
        track = self._open.pop(item.track, None) or _Followed(next(self._numbers))
        if not item.ended:
            self._open[item.track] = track
        if track.last_us is None or item.at_us > track.last_us:
            track.looks.append(Look(item.at_us, 0, item.box_xyxy))
            track.last_us = item.at_us
        views = self._views(item, track)
        if track.size_wh:
            link = item.clip_url if item.clip_url != track.clip_url else None
            looks, track.looks, track.clip_url = tuple(track.looks), [], item.clip_url
            yield TrackStep(track.number, track.size_wh, looks, views, item.ended, link)

    def _views(self, item: TrackedPerson, track: _Followed) -> tuple[View, ...]:
        if item.image is None or track.views >= MOST_VIEWS:
            return ()
        height, width = item.image.shape[:2]
        if self._masks.hide_feet(item.box_xyxy, (width, height)):
            return ()
        track.size_wh = width, height
        track.views += 1
        quality = min(max(item.box_xyxy[3] - item.box_xyxy[1], 1) / FULL_QUALITY_PX, 1) ** 0.5
        return (make_view(item.image, item.at_us, item.box_xyxy, quality=quality),)

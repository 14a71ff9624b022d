"""Remembers where things that look like people never move: posters, mannequins, coats on hooks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.core.pipeline.boxes import iou, shared_area
from passerby.core.pipeline.frames import Frame
from passerby.core.sdk import Image
from passerby.core.sdk.arrays import Box

MOST = 64
SAME_IOU = 0.6
SURER = 0.05
SAME_THING, SAME_SCENE = 0.85, 0.75
"""Correlations of two pictures, which the level of the light does not change."""
GONE_US = 1_500_000


@dataclass(eq=False)
class Fixture:
    box_xyxy: Box
    score: float
    was_reported: bool
    thumbnail: Image
    """Of the last frame in which it was found."""
    missing_us: int | None = None

    def is_missing(self, frame: Frame) -> bool:
        """Whether its place has changed and the rest has not, as it would in the dark or if the camera had turned."""
        scale = np.tile(np.divide(self.thumbnail.shape[::-1], frame.size_wh), 2)
        x1, y1, x2, y2 = np.maximum(self.box_xyxy * scale, 0).round().astype(int)
        inside = np.zeros(self.thumbnail.shape, bool)
        inside[y1:y2, x1:x2] = True
        then, now = self.thumbnail, frame.thumbnail
        is_there = _correlation(then[inside], now[inside]) >= SAME_THING
        return not is_there and _correlation(then[~inside], now[~inside]) >= SAME_SCENE


def _correlation(these: Image, those: Image) -> float:
    a, b = (levels - levels.sum() / max(levels.size, 1) for levels in (these, those))
    return float(a @ b / max(np.sqrt((a @ a) * (b @ b)), 1))


class Fixtures:
    def __init__(self) -> None:
        self._known: list[Fixture] = []

    @property
    def any_reported(self) -> bool:
        return any(fixture.was_reported for fixture in self._known)

    def add(self, fixture: Fixture) -> None:
        if not self.was_reported(fixture.box_xyxy):
            others = [known for known in self._known if iou(known.box_xyxy, fixture.box_xyxy) <= SAME_IOU]
            # When there are too many, clutter is forgotten first: it costs only a few looks to meet it again.
            self._known = sorted([*others, fixture], key=lambda known: known.was_reported)[-MOST:]

    def forget_the_gone(self, frame: Frame, people: Sequence[Box]) -> None:
        """What has gone was someone who stood still, and whoever stands there next is someone else."""
        for fixture in [fixture for fixture in self._known if fixture.was_reported]:
            if any(shared_area(fixture.box_xyxy, box) for box in people) or not fixture.is_missing(frame):
                fixture.missing_us = None
            elif fixture.missing_us is None:
                fixture.missing_us = frame.at_us
            elif frame.at_us - fixture.missing_us >= GONE_US:
                self._known.remove(fixture)

    def was_reported(self, box: Box) -> bool:
        return any(fixture.was_reported and iou(box, fixture.box_xyxy) > SAME_IOU for fixture in self._known)

    def explain(self, box: Box, score: float) -> bool:
        """Whether a find is only something that was looked into before."""
        return any(
            (fixture.was_reported or score < fixture.score + SURER) and iou(box, fixture.box_xyxy) > SAME_IOU
            for fixture in self._known
        )

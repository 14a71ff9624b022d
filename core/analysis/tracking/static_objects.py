"""Remembers where things that look like people never move: posters, mannequins, coats on hooks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.core.analysis.decode import Frame
from passerby.core.geometry import iou, shared_area
from passerby.core.sdk import Box, Image

MOST = 64
SAME_IOU = 0.6
SURER = 0.05
SAME_THING, SAME_SCENE = 0.85, 0.75
"""Correlations of two pictures, which the level of the light does not change."""
GONE_US = 1_500_000


@dataclass(eq=False)
class StaticObject:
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


class StaticObjects:
    def __init__(self) -> None:
        self._known: list[StaticObject] = []

    @property
    def any_reported(self) -> bool:
        return any(known_object.was_reported for known_object in self._known)

    def add(self, known_object: StaticObject) -> None:
        if not self.was_reported(known_object.box_xyxy):
            others = [known for known in self._known if iou(known.box_xyxy, known_object.box_xyxy) <= SAME_IOU]
            # When there are too many, clutter is forgotten first: it costs only a few looks to meet it again.
            self._known = sorted([*others, known_object], key=lambda known: known.was_reported)[-MOST:]

    def forget_the_gone(self, frame: Frame, people: Sequence[Box]) -> None:
        """What has gone was someone who stood still, and whoever stands there next is someone else."""
        for known_object in [known_object for known_object in self._known if known_object.was_reported]:
            if any(shared_area(known_object.box_xyxy, box) for box in people) or not known_object.is_missing(frame):
                known_object.missing_us = None
            elif known_object.missing_us is None:
                known_object.missing_us = frame.at_us
            elif frame.at_us - known_object.missing_us >= GONE_US:
                self._known.remove(known_object)

    def was_reported(self, box: Box) -> bool:
        return any(
            known_object.was_reported and iou(box, known_object.box_xyxy) > SAME_IOU for known_object in self._known
        )

    def explain(self, box: Box, score: float) -> bool:
        """Whether a find is only something that was looked into before."""
        return any(
            (known_object.was_reported or score < known_object.score + SURER)
            and iou(box, known_object.box_xyxy) > SAME_IOU
            for known_object in self._known
        )

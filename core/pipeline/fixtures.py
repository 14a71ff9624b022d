"""Remembers where things that look like people never move: posters, mannequins, coats on hooks."""

from collections import deque
from typing import NamedTuple

from passerby.core.pipeline.boxes import iou
from passerby.core.sdk.arrays import Box

SAME_IOU = 0.6
SURER = 0.1


class Fixture(NamedTuple):
    box_xyxy: Box
    score: float
    was_reported: bool


class Fixtures:
    def __init__(self) -> None:
        self._known: deque[Fixture] = deque(maxlen=64)

    @property
    def any_reported(self) -> bool:
        return any(fixture.was_reported for fixture in self._known)

    def add(self, fixture: Fixture) -> None:
        if not (self.was_reported(fixture.box_xyxy) or (not fixture.was_reported and self.explain(*fixture[:2]))):
            self._known.append(fixture)

    def was_reported(self, box: Box) -> bool:
        return any(fixture.was_reported and iou(box, fixture.box_xyxy) > SAME_IOU for fixture in self._known)

    def explain(self, box: Box, score: float) -> bool:
        """Whether a find is only something that was looked into before."""
        return any(
            (fixture.was_reported or score < fixture.score + SURER) and iou(box, fixture.box_xyxy) > SAME_IOU
            for fixture in self._known
        )

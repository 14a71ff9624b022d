"""Remembers where things that look like people never move: posters, mannequins, coats on hooks."""

from typing import NamedTuple

from passerby.core.pipeline.boxes import iou
from passerby.core.sdk.arrays import Box

MOST = 64
SAME_IOU = 0.6
SURER = 0.05


class Fixture(NamedTuple):
    box_xyxy: Box
    score: float
    was_reported: bool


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

    def was_reported(self, box: Box) -> bool:
        return any(fixture.was_reported and iou(box, fixture.box_xyxy) > SAME_IOU for fixture in self._known)

    def explain(self, box: Box, score: float) -> bool:
        """Whether a find is only something that was looked into before."""
        return any(
            (fixture.was_reported or score < fixture.score + SURER) and iou(box, fixture.box_xyxy) > SAME_IOU
            for fixture in self._known
        )

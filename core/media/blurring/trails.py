"""Links finds into trails, and says where a person is between their finds and beyond them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from passerby.core.geometry import hull, iou, padded
from passerby.core.media.blurring.finding import Frames
from passerby.core.sdk import Box

FAIR_SCORE = 0.4
LINK_IOU = 0.3
LONGEST_GAP_US = 2_000_000
CARRY_US, BRIEF_CARRY_US = 1_200_000, 200_000
"""How long a blur lasts before a trail's first find and after its last: of a fair trail, and of any other."""
SEEN_US = 300_000
"""Someone who was found this recently is taken to be still in view."""
SPEED_SPAN_US = 400_000
DRIFT_PER_S = 0.1
"""By this share of its height, a box grows on each side for every second in which it is only a guess."""


@dataclass(eq=False)
class Trail:
    """One person's boxes, in order of time."""

    times_us: list[int] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    score: float = 0
    """Of its surest find."""
    slack_us: int = 0
    """How long each box counts, before and after, if its detector does not look at every frame."""

    def add(self, at_us: int, box: Box) -> None:
        place = bisect_left(self.times_us, at_us)
        self.times_us.insert(place, at_us)
        self.boxes.insert(place, box)

    @property
    def reach_us(self) -> tuple[int, int]:
        carry_us = CARRY_US if self.score >= FAIR_SCORE else BRIEF_CARRY_US
        return self.times_us[0] - carry_us, self.times_us[-1] + carry_us

    def spans(self, at_us: int) -> bool:
        return self.times_us[0] - self.slack_us <= at_us <= self.times_us[-1] + self.slack_us

    def unseen_us(self, at_us: int) -> float:
        """How far away its nearest box is."""
        place = bisect_left(self.times_us, at_us)
        return min((abs(at_us - near_us) for near_us in self.times_us[max(place - 1, 0) : place + 1]), default=inf)

    def is_seen(self, at_us: int) -> bool:
        return self.unseen_us(at_us) <= max(SEEN_US, self.slack_us)

    def at(self, at_us: int) -> Box:
        """Between two boxes it moves evenly, and beyond its ends it keeps its last speed."""
        times = self.times_us
        if at_us <= times[0]:
            near, far = 0, min(bisect_left(times, times[0] + SPEED_SPAN_US), len(times) - 1)
        elif at_us > times[-1]:
            near, far = -1, max(bisect_left(times, times[-1] - SPEED_SPAN_US) - 1, 0)
        else:
            far = bisect_left(times, at_us)
            share = (at_us - times[far - 1]) / (times[far] - times[far - 1])
            x1, y1, x2, y2 = (a + share * (b - a) for a, b in zip(self.boxes[far - 1], self.boxes[far], strict=True))
            return x1, y1, x2, y2
        a, b = self.boxes[near], self.boxes[far]
        share = abs(at_us - times[near]) / max(abs(times[far] - times[near]), SPEED_SPAN_US)
        x, y = (share * (a[side] + a[side + 2] - b[side] - b[side + 2]) / 2 for side in (0, 1))
        return a[0] + x, a[1] + y, a[2] + x, a[3] + y

    def cover(self, at_us: int) -> Box:
        """Wherever they may be. Beyond its ends, they may have gone on or stopped."""
        box = self.at(at_us)
        if not self.times_us[0] <= at_us <= self.times_us[-1]:
            box = hull(box, self.boxes[0 if at_us < self.times_us[0] else -1])
        drift_px = DRIFT_PER_S * min(self.unseen_us(at_us), CARRY_US) / 1e6 * (box[3] - box[1])
        return padded(box, drift_px, drift_px / 3)


def grown(box: Box, share: float) -> Box:
    """By a share of its height, on each side."""
    margin_px = share * (box[3] - box[1])
    return padded(box, margin_px, margin_px)


def link(frames: Frames, least_score: float, slack_us: int = 0) -> list[Trail]:
    """A find below `least_score` may continue a trail, but begins none."""
    trails, recent = list[Trail](), list[Trail]()
    for at_us, finds in frames:
        recent = [trail for trail in recent if at_us - trail.times_us[-1] <= LONGEST_GAP_US]
        expected = [(trail.at(at_us), trail.boxes[-1]) for trail in recent]
        taken = pair([[max(iou(find.box, box) for box in boxes) for boxes in expected] for find in finds], LINK_IOU)
        for number, find in enumerate(finds):
            if number in taken:
                trail = recent[taken[number]]
            elif find.score >= least_score:
                trails.append(trail := Trail(slack_us=slack_us))
                recent.append(trail)
            else:
                continue
            trail.add(at_us, find.box)
            trail.score = max(trail.score, find.score)
    return trails


def pair(likeness: Sequence[Sequence[float]], least: float) -> dict[int, int]:
    """For rows, their columns. The most alike are paired first."""
    cells = [(value, row, column) for row, values in enumerate(likeness) for column, value in enumerate(values)]
    pairs: dict[int, int] = {}
    for _, row, column in sorted((cell for cell in cells if cell[0] >= least), reverse=True):
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return pairs

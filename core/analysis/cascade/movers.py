"""Follows the motion that no known person explains, from look to look."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from passerby.core.analysis.decode import Frame
from passerby.core.analysis.motion import CHANGE_LEVELS, Motion
from passerby.core.geometry import (
    Look,
    area,
    centre,
    hull,
    long_side,
    padded,
    scaled,
    shared_area,
    shifted,
    with_margin,
)
from passerby.core.sdk import Box, Floats

BACKGROUND_RATE = 0.04
PAUSE_US = 700_000
LONGEST_US = 30_000_000
MOST = 16
REACH, GAP_CELLS = 0.3, 6
"""Boxes this near each other, in their own sizes, are one thing. Within one look the gap is at most so many cells."""
CORE_SHARES = np.array([0.01, 0.99])
FAINT_LEVELS = 2
"""What differs no more than this on average, beyond the noise, is a soft shadow or a change of light."""
SHOTS = 2
PASSING_LOOKS = (3, 5, 8, 12)
PASSING_SIZES, PASSING_STRAIGHTNESS = 0.6, 0.75
"""What passes through gets this far in its own sizes, and this is the least share of its path that leads there."""


class Shot(NamedTuple):
    merit: float
    frame: Frame
    box_xyxy: Box


@dataclass(eq=False)
class Mover:
    looks: list[Look] = field(default_factory=list)
    has_passed: bool = False
    """Whether it has gone somewhere. A tree, a flag and someone who fidgets stay where they are."""
    was_detected: bool = False
    """Whether its boxes are a detector's, and not just of what moved."""
    excused_looks: int = 0
    """Those in which it touched someone known or something larger, or the camera's filters turned it away."""
    shots: list[Shot] = field(default_factory=list)
    """The looks that show most of it, best first."""
    turned_looks: int = 0

    @property
    def box_xyxy(self) -> Box:
        return self.looks[-1].box_xyxy

    def see(self, frame: Frame, box: Box, strength: float) -> None:
        self.looks.append(Look(frame.at_us, frame.number, box))
        self.has_passed = self.has_passed or any(
            _is_a_passage(self.looks[-count:]) for count in PASSING_LOOKS if count <= len(self.looks)
        )
        # It has come in whole when there is room on both sides of it, one way or the other.
        room = min(box[0], frame.size_wh[0] - box[2]) + min(box[1], frame.size_wh[1] - box[3])
        merit = math.sqrt(strength) * (1 + min(4 * room / long_side(box), 1))
        self.shots = sorted([*self.shots, Shot(merit, frame, box)], key=lambda shot: -shot.merit)[:SHOTS]


class Movers:
    def __init__(self) -> None:
        self.present: list[Mover] = []
        self._background: Floats | None = None

    def update(self, frame: Frame, motion: Motion) -> list[Mover]:
        """`motion` is only that which nobody explains. Returns the movers that have ended."""
        if self._background is None or motion.camera is not None:
            self._background, self.present = frame.thumbnail.astype(np.float32), []
        elif motion.is_relit:
            self._background *= np.median(frame.thumbnail + 1.0) / np.median(self._background + 1)
        if motion.blobs:
            # What changed since the last look is also where it was then. The background tells the two apart.
            contrast = np.abs(self._background - frame.thumbnail, dtype=np.float32)
            contrast *= cv2.dilate(motion.changed, np.ones((5, 5)))
            cores = (_core(group, contrast, motion) for group in _grouped(motion))
            faint = FAINT_LEVELS / math.prod(motion.cell_wh)
            self._assign(frame, [(strength, box) for strength, box in cores if strength > faint * area(box)])
        cv2.accumulateWeighted(frame.thumbnail, self._background, BACKGROUND_RATE)
        ended = [
            mover
            for mover in self.present
            if frame.at_us - mover.looks[-1].at_us > PAUSE_US or frame.at_us - mover.looks[0].at_us > LONGEST_US
        ]
        self.present = [mover for mover in self.present if mover not in ended]
        return ended

    def _assign(self, frame: Frame, cores: list[tuple[float, Box]]) -> None:
        """Each mover takes the strongest that touches it. Those that touch none start new ones."""
        places = {mover: with_margin(mover.box_xyxy, REACH) for mover in self.present}
        for strength, box in sorted(cores, reverse=True):
            touched = {mover: shared for mover, place in places.items() if (shared := shared_area(box, place))}
            if not touched and len(self.present) < MOST:
                self.present.append(Mover())
                self.present[-1].see(frame, box, strength)
            elif free := [mover for mover in touched if mover.looks[-1].at_us < frame.at_us]:
                max(free, key=lambda mover: touched[mover] * mover.shots[0].merit).see(frame, box, strength)


def _grouped(motion: Motion) -> list[Box]:
    groups: list[Box] = []
    for blob in sorted(motion.blobs, key=area, reverse=True):
        around = padded(blob, *[min(REACH * long_side(blob), GAP_CELLS * motion.cell_wh[0])] * 2)
        near = [group for group in groups if shared_area(around, group)]
        groups = [*(group for group in groups if group not in near), reduce(hull, near, blob)]
    return groups


def _core(box: Box, contrast: Floats, motion: Motion) -> tuple[float, Box]:
    """How strongly the box differs from the background, and the part of it that holds nearly all of that."""
    rows, columns = motion.cells(box)
    weights = np.maximum(contrast[rows, columns] - CHANGE_LEVELS, 0)
    strength = float(weights.sum())
    (x1, x2), (y1, y2) = (weights.sum(axis).cumsum().searchsorted(strength * CORE_SHARES).tolist() for axis in (0, 1))
    return strength, scaled(shifted((x1, y1, x2 + 1, y2 + 1), columns.start, rows.start), *motion.cell_wh)


def _is_a_passage(looks: Sequence[Look]) -> bool:
    points = [centre(look.box_xyxy) for look in looks]
    way_px, steps_px = math.dist(points[0], points[-1]), [math.dist(*pair) for pair in pairwise(points)]
    is_far = way_px >= PASSING_SIZES * median(long_side(look.box_xyxy) for look in looks)
    # One long step is a jump from one thing to another.
    return is_far and way_px >= PASSING_STRAIGHTNESS * sum(steps_px) and max(steps_px) < 0.8 * way_px

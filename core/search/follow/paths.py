"""What two paths on one camera say of whether they are one person's. Distances are in the person's heights."""

import math
from collections.abc import Sequence

import numpy as np

from passerby.core.geometry import Look, centre, iou
from passerby.core.sdk import Box
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.movement.paths import read_paths
from passerby.core.store.store import Store

HANDOVER_US = 300_000
"""Two tracks of one person may overlap for this long."""
SAME_PLACE_IOU = 0.3
NEAR = 0.6
WALKING_PER_S = 1.0
LOST_S, LOST_HEIGHTS = 6, 1.5
"""Someone who was hidden, or just outside the picture, is looked for this long and this far away."""
MOST_LOOKS = 40


def thinned_paths(store: Store, numbers: Numbers) -> dict[int, list[Look]]:
    """By number, with times since 1970 and with both ends."""
    thinned = {}
    for _, paths in read_paths(store, numbers):
        boxes = np.stack([paths.left, paths.top, paths.right, paths.y], axis=1)
        for first, last in zip(paths.firsts, paths.lasts, strict=True):
            kept = np.linspace(first, last, min(last - first + 1, MOST_LOOKS)).astype(int)
            looks = zip(paths.at_us[kept].tolist(), boxes[kept].tolist(), strict=True)
            thinned[int(paths.number[first])] = [Look(at_us, 0, tuple(box)) for at_us, box in looks]
    return thinned


def simultaneous(path: Sequence[Look], other: Sequence[Look]) -> list[float]:
    """How much the boxes overlap, while both were in view."""
    both = [look for look in path if other[0].at_us <= look.at_us < other[-1].at_us - HANDOVER_US]
    moments_us, sides = [look.at_us for look in other], np.array([look.box_xyxy for look in other]).T
    boxes = np.array([np.interp([look.at_us for look in both], moments_us, side) for side in sides]).T
    return [iou(look.box_xyxy, tuple(box)) for look, box in zip(both, boxes, strict=True)]


def is_two_people(overlaps: Sequence[float]) -> bool:
    """Nobody is in two places at once."""
    return sum(each < SAME_PLACE_IOU for each in overlaps) > len(overlaps) / 2


def goes_on(earlier: Sequence[Look], later: Sequence[Look]) -> bool:
    """Whether one begins where the other was a moment before."""
    before = min(earlier, key=lambda look: abs(look.at_us - later[0].at_us))
    gap_s = abs(later[0].at_us - before.at_us) / 1e6
    reach = min(NEAR + WALKING_PER_S * gap_s, LOST_HEIGHTS)
    return gap_s <= LOST_S and distance_in_heights(before.box_xyxy, later[0].box_xyxy) <= reach


def distance_in_heights(a: Box, b: Box) -> float:
    return math.dist(centre(a), centre(b)) / max((a[3] - a[1] + b[3] - b[1]) / 2, 1e-6)

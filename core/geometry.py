"""Geometry in a picture. A frame holds so few boxes that plain floats are quicker than arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from passerby.core.config import Turn
from passerby.core.sdk import Box, Image

CLOCKWISE = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def long_side(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def shared_area(a: Box, b: Box) -> float:
    if a[0] >= b[2] or b[0] >= a[2] or a[1] >= b[3] or b[1] >= a[3]:
        return 0.0
    # Spelled out, since this runs for every pair of boxes and calls to min and max would be most of its cost.
    width = (a[2] if a[2] < b[2] else b[2]) - (a[0] if a[0] > b[0] else b[0])
    return width * ((a[3] if a[3] < b[3] else b[3]) - (a[1] if a[1] > b[1] else b[1]))


def iou(a: Box, b: Box) -> float:
    shared = shared_area(a, b)
    return shared and shared / (area(a) + area(b) - shared)


def covered(box: Box, by: Box) -> float:
    """The share of `box` that lies inside `by`."""
    shared = shared_area(box, by)
    return shared and shared / area(box)


def nested(a: Box, b: Box) -> float:
    """The share of the smaller that lies inside the larger."""
    return max(covered(a, b), covered(b, a))


def touches(box: Box, others: Sequence[Box]) -> bool:
    """Or comes within a tenth of its size."""
    around = with_margin(box, 0.1)
    return any(shared_area(around, other) for other in others)


def clipped(box: Box, to: Box) -> Box:
    return max(box[0], to[0]), max(box[1], to[1]), min(box[2], to[2]), min(box[3], to[3])


def hull(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def scaled(box: Box, x_zoom: float, y_zoom: float) -> Box:
    return box[0] * x_zoom, box[1] * y_zoom, box[2] * x_zoom, box[3] * y_zoom


def shifted(box: Box, x_px: float, y_px: float) -> Box:
    return box[0] + x_px, box[1] + y_px, box[2] + x_px, box[3] + y_px


def padded(box: Box, x_px: float, y_px: float) -> Box:
    return box[0] - x_px, box[1] - y_px, box[2] + x_px, box[3] + y_px


def with_margin(box: Box, share: float) -> Box:
    """On every side, by this share of its long side."""
    return padded(box, *[share * long_side(box)] * 2)


def turned(image: Image, turn: Turn) -> Image:
    return cv2.rotate(image, CLOCKWISE[turn]) if turn else image


def turned_size(size_wh: tuple[int, int], turn: Turn) -> tuple[int, int]:
    return size_wh[::-1] if turn % 180 else size_wh


def turned_box(box: Box, size_wh: tuple[int, int], turn: Turn) -> Box:
    """Where a box in a picture of that size lies once the picture is turned."""
    for _ in range(turn // 90):
        box, size_wh = (size_wh[1] - box[3], box[0], size_wh[1] - box[1], box[2]), size_wh[::-1]
    return box


def added_turns(first: int, second: int) -> Turn:
    return cast(Turn, (first + second) % 360)


@dataclass(frozen=True)
class Look:
    """Where a person was in one frame."""

    at_us: int
    frame: int
    """Counted from 0 in the order shown, frames that were not looked at included."""
    box_xyxy: Box
    """In pixels of the upright source picture."""


def inside(points_xy: ArrayLike, outline: Sequence[tuple[float, float]]) -> NDArray[np.bool_]:
    """For each point, whether it lies in the polygon or on its edge, as feet at the foot of a picture do."""
    x, y = np.asarray(points_xy, dtype=float).reshape(-1, 2).T
    odd, on_edge = np.zeros(len(x), bool), np.zeros(len(x), bool)
    for (x1, y1), (x2, y2) in zip(outline, [*outline[1:], outline[0]], strict=True):
        side = (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)
        odd ^= ((y1 > y) != (y2 > y)) & ((side > 0) == (y2 > y1))
        on_edge |= (np.abs(side) < 1e-15) & ((x - x1) * (x - x2) + (y - y1) * (y - y2) <= 0)
    return odd | on_edge


def rounded(box: Box) -> Box:
    x1, y1, x2, y2 = (round(float(side), 1) for side in box)
    return x1, y1, x2, y2

"""Zones and lines on a grid over the picture, in which the path index notes where feet have been.

A cell's depth is 0 if an edge may touch it. Otherwise it counts the cells to the nearest such one, and is above 0 on
the inner side. So feet that move by fewer cells than that stay on their side.
"""

from functools import lru_cache
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.core.config import Line
from passerby.core.geometry import inside
from passerby.core.sdk.arrays import Floats

Depths: TypeAlias = NDArray[np.int8]
SIDE, DEEPEST = 256, 127
STEP = 0.25
"""In cells, between the points at which an edge is traced."""
ROUNDING = 1e-6
KEPT = 1024
OUTSIDE: Depths = np.full(SIDE * SIDE, -DEEPEST, np.int8)


def cells_of(points_xy: Floats) -> NDArray[np.uint16]:
    x, y = np.clip(points_xy * SIDE, 0, SIDE - 1).astype(np.uint16).T
    return np.asarray(y * SIDE + x, np.uint16)


@lru_cache(KEPT)
def zone_depths(outline: tuple[tuple[float, float], ...]) -> Depths:
    is_clear = np.ones(SIDE * SIDE, np.uint8)
    around = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])[:, None] * (STEP / 2 + ROUNDING) / SIDE
    for start, end in zip(np.array(outline), np.roll(outline, -1, axis=0), strict=True):
        # Feet never reach an edge that runs along the picture's own.
        if not np.any((start == end) & ((start == 0) | (start == 1))):
            traced = np.linspace(start, end, 2 + int(np.abs(end - start).max() * SIDE / STEP))
            is_clear[cells_of((traced + around).reshape(-1, 2))] = 0
    count, labels = cv2.connectedComponents(is_clear.reshape(SIDE, SIDE), connectivity=4)
    regions, some_cell = np.asarray(labels, np.intp), np.zeros(count, np.intp)
    some_cell[regions.ravel()] = np.arange(SIDE * SIDE)
    sides = np.where(inside((np.c_[some_cell % SIDE, some_cell // SIDE] + 0.5) / SIDE, outline), 1, -1).astype(np.int8)
    distances = np.minimum(cv2.distanceTransform(is_clear.reshape(SIDE, SIDE), cv2.DIST_C, 3), DEEPEST)
    return np.asarray(sides.take(regions) * distances.astype(np.int8)).ravel()


@lru_cache(KEPT)
def line_depths(line: Line) -> Depths:
    """Of the line drawn on without end."""
    way = np.subtract(line[1], line[0])
    return _depths_beyond(line[0], (way[1], -way[0]))


@lru_cache(KEPT)
def places_along(line: Line) -> Depths:
    """0 for a cell that lies beside the line, -2 and 2 beyond its start and its end, and -1 and 1 in doubt."""
    way = np.subtract(line[1], line[0])
    return np.asarray(sum(np.sign(_depths_beyond(end, way)) for end in line))


def _depths_beyond(point: tuple[float, float], normal: Any) -> Depths:
    centres = np.arange(SIDE) + 0.5
    x, y = ((centres - SIDE * at) * share for at, share in zip(point, normal / np.abs(normal).sum(), strict=True))
    offsets = (y[:, None] + x).ravel()
    return np.asarray(np.copysign(np.ceil(np.abs(offsets) - 0.5 - ROUNDING).clip(0, DEEPEST), offsets), np.int8)

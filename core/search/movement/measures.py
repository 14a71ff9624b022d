"""At which looks a person is doing something. None depends on a later look, so a watch agrees with a search.

Lengths are in the person's own height, so that a rule holds near and far and no camera needs calibrating.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from passerby.core.config import Line, Outline
from passerby.core.geometry import inside
from passerby.core.sdk.arrays import Floats, Mask
from passerby.core.search.movement.paths import EDGE, Paths

MARGIN_X, MARGIN_Y, MOST_FOR_MARGINS = 0.06, 0.03, 0.5
"""How far past an edge feet must be, so that someone who stands on it does not cross it again and again."""
SIDEWAYS = 1.0
WIDEST_SHARE = 0.25
"""Of the picture's width. Someone at a doorbell is taller than the picture leaves room to move."""
DEPTHWAYS, TALLEST = 0.4, 1 / 3
"""A step in depth looks shorter than one sideways. Someone who fills more of the picture counts as this tall."""
SLOPE = 0.15
"""A way that climbs or falls less than this in the picture only leads sideways."""
RUNNING_PER_S, RUNNING_US = 1.4, 1_000_000
"""About 2.4 m/s, a slow jog. A brisk walk reaches 1.2."""
STILL_X, STILL_Y, STANDING_US = 0.2, 0.1, 2_000_000


def in_zones(paths: Paths, outlines: Sequence[Outline]) -> Mask:
    feet_xy = paths.feet_xy()
    return np.asarray(np.any([inside(feet_xy, outline) for outline in outlines], axis=0))


def through_edge(paths: Paths, outline: Outline) -> tuple[Mask, Mask]:
    """Entering and leaving. Whoever is first seen inside has not entered."""
    return _changes_of_side(paths, partial(inside, outline=outline))


def across(paths: Paths, line: Line) -> tuple[Mask, Mask]:
    """Inward and outward. Whoever walks round one of its ends has not crossed."""
    start, way = np.array(line[0]), np.subtract(line[1], line[0])

    def leftward(points_xy: Floats) -> Floats:
        return np.asarray((points_xy - start) @ (way[1], -way[0]))

    feet_xy = paths.feet_xy()
    offset, along = leftward(feet_xy), (feet_xy - start) @ way / max(way @ way, 1e-12)
    passes = paths.change((offset > 0).astype(np.int8)) != 0
    met = along - paths.change(along) * offset / np.where(passes, paths.change(offset), 1)
    is_between = ((met >= 0) & (met <= 1))[paths.latest(passes)]
    inward, outward = _changes_of_side(paths, lambda points_xy: leftward(points_xy) > 0)
    return inward & is_between, outward & is_between


def margins(paths: Paths) -> tuple[Floats, Floats]:
    size = np.minimum(paths.usual_size, MOST_FOR_MARGINS)
    return MARGIN_X * size, MARGIN_Y * size


def _changes_of_side(paths: Paths, is_in: Callable[[Floats], Mask]) -> tuple[Mask, Mask]:
    side, is_clear = is_in(paths.feet_xy()), np.ones(len(paths), np.bool_)
    x, y = margins(paths)
    for shift in ((x, 0), (-x, 0), (0, y), (0, -y)):
        is_clear &= is_in(paths.feet_xy(*shift)) == side
    change = paths.change(side[paths.latest(is_clear)].astype(np.int8))
    return change > 0, change < 0


def sideways(paths: Paths, sign: int) -> Mask:
    """To the picture's right with 1, and to its left with -1."""
    far = np.minimum(SIDEWAYS * paths.usual_size, WIDEST_SHARE * paths.picture_width)
    return _advancing(paths, sign * paths.x, far)


def depthways(paths: Paths, sign: int) -> Mask:
    """Towards the camera with 1, and away with -1. On level ground, the nearer someone is, the lower are their feet."""
    progress = sign * paths.steadied(paths.y) - SLOPE * paths.total(np.abs(paths.change(paths.x)))
    return _advancing(paths, progress, DEPTHWAYS * np.minimum(paths.usual_size, TALLEST))


def _advancing(paths: Paths, progress: Floats, far: Floats) -> Mask:
    return np.asarray((paths.rise(progress) >= far) & (paths.change(progress) > 0))


def is_whole(paths: Paths) -> Mask:
    """Whether the box gives the person's height."""
    return np.asarray(paths.has_feet & (paths.top > EDGE))


def running(paths: Paths) -> Mask:
    """Both halves of the time must be fast, since a box that jumps to someone else makes one of them so."""
    half_us = RUNNING_US // 2
    x, y = (values - paths.before(values, half_us) for values in (paths.x, (paths.top + paths.y) / 2))
    size = np.maximum(paths.size, paths.before(paths.size, RUNNING_US))
    speed = np.hypot(x, y) / size / (half_us / 1e6) * is_whole(paths)
    is_fast = np.minimum(speed, paths.before(speed, half_us)) >= RUNNING_PER_S
    return np.asarray(is_fast & (paths.elapsed_us >= RUNNING_US))


def standing(paths: Paths) -> Mask:
    is_still = paths.elapsed_us >= STANDING_US
    for ago_us in (STANDING_US // 2, STANDING_US):
        for values, most in ((paths.x, STILL_X), (paths.y, STILL_Y)):
            is_still &= np.abs(values - paths.before(values, ago_us)) < most * paths.size
    return is_still

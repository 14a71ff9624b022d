"""Carries a box from one thumbnail to the next by optical flow, for someone whom the detector cannot see."""

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.core.analysis.motion import Motion
from passerby.core.geometry import centre, shifted
from passerby.core.sdk import Box, Floats, Image

GRID = np.stack(np.meshgrid(np.linspace(0.2, 0.8, 5), np.linspace(0.12, 0.8, 7)), -1).reshape(-1, 2)
"""In shares of the box."""
RETURN_CELLS = 1.0
"""A point is trusted if, followed forwards and then backwards, it comes this near to where it began."""
LEAST_SHARE = 0.25
MOVING_CELLS = 0.4
GONE_SHARE = 0.35
"""If this much of the box has changed and its points stand still, only background is left in it."""


def carried(box: Box, guess: Box, before: Image, now: Image, motion: Motion) -> Box | None:
    """None if too little of what it held can be found again."""
    cell_wh = motion.cell_wh
    corner, far_corner = np.reshape(box, (2, 2)) / cell_wh
    starts = (corner + GRID * (far_corner - corner)).astype(np.float32)
    guesses = (starts + np.subtract(centre(guess), centre(box)) / cell_wh).astype(np.float32)
    ends, forwards = _follow(before, now, starts, guesses)
    returns, backwards = _follow(now, before, ends, starts.copy())
    steps = (ends - starts)[forwards & backwards & (np.hypot(*(returns - starts).T) < RETURN_CELLS)]
    if len(steps) < LEAST_SHARE * len(GRID):
        return None
    # Much of a box is background, which would hold it back.
    moving = steps[np.hypot(*steps.T) > MOVING_CELLS]
    if len(moving) > len(steps) / 3:
        steps = moving
    elif motion.share(box) > GONE_SHARE:
        return None
    return shifted(box, *(np.median(steps, axis=0) * cell_wh).tolist())


def _follow(before: Image, now: Image, starts: Floats, guesses: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    flags = cv2.OPTFLOW_USE_INITIAL_FLOW
    ends, found, _ = cv2.calcOpticalFlowPyrLK(before, now, starts, guesses, winSize=(9, 9), maxLevel=2, flags=flags)
    return np.asarray(ends, np.float32), found[:, 0] == 1

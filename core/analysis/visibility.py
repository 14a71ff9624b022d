"""Judges whether a picture could show anyone. One that is dark, covered or blinded has next to no edges."""

import math

import cv2
import numpy as np

from passerby.core.analysis.decode import Frame
from passerby.core.analysis.motion import CHANGE_LEVELS
from passerby.core.health import Blindness
from passerby.core.sdk import Image

EVERY_US, STEADY_US = 450_000, 900_000
TILES_WH, TILE_PX = (12, 6), 8
CAPTION_SHARE = 1 / 8
"""Of the top and the bottom, where a camera writes its clock and name even when it sees nothing."""
CRISP_LEVELS = 3
"""An edge differs from its surroundings by more, and the smooth shading of a hand or a cloth does not."""
EDGE_SHARE = 0.1
"""A tile with more edges shows detail."""
BLIND_SHARE, SEEING_SHARE = 0.1, 0.16
"""Of tiles with detail. People cease to be found at about the first, and real night scenes have over 0.25."""
DARK_LEVEL, GLARE_LEVEL = 48, 200


class Visibility:
    def __init__(self) -> None:
        self.blind: Blindness | None = None
        self.since_us = 0
        """Since when it has been so. The time that it took to tell counts as blind."""
        self._due_us = -math.inf
        self._confirmed_us: int | None = None

    def see(self, frame: Frame) -> None:
        if frame.at_us < self._due_us:
            return
        blind, confirmed_us, self._due_us = self._judge(frame.thumbnail), self._confirmed_us, frame.at_us + EVERY_US
        if confirmed_us is None:
            self.since_us = frame.at_us
        elif blind != self.blind:
            # One odd frame among many, as from a flash, changes nothing.
            if frame.at_us - confirmed_us < STEADY_US:
                return
            self.since_us = confirmed_us if blind else frame.at_us
        self.blind, self._confirmed_us = blind, frame.at_us

    def _judge(self, thumbnail: Image) -> Blindness | None:
        margin = int(CAPTION_SHARE * len(thumbnail))
        middle, (across, down) = thumbnail[margin : len(thumbnail) - margin], TILES_WH
        if min(middle.shape) < down * TILE_PX:  # Too small to tell.
            return None
        small = cv2.resize(middle, (across * TILE_PX, down * TILE_PX), interpolation=cv2.INTER_AREA)
        is_steep = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > CHANGE_LEVELS
        is_edge = is_steep & (cv2.absdiff(small, cv2.blur(small, (5, 5))) > CRISP_LEVELS)
        has_detail = is_edge.reshape(down, TILE_PX, across, TILE_PX).mean(axis=(1, 3)) > EDGE_SHARE
        if has_detail.mean() >= (SEEING_SHARE if self.blind else BLIND_SHARE):
            return None
        level = np.median(small)
        # The reason stays while it is blind, or a level near a limit would cut one gap into many.
        return self.blind or ("dark" if level < DARK_LEVEL else "blinded" if level > GLARE_LEVEL else "covered")

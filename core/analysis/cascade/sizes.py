"""Learns how large people are in each part of a camera's picture."""

from collections import defaultdict, deque
from statistics import median

from passerby.core.geometry import long_side
from passerby.core.sdk import Box

BANDS = 8
REMEMBERED_LOOKS = 31
ENOUGH_LOOKS = 3
SMALLEST_PX, SMALLEST_SHARE = 20, 0.04
"""Where nobody has been seen yet. The share is of the picture's height."""
SMALLER, LARGER = 0.45, 3.0
"""Than those seen there: a child, or someone half hidden; two who walk together, with their shadows."""
PER_BAND = 1.35


class PersonSizes:
    def __init__(self, height_px: int) -> None:
        self._height_px = height_px
        self._sides_px = defaultdict[int, deque[float]](lambda: deque(maxlen=REMEMBERED_LOOKS))

    def learn(self, box: Box) -> None:
        self._sides_px[self._band(box)].append(long_side(box))

    def allow(self, box: Box) -> bool:
        """Whether a person there could be of this size."""
        band = self._band(box)
        if known := [each for each, seen_px in self._sides_px.items() if len(seen_px) >= ENOUGH_LOOKS]:
            nearest = min(known, key=lambda each: abs(each - band))
            share = long_side(box) / median(self._sides_px[nearest])
            # Perspective may make them smaller higher up, and larger lower down.
            if not SMALLER * PER_BAND ** min(band - nearest, 0) <= share <= LARGER * PER_BAND ** max(band - nearest, 0):
                return False
        return long_side(box) >= max(SMALLEST_PX, SMALLEST_SHARE * self._height_px)

    def _band(self, box: Box) -> int:
        return min(int(BANDS * box[3] / self._height_px), BANDS - 1)

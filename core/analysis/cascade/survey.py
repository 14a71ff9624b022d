"""Says when, and where, the second opinion looks for people who do not move."""

from collections.abc import Sequence

from passerby.core.analysis.cascade.sizes import PersonSizes
from passerby.core.analysis.decode import Frame
from passerby.core.analysis.tracking.find import GOOD_SCORE, Find
from passerby.core.geometry import covered, scaled
from passerby.core.sdk import Box

EVERY_US = 600_000_000
"""It follows those of the first look that fall in the first half of this, by the feed's clock."""
AFTER_US, APART_US = 1_500_000, 1_900_000
DOUBTFUL_SCORE = 0.25
QUARTERS = [(x, y, x + 0.6, y + 0.6) for y in (0, 0.4) for x in (0, 0.4)]
ENOUGH_STRANGERS, QUARTERED_PX = 2, 700


class Survey:
    def __init__(self, sizes: PersonSizes, size_wh: tuple[int, int]) -> None:
        self._sizes, self._size_wh = sizes, size_wh
        self._whole: Box = 0, 0, *size_wh
        self._doubts: list[Box] = []
        self._windows: list[Box] = []
        self._due_us = 0

    def plan(self, frame: Frame, found: Sequence[Find]) -> None:
        """From a first look at the whole picture."""
        if frame.at_us % EVERY_US < EVERY_US / 2:
            self._doubts = [find.box_xyxy for find in found if DOUBTFUL_SCORE <= find.score < GOOD_SCORE]
            self._windows, self._due_us = [self._whole], frame.at_us + AFTER_US

    def window(self, at_us: int, people: Sequence[Box]) -> Box | None:
        """The one that is due. By then it is better known who is there, and how large people are."""
        if not self._windows or at_us < self._due_us:
            return None
        strange = (box for box in self._doubts if all(covered(box, person) < 0.5 for person in people))
        if self._windows == [self._whole] and not any(map(self._sizes.allow, strange)):
            self._windows = []
        return self._windows[0] if self._windows else None

    def note(self, at_us: int, window: Box, strangers: int) -> None:
        """Where the whole picture held people whom the first look had missed, its quarters may hold smaller ones."""
        if window in self._windows:
            self._windows.remove(window)
            self._due_us = at_us + APART_US
            if window == self._whole and strangers >= ENOUGH_STRANGERS and max(self._size_wh) >= QUARTERED_PX:
                self._windows = [scaled(quarter, *self._size_wh) for quarter in QUARTERS]

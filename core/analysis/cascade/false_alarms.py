"""Learns the places whose motion keeps asking for a second opinion in vain, and has them wait ever longer."""

import numpy as np

from passerby.core.analysis.motion import Motion
from passerby.core.sdk import Box

FIRST_WAIT_US, LONGEST_WAIT_US = 2_000_000, 600_000_000
GROWTH = 4


class FalseAlarms:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._wait_us = np.full(shape, FIRST_WAIT_US, np.int64)
        self._until_us = np.full(shape, np.iinfo(np.int64).min, np.int64)

    def silence(self, box: Box, motion: Motion, at_us: int) -> bool:
        return bool((self._until_us[motion.cells(box, margin=1)] > at_us).mean() > 0.5)

    def add(self, box: Box, motion: Motion, at_us: int) -> None:
        cells = motion.cells(box, margin=4)
        self._until_us[cells] = at_us + self._wait_us[cells]
        self._wait_us[cells] = np.minimum(GROWTH * self._wait_us[cells], LONGEST_WAIT_US)

    def clear(self, box: Box, motion: Motion) -> None:
        """Someone was there."""
        self._wait_us[motion.cells(box)] = FIRST_WAIT_US

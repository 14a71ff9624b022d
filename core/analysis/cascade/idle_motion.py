"""Learns where something keeps moving that is nobody, such as a tree or a flag, so that it is looked at less."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from passerby.core.analysis.motion import Motion
from passerby.core.geometry import shared_area
from passerby.core.sdk import Box

ENOUGH = 2.0
"""A place is looked at three times in a row, and then once a second."""


class IdleMotion:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._vain_looks = np.zeros(shape, np.float32)
        """For each cell of the thumbnail. One is forgotten each second."""

    def without(self, motion: Motion, step_s: float) -> Motion:
        """Someone who walks into such a place brings motion from outside it, and is looked at at once."""
        forgotten = step_s if motion.camera is None else np.inf
        np.maximum(self._vain_looks - forgotten, 0, out=self._vain_looks)
        blobs = [blob for blob in motion.blobs if self._vain_looks[motion.cells(blob)].mean() < ENOUGH]
        return replace(motion, blobs=blobs)

    def learn(self, motion: Motion, people: Sequence[Box]) -> None:
        for blob in motion.blobs:
            if not any(shared_area(blob, box) for box in people):
                self._vain_looks[motion.cells(blob, margin=2)] += 1

"""Tells whether a crop shows a person at all. `training/subjects.py` makes the file of what it compares them with."""

from pathlib import Path

import numpy as np

from passerby.core.sdk import Floats

from .heads import logistic

SUBJECTS = Path(__file__).with_name("subjects.npz")
EVEN_ODDS_AT, ODDS_STEP = -0.007, 0.012
"""How much nearer a crop is to the nearest words for a person than to the nearest for anything else.

It is below zero, because to lose a person is worse than to keep a shadow.
"""


class Subjects:
    def __init__(self) -> None:
        with np.load(SUBJECTS) as arrays:
            self._people, self._others = (arrays[name].astype(np.float32) for name in ("people", "others"))

    def person(self, vectors: Floats) -> Floats:
        """The probability for each whole crop's vector."""
        lead = (vectors @ self._people.T).max(axis=1) - (vectors @ self._others.T).max(axis=1)
        return logistic((lead - EVEN_ODDS_AT) / ODDS_STEP)

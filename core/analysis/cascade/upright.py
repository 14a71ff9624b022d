"""Finds out which way is up, from the turn at which the detector sees people best."""

from collections import defaultdict
from collections.abc import Sequence

from passerby.core.analysis.tracking.find import Find
from passerby.core.config import Turn
from passerby.core.geometry import added_turns

VOTING_SCORE = 0.55
"""Someone who is upside down often scores this much, as they are."""
ENOUGH, LEAD, MOST = 0.3, 3, 30
"""Of a turn's sum of scores above that. Under a ceiling camera people point every way, and no turn leads."""


class Upright:
    def __init__(self, fixed: Turn | None) -> None:
        self.turn: Turn = fixed or 0
        self._is_fixed = fixed is not None
        self._votes = defaultdict[Turn, float](float)

    @property
    def is_known(self) -> bool:
        return self._votes[self.turn] >= LEAD * ENOUGH

    def learn(self, moving: Sequence[Find]) -> bool:
        """Whether `turn` has changed."""
        for find in moving:
            turn = added_turns(self.turn, find.turn)
            self._votes[turn] = min(self._votes[turn] + max(find.score - VOTING_SCORE, 0), MOST)
        before, best = self.turn, max(self._votes, key=self._votes.__getitem__, default=self.turn)
        # A camera is more often mounted upright than not, so it is turned back more readily.
        lead = LEAD if best else 1
        if not self._is_fixed and self._votes[best] >= max(
            ENOUGH, lead * (sum(self._votes.values()) - self._votes[best])
        ):
            self.turn = best
        return self.turn != before

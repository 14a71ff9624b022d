"""Finds out which way is up, from the people who walk through."""

from collections import Counter
from collections.abc import Sequence

from passerby.core.analysis.tracking.track import Track
from passerby.core.config import Turn
from passerby.core.geometry import added_turns

SURE_SCORE = 0.6


class Upright:
    def __init__(self, fixed: Turn | None) -> None:
        self.turn: Turn = fixed or 0
        self._is_fixed = fixed is not None
        self._votes = Counter[Turn]({0: 1})

    def learn(self, tracks: Sequence[Track]) -> bool:
        """From new sightings. Whether `turn` has changed."""
        for track in tracks:
            if track.has_moved and track.score_sum >= SURE_SCORE * track.seen and not track.is_hard:
                turn = added_turns(self.turn, track.latest.turn)
                # Under a ceiling camera people point every way, and the picture is best left as it was recorded.
                self._votes[turn] += 2 if turn else 4
        before = self.turn
        if not self._is_fixed and max(self._votes.values()) > self._votes[before]:
            self.turn = self._votes.most_common(1)[0][0]
        return self.turn != before

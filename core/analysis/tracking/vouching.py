"""How far the second opinion still stands behind a track that optical flow carries."""

from dataclasses import dataclass

ASK_STRAIN, MOST_STRAIN = 0.6, 5.0
ASK_EVERY_US, LONGEST_US = 30_000_000, 300_000_000
MOST_PATIENCE = 8
MOST_MISSES = 5


@dataclass
class Vouching:
    score_sum: float = 0.0
    strain: float = 0.0
    """The sum, over the looks since a detector last found them, of the share of their box that changed."""
    misses: int = 0
    """By the second opinion, since then."""
    patience: int = 1
    """It grows while the second opinion keeps finding them where they are thought to be."""

    def holds(self, unfound_us: int) -> bool:
        """The more often they were found, the more often they may be missed."""
        is_fresh = self.strain < MOST_STRAIN * self.patience and unfound_us < LONGEST_US
        return is_fresh and self.misses < min(1 + self.score_sum, MOST_MISSES)

    def is_stale(self, unfound_us: int) -> bool:
        return max(self.strain / (ASK_STRAIN * self.patience), unfound_us / ASK_EVERY_US) >= 1 + self.misses

    def add(self, score: float, *, is_in_place: bool) -> None:
        self.patience = min(2 * self.patience, MOST_PATIENCE) if is_in_place else 1
        self.score_sum += score

    def refresh(self) -> None:
        self.strain, self.misses = 0.0, 0

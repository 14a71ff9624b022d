"""Limits how often something dear is done. Its time is the footage's, so a file and a camera get the same."""


class Budget:
    def __init__(self, saved: float, most: float, earned_every_s: float) -> None:
        self._saved, self._most, self._every_us = saved, most, earned_every_s * 1e6
        self._at_us: int | None = None

    def left(self, at_us: int) -> float:
        self.add(0 if self._at_us is None else (at_us - self._at_us) / self._every_us)
        self._at_us = at_us
        return self._saved

    def add(self, amount: float) -> None:
        self._saved = min(self._saved + amount, self._most)

    def spend(self, at_us: int) -> bool:
        """Whether there was enough."""
        if self.left(at_us) < 1:
            return False
        self._saved -= 1
        return True

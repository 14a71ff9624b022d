"""Slows all cameras alike while the machine cannot keep up, so that none of them falls behind alone."""

import logging

from passerby.core.analysis.effort import EFFORTS, Effort

log = logging.getLogger(__name__)

BEHIND_S = 1.0
SILENT_S = 5
"""A camera that has not told its lag for this long is no longer connected."""
PATIENCE_S = 3
"""Cameras catch up by themselves after a burst, and need about this long to do so after being slowed."""
FIRST_CALM_S, LONGEST_CALM_S = 5, 320


class OverloadControl:
    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._level = 0
        self._heard: dict[str, tuple[float, float]] = {}
        self._is_overloaded = False
        self._since_s = 0.0
        self._eased_s = -float("inf")
        self._calm_s = FIRST_CALM_S

    @property
    def effort(self) -> Effort:
        return EFFORTS[self._level]

    @property
    def problem(self) -> str | None:
        if not self._level:
            return None
        share = self.effort.decoded_share
        return (
            "The machine is overloaded, so people are followed at half the rate"
            f"{f', and each camera is watched only {share:.0%} of the time' if share < 1 else ''}. "
            "Give the cameras a sub_url, or move some to another machine"
        )

    def hear(self, camera: str, lag_s: float, now_s: float) -> None:
        self._heard[camera] = now_s, lag_s
        self._heard = {name: heard for name, heard in self._heard.items() if now_s - heard[0] < SILENT_S}
        # A camera is one thread. While fewer are behind than there are cores, slowing the others would not help them.
        behind = sum(lag_s > BEHIND_S for _, lag_s in self._heard.values())
        is_overloaded = behind >= min(self._cores, len(self._heard))
        if is_overloaded != self._is_overloaded:
            self._is_overloaded, self._since_s = is_overloaded, now_s
        lasted_s = now_s - self._since_s
        if is_overloaded and lasted_s >= PATIENCE_S and self._level < len(EFFORTS) - 1:
            is_relapse = now_s - self._eased_s < LONGEST_CALM_S
            self._calm_s = min(2 * self._calm_s, LONGEST_CALM_S) if is_relapse else FIRST_CALM_S
            self._shift(1, now_s)
        elif not is_overloaded and lasted_s >= self._calm_s and self._level:
            self._eased_s = now_s
            self._shift(-1, now_s)

    def _shift(self, step: int, now_s: float) -> None:
        self._level, self._since_s = self._level + step, now_s
        log.warning("%s.", self.problem or "The cameras are back at full speed")

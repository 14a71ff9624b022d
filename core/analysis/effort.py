"""How much work a live camera may take, on a machine that cannot do it all."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple


class Effort(NamedTuple):
    look_every_us: int
    """At those who are known, with room for timestamps that wobble."""
    decoded_share: float
    """Of each group of pictures. Frames refer to those before them, so only a group's end can be left out."""


EFFORTS = (Effort(238_000, 1), Effort(460_000, 1), Effort(460_000, 0.6), Effort(460_000, 0.3))
"""The first is the full one."""


@dataclass
class Throttle:
    effort: Effort = EFFORTS[0]
    skipped: int = 0
    """Frames that were not decoded for lack of time."""
    lost: deque[tuple[int, int]] = field(default_factory=deque)
    """Their stretches, for whoever reports them to take out."""

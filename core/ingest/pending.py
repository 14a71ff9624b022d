"""A track becomes a sighting only when its views are read as a person. Until then its events are held."""

import math
from dataclasses import dataclass, field

from passerby.core.analysis.steps import TrackStep
from passerby.core.geometry import Look, area, centre
from passerby.core.ingest.describe import Batch
from passerby.core.sdk import View

LEAST_PERSON, LEAST_PERSON_IN_MOTION = 0.5, 0.8
"""The second is for what no detector took for a person."""
MOVED_SIZES = 0.75
"""What strays less than this from where it began, in square roots of its area, only sways."""
SPARSE_US = 5_000_000
"""A balloon may stay for days, so the looks at what lingers are held only this far apart."""


@dataclass
class PendingSighting:
    size_wh: tuple[int, int]
    first: Look
    """Since it was last reported as unexplained, if it was."""
    last: Look
    held: Batch = field(default_factory=Batch)
    best: View | None = None
    has_moved: bool = False
    is_doubted: bool = False
    """Whether its views have been read, and showed no person so far."""
    is_detected: bool = True
    """If not, it is mere motion, and gets no benefit of the doubt."""
    scene: bytes | None = None
    has_lingered: bool = False

    @property
    def least_person(self) -> float:
        return LEAST_PERSON if self.is_detected else LEAST_PERSON_IN_MOTION

    def follow(self, step: TrackStep) -> bool:
        """Says whether the step is worth holding."""
        last = step.looks[-1] if step.looks else self.last
        self.has_moved |= any(_is_apart(self.first, look) for look in step.looks)
        if step.is_doubtful:
            self.is_detected, self.has_moved, self.scene = False, True, step.scene
        if self.has_lingered and not (step.views or step.ended) and last.at_us - self.last.at_us < SPARSE_US:
            return False
        views = [self.best, *step.views] if self.best else step.views
        self.last, self.best = last, max(views, key=lambda view: view.quality, default=None)
        return True

    def restart(self) -> None:
        self.first, self.has_moved, self.has_lingered = self.last, False, True


def _is_apart(a: Look, b: Look) -> bool:
    size_px = math.sqrt(max(area(a.box_xyxy), area(b.box_xyxy)))
    return math.dist(centre(a.box_xyxy), centre(b.box_xyxy)) > MOVED_SIZES * size_px

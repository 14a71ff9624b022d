"""Chooses the few looks at a person that are worth describing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from passerby.core.sdk import View

KEPT = 2
APART_US = 1_500_000
"""Views nearer in time than this show the same thing."""
BETTER = 1.08
LIVE_APART_US = 1_000_000
LIVE_BETTER = 1.25
LIVE_MOST = 5


@dataclass
class Album:
    """The best views of one sighting that have not been reported."""

    views: list[View] = field(default_factory=list)
    reported: int = 0
    reported_us: int = 0
    reported_quality: float = 0.0
    reported_face_px: float = 0.0

    def offer(self, at_us: int, quality: float, cut: Callable[[], View]) -> None:
        """`cut` is called only if the look may be kept."""
        near = [view for view in self.views if at_us - view.at_us < APART_US]
        rival = min(near or self.views, key=lambda view: view.quality) if near or len(self.views) == KEPT else None
        if rival is None or quality > BETTER * rival.quality:
            self.views = [*(view for view in self.views if view is not rival), cut()]

    def take(self) -> tuple[View, ...]:
        views, self.views = self.views, []
        best = max(views, key=lambda view: view.face_px, default=None)
        return tuple(view if view is best else replace(view, face=None, face_px=0.0) for view in views)

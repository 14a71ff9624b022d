"""Keeps the few looks at a person that are worth describing."""

from dataclasses import dataclass, field, replace

from passerby.core.analysis.appearance import is_much_the_same
from passerby.core.sdk import View

BODY_VIEWS = 2
APART_US = 1_500_000
"""Views nearer in time than this show much the same thing."""
BETTER = 1.1
WORTHWHILE = 0.75
"""A view that is worse than this share of the best would hardly change the description."""
LIVE_APART_US = 900_000
MUCH_BETTER = 1.3
LIVE_USUAL, LIVE_MOST = 4, 6
"""One view's reading of something small, such as a hat, is noisy, and an alert that is missed cannot be made up for."""


@dataclass
class BestViews:
    """The best views of one sighting: a few of the body, and the one with the best face."""

    bodies: list[View] = field(default_factory=list)
    portrait: View | None = None
    face_merit: float = 0.0
    face_due_us: int | None = None
    face_misses: int = 0
    """How many searches in a row have found no better face."""
    latest: View | None = None
    """The last that was reported."""
    reported: int = 0
    reported_us: int = 0
    reported_quality: float = 0.0
    reported_face_merit: float = 0.0

    def wants(self, at_us: int, quality: float) -> bool:
        rival = self._rival(at_us)
        return rival is None or quality > BETTER * rival.quality

    def add(self, view: View, face_merit: float) -> None:
        if face_merit > BETTER * self.face_merit:
            self.portrait, self.face_merit = view, face_merit
        if self.wants(view.at_us, view.quality):
            rival = self._rival(view.at_us)
            self.bodies = [*(body for body in self.bodies if body is not rival), replace(view, face=None, face_px=0.0)]

    def take_all(self) -> tuple[View, ...]:
        """What to describe of a sighting that has ended with nothing reported."""
        ranked = sorted(self.bodies, key=lambda body: -body.quality)
        first = self.portrait or ranked[0]
        others = [body for body in ranked if body.quality >= WORTHWHILE * ranked[0].quality and _adds_to(first, body)]
        return tuple(sorted([first, *others[: BODY_VIEWS - 1]], key=lambda view: view.at_us))

    def take_next(self, at_us: int) -> tuple[View, ...]:
        """What to describe now of someone on a live camera: any two views, two good ones, then much better ones."""
        if self.reported >= LIVE_MOST or (self.reported and at_us - self.reported_us < LIVE_APART_US):
            return ()
        view = max(self.bodies, key=lambda body: body.quality, default=None)
        if self.portrait and self.face_merit > MUCH_BETTER * self.reported_face_merit:
            view, self.reported_face_merit = self.portrait, self.face_merit
        elif view is None or view.quality < self._live_bar(view.at_us) * self.reported_quality:
            return ()
        elif self.reported >= BODY_VIEWS and self.latest and not _adds_to(self.latest, view):
            self.bodies = []
            return ()
        self.bodies, self.portrait, self.latest = [], None, view
        self.reported += 1
        self.reported_us, self.reported_quality = at_us, max(self.reported_quality, view.quality)
        return (view,)

    def _live_bar(self, at_us: int) -> float:
        """The share of the best quality so far that a further view must have."""
        if self.reported < BODY_VIEWS:
            return 0
        return WORTHWHILE if self.reported < LIVE_USUAL and at_us - self.reported_us >= APART_US else MUCH_BETTER

    def _rival(self, at_us: int) -> View | None:
        """The view that one taken now would replace."""
        if self.bodies and at_us - self.bodies[-1].at_us < APART_US:
            return self.bodies[-1]
        return min(self.bodies, key=lambda body: body.quality) if len(self.bodies) == BODY_VIEWS else None


def _adds_to(described: View, view: View) -> bool:
    """Whether describing this view too could change the answer."""
    if view.quality > MUCH_BETTER * described.quality or described.hidden - view.hidden:
        return True
    if abs(view.at_us - described.at_us) < APART_US or view.person is None or described.person is None:
        return False
    return not is_much_the_same(described.person, view.person)

"""Keeps the few looks at a person that are worth describing."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from passerby.core.analysis.appearance import is_much_the_same
from passerby.core.analysis.tracking.kalman import KalmanState
from passerby.core.sdk import View

Side: TypeAlias = Literal["front", "back"]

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
NEARER = 0.25
"""Someone has come nearer, or gone away, when their feet have moved and their size has changed by this share in all."""
WORTHWHILE_SIDE = 0.35
"""As WORTHWHILE, for the only view of the front or the back. One side hides what is carried on the other."""


@dataclass
class BestViews:
    """The best views of one sighting: a few of the body, one of each side, and the one with the best face."""

    bodies: list[View] = field(default_factory=list)
    sides: dict[Side, View] = field(default_factory=dict)
    """The best of each that has not been reported."""
    side: Side | None = None
    """The one that is turned to the camera now, going by the way they walk."""
    walked: Side | None = None
    passed: KalmanState | None = None
    """The last side that was known, and where they were then."""
    side_at: dict[int, Side | None] = field(default_factory=dict)
    """Of each view that was kept, by its time."""
    reported_sides: set[Side | None] = field(default_factory=lambda: {None})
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

    def follow(self, now: KalmanState) -> None:
        before = self.passed = self.passed or now
        nearer = (now.box_xyxy[3] - before.box_xyxy[3]) / now.size_px + math.log(now.size_px / before.size_px)
        side: Side = "front" if nearer > 0 else "back"
        # Someone who has stopped may be turning round, so only further steps the same way keep to a side.
        self.side = side if abs(nearer) > (0 if side == self.walked else NEARER) else None
        if self.side:
            self.walked, self.passed = side, now

    def wants(self, at_us: int, quality: float) -> bool:
        return _beats(quality, self._rival(at_us)) or self._wants_side(quality)

    def add(self, view: View, face_merit: float) -> None:
        body, self.side_at[view.at_us] = replace(view, face=None, face_px=0.0), self.side
        if face_merit > BETTER * self.face_merit:
            self.portrait, self.face_merit = view, face_merit
        if _beats(view.quality, rival := self._rival(view.at_us)):
            self.bodies = [*(each for each in self.bodies if each is not rival), body]
        if self.side and self._wants_side(view.quality):
            self.sides[self.side] = body

    def take_all(self) -> tuple[View, ...]:
        """What to describe of a sighting that has ended with nothing reported."""
        ranked = sorted(self.bodies, key=lambda body: -body.quality)
        first = self.portrait or ranked[0]
        self._note_side(first)
        others = [body for body in ranked if body.quality >= WORTHWHILE * ranked[0].quality and _adds_to(first, body)]
        sides = [view for view in self._new_sides(ranked[0].quality) if _adds_to(first, view)]
        return tuple(sorted([first, *(sides or others[: BODY_VIEWS - 1])], key=lambda view: view.at_us))

    def take_next(self, at_us: int) -> tuple[View, ...]:
        """What to describe now of someone on a live camera: any two views, two good ones, then much better ones,
        and one of each side."""
        if self.reported >= LIVE_MOST or (self.reported and at_us - self.reported_us < LIVE_APART_US):
            return ()
        view = max(self.bodies, key=lambda body: body.quality, default=None)
        if self.portrait and self.face_merit > MUCH_BETTER * self.reported_face_merit:
            view, self.reported_face_merit = self.portrait, self.face_merit
        elif self.reported >= BODY_VIEWS and (sides := self._new_sides(self.reported_quality)):
            view = sides[0]
        elif view is None or view.quality < self._live_bar(view.at_us) * self.reported_quality:
            return ()
        elif self.reported >= BODY_VIEWS and self.latest and not _adds_to(self.latest, view):
            self.bodies = []
            return ()
        self.bodies, self.portrait, self.latest = [], None, view
        self._note_side(view)
        self.reported += 1
        self.reported_us, self.reported_quality = at_us, max(self.reported_quality, view.quality)
        return (view,)

    def _wants_side(self, quality: float) -> bool:
        return (
            self.side is not None
            and self.side not in self.reported_sides
            and _beats(quality, self.sides.get(self.side))
        )

    def _new_sides(self, best_quality: float) -> list[View]:
        return [view for view in self.sides.values() if view.quality >= WORTHWHILE_SIDE * best_quality]

    def _note_side(self, reported: View) -> None:
        self.reported_sides.add(self.side_at[reported.at_us])
        self.sides = {side: view for side, view in self.sides.items() if side not in self.reported_sides}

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


def _beats(quality: float, rival: View | None) -> bool:
    return rival is None or quality > BETTER * rival.quality


def _adds_to(described: View, view: View) -> bool:
    """Whether describing this view too could change the answer."""
    if view.quality > MUCH_BETTER * described.quality or described.hidden - view.hidden:
        return True
    if abs(view.at_us - described.at_us) < APART_US or view.person is None or described.person is None:
        return False
    return not is_much_the_same(described.person, view.person)

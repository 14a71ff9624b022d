"""Collects what went through without becoming a sighting: tracks that stayed unproven, and mere motion."""

from collections.abc import Sequence

from passerby.core.analysis.cascade.movers import Mover
from passerby.core.analysis.cascade.sizes import PersonSizes
from passerby.core.analysis.decode import Frame
from passerby.core.analysis.tracking.track import Track
from passerby.core.geometry import area, touches
from passerby.core.sdk import Box

MOSTLY_ALONE = 0.7
"""In a smaller share of its looks, it is a part of someone or something else, or their shadow."""
LEAST_LOOKS, LEAST_EVIDENCE = 3, 0.35
"""Of a track that was nearly proven."""


class Leftovers:
    def __init__(self, sizes: PersonSizes) -> None:
        self._sizes = sizes
        self._unproven: dict[Track, Mover] = {}
        self._passed: list[Mover] = []

    def take(self) -> list[Mover]:
        passed, self._passed = self._passed, []
        return passed

    def follow(self, frame: Frame, tracks: Sequence[Track]) -> None:
        """After each look."""
        for track in tracks:
            latest = track.latest
            if track.number is None and latest.look.at_us == frame.at_us and latest.by != "flow":
                mover = self._unproven.setdefault(track, Mover(was_detected=True))
                mover.see(frame, latest.look.box_xyxy, latest.score**4 * area(latest.look.box_xyxy))
                mover.excused_looks += track.cover > 0.3
        self.end([track for track in self._unproven if track.number is not None or track not in tracks], tracks)

    def end(self, ended: Sequence[Track], tracks: Sequence[Track]) -> None:
        lost = [track.kalman.box_xyxy for track in tracks if track.number is not None and track.is_missing]
        for track in ended:
            mover = self._unproven.pop(track, None)
            is_nearly_proven = track.has_moved and track.evidence >= LEAST_EVIDENCE and track.seen >= LEAST_LOOKS
            if mover and is_nearly_proven and track.number is None and not track.was_joined:
                self._keep(mover, lost)

    def add(self, movers: Sequence[Mover], tracks: Sequence[Track]) -> None:
        """Movers that have ended."""
        people = [track for track in tracks if track.number is not None]
        known = [box for track in people for box in (track.first.box_xyxy, track.kalman.box_xyxy)]
        for mover in movers:
            if mover.has_passed:
                self._keep(mover, known)

    def _keep(self, mover: Mover, known: Sequence[Box]) -> None:
        """One that begins or ends where someone was found or lost is that person."""
        is_known = any(touches(mover.looks[end].box_xyxy, known) for end in (0, -1))
        is_alone = mover.excused_looks <= (1 - MOSTLY_ALONE) * len(mover.looks)
        if is_alone and not is_known and self._sizes.allow(mover.shots[0].box_xyxy):
            self._passed.append(mover)

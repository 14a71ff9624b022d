"""Follows people from look to look, by where they are heading and what they wear."""

from collections.abc import Collection, Iterator, Sequence

from passerby.core.analysis.appearance import loose_likeness
from passerby.core.analysis.decode import Frame
from passerby.core.analysis.motion import Motion
from passerby.core.analysis.tracking.costs import JOIN_COST, MATCH_COST, join_cost, match_costs, only_one_near
from passerby.core.analysis.tracking.filters import DetectionFilters
from passerby.core.analysis.tracking.find import NEUTRAL_SCORE, SURE_SECOND_SCORE, Candidate, Find, candidates, is_fair
from passerby.core.analysis.tracking.static_objects import StaticObject, StaticObjects
from passerby.core.analysis.tracking.track import INSIDE_SHARE, STIR_SHARE, Track
from passerby.core.config import Filter
from passerby.core.geometry import clipped, covered, iou, nested, padded, shared_area

ROOM = 0.3
"""Heights of clear space around someone who cannot be mistaken for anyone else."""
JOIN_EVIDENCE, LONE_EVIDENCE = 0.6, 0.2
CARRIED_LIKENESS, PART_LIKENESS = 0.55, 0.75
SLOW_STEP_S, GLIMPSE_SCORE, GLIMPSE_SHARE = 0.9, 0.5, 0.16
"""With frames this far apart, one good find where the picture has changed is a sighting: there may be no other."""


class Tracker:
    def __init__(self, filters: Collection[Filter], numbers: Iterator[int]) -> None:
        from scipy.optimize import linear_sum_assignment

        self._assign = linear_sum_assignment
        self.filters, self._remembers = DetectionFilters(filters), "posters" in filters
        self._numbers = numbers
        self.tracks: list[Track] = []
        self.static_objects = StaticObjects()

    def advance(self, frame: Frame, motion: Motion) -> None:
        self.filters.learn(frame)
        for track in self.tracks:
            track.advance(frame, motion)
        rooms = [
            (track, padded(track.expected.box_xyxy, *[ROOM * track.expected.size_px] * 2)) for track in self.tracks
        ]
        for track, room in rooms:
            is_inside = covered(room, (0, 0, *frame.size_wh)) > 0.999
            track.is_alone = is_inside and not any(shared_area(room, box) for other, box in rooms if other is not track)

    def drop_unreported(self) -> None:
        """Those in view of whom nobody has been told. They are about to be found again."""
        self.tracks = [track for track in self.tracks if track.reported_us >= 0 or not track.is_followed]

    def bridge(self, at_us: int) -> list[Track]:
        """Expect those who stood where they stood. Returns the other sightings, which have ended."""
        ended = [track for track in self.tracks if track.number is not None and not track.is_standing]
        self.tracks = [track for track in self.tracks if track.is_standing]
        for track in self.tracks:
            track.expected = track.kalman.rested_until(at_us)
            if not track.is_undisturbed:
                track.kalman = track.kalman.rested_until(track.kalman.at_us)
        return ended

    def update(self, frame: Frame, found: Sequence[Find], motion: Motion, step_s: float) -> list[Track]:
        """The tracks must have been advanced to the frame. Returns the sightings that have ended."""
        followed = [track for track in self.tracks if track.is_followed]
        boxes = [track.expected.box_xyxy for track in followed]
        useful = [find for find in found if is_fair(find) or any(iou(find.box_xyxy, box) > 0.2 for box in boxes)]
        offered = candidates(frame, useful)
        matches = self._match(followed, offered)
        matches |= _carry([track for track in followed if track not in matches], frame, matches)
        for candidate in offered:
            is_free = all(candidate is not taken for taken in matches.values())
            if (
                is_free
                and self._is_new(candidate, matches, motion)
                and self.filters.admit(frame, candidate.look.box_xyxy)
            ):
                self.tracks.append(Track.start(candidate))
                matches[self.tracks[-1]] = candidate
                is_sure = candidate.score >= GLIMPSE_SCORE and motion.share(candidate.look.box_xyxy) > GLIMPSE_SHARE
                self.tracks[-1].was_glimpsed_surely = is_sure and step_s >= SLOW_STEP_S
        people = [(track, track.expected.box_xyxy) for track in followed if track.number is not None]
        for track in self.tracks:
            if match := matches.get(track):
                covers = (covered(match.look.box_xyxy, box) for other, box in people if other is not track)
                track.see(match, max(covers, default=0.0), step_s)
                room = padded(match.look.box_xyxy, *[track.kalman.size_px] * 2)
                present = (
                    box for other, box in people if other is not track and (other in matches or not other.unseen_s)
                )
                track.was_alone = not any(shared_area(room, box) for box in present)
            else:
                track.miss(step_s)
        for track, match in matches.items():
            if track.number is None and match.by != "flow":
                self._settle(track, may_join=step_s < SLOW_STEP_S)
        ended = [track for track in self.tracks if track.is_over((0, 0, *frame.size_wh))]
        for track in ended:
            self.tracks.remove(track)
            if self._remembers and not track.has_moved and (track.number is not None or not track.stirs):
                was_reported = track.number is not None
                self.static_objects.add(
                    StaticObject(track.kalman.box_xyxy, track.best_score, was_reported, track.latest.thumbnail)
                )
        self.static_objects.forget_the_gone(frame, [box for _, box in people])
        return [track for track in ended if track.number is not None]

    def _match(self, tracks: list[Track], offered: list[Candidate]) -> dict[Track, Candidate]:
        if not tracks or not offered:
            return {}
        costs = [match_costs(track, offered) for track in tracks]
        pairs = zip(*self._assign(costs), strict=True)
        return {tracks[row]: offered[column] for row, column in pairs if costs[row][column] < MATCH_COST}

    def _is_new(self, candidate: Candidate, matches: dict[Track, Candidate], motion: Motion) -> bool:
        box = candidate.look.box_xyxy
        if not is_fair(candidate):
            return False
        if motion.share(box) <= STIR_SHARE and self.static_objects.explain(box, candidate.score):
            return False
        # The detector also finds halves of people, and pairs of them.
        taken = (match.look.box_xyxy for match in matches.values())
        if candidate.by == "second opinion" and candidate.score >= SURE_SECOND_SCORE:
            return all(iou(box, other) <= 0.4 for other in taken)
        return all(nested(box, other) <= 0.8 for other in taken)

    def _is_double(self, piece: Track) -> bool:
        box = piece.kalman.box_xyxy
        people = (track for track in self.tracks if track.number is not None and track.is_followed)
        is_taken = any(iou(box, track.expected.box_xyxy) > 0.6 or _is_part(piece, track) for track in people)
        return is_taken or (not piece.has_moved and self.static_objects.was_reported(box))

    def _settle(self, piece: Track, *, may_join: bool) -> None:
        """Join a new track to someone who was lost, or make it a sighting of its own, or wait for more looks."""
        if not piece.is_proven and (piece.seen < 2 or piece.evidence < LONE_EVIDENCE):
            return
        people = (track for track in self.tracks if track.number is not None)
        lost = [old for old in people if old.found_us < piece.first.at_us] if may_join else []
        costs = {old: join_cost(old, piece) for old in lost if piece.is_proven or piece.evidence >= JOIN_EVIDENCE}
        fitting = [old for old in costs if costs[old] < JOIN_COST]
        if old := min(fitting, key=costs.__getitem__, default=None) or only_one_near(lost, piece):
            old.resume_as(piece)
            self.tracks.remove(piece)
        elif piece.is_proven and not self._is_double(piece):
            piece.number = next(self._numbers)


def _is_part(piece: Track, track: Track) -> bool:
    """The two detectors may box more and less of one person."""
    a, b = piece.kalman.box_xyxy, track.expected.box_xyxy
    is_nested = (piece.is_hard or track.is_hard) and nested(a, b) > 0.65
    return is_nested and loose_likeness(piece.clothes, track.clothes) >= PART_LIKENESS


def _carry(tracks: list[Track], frame: Frame, matches: dict[Track, Candidate]) -> dict[Track, Candidate]:
    """Where those went whom only the second opinion can see, as long as that place holds their clothes."""
    carried_to, whole = {}, (0, 0, *frame.size_wh)
    for track in tracks:
        if not track.is_carried or not track.can_be_carried or covered(track.expected.box_xyxy, whole) < INSIDE_SHARE:
            continue
        box = clipped(track.expected.box_xyxy, whole)
        (candidate,) = candidates(frame, [Find(box, NEUTRAL_SCORE, track.latest.turn, "flow")])
        is_taken = any(iou(box, match.look.box_xyxy) > 0.5 for match in matches.values())
        if not is_taken and candidate.clothes @ track.clothes >= CARRIED_LIKENESS:
            carried_to[track] = candidate
    return carried_to

"""Follows people from look to look, by where they are heading and what they wear.

Costs are negative log-likelihoods, so that place, size, clothes and the detector's score add up.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from passerby.core.analysis.appearance import signatures
from passerby.core.analysis.decode import Frame
from passerby.core.analysis.filters import DetectionFilters
from passerby.core.analysis.mosaic import Find
from passerby.core.analysis.motion import Motion
from passerby.core.analysis.tracking.static_objects import StaticObject, StaticObjects
from passerby.core.analysis.tracking.track import FAIR_SCORE, GOOD_SCORE, STIR_SHARE, Candidate, Track
from passerby.core.config import Filter
from passerby.core.geometry import Look, covered, iou, padded, shared_area

EDGE_SHARE = 0.03
ROOM = 0.3
"""Heights of clear space around someone who cannot be mistaken for anyone else."""
MATCH_COST = 7.0
"""A find that costs more than this is not that track's."""
WEAKNESS_COST = 8.0
UNPROVEN_COST = 1.5
# New people come in at the edges, so whoever is there is less likely to be someone known.
EDGE_COST, ARRIVAL_COST = 1.5, 4.0
JOIN_COST = 8.0
UNSURE_COST = 1.0
TURN_BACK_COST = 2.0
JOIN_EVIDENCE = 0.6
LOWEST_USUAL_LIKENESS = 0.7


class Clothes(NamedTuple):
    slack: float
    """At this much under a track's usual likeness, it is as likely someone else as not."""
    weight: float

    def cost(self, track: Track, likeness: float) -> float:
        return self.weight * (max(track.usual_likeness, LOWEST_USUAL_LIKENESS) - self.slack - likeness)


LOOK_CLOTHES = Clothes(slack=0.12, weight=20)
PIECE_CLOTHES = Clothes(slack=0.05, weight=25)


class Tracker:
    def __init__(self, filters: Collection[Filter]) -> None:
        from scipy.optimize import linear_sum_assignment

        self._assign = linear_sum_assignment
        self._filters, self._remembers = DetectionFilters(filters), "posters" in filters
        self.numbered = 0
        self.tracks: list[Track] = []
        self.static_objects = StaticObjects()

    def advance(self, frame: Frame, motion: Motion) -> None:
        self._filters.learn(frame)
        for track in self.tracks:
            track.advance(frame.at_us, motion)
        rooms = [
            (track, padded(track.expected.box_xyxy, *[ROOM * track.expected.size_px] * 2)) for track in self.tracks
        ]
        for track, room in rooms:
            is_inside = covered(room, (0, 0, *frame.size_wh)) > 0.999
            track.is_alone = is_inside and not any(shared_area(room, box) for other, box in rooms if other is not track)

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
        useful = [
            find for find in found if find.score >= FAIR_SCORE or any(iou(find.box_xyxy, box) > 0.2 for box in boxes)
        ]
        candidates = _candidates(frame, useful)
        matches = self._match(followed, candidates)
        for candidate in candidates:
            is_free = all(candidate is not taken for taken in matches.values())
            if (
                is_free
                and self._is_new(candidate, matches, motion)
                and self._filters.admit(frame, candidate.look.box_xyxy)
            ):
                self.tracks.append(Track.start(candidate))
                matches[self.tracks[-1]] = candidate
        people = [(track, track.expected.box_xyxy) for track in followed if track.number is not None]
        for track in self.tracks:
            if match := matches.get(track):
                covers = (covered(match.look.box_xyxy, box) for other, box in people if other is not track)
                track.see(match, max(covers, default=0.0), step_s)
            else:
                track.miss(step_s)
        for track in matches:
            if track.number is None:
                self._settle(track)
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

    def _match(self, tracks: list[Track], candidates: list[Candidate]) -> dict[Track, Candidate]:
        if not tracks or not candidates:
            return {}
        likeness = np.array([each.clothes for each in tracks]) @ np.array([each.clothes for each in candidates]).T
        costs = [_match_costs(track, candidates, row) for track, row in zip(tracks, likeness.tolist(), strict=True)]
        pairs = zip(*self._assign(costs), strict=True)
        return {tracks[row]: candidates[column] for row, column in pairs if costs[row][column] < MATCH_COST}

    def _is_new(self, candidate: Candidate, matches: dict[Track, Candidate], motion: Motion) -> bool:
        box = candidate.look.box_xyxy
        if candidate.score < FAIR_SCORE:
            return False
        if motion.share(box) <= STIR_SHARE and self.static_objects.explain(box, candidate.score):
            return False
        # The detector also finds halves of people, and pairs of them.
        taken = (match.look.box_xyxy for match in matches.values())
        return all(max(covered(box, other), covered(other, box)) <= 0.8 for other in taken)

    def _is_double(self, piece: Track) -> bool:
        box = piece.kalman.box_xyxy
        people = (track for track in self.tracks if track.number is not None and track.is_followed)
        is_taken = any(iou(box, track.expected.box_xyxy) > 0.6 for track in people)
        return is_taken or (not piece.has_moved and self.static_objects.was_reported(box))

    def _settle(self, piece: Track) -> None:
        """Join a new track to someone who was lost, or make it a sighting of its own, or wait for more looks."""
        if piece.seen < 2 or piece.evidence < JOIN_EVIDENCE:
            return
        lost = [old for old in self.tracks if old.number is not None and old.latest.look.at_us < piece.first.at_us]
        costs = [_join_cost(old, piece) for old in lost]
        if costs and min(costs) < JOIN_COST:
            lost[costs.index(min(costs))].resume_as(piece)
            self.tracks.remove(piece)
        elif piece.is_proven and not self._is_double(piece):
            piece.number = self.numbered
            self.numbered += 1


def _candidates(frame: Frame, found: list[Find]) -> list[Candidate]:
    if not found:
        return []
    width, height = frame.size_wh
    candidates = []
    for find, clothes in zip(found, signatures(frame.image, [find.box_xyxy for find in found]), strict=True):
        x1, y1, x2, y2 = find.box_xyxy
        is_at_edge = min(x1, y1, width - x2, height - y2) < EDGE_SHARE * (y2 - y1)
        is_cut_short = min(y1, height - y2) < EDGE_SHARE / 2 * (y2 - y1)
        look = Look(frame.at_us, frame.number, find.box_xyxy)
        candidates.append(Candidate(look, find.score, clothes, is_at_edge, is_cut_short, frame.thumbnail))
    return candidates


def _match_costs(track: Track, candidates: list[Candidate], likenesses: list[float]) -> list[float]:
    reach = padded(track.expected.box_xyxy, *[4 * track.expected.doubt_px] * 2)
    return [
        _match_cost(track, candidate, likeness)
        if shared_area(reach, candidate.look.box_xyxy) and track.accepts(candidate.score)
        else MATCH_COST
        for candidate, likeness in zip(candidates, likenesses, strict=True)
    ]


def _match_cost(track: Track, candidate: Candidate, likeness: float) -> float:
    box, expected = candidate.look.box_xyxy, track.expected
    roughness = 2.0 if candidate.is_at_edge or track.latest.is_at_edge else 1.0
    # Bounded, because one look may show an obstacle and not clothes.
    clothes = min(max(LOOK_CLOTHES.cost(track, likeness), -3), 6 if track.is_recognisable(candidate) else UNSURE_COST)
    doubt = WEAKNESS_COST * max(GOOD_SCORE - candidate.score, 0)
    if track.number is not None:
        doubt += EDGE_COST * candidate.is_at_edge
    else:
        doubt += UNPROVEN_COST
    return min(expected.surprise(box, roughness) + clothes + doubt, MATCH_COST)


def _join_cost(old: Track, piece: Track) -> float:
    at_us = piece.first.at_us
    kalman = old.kalman.rested_until(at_us) if old.is_undisturbed else old.kalman.at(at_us)
    onward = kalman.surprise(piece.first.box_xyxy, roughness=2.0) + kalman.turn_surprise(piece.kalman)
    # Out of sight, they may also have stopped or turned back.
    halted = old.kalman.rested_until(old.kalman.at_us).at(at_us).surprise(piece.first.box_xyxy, roughness=2.0)
    path = min(onward, halted + TURN_BACK_COST)
    clothes = PIECE_CLOTHES.cost(old, float(old.clothes @ piece.clothes))
    # Just after someone was lost, there has hardly been time for another to take their place.
    limit = (4 if old.is_recognisable(piece.latest) else UNSURE_COST) + 4 * (at_us - old.kalman.at_us) / 1e6
    is_arrival = piece.came_from_edge and not old.latest.is_cut_short and not old.is_undisturbed
    return path + min(clothes, limit) + ARRIVAL_COST * is_arrival

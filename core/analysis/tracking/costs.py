"""How unlikely it is that a find, or a new track, is someone who is known.

Costs are negative log-likelihoods, so that place, size, clothes and the detector's score add up.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from passerby.core.analysis.appearance import loose_likeness
from passerby.core.analysis.tracking.find import FAIR_SCORE, GOOD_SCORE, Candidate, is_fair
from passerby.core.analysis.tracking.track import Track
from passerby.core.geometry import centre, iou, padded, shared_area
from passerby.core.sdk import Floats

MATCH_COST = 7.0
"""A find that costs more than this is not that track's."""
WEAKNESS_COST = 8.0
UNPROVEN_COST = 1.5
# New people come in at the edges, so whoever is there is less likely to be someone known.
EDGE_COST, ARRIVAL_COST = 1.5, 4.0
JOIN_COST = 8.0
HARD_JOIN_SLACK = 2.0
UNSURE_COST = 1.0
TURN_BACK_COST = 2.0
LOWEST_USUAL_LIKENESS = 0.7
LOOSE_LEAD = 0.18
"""How much more alike two looks at one person are when their bands are left out of account."""
HANDOVER_US = 2_500_000
LONE_GAP_US, LONE_SPEED = 5_000_000, 1.2
LONE_LIKENESS, LONE_LIKENESS_PER_S = 0.6, 0.04
"""The longer they were unseen, the more time there was for another to take their place."""


class Clothes(NamedTuple):
    slack: float
    """At this much under a track's usual likeness, it is as likely someone else as not."""
    weight: float

    def cost(self, track: Track, clothes: Floats, *, is_loose: bool) -> float:
        """Loosely, for boxes that may hold different parts of someone."""
        likeness = float(track.clothes @ clothes)
        if is_loose:
            likeness = max(likeness, loose_likeness(track.clothes, clothes) - LOOSE_LEAD)
        return self.weight * (max(track.usual_likeness, LOWEST_USUAL_LIKENESS) - self.slack - likeness)


LOOK_CLOTHES = Clothes(slack=0.12, weight=20)
PIECE_CLOTHES = Clothes(slack=0.05, weight=25)


def match_costs(track: Track, candidates: Sequence[Candidate]) -> list[float]:
    reach = padded(track.expected.box_xyxy, *[4 * track.expected.doubt_px] * 2)
    return [
        _match_cost(track, candidate)
        if shared_area(reach, candidate.look.box_xyxy) and (is_fair(candidate) or track.accepts_weak)
        else MATCH_COST
        for candidate in candidates
    ]


def _match_cost(track: Track, candidate: Candidate) -> float:
    box, expected = candidate.look.box_xyxy, track.expected
    is_rival_to_flow = track.is_carried and candidate.by == "first look" and candidate.score < GOOD_SCORE
    if is_rival_to_flow and (candidate.score < FAIR_SCORE or iou(box, expected.box_xyxy) < 0.5):
        return MATCH_COST
    is_loose = track.is_hard or candidate.by == "second opinion"
    roughness = 3.0 if is_loose else 2.0 if candidate.is_at_edge or track.latest.is_at_edge else 1.0
    # Bounded, because one look may show an obstacle and not clothes.
    clothes = max(LOOK_CLOTHES.cost(track, candidate.clothes, is_loose=is_loose), -3)
    is_unmistakable = track.is_carried and track.was_alone and iou(box, expected.box_xyxy) > 0.4
    clothes = min(clothes, 6 if track.is_recognisable(candidate) and not is_unmistakable else UNSURE_COST)
    doubt = WEAKNESS_COST * max(GOOD_SCORE - candidate.score, 0)
    doubt += UNPROVEN_COST if track.number is None else EDGE_COST * candidate.is_at_edge
    return min(expected.surprise(box, roughness) + clothes + doubt, MATCH_COST)


def join_cost(old: Track, piece: Track) -> float:
    at_us, is_loose = max(piece.first.at_us, old.kalman.at_us), old.is_hard or piece.is_hard
    onward = old.expected_at(at_us).surprise(piece.first.box_xyxy, roughness=2.0)
    onward += old.expected_at(at_us).turn_surprise(piece.kalman)
    # Out of sight, they may also have stopped or turned back.
    halted = old.kalman.rested_until(old.kalman.at_us).at(at_us).surprise(piece.first.box_xyxy, roughness=2.0)
    path = min(onward, halted + TURN_BACK_COST) - HARD_JOIN_SLACK * is_loose
    clothes = PIECE_CLOTHES.cost(old, piece.clothes, is_loose=is_loose)
    # Just after someone was lost, there has hardly been time for another to take their place.
    limit = (4 if old.is_recognisable(piece.latest) else UNSURE_COST) + 4 * (at_us - old.found_us) / 1e6
    is_arrival = piece.came_from_edge and not old.latest.is_cut_short and not old.is_undisturbed
    return path + min(clothes, limit) + ARRIVAL_COST * is_arrival


def only_one_near(lost: Sequence[Track], piece: Track) -> Track | None:
    """Nobody appears from nowhere, just where the only person around was lost. At a door, their colours tell."""
    near = [old for old in lost if old.is_missing and _is_within_reach(old, piece)]
    old = max(near, key=lambda old: old.found_us, default=None)
    if old is None or not old.was_alone:
        return None
    likeness = loose_likeness(old.clothes, piece.clothes)
    # One who was lost just as the last was first found may be an earlier piece of them, and is no rival.
    if any(abs(other.found_us - old.first.at_us) > HANDOVER_US for other in near if other is not old):
        return None
    is_arrival = piece.came_from_edge and not old.latest.is_at_edge and not old.was_panned
    needed = LONE_LIKENESS + LONE_LIKENESS_PER_S * (piece.first.at_us - old.found_us) / 1e6
    return None if is_arrival or likeness < needed else old


def _is_within_reach(old: Track, piece: Track) -> bool:
    gap_us, size_px = piece.first.at_us - old.found_us, max(old.kalman.size_px, piece.first.size_px)
    way_px = math.dist(centre(old.kalman.box_xyxy), centre(piece.first.box_xyxy))
    return gap_us <= LONE_GAP_US and way_px <= (0.6 + LONE_SPEED * gap_us / 1e6) * size_px

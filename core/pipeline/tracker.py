"""Follows people from look to look, by where they are heading and what they wear."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from passerby.core.pipeline.appearance import signatures
from passerby.core.pipeline.boxes import covered, iou, padded
from passerby.core.pipeline.canvas import Find
from passerby.core.pipeline.course import Course
from passerby.core.pipeline.frames import Frame
from passerby.core.pipeline.motion import Motion
from passerby.core.pipeline.steps import Look
from passerby.core.pipeline.views import Album
from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Box

FAIR_SCORE = 0.4
WEAK_SCORE = 0.2
MATCH_COST = 8.0
JOIN_COST = 8.0
FOLLOWED_S = 1.0
LOST_S = 6.0
LEFT_S = 1.0
UNPROVEN_S = 0.5


@dataclass(eq=False)
class Track:
    course: Course
    """As of the last time that they were seen."""
    expected: Course
    """As of the latest look."""
    first: Course
    clothes: Floats
    looks: list[Look] = field(default_factory=list)
    """Those not yet reported."""
    album: Album = field(default_factory=Album)
    number: int | None = None
    """Given once it has proved to be a person."""
    seen: int = 0
    clear_looks: float = 0.0
    evidence: float = 0.0
    score: float = 0.0
    cover: float = 0.0
    stirred: int = 0
    has_moved: bool = False
    unseen_s: float = 0.0
    is_at_edge: bool = False


class Tracker:
    def __init__(self) -> None:
        from scipy.optimize import linear_sum_assignment

        self._assign = linear_sum_assignment
        self.tracks: list[Track] = []
        self._numbered = 0

    def advance(self, at_us: int, camera: Floats | None) -> None:
        for track in self.tracks:
            if camera is not None:
                track.course, track.first = (
                    track.course.after_camera_move(camera),
                    track.first.after_camera_move(camera),
                )
            track.expected = track.course.at(at_us)

    def update(
        self, frame: Frame, found: Sequence[Find], motion: Motion, step_s: float, resting: Sequence[Track]
    ) -> list[Track]:
        """Returns the sightings that have ended."""
        found = [find for find in found if find.score >= WEAK_SCORE]
        clothes = signatures(frame.image, [find.box_xyxy for find in found]) if found else np.empty(0)
        followed = [track for track in self.tracks if track.unseen_s <= FOLLOWED_S]
        width, height = frame.size_wh
        edges = [
            covered(padded(f.box_xyxy, *[0.03 * (f.box_xyxy[3] - f.box_xyxy[1])] * 2), (0, 0, width, height)) < 0.999
            for f in found
        ]
        pairs: list[tuple[int, int]] = []
        if followed and found:
            likeness = (np.array([track.clothes for track in followed]) @ clothes.T).tolist()
            costs = np.full((len(followed), len(found)), MATCH_COST)
            for row, track in enumerate(followed):
                expected = track.expected
                reach_px = 5 * expected.doubt_px + 0.5 * expected.size_px
                for column, find in enumerate(found):
                    box = find.box_xyxy
                    if box[0] - reach_px < expected.x < box[2] + reach_px:
                        roughness = 2.0 if edges[column] or track.is_at_edge else 1.0
                        cost = expected.surprise(box, roughness) + _strangeness(likeness[row][column])
                        cost += 8 * max(0.5 - find.score, 0) + (track.number is None) * 1.5
                        costs[row, column] = min(cost, MATCH_COST)
            pairs = [
                (row, column)
                for row, column in zip(*self._assign(costs), strict=True)
                if costs[row, column] < MATCH_COST
            ]
        matched = {column: followed[row] for row, column in pairs}
        for column, find in enumerate(found):
            if column not in matched and find.score >= 0.35:
                taken = [found[other].box_xyxy for other in matched]
                if not any(covered(find.box_xyxy, box) > 0.8 or covered(box, find.box_xyxy) > 0.8 for box in taken):
                    course = Course.start(frame.at_us, find.box_xyxy)
                    matched[column] = Track(course, course, course, clothes[column])
                    self.tracks.append(matched[column])
        for track in self.tracks:
            if track not in resting:
                track.unseen_s += step_s
        for column, track in matched.items():
            find = found[column]
            box = find.box_xyxy
            others = [other.expected.box_xyxy for other in followed if other is not track and other.number is not None]
            track.cover = max((covered(box, other) for other in others), default=0.0)
            track.is_at_edge = edges[column]
            if track.seen:
                roughness = 1 + 2 * track.cover + 4 * max(0.5 - find.score, 0)
                track.course = track.expected.seen_at(box, roughness)
            weight = max(0.02, 1 - track.cover * 3) * min(1, find.score / 0.6) ** 2
            track.clear_looks = min(track.clear_looks + weight, 15)
            mixed = track.clothes + (clothes[column] - track.clothes) * (weight / track.clear_looks)
            track.clothes = mixed / math.sqrt(mixed @ mixed)
            track.seen += 1
            track.score = find.score
            track.unseen_s = 0
            track.looks.append(Look(frame.at_us, frame.number, box))
            if not track.has_moved:
                track.stirred += motion.share(box) > 0.1
                track.has_moved = track.stirred >= 2 and iou(track.first.box_xyxy, track.course.box_xyxy) < 0.6
            if track.number is None:
                track.evidence += (find.score - 0.3) * min(max(step_s / 0.2, 0.5), 3)
        self._prove()
        ended = [track for track in self.tracks if track.unseen_s > self._patience_s(track, frame)]
        self.tracks = [track for track in self.tracks if track not in ended]
        return [track for track in ended if track.number is not None]

    def _patience_s(self, track: Track, frame: Frame) -> float:
        if track.number is None:
            return UNPROVEN_S if track.seen < 30 else -1
        if (
            track.is_at_edge
            or covered(track.course.at(track.course.at_us + 500_000).box_xyxy, (0, 0, *frame.size_wh)) < 0.7
        ):
            return LEFT_S
        return LOST_S

    def _prove(self) -> None:
        for track in [track for track in self.tracks if track.number is None and not track.unseen_s]:
            if track.evidence < 0.6 or track.seen < 2:
                continue
            lost = [
                old
                for old in self.tracks
                if old.number is not None and old.course.at_us < track.first.at_us + 0 * 1e6 and old.unseen_s
            ]
            costs = [_join_cost(old, track) for old in lost]
            if costs and min(costs) < JOIN_COST:
                old = lost[costs.index(min(costs))]
                old.looks += [look for look in track.looks if look.at_us > old.course.at_us]
                old.course, old.expected, old.unseen_s, old.is_at_edge = (
                    track.course,
                    track.expected,
                    0,
                    track.is_at_edge,
                )
                old.score, old.cover = track.score, track.cover
                old.has_moved |= track.has_moved
                self.tracks.remove(track)
            elif (track.has_moved and track.evidence >= 0.9) or (
                track.seen >= 4 and track.evidence > max(1.2, 0.25 * track.seen)
            ):
                track.number = self._numbered
                self._numbered += 1


def _strangeness(likeness: float) -> float:
    """The log-odds that clothes this alike are someone else's."""
    return min(max(15 * (0.68 - likeness), -3), 4)


def _join_cost(old: Track, new: Track) -> float:
    likeness = float(old.clothes @ new.clothes)
    course = old.course.at(max(new.first.at_us, old.course.at_us))
    return course.surprise(new.first.box_xyxy, 2.0) + 20 * (0.75 - likeness)

"""Tells which finds are of the subject. When in doubt they are someone else's, and so are blurred."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from passerby.core.analysis.views.faces import match_faces
from passerby.core.geometry import covered, iou, nested
from passerby.core.media.blurring.finding import THOROUGH_SLACK_US, Frames, Spot
from passerby.core.media.blurring.trails import FAIR_SCORE, Trail, grown, pair
from passerby.core.sdk import Box, Detections

SAME_IOU, FOLLOW_IOU, RIVAL_IOU = 0.4, 0.5, 0.25
PART_SHARE = 0.75
"""A box that lies this far inside another may be a part of the same person."""
MOST_CUT_OFF = 0.2


@dataclass(frozen=True)
class SubjectPlace:
    """In one frame."""

    box: Box
    is_seen: bool
    """If not, they may be hidden, and whoever shows in their box is someone else."""
    face: Box | None


def tell_subject_apart(
    frames: Frames, subject: Trail, stored: Sequence[Trail]
) -> tuple[list[SubjectPlace | None], Frames]:
    """For each frame, the subject, and the finds that are not of them."""
    _follow(subject, frames, stored)
    _follow(subject, frames[::-1], stored)
    matched = [_of_subject(at_us, finds, subject, stored) for at_us, finds in frames]
    thorough = Trail(slack_us=THOROUGH_SLACK_US)
    for (at_us, _), theirs in zip(frames, matched, strict=True):
        for find in (find for find in theirs if find.kind == "thorough"):
            thorough.add(at_us, find.box)
    places, rest = list[SubjectPlace | None](), []
    for (at_us, finds), theirs, lack_px in zip(frames, matched, _cut_off_px(frames, subject, thorough), strict=True):
        own, others = None, [find for find in finds if find not in theirs]
        if subject.spans(at_us):
            x1, y1, x2, y2 = subject.at(at_us)
            box, is_seen = (x1, y1 - lack_px, x2, y2), bool(theirs) or subject.is_seen(at_us) or thorough.is_seen(at_us)
            rivals = [trail.at(at_us) for trail in stored if trail.spans(at_us)]
            own = SubjectPlace(box, is_seen, _face_of(box, others, rivals) if is_seen else None)
        places.append(own)
        rest.append((at_us, [find for find in others if not (own and _is_part_of(own, find))]))
    return places, rest


def _follow(subject: Trail, frames: Frames, stored: Sequence[Trail]) -> None:
    """Lengthens the subject's trail into the clip's margin, until someone else could be taken for them."""
    is_forward = frames[0][0] <= frames[-1][0]
    for (before_us, _), (at_us, finds) in pairwise(frames):
        if at_us <= subject.times_us[-1] if is_forward else at_us >= subject.times_us[0]:
            continue
        expected = subject.at(at_us)
        near = [x.box for x in finds if x.kind == "person" and x.score >= FAIR_SCORE]
        near = [box for box in near if iou(box, expected) >= RIVAL_IOU]
        rivals = [each for each in stored if each.spans(at_us) and iou(each.at(at_us), expected) >= RIVAL_IOU]
        if rivals or near[1:] or not subject.is_seen(before_us):
            return
        if near and iou(near[0], expected) >= FOLLOW_IOU:
            subject.add(at_us, near[0])


def _of_subject(at_us: int, finds: list[Spot], subject: Trail, stored: Sequence[Trail]) -> list[Spot]:
    """Each detector's find of the subject, unless it fits someone else better."""
    if not subject.spans(at_us):
        return []
    known = [trail.at(at_us) for trail in (subject, *stored) if trail.spans(at_us)]
    is_tracked = subject.is_seen(at_us)

    def likeness(box: Box, other: Box) -> float:
        # One detector's box may hold the whole of someone of whom another's holds a part.
        is_part = is_tracked and nested(box, other) >= PART_SHARE
        return iou(box, other) + SAME_IOU * is_part

    theirs: list[Spot] = []
    for kind in ("person", "thorough"):
        people = [find for find in finds if find.kind == kind]
        pairs = pair([[likeness(find.box, box) for box in known] for find in people], SAME_IOU)
        theirs += [people[row] for row, column in pairs.items() if column == 0]
    return theirs


def _cut_off_px(frames: Frames, subject: Trail, thorough: Trail) -> list[float]:
    """For each frame, how much of the head the subject's box lacks, by the thorough detector's boxes."""
    pairs = [(subject.at(at_us), box) for at_us, box in zip(thorough.times_us, thorough.boxes, strict=True)]
    lacks_px = [min(max(own[1] - whole[1], 0), MOST_CUT_OFF * (own[3] - own[1])) for own, whole in pairs]
    return list(np.interp([at_us for at_us, _ in frames], thorough.times_us or [0], lacks_px or [0]).tolist())


def _face_of(box: Box, finds: Sequence[Spot], rivals: Sequence[Box]) -> Box | None:
    faces = [find for find in finds if find.kind == "face" and find.score >= FAIR_SCORE]
    if not faces:
        return None
    people = [box, *rivals, *(x.box for x in finds if x.kind in ("person", "thorough") and x.score >= FAIR_SCORE)]
    boxes, scores = np.array([face.box for face in faces]), np.array([face.score for face in faces])
    found = Detections(np.array(people), np.ones(len(people)), boxes, scores, np.zeros((len(faces), 5, 2)))
    number = match_faces(found)[0]
    return None if number is None else faces[number].box


def _is_part_of(subject: SubjectPlace, find: Spot) -> bool:
    if find.kind == "motion":
        return covered(find.box, grown(subject.box, 0.15)) >= 0.5
    if find.kind == "face" and subject.face and iou(find.box, subject.face) >= RIVAL_IOU:
        return True
    return subject.is_seen and find.score < FAIR_SCORE and covered(find.box, subject.box) >= PART_SHARE

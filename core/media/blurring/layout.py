"""Decides, for each frame, where the subject is, where the others are, and who stands in front."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from passerby.core.geometry import covered, iou, padded
from passerby.core.media.blurring.finding import THOROUGH_EVERY_US, Spot
from passerby.core.media.blurring.trails import FAIR_SCORE, Trail, link, pair
from passerby.core.sdk import Box

Frames: TypeAlias = Sequence[tuple[int, list[Spot]]]
"""The time of each, and what was found in it."""

FIRST_SCORE = 0.3
SURE_SCORE = 0.6
"""Only a find as sure as this may put a blur over the subject."""
MOST_CUT_OFF = 0.2
SAME_IOU, FOLLOW_IOU, RIVAL_IOU = 0.4, 0.5, 0.25
PART_SHARE = 0.75
"""A box that lies this far inside another may be a part of the same person."""
THOROUGH_SLACK_US = THOROUGH_EVERY_US * 6 // 10
LEVEL = 0.03
"""Whoever has their feet lower in the picture is nearer, unless by less than this share of the subject's height."""


@dataclass(frozen=True)
class FrameLayout:
    subject: Box | None = None
    is_seen: bool = False
    """If not, the subject may be hidden, and whoever shows in their box is someone else."""
    everyone: Sequence[Box] = ()
    """Wherever someone else may be."""
    heads: Sequence[Box] = ()
    in_front: Sequence[Box] = ()
    moving: Sequence[Box] = ()
    """Whatever moves, though no detector may know it."""


def grown(box: Box, share: float) -> Box:
    """By a share of its height, on each side."""
    margin_px = share * (box[3] - box[1])
    return padded(box, margin_px, margin_px)


def head_of(box: Box) -> Box:
    """Where an upright person's head is. A box too wide for a stride holds only their upper part, so more is head."""
    width, height = box[2] - box[0], box[3] - box[1]
    middle, reach = (box[0] + box[2]) / 2, max(0.075 * height, min(width - 0.5 * height, 0.3 * width))
    return middle - reach, box[1] - 0.03 * height, middle + reach, box[1] + 2.2 * reach


def lay_out(frames: Frames, subject: Trail, stored: Sequence[Trail]) -> Iterator[FrameLayout]:
    """`stored` holds the others whom the analysis tracked."""
    _follow(subject, frames, stored)
    _follow(subject, frames[::-1], stored)
    matched = [_of_subject(at_us, finds, subject, stored) for at_us, finds in frames]
    layouts = _subject_alone([at_us for at_us, _ in frames], matched, subject)
    rest = [
        (at_us, [find for find in finds if find not in theirs and not _is_part_of_subject(find, layout)])
        for (at_us, finds), theirs, layout in zip(frames, matched, layouts, strict=True)
    ]
    people = _Active(_people(rest, stored))
    faces, moving = _Active(link(_only("face", rest), FAIR_SCORE)), _Active(link(_only("motion", rest), 0))
    for (at_us, finds), alone in zip(rest, layouts, strict=True):
        present = people.at(at_us)
        certain = [trail for trail in present if trail.spans(at_us) and trail.score >= SURE_SCORE]
        # Someone who is not seen just now is more likely hidden. A face that shows is behind nobody.
        nearer = [x for x in certain if x.is_seen(at_us) and _is_in_front(x.at(at_us), alone.subject)]
        showing = [_with_hair(find.box) for find in finds if find.kind == "face" and find.score >= SURE_SCORE]
        yield replace(
            alone,
            everyone=[x.cover(at_us) for x in present] + [_with_hair(x.cover(at_us)) for x in faces.at(at_us)],
            heads=[head_of(trail.at(at_us)) for trail in certain],
            in_front=[trail.at(at_us) for trail in nearer] + showing,
            moving=[trail.cover(at_us) for trail in moving.at(at_us)],
        )


def _people(frames: Frames, stored: Sequence[Trail]) -> list[Trail]:
    """The thorough detector's trails lag behind a walker, so they are sure only of those whom no other trail holds."""
    followed = [*stored, *link(_only("person", frames), FIRST_SCORE)]
    sure, held, new = _Active([trail for trail in followed if trail.score >= SURE_SCORE]), [], []
    for at_us, finds in _only("thorough", frames):
        boxes = [trail.at(at_us) for trail in sure.at(at_us) if trail.is_seen(at_us)] if finds else []
        known = [find for find in finds if any(iou(find.box, box) >= SAME_IOU for box in boxes)]
        held.append((at_us, [replace(find, score=FAIR_SCORE) for find in known]))
        new.append((at_us, [find for find in finds if find not in known]))
    return followed + link(held, 0) + link(new, 0, THOROUGH_SLACK_US)


def _only(kind: str, frames: Frames) -> Frames:
    return [(at_us, [find for find in finds if find.kind == kind]) for at_us, finds in frames]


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
        is_part = is_tracked and max(covered(box, other), covered(other, box)) >= PART_SHARE
        return iou(box, other) + SAME_IOU * is_part

    theirs: list[Spot] = []
    for kind in ("person", "thorough"):
        people = [find for find in finds if find.kind == kind]
        pairs = pair([[likeness(find.box, box) for box in known] for find in people], SAME_IOU)
        theirs += [people[row] for row, column in pairs.items() if column == 0]
    return theirs


def _subject_alone(times_us: Sequence[int], matched: Sequence[list[Spot]], subject: Trail) -> list[FrameLayout]:
    """The thorough detector's finds give the subject's box the top of the head, where it lacks that."""
    thorough = Trail(slack_us=THOROUGH_SLACK_US)
    for at_us, theirs in zip(times_us, matched, strict=True):
        for find in (find for find in theirs if find.kind == "thorough"):
            _, top, _, bottom = subject.at(at_us)
            thorough.add(at_us, (0, min(max(top - find.box[1], 0), MOST_CUT_OFF * (bottom - top)), 0, 0))
    lacks_px = np.interp(times_us, thorough.times_us or [0], [box[1] for box in thorough.boxes] or [0]).tolist()
    layouts = []
    for at_us, theirs, lack_px in zip(times_us, matched, lacks_px, strict=True):
        x1, y1, x2, y2 = subject.at(at_us)
        is_seen = subject.is_seen(at_us) or thorough.is_seen(at_us)
        box = (x1, y1 - lack_px, x2, y2)
        layouts.append(FrameLayout(box, is_seen or bool(theirs)) if subject.spans(at_us) else FrameLayout())
    return layouts


def _is_part_of_subject(find: Spot, layout: FrameLayout) -> bool:
    if (own := layout.subject) is None:
        return False
    if find.kind == "motion":
        return covered(find.box, grown(own, 0.15)) >= 0.5
    if find.kind == "face":
        return layout.is_seen and (covered(find.box, head_of(own)) >= 0.3 or iou(find.box, own) >= SAME_IOU)
    return layout.is_seen and find.score < FAIR_SCORE and covered(find.box, own) >= PART_SHARE


def _is_in_front(box: Box, subject: Box | None) -> bool:
    """Someone who is level with the subject must be beside them, or else it is a second box of the subject."""
    if subject is None:
        return False
    lower = (box[3] - subject[3]) / (subject[3] - subject[1])
    return lower > LEVEL or (lower > -LEVEL and covered(box, subject) < 0.5)


def _with_hair(face: Box) -> Box:
    return grown(face, 0.25)


class _Active:
    """The trails that reach each moment, for moments in order."""

    def __init__(self, trails: Sequence[Trail]) -> None:
        self._coming = sorted(trails, key=lambda trail: -trail.reach_us[0])
        self._present: list[Trail] = []

    def at(self, at_us: int) -> list[Trail]:
        while self._coming and self._coming[-1].reach_us[0] <= at_us:
            self._present.append(self._coming.pop())
        self._present = [trail for trail in self._present if at_us <= trail.reach_us[1]]
        return self._present

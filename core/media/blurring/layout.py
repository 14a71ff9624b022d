"""Decides, for each frame, where the subject is, where the others are, and who stands in front."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from passerby.core.geometry import covered, iou
from passerby.core.media.blurring.finding import THOROUGH_SLACK_US, Frames
from passerby.core.media.blurring.subject import SAME_IOU, SubjectPlace, tell_subject_apart
from passerby.core.media.blurring.trails import FAIR_SCORE, Trail, grown, link
from passerby.core.sdk import Box

FIRST_SCORE = 0.3
SURE_SCORE = 0.6
"""Only a find as sure as this may put a blur over the subject."""
LEVEL = 0.03
"""Whoever has their feet lower in the picture is nearer, unless by less than this share of the subject's height."""


@dataclass(frozen=True)
class FrameLayout:
    subject: SubjectPlace | None
    everyone: Sequence[Box]
    """Wherever someone else may be."""
    heads: Sequence[Box]
    in_front: Sequence[Box]
    moving: Sequence[Box]
    """Whatever moves, though no detector may know it."""


def head_of(box: Box) -> Box:
    """Where an upright person's head is. A box too wide for a stride holds only their upper part, so more is head."""
    width, height = box[2] - box[0], box[3] - box[1]
    middle, reach = (box[0] + box[2]) / 2, max(0.075 * height, min(width - 0.5 * height, 0.3 * width))
    return middle - reach, box[1] - 0.03 * height, middle + reach, box[1] + 2.2 * reach


def lay_out(frames: Frames, subject: Trail, stored: Sequence[Trail]) -> Iterator[FrameLayout]:
    """`stored` holds the others whom the analysis tracked."""
    places, rest = tell_subject_apart(frames, subject, stored)
    people = _Active(_people(rest, stored))
    faces, moving = _Active(link(_only("face", rest), FAIR_SCORE)), _Active(link(_only("motion", rest), 0))
    for (at_us, finds), own in zip(rest, places, strict=True):
        present = people.at(at_us)
        certain = [trail for trail in present if trail.spans(at_us) and trail.score >= SURE_SCORE]
        # Someone who is not seen just now is more likely hidden. A face that shows is behind nobody.
        nearer = [x for x in certain if own and x.is_seen(at_us) and _is_in_front(x.at(at_us), own.box)]
        showing = [_with_hair(find.box) for find in finds if find.kind == "face" and find.score >= SURE_SCORE]
        yield FrameLayout(
            subject=own,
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


def _is_in_front(box: Box, subject: Box) -> bool:
    """Someone who is level with the subject must be beside them, or else it is a second box of the subject."""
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

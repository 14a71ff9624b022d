"""Scores MOTChallenge rows against the truth."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from passerby.core.geometry import iou
from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Box

MATCH_IOU = 0.5
FOUND_FRAMES = 5


@dataclass(frozen=True)
class Scores:
    people: int
    found: int
    """True tracks that one sighting matches in five frames or more."""
    sightings: int
    purity: float
    """The share of matched boxes that lie on their sighting's main true track."""
    idf1: float

    def __str__(self) -> str:
        return (
            f"found {self.found} of {self.people}, {self.sightings} sightings, "
            f"purity {self.purity:.3f}, IDF1 {self.idf1:.3f}"
        )


def by_frame(rows: Floats) -> dict[int, list[tuple[int, Box]]]:
    frames = defaultdict(list)
    for frame, number, x, y, width, height in rows[:, :6].tolist():
        frames[int(frame)].append((int(number), (x, y, x + width, y + height)))
    return frames


def score(rows: Floats, truth: Floats) -> Scores:
    overlapping: Counter[tuple[int, int]] = Counter()
    matched: Counter[tuple[int, int]] = Counter()
    true_frames = by_frame(truth)
    for frame, ours in by_frame(rows).items():
        if theirs := true_frames.get(frame):
            overlaps = np.array([[iou(box, true_box) for _, true_box in theirs] for _, box in ours])
            overlaps[overlaps < MATCH_IOU] = 0
            overlapping.update((ours[i][0], theirs[j][0]) for i, j in np.argwhere(overlaps))
            pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
            matched.update((ours[i][0], theirs[j][0]) for i, j in pairs if overlaps[i, j])
    sightings, people = np.unique(rows[:, 1]), np.unique(truth[:, 1])
    shared, owned = (
        np.array([[counts[sighting, person] for person in people] for sighting in sightings]).reshape(-1, len(people))
        for counts in (overlapping, matched)
    )
    return Scores(
        people=len(people),
        found=int((owned >= FOUND_FRAMES).any(axis=0).sum()),
        sightings=len(sightings),
        purity=owned.max(axis=1).sum() / max(owned.sum(), 1),
        idf1=2 * shared[linear_sum_assignment(shared, maximize=True)].sum() / (len(rows) + len(truth)),
    )

"""Scores sightings against the people in the clips of DATA/field. Boxes are shares of the picture as recorded.

field_labels.csv is model-labelled, from frames and never from a detector. It gives the visible part of each person at
a few moments of each pass, and between them the person moves evenly. A pass ends when they have been out of the
picture for a second; someone who is only hidden has not left. Clips that come with truth of their own use that.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np

from passerby.core.geometry import covered, iou, scaled
from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Box

LABELS, EXTRA = Path(__file__).with_name("field_labels.csv"), Path(__file__).with_name("field_extra.csv")
SET_ASIDE = {
    *("doorbell-courier-near", "dusk-park", "infrared-fox-woods", "nest-cyclist", "night-colour-driveway"),
    *("room-upside-down", "shop-1", "shop-3", "site-helmets", "street-exposure-jump", "water-ripples"),
}
"""Tune nothing on these, nor on every third of field_extra.csv. Some share their scene with a tuning clip."""
IGNORED = "ignore"
"""Stands for real people who are not counted. A sighting of them is neither found nor false."""
LABEL_SLACK_S = 0.3
"""How well the labels give the moment at which someone comes and goes."""
MATCH_IOU, CLEAR_IOU, RIVAL_IOU = 0.3, 0.5, 0.2
INSIDE, LEAST_PART = 0.7, 0.2
"""A box also shows someone if this much of either lies in the other, and is this much of it: an upper body, say."""
FOLLOWED_LOOKS, MIXED_SHARE = 3, 0.1
LAPSE_FRAMES = [4, 14, 24, *(start + step for start in (244, 494, 744) for step in (*[0] * 21, 10, 10, 20, 30))]
"""The frame of PETS that each of time-lapse.mp4 shows, by comparing pixels: it stands still three times."""

Place = tuple[float, Box]
"""Seconds into the clip, and a box."""


@dataclass(frozen=True)
class Sighting:
    looks: Sequence[Place]
    best: Place


@dataclass(frozen=True, eq=False)
class Pass:
    person: str
    places: Sequence[Place]
    slack_s: float


@dataclass
class Scores:
    people: int = 0
    people_found: int = 0
    """Those whom a sighting's best view shows."""
    passes: int = 0
    passes_found: int = 0
    """Those that such a sighting has its best view in, or follows for three looks."""
    pieces: int = 0
    """The sightings of each found pass, added up. One that spans two passes is in both, so it cannot hide a split."""
    sightings: int = 0
    false: int = 0
    """Sightings whose best view shows nobody."""
    mixed: int = 0
    """Those that clearly show a second person, in three looks and a tenth of their clear looks."""
    found: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(**{name: value + getattr(other, name) for name, value in vars(self).items()})


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def format_of(clip: Path) -> tuple[int, int, float]:
    """Width, height and frames a second."""
    with av.open(str(clip)) as container:
        stream = container.streams.video[0]
        return stream.width, stream.height, float(stream.average_rate)


def pets_rows(data: Path, frames: Iterable[int]) -> Floats:
    """The MOTChallenge rows of a clip that shows these frames of PETS, counted from 0."""
    truth = np.loadtxt(data / "pets09/gt.txt", delimiter=",")
    return np.array([[new, *row[1:]] for new, old in enumerate(frames, 1) for row in truth[truth[:, 0] == old + 1]])


def true_rows(clip: Path) -> Floats | None:
    """The clip's MOTChallenge rows, if it has any."""
    if clip.stem == "time-lapse":
        return pets_rows(clip.parents[1], LAPSE_FRAMES)
    return np.loadtxt(path, delimiter=",") if (path := clip.with_suffix(".txt")).exists() else None


def read_truth(clip: Path) -> list[Pass]:
    places: dict[tuple[str, str], list[Place]] = defaultdict(list)
    if (rows := true_rows(clip)) is None:
        slack_s = LABEL_SLACK_S
        for row in read_csv(LABELS):
            if row["clip"] == clip.stem:
                box = tuple(float(row[side]) for side in ("x1", "y1", "x2", "y2"))
                places[row["person"], row["pass"]].append((float(row["second"]), box))
    else:
        width, height, rate = format_of(clip)
        slack_s = 0.5 / rate
        for frame, track, x, y, across, down in rows[:, :6].tolist():
            box = scaled((x, y, x + across, y + down), 1 / width, 1 / height)
            places[f"{track:.0f}", ""].append(((frame - 1) / rate, box))
    return [Pass(person, sorted(path), slack_s) for (person, _), path in places.items()]


def read_heads(clip: Path) -> list[tuple[float, float, float]]:
    """The second, x and y of each true head, for a crowd that has no other truth."""
    if not (path := clip.with_suffix(".heads.csv")).exists():
        return []
    width, height, rate = format_of(clip)
    return [
        ((int(row["frame"]) - 1) / rate, float(row["x"]) / width, float(row["y"]) / height) for row in read_csv(path)
    ]


def as_recorded(box: Box, size_wh: tuple[int, int], turn: int = 0) -> Box:
    """From pixels of a picture that has this size after it was turned clockwise by `turn` degrees."""
    x1, y1, x2, y2 = scaled(box, 1 / size_wh[0], 1 / size_wh[1])
    for _ in range(turn // 90):
        x1, y1, x2, y2 = y1, 1 - x2, y2, 1 - x1
    return x1, y1, x2, y2


def box_at(places: Sequence[Place], second: float, slack_s: float) -> Box | None:
    if not places[0][0] - slack_s <= second <= places[-1][0] + slack_s:
        return None
    seconds, boxes = zip(*places, strict=True)
    return tuple(float(np.interp(second, seconds, side)) for side in zip(*boxes, strict=True))


def _overlaps(truth: Iterable[Pass], second: float, box: Box) -> list[tuple[float, Pass]]:
    """The passes that the box may show, each with its IoU, best first."""
    overlaps = []
    for each in truth:
        if true_box := box_at(each.places, second, each.slack_s):
            inside, filled = covered(box, true_box), covered(true_box, box)
            is_part = max(inside, filled) >= INSIDE and min(inside, filled) >= LEAST_PART
            # What is ignored may be a whole stretch of far people.
            if is_part or iou(box, true_box) >= MATCH_IOU or (each.person == IGNORED and inside >= INSIDE):
                overlaps.append((iou(box, true_box), each))
    return sorted(overlaps, key=lambda pair: -pair[0])


def shown(truth: Iterable[Pass], second: float, box: Box) -> Pass | None:
    return next((each for _, each in _overlaps(truth, second, box)), None)


def is_mixed(sighting: Sighting, truth: Sequence[Pass]) -> bool:
    clear = Counter[str]()
    for look in sighting.looks:
        (first, who), (second, _), *_ = [*_overlaps(truth, *look), (0, None), (0, None)]
        if first >= CLEAR_IOU and second < RIVAL_IOU and who.person != IGNORED:
            clear[who.person] += 1
    return sum(looks >= max(FOLLOWED_LOOKS, MIXED_SHARE * clear.total()) for looks in clear.values()) > 1


def score(sightings: Sequence[Sighting], truth: Sequence[Pass]) -> Scores:
    counted, pieces, false = [each for each in truth if each.person != IGNORED], Counter[Pass](), 0
    for sighting in sightings:
        if (best := shown(truth, *sighting.best)) is None:
            false += 1
        elif best.person != IGNORED:
            own = [each for each in counted if each.person == best.person]
            looks = Counter(shown(own, *look) for look in sighting.looks)
            pieces.update(each for each in own if each is best or looks[each] >= FOLLOWED_LOOKS)
    people, found = {each.person for each in counted}, {each.person for each in pieces}
    return Scores(
        people=len(people),
        people_found=len(found),
        passes=len(counted),
        passes_found=len(pieces),
        pieces=pieces.total(),
        sightings=len(sightings),
        false=false,
        mixed=sum(is_mixed(sighting, truth) for sighting in sightings),
        found=sorted(found),
        missed=sorted(people - found),
    )


def heads_in_boxes(sightings: Sequence[Sighting], heads: Sequence[tuple[float, float, float]]) -> float:
    """The share of the heads that lie in some sighting's box at their moment."""
    boxes = {
        second: [box for each in sightings if (box := box_at(each.looks, second, 0.01))]
        for second in {second for second, _, _ in heads}
    }
    held = sum(any(x1 <= x <= x2 and y1 <= y <= y2 for x1, y1, x2, y2 in boxes[second]) for second, x, y in heads)
    return held / len(heads)

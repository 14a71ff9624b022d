"""What the filters of Feris et al. (2014), section 4, add to the scout: python benchmarks/filters.py DATA

First it learns their ranges, which `tracking/filters.py` holds. Each keeps 99% of the people or faces in footage
and pictures that are free to use. Then it scores the filters on the PETS clip, and on other faces.
"""

import argparse
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from mot_scores import MATCH_IOU, by_frame, score
from tracking import FRAME_US, images, packets, rows, sightings

from passerby.core.analysis.decode import PictureFrame
from passerby.core.analysis.tracking.filters import CHROMA_RANGE, LEAST, DetectionFilters, chroma, variance
from passerby.core.config import default_models
from passerby.core.geometry import iou
from passerby.core.sdk import Detector, Floats, Image, Picture, Runtime
from passerby.plugins.detectors.scout import Scout

EVERY = 3
RECALLS = (0.8, 0.9)
LOST = 0.01
ARRIVING_LOOKS = 8
STILL_REPEATS = 3


@contextmanager
def timed(spent_s: dict[str, float], name: str) -> Iterator[None]:
    before_s = time.process_time()
    yield
    spent_s[name] += time.process_time() - before_s


def frames(video: Path) -> Iterator[PictureFrame]:
    return (PictureFrame(Picture(number * FRAME_US, image), number) for number, image in enumerate(images(video)))


def pictures(path: Path) -> list[Image]:
    with zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
        return [cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_COLOR) for name in names]


def face_chromas(data: Path, detector: Detector) -> Floats:
    chromas = []
    for picture in pictures(data / "fairface-540.zip"):
        (found,) = detector.detect([picture])
        if len(found.face_score):
            x1, y1, x2, y2 = found.face_xyxy[found.face_score.argmax()].clip(0).astype(int)
            chromas.append(chroma(picture[y1:y2, x1:x2]))
    return np.array(chromas)


def learn(data: Path, detector: Detector, chromas: Floats) -> None:
    """The foreground's from people as they arrive, since that is when the filters judge them."""
    video, filters, values = data / "clips/one-by-one.mp4", DetectionFilters(["foreground"]), defaultdict(list)
    looks = [look for path in sightings(packets(video), detector) for look in path[:ARRIVING_LOOKS]]
    boxes = {look.frame: look.box_xyxy for look in looks}
    for frame in frames(video):
        if frame.number % EVERY == 0 or frame.number in boxes:
            filters.learn(frame)
        for name in ("foreground", "torso") if frame.number in boxes else ():
            values[name].append(filters.value(name, frame, boxes[frame.number]))
    values["variance"] = [variance(picture) for picture in pictures(data / "pa100k-2k.zip")]
    print("LEAST =", {name: round(float(np.quantile(each, LOST)), 2) for name, each in values.items()})
    print("CHROMA_RANGE =", np.quantile(chromas, (LOST / 4, 1 - LOST / 4), axis=0).round(3).tolist())


def precisions(scores: Floats, is_right: Floats, people: int) -> str:
    hits = np.cumsum(is_right[np.argsort(-scores, kind="stable")])
    reached = [np.searchsorted(hits, recall * people) for recall in RECALLS]
    return " | ".join(f"{hits[rank] / (rank + 1):.3f}" if rank < len(hits) else "not reached" for rank in reached)


def score_finds(video: Path, true_rows: Floats, detector: Detector) -> None:
    """For single finds, a poster is one that has come back to the same place without being foreground."""
    truth, filters = by_frame(true_rows), {name: DetectionFilters([name]) for name in LEAST}
    columns, spent_s, repeats = defaultdict(list), defaultdict[str, float](float), Counter[tuple[int, ...]]()
    people = count = 0
    for frame in (frame for frame in frames(video) if frame.number % EVERY == 0):
        with timed(spent_s, "none"):
            (found,) = detector.detect([frame.image])
        boxes, unclaimed = [tuple(box) for box in found.person_xyxy.tolist()], [b for _, b in truth[frame.number + 1]]
        people, count = people + len(unclaimed), count + 1
        for name, each in filters.items():
            with timed(spent_s, name):
                each.learn(frame)
                columns[name] += [each.admit(frame, box) for box in boxes]
        for box in boxes:
            nearest = max(unclaimed, key=lambda other: iou(box, other), default=None)
            if is_right := nearest is not None and iou(box, nearest) >= MATCH_IOU:
                unclaimed.remove(nearest)
            place = tuple(round(side / 4) for side in box)
            repeats[place] += filters["foreground"].value("foreground", frame, box) < 0.05
            columns["posters"].append(repeats[place] < STILL_REPEATS)
            columns["right"].append(is_right)
        columns["score"] += found.person_score.tolist()
    scores, right = np.array(columns.pop("score")), np.array(columns.pop("right"))
    print("| Filter | Precision at 80% recall | At 90% | ms a frame | Tracking with it |")
    for name, kept in {"none": np.ones(len(scores), bool), **columns}.items():
        tracked = score(rows(sightings(packets(video), detector, filters=[name] if name in columns else [])), true_rows)
        cost_ms = spent_s[name] / count * 1e3
        print(f"| {name} | {precisions(scores[kept], right[kept], people)} | {cost_ms:.1f} | {tracked} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, detector = parser.parse_args().data, Scout(Runtime(default_models()))
    cv2.setNumThreads(1)
    chromas = face_chromas(data, detector)
    learn(data, detector, chromas[::2])
    score_finds(data / "pets09/s2l1.avi", np.loadtxt(data / "pets09/gt.txt", delimiter=","), detector)
    others = np.vstack([chromas[1::2], (1 / 3, 1 / 3)])
    *lost, is_grey_lost = ((others < CHROMA_RANGE[0]) | (others > CHROMA_RANGE[1])).any(axis=1)
    print(f"chroma loses {sum(lost)} of {len(lost)} other faces, and {'all' if is_grey_lost else 'no'} grey ones.")


if __name__ == "__main__":
    main()

"""What the filters of Feris et al. (2014), section 4, would add to the scout: python benchmarks/filters.py DATA

Each keeps the finds whose value lies in a range. The range holds 99% of the right finds in the first half of the
PETS clip, and is scored on the second half.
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
from mot_scores import MATCH_IOU, by_frame
from tracking import images

from passerby.core.config import default_models
from passerby.core.pipeline.boxes import iou
from passerby.core.sdk import Detector, Floats, Image, Runtime
from passerby.core.sdk.arrays import Box
from passerby.plugins.detectors.scout import Scout

EVERY = 3
RECALLS = (0.8, 0.9)


@contextmanager
def timed(spent_s: dict[str, float], name: str) -> Iterator[None]:
    before_s = time.process_time()
    yield
    spent_s[name] += time.process_time() - before_s


def mean_in(integral: Floats, box: Box) -> float:
    x1, y1, x2, y2 = np.clip(box, 0, np.tile(np.array(integral.shape[::-1]) - 1, 2)).astype(int)
    total = integral[y2, x2] - integral[y1, x2] - integral[y2, x1] + integral[y1, x1]
    return float(total / max((x2 - x1) * (y2 - y1), 1))


def precisions(scores: Floats, is_right: Floats, people: int) -> str:
    hits = np.cumsum(is_right[np.argsort(-scores, kind="stable")])
    reached = [np.searchsorted(hits, recall * people) for recall in RECALLS]
    return " | ".join(f"{hits[rank] / (rank + 1):.3f}" if rank < len(hits) else "not reached" for rank in reached)


def score_person_filters(data: Path, detector: Detector) -> None:
    truth = by_frame(np.loadtxt(data / "pets09/gt.txt", delimiter=","))
    background = cv2.createBackgroundSubtractorMOG2()
    columns: dict[str, list[float]] = defaultdict(list)
    spent_s: dict[str, float] = defaultdict(float)
    repeats: Counter[tuple[int, ...]] = Counter()
    frames = range(1, max(truth) + 1, EVERY)
    for frame, image in enumerate(images(data / "pets09/s2l1.avi"), 1):
        if frame not in frames:
            continue
        with timed(spent_s, "none"):
            (found,) = detector.detect([image])
        with timed(spent_s, "foreground"), timed(spent_s, "torso foreground"):
            moving = cv2.integral((background.apply(image) == 255).astype(np.uint8))
        with timed(spent_s, "variance"):
            sums, squares = cv2.integral2(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        unclaimed = [box for _, box in truth[frame]]
        for box, score in zip(map(tuple, found.person_xyxy.tolist()), found.person_score, strict=True):
            nearest = max(unclaimed, key=lambda other: iou(box, other), default=None)
            if is_right := nearest is not None and iou(box, nearest) >= MATCH_IOU:
                unclaimed.remove(nearest)
            x1, y1, x2, y2 = box
            place = tuple(round(side / 4) for side in box)
            repeats[place] += mean_in(moving, box) < 0.05
            values = {
                "frame": frame,
                "score": score,
                "right": is_right,
                "foreground": mean_in(moving, box),
                "torso foreground": mean_in(moving, (x1, y1 + 0.2 * (y2 - y1), x2, y1 + 0.5 * (y2 - y1))),
                "variance": mean_in(squares, box) - mean_in(sums, box) ** 2,
                "person-like background": repeats[place],
            }
            for name, value in values.items():
                columns[name].append(value)
    frame_numbers, scores, right = (np.array(columns.pop(name)) for name in ("frame", "score", "right"))
    is_test = frame_numbers > max(truth) / 2
    people = sum(len(truth[frame]) for frame in frames if frame > max(truth) / 2)
    print("| Filter | Precision at 80% recall | At 90% | ms a frame |")
    for name, column in {"none": np.zeros(len(scores)), **columns}.items():
        low, high = np.quantile(np.array(column)[right & ~is_test], (0.005, 0.995))
        kept = is_test & (low <= np.array(column)) & (np.array(column) <= high)
        print(f"| {name} | {precisions(scores[kept], right[kept], people)} | {spent_s[name] / len(frames) * 1e3:.1f} |")


def chroma(face: Image) -> Floats:
    """Blue and red as shares of the light, in the middle of the picture."""
    height, width = face.shape[:2]
    middle = face[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3].reshape(-1, 3) + 1.0
    return (middle / middle.sum(axis=1, keepdims=True)).mean(axis=0)[[0, 2]]


def score_chroma_filter(data: Path) -> None:
    with zipfile.ZipFile(data / "fairface-540.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
        values = np.array([chroma(cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), 1)) for name in names])
    low, high = np.quantile(values[::2], (0.005, 0.995), axis=0)
    lost = ((values[1::2] < low) | (values[1::2] > high)).any(axis=1)
    grey = "kept" if (low <= 1 / 3).all() and (high >= 1 / 3).all() else "lost"
    print(f"The chroma filter loses {lost.sum()} of {len(lost)} FairFace faces. Grey faces are {grey}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    cv2.setNumThreads(1)
    score_person_filters(data, Scout(Runtime(default_models())))
    score_chroma_filter(data)


if __name__ == "__main__":
    main()

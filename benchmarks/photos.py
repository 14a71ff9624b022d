"""Measures how photos and ready-made crops become sightings: python benchmarks/photos.py DATA"""

import argparse
import csv
import io
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np

from passerby.core.config import Config
from passerby.core.pipeline.crops import make_view
from passerby.core.pipeline.pyramid import detect_at_each_size
from passerby.core.pipeline.stills import describe_still
from passerby.core.registry import Registry
from passerby.core.sdk import Detections, Floats, Image

CELEBA_FACE_PX = 88


def pictures(archive: Path) -> Iterator[tuple[str, Image]]:
    with ZipFile(archive) as files:
        for name in sorted(name for name in files.namelist() if name.endswith(".jpg")):
            yield name, np.asarray(cv2.imdecode(np.frombuffer(files.read(name), np.uint8), cv2.IMREAD_COLOR))


def true_boxes(archive: Path) -> dict[str, list[list[float]]]:
    boxes = defaultdict(list)
    with ZipFile(archive) as files:
        for row in csv.DictReader(io.TextIOWrapper(files.open("labels.csv"))):
            boxes[row["file"]].append([float(row[key]) for key in ("x1", "y1", "x2", "y2")])
    return boxes


def iou(box: Floats, others: Floats) -> Floats:
    shared = (np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])).clip(0).prod(axis=1)
    return np.asarray(shared / ((box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1) - shared))


def average_precision(found: dict[str, Detections], truth: dict[str, list[list[float]]]) -> float:
    """Over all points of the interpolated curve, at IoU 0.5."""
    outcomes = []
    for name, detections in found.items():
        unmatched = np.reshape(truth.get(name, []), (-1, 4))
        for person in np.argsort(-detections.person_score):
            overlap = iou(detections.person_xyxy[person], unmatched)
            hit = bool(overlap.max(initial=0) >= 0.5)
            outcomes.append((detections.person_score[person], hit))
            if hit:
                unmatched = np.delete(unmatched, overlap.argmax(), axis=0)
    hits = np.array([hit for _, hit in sorted(outcomes, key=lambda outcome: -outcome[0])])
    precision = np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return float(precision[hits].sum() / sum(map(len, truth.values())))


def people(data: Path, registry: Registry) -> None:
    archive, scout = data / "coco-val-people.zip", registry.detectors["scout"]
    photos, truth = dict(pictures(archive)), true_boxes(archive)
    once = {name: scout.detect([image])[0] for name, image in photos.items()}
    each = {name: detect_at_each_size(image, scout) for name, image in photos.items()}
    print(f"Person AP: {average_precision(each, truth):.3f}; at one size only: {average_precision(once, truth):.3f}")

    source, spent_s, names = registry.sources["photos"], 0.0, list(truth)[:10]
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            cv2.imwrite(f"{folder}/photo.jpg", cv2.resize(photos[name], (4000, 3000)))
            started_s = time.process_time()
            for picture in source.read(source.open(f"{folder}/photo.jpg")):
                list(describe_still(picture, scout))  # type: ignore[arg-type]
            spent_s += time.process_time() - started_s
    print(f"12-megapixel JPEGs read, searched and cropped per CPU second: {len(names) / spent_s:.1f}")


def faces(data: Path, registry: Registry) -> None:
    for label, name, zoom in (
        ("FairFace", "fairface-540", 1),
        ("CelebA", "celeba-dev", 1),
        ("CelebA at 20 px", "celeba-dev", 20 / CELEBA_FACE_PX),
    ):
        crops = [
            cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            for _, image in pictures(data / f"{name}.zip")
        ]
        located = [np.isfinite(each.face_landmarks_xy).all() for each in registry.detectors["whole-face"].detect(crops)]
        print(f"{label}: whole-face finds landmarks in {np.mean(located):.1%}")


def infrared(data: Path) -> None:
    for name in ("market1501-dev", "pa100k-2k"):
        flags = [
            make_view(image, 0, (0, 0, image.shape[1], image.shape[0])).infrared
            for _, image in pictures(data / f"{name}.zip")
        ]
        print(f"{name}: {sum(flags)} of {len(flags)} crops count as infrared")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, registry = parser.parse_args().data, Registry(Config())
    cv2.setNumThreads(1)
    people(data, registry)
    faces(data, registry)
    infrared(data)


if __name__ == "__main__":
    main()

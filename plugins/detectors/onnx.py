"""A user's own YOLO-family or DETR-family model for people, with the scout for their faces."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from passerby.core.sdk import (
    Detections,
    Detector,
    Floats,
    Image,
    InstalledPlugins,
    Network,
    Provider,
    Runtime,
    UsageError,
    hookimpl,
    strongest,
)

Outputs: TypeAlias = Sequence[NDArray[Any]]
Found: TypeAlias = tuple[Floats, Floats]
"""Boxes as corners in pixels of the model's input, and the probability that each is a person."""

WEAKEST_SCORE = 0.15
SAME_IOU = 0.6
USUAL_SIDE_PX = 640
MEAN_RGB, DEVIATION_RGB = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class OnnxOptions(BaseModel):
    path: Path
    family: Literal["yolo", "yolov5", "yolox", "rt-detr", "detr", "rf-detr"] = "yolo"
    person_class: Annotated[int, Field(ge=0)] | None = None
    """By default, COCO's number for a person as the family counts."""


def _corners(cxcywh: Floats) -> Floats:
    return np.hstack([cxcywh[:, :2] - cxcywh[:, 2:4] / 2, cxcywh[:, :2] + cxcywh[:, 2:4] / 2])


def _yolo(outputs: Outputs, person: int, size_wh: Floats) -> Found:
    rows = outputs[0]
    # Exported with its own choice of boxes, it gives rows of corners, score and class. Otherwise a column per cell.
    if rows.shape[1] == 6:
        return rows[:, :4], rows[:, 4] * (rows[:, 5] == person)
    if rows.shape[0] > rows.shape[1]:
        raise ValueError("a row for each cell")
    return _corners(rows.T), rows[4 + person]


def _yolov5(outputs: Outputs, person: int, size_wh: Floats) -> Found:
    rows = outputs[0]
    if rows.shape[0] < rows.shape[1]:
        raise ValueError("a column for each cell")
    return _corners(rows), rows[:, 4] * rows[:, 5 + person]


def _yolox(outputs: Outputs, person: int, size_wh: Floats) -> Found:
    """Boxes are relative to their cells, which run row by row through three grids."""
    width, height = map(int, size_wh)
    cells = np.array([(x, y, px) for px in (8, 16, 32) for y, x in np.ndindex(height // px, width // px)])
    rows = outputs[0]
    boxes = np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])]) * cells[:, 2:]
    return _corners(boxes), rows[:, 4] * rows[:, 5 + person]


def _rt_detr(outputs: Outputs, person: int, size_wh: Floats) -> Found:
    """The authors' export gives labels, corners and scores. Ultralytics' gives rows, which newer versions reduce."""
    if len(outputs) == 3:
        labels, xyxy, scores = outputs
        return xyxy, scores * (labels == person)
    (rows,) = outputs
    scores = rows[:, 4] * (rows[:, 5] == person) if rows.shape[1] == 6 else rows[:, 4 + person]
    return _corners(rows) * np.tile(size_wh, 2), scores


def _detr(outputs: Outputs, person: int, size_wh: Floats) -> Found:
    logits, boxes = outputs[:2]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return _corners(boxes.reshape(len(logits), 4)) * np.tile(size_wh, 2), odds[:, person] / odds.sum(axis=1)


def _rf_detr(outputs: Outputs, person: int, size_wh: Floats) -> Found:
    boxes, logits = outputs[:2]
    return _corners(boxes.reshape(len(logits), 4)) * np.tile(size_wh, 2), 1 / (1 + np.exp(-logits[:, person]))


def _unit_rgb(image: Image) -> Floats:
    return image[..., ::-1] / np.float32(255)


def _standard_rgb(image: Image) -> Floats:
    standard: Floats = (_unit_rgb(image) - MEAN_RGB) / DEVIATION_RGB
    return standard


@dataclass(frozen=True)
class Family:
    read: Callable[[Outputs, int, Floats], Found]
    pixels: Callable[[Image], Floats]
    stretches: bool
    """Whether it was trained on pictures stretched to its input, or on padded ones."""
    person_class: int


FAMILIES = {
    "yolo": Family(_yolo, _unit_rgb, False, 0),
    "yolov5": Family(_yolov5, _unit_rgb, False, 0),
    "yolox": Family(_yolox, np.asarray, False, 0),
    "rt-detr": Family(_rt_detr, _unit_rgb, True, 0),
    "detr": Family(_detr, _standard_rgb, True, 1),
    "rf-detr": Family(_rf_detr, _standard_rgb, True, 1),
}


@hookimpl
def register_detectors() -> list[Provider[Detector]]:
    return [Provider("onnx", Onnx, OnnxOptions)]


class Onnx:
    packs = False

    def __init__(self, options: OnnxOptions, runtime: Runtime, plugins: InstalledPlugins) -> None:
        self._path = runtime.models / options.path.expanduser()
        if not self._path.is_file():
            raise UsageError(f"{self._path}: there is no such file. Check plugins.onnx.path in passerby.toml.")
        self._options, self._family, self._runtime = options, FAMILIES[options.family], runtime
        self._scout = plugins.detectors["scout"]
        self._network: Network | None = None
        self._lock = threading.Lock()

    def load(self) -> Network:
        with self._lock:
            if self._network is None:
                try:
                    network = self._runtime.compile(self._path, INFERENCE_PRECISION_HINT="f32")
                except RuntimeError as error:
                    cause = str(error).strip().rpartition("\n")[2]
                    raise UsageError(
                        f"{self._path}: this ONNX model cannot be loaded ({cause}). Export it again."
                    ) from None
                if len(shape := network.input_shapes[0]) != 4 or shape[1] not in (3, -1):
                    raise UsageError(f"{self._path}: its input is {shape}. Export it as batch x 3 x height x width.")
                self._network = network
            return self._network

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        return [self._detect(image) for image in images]

    def _detect(self, image: Image) -> Detections:
        import cv2

        network, family = self.load(), self._family
        (*_, height, width), *others = network.input_shapes
        input_wh = np.array([USUAL_SIDE_PX if side < 0 else side for side in (width, height)])
        size_wh = np.array(image.shape[1::-1])
        scaled_wh = input_wh if family.stretches else np.rint(size_wh * (input_wh / size_wh).min()).clip(1).astype(int)
        canvas = np.full((*input_wh[::-1], 3), 114, np.uint8)
        canvas[: scaled_wh[1], : scaled_wh[0]] = cv2.resize(image, scaled_wh.tolist(), interpolation=cv2.INTER_AREA)
        pixels = np.ascontiguousarray(family.pixels(canvas).transpose(2, 0, 1)[None], np.float32)
        # A second input is the size to give boxes in, or a mask of the pixels that count.
        extras = [input_wh[None] if len(shape) == 2 else np.ones(np.abs(shape), np.int64) for shape in others]
        outputs = [output[0] for output in network(pixels, *extras)]
        person = family.person_class if self._options.person_class is None else self._options.person_class
        try:
            xyxy, scores = family.read(outputs, person, input_wh)
            if not ((scores >= 0) & (scores <= 1)).all():
                raise ValueError("scores that are no probabilities")
        except (ValueError, IndexError):
            raise UsageError(
                f"{self._path}: its outputs {[output.shape for output in outputs]} are not those of the family "
                f"{self._options.family!r}. Check plugins.onnx.family and person_class in passerby.toml."
            ) from None
        kept = strongest(xyxy, scores, WEAKEST_SCORE, SAME_IOU)
        people_xyxy = xyxy[kept] * np.tile(size_wh / scaled_wh, 2)
        return replace(self._scout.detect([image])[0], person_xyxy=people_xyxy, person_score=scores[kept])

"""The scout: a small one-pass person and face detector. docs/scout.md is its model card."""

import math
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from passerby.core.sdk import (
    Detections,
    Detector,
    Floats,
    Image,
    InstalledPlugins,
    Network,
    Provider,
    Runtime,
    hookimpl,
    resized,
)

MODEL = Path(__file__).with_name("scout-int8.onnx")
STRIDES_PX = (8, 16, 32)
CHANNELS = 20
REACHES = np.array([0, -2, -2, 2, 2, 0, -1, -1, 1, 1], np.float32)
"""A box is the logarithm of its reach from the cell's centre, in pairs of cells for a person and cells for a face."""
AXES = np.array([0, 0, 1, 0, 1, 0, 0, 1, 0, 1, *(0, 1) * 5])
"""Whether each channel lies along x or y."""
WEAKEST_SCORE = 0.15
# The scout knows people from 32 to 320 px tall. A large picture is therefore looked at twice: shrunk little, for
# those far away, and shrunk until someone who fills it is in that range.
FAR_SIDE_PX = 1280
NEAR_SIDE_PX = 416
ONE_LOOK_SIDE_PX = 640
TALLEST_PX = 320


class ScoutOptions(BaseModel):
    second_opinion: str = "detr-small"
    """The name of a detector, or nothing for none."""


@hookimpl
def register_detectors() -> list[Provider[Detector]]:
    return [Provider("scout", _make, ScoutOptions, role="default")]


def _make(runtime: Runtime, options: ScoutOptions, plugins: InstalledPlugins) -> "Scout":
    return Scout(runtime, plugins.detectors[options.second_opinion] if options.second_opinion else None)


class Scout:
    packs = True

    def __init__(self, runtime: Runtime, second_opinion: Detector | None = None) -> None:
        self.second_opinion = second_opinion
        self._runtime = runtime
        self._network: Network | None = None
        self._lock = threading.Lock()

    def load(self) -> Network:
        with self._lock:
            if self._network is None:
                # The layers that are not in 8 bits would otherwise run in 16 on some CPUs, and results would differ.
                self._network = self._runtime.compile(MODEL, INFERENCE_PRECISION_HINT="f32")
                # The runtime arranges the weights and generates its code in the first pass.
                self._network(np.zeros((1, 192, 256, 3), np.uint8))
            return self._network

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        return [_detect(self.load(), image) for image in images]


def _detect(network: Network, image: Image) -> Detections:
    side_px = max(image.shape[:2])
    zoom = min(1.0, FAR_SIDE_PX / side_px)
    rows = _rows(network, image, zoom)
    if side_px > ONE_LOOK_SIDE_PX:
        near = _rows(network, image, NEAR_SIDE_PX / side_px)
        # Each look keeps the sizes that it sees best, with an overlap so that nobody falls between them.
        near[near[:, 4] - near[:, 2] < 0.5 * TALLEST_PX / zoom, 0] = 0
        near[near[:, 9] - near[:, 7] < 0.25 * TALLEST_PX / zoom, 5] = 0
        rows[rows[:, 4] - rows[:, 2] > TALLEST_PX / zoom, 0] = 0
        rows = np.vstack([rows, near])
    people, faces = _strongest(rows[:, :5]), _strongest(rows[:, 5:])
    return Detections(people[:, 1:], people[:, 0], faces[:, 1:5], faces[:, 0], faces[:, 5:].reshape(-1, 5, 2))


def _rows(network: Network, image: Image, zoom: float) -> Floats:
    """For each cell that holds something: a person's score and box, a face's score and box, and five landmarks."""
    import cv2

    if zoom < 1:
        size_wh = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
        image = resized(image, (size_wh[0], size_wh[1]))
    height, width = image.shape[:2]
    image = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT, value=(114, 114, 114))
    weakest_logit = math.log(WEAKEST_SCORE / (1 - WEAKEST_SCORE))
    cells = np.concatenate([each.reshape(-1, CHANNELS) for each in network(image[None])])
    kept = np.flatnonzero(np.maximum(cells[:, 0], cells[:, 5]) > weakest_logit)
    raw, places = cells[kept], _places(*image.shape[:2])[kept]
    grown = np.exp(np.minimum(raw[:, :10], 5))
    raw[:, :10] = grown * REACHES
    rows: Floats = (raw + places[:, AXES]) * (places[:, 2:] / zoom)
    rows[:, :10:5] = grown[:, ::5] / (1 + grown[:, ::5])
    return rows


@lru_cache(maxsize=8)
def _places(height: int, width: int) -> Floats:
    """For each cell, in the order of the outputs: its centre's x and y in cells, and its side in pixels."""
    grids = [(np.mgrid[: height // side, : width // side].reshape(2, -1)[::-1].T + 0.5, side) for side in STRIDES_PX]
    return np.vstack([np.insert(centres, 2, side, axis=1) for centres, side in grids])


def _strongest(rows: Floats) -> Floats:
    import cv2

    rows = rows[rows[:, 0] > WEAKEST_SCORE]
    if len(rows) < 2:
        return rows
    xywh = rows[:, 1:5].copy()
    xywh[:, 2:] -= xywh[:, :2]
    return rows[list(cv2.dnn.NMSBoxes(xywh.tolist(), rows[:, 0].tolist(), WEAKEST_SCORE, 0.5))]

"""The scout: a small one-pass person and face detector. docs/scout.md is its model card."""

import threading
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from passerby.core.sdk import Detections, Detector, Floats, Image, Network, Provider, Runtime, hookimpl

MODEL = Path(__file__).with_name("scout-int8.onnx")
LONGEST_SIDE_PX = 1280
WEAKEST_SCORE = 0.15


@hookimpl
def register_detectors() -> list[Provider[Detector]]:
    return [Provider("scout", Scout)]


class Scout:
    packs = True

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._network: Network | None = None
        self._lock = threading.Lock()

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        with self._lock:
            if self._network is None:
                self._network = self._runtime.compile(MODEL)
        return [_detect(self._network, image) for image in images]


def _detect(network: Network, image: Image) -> Detections:
    zoom = min(1.0, LONGEST_SIDE_PX / max(image.shape[:2]))
    if zoom < 1:
        size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    height, width = image.shape[:2]
    image = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT, value=(114, 114, 114))
    rows = network(cv2.dnn.blobFromImage(image))[0][0]
    people, faces = _strongest(rows[:, :5]), _strongest(rows[:, 5:])
    return Detections(
        people[:, 1:] / zoom, people[:, 0], faces[:, 1:5] / zoom, faces[:, 0], faces[:, 5:].reshape(-1, 5, 2) / zoom
    )


def _strongest(rows: Floats) -> Floats:
    rows = rows[rows[:, 0] > WEAKEST_SCORE]
    xywh = np.hstack([rows[:, 1:3], rows[:, 3:5] - rows[:, 1:3]])
    return rows[list(cv2.dnn.NMSBoxes(xywh.tolist(), rows[:, 0].tolist(), WEAKEST_SCORE, 0.5))]

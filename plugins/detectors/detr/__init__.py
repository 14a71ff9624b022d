"""DETR for people, with the scout for their faces: slower than the scout alone, and better on odd poses."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from passerby.core.sdk import (
    Checkpoint,
    Detections,
    Detector,
    Graph,
    Image,
    InstalledPlugins,
    Network,
    Provider,
    Runtime,
    hookimpl,
    strongest,
)

from . import network

WEIGHTS = "model.safetensors"
CHECKPOINT = Checkpoint("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", {WEIGHTS: 166_587_896})
AREA_PX = 896 * 672
"""Every picture is scaled to about this. DETR's boxes fall apart on much smaller ones."""
MOST_CELLS = 48
OVERCONFIDENCE = 3.5
"""Its odds are divided by this, so that its authors' threshold of 0.7 becomes the fair score of 0.4."""
WEAKEST_SCORE = 0.02
SAME_IOU = 0.7
"""It is trained to give each person one box, and now and then gives two."""


@hookimpl
def register_detectors() -> list[Provider[Detector]]:
    return [Provider("detr", Detr, models=(CHECKPOINT,), role="thorough")]


class Detr:
    packs = False

    def __init__(self, runtime: Runtime, plugins: InstalledPlugins) -> None:
        self._runtime = runtime
        self._scout = plugins.detectors["scout"]
        self._network: Network | None = None
        self._lock = threading.Lock()

    def load(self) -> Network:
        runtime = self._runtime
        with self._lock:
            if self._network is None:
                path = runtime.build(
                    CHECKPOINT,
                    "people-0",
                    lambda: network.build(lambda: Graph(runtime.fetch(CHECKPOINT, WEIGHTS)), runtime),
                )
                self._network = runtime.compile(
                    path, INFERENCE_PRECISION_HINT="f32", DYNAMIC_QUANTIZATION_GROUP_SIZE=128
                )
            return self._network

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        return [self._detect(image) for image in images]

    def _detect(self, image: Image) -> Detections:
        import cv2

        size_wh = np.array(image.shape[1::-1])
        zoom = np.sqrt(AREA_PX / size_wh.prod())
        scaled_wh = np.rint(size_wh * zoom / network.STRIDE_PX).clip(1, MOST_CELLS).astype(int) * network.STRIDE_PX
        scaled = cv2.resize(image, scaled_wh.tolist(), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
        (scores,), (boxes,) = self.load()(*network.inputs(scaled))
        centres, sizes = boxes[:, :2] * size_wh, boxes[:, 2:] * size_wh
        xyxy = np.hstack([centres - sizes / 2, centres + sizes / 2])
        scores = scores / (scores + OVERCONFIDENCE * (1 - scores))
        kept = strongest(xyxy, scores, WEAKEST_SCORE, SAME_IOU)
        return replace(self._scout.detect([image])[0], person_xyxy=xyxy[kept], person_score=scores[kept])

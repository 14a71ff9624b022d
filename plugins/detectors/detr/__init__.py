"""DETR for people, with the scout for their faces: slower than the scout alone, and better on odd poses."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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
    resized,
    strongest,
)

from . import network
from .two_looks import look_twice

WEIGHTS = "model.safetensors"
CHECKPOINT = Checkpoint("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", {WEIGHTS: 166_587_896})
MOST_CELLS = 48
OVERCONFIDENCE = 3.5
"""Its odds are divided by this, so that its authors' threshold of 0.7 becomes the fair score of 0.4."""
WEAKEST_SCORE = 0.02
SAME_IOU = 0.7
"""It is trained to give each person one box, and now and then gives two."""


@hookimpl
def register_detectors() -> list[Provider[Detector]]:
    return [
        Provider("detr", Detr, models=(CHECKPOINT,), role="thorough"),
        Provider("detr-small", SmallDetr),
        Provider("detr-photo", PhotoDetr),
    ]


class SmallDetr:
    """People only, in a quarter of the time. It loses those who are small in the picture."""

    packs = False
    area_px = 448 * 320
    """Every picture is scaled to about this. DETR's boxes fall apart on much smaller ones."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._network: Network | None = None
        self._lock = threading.Lock()

    def load(self) -> Path:
        """Compiling waits for the first picture, since as a second opinion it may never be asked."""
        runtime = self._runtime
        return runtime.build(
            CHECKPOINT, "people-0", lambda: network.build(lambda: Graph(runtime.fetch(CHECKPOINT, WEIGHTS)), runtime)
        )

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        return [self._detect(image) for image in images]

    def _compiled(self) -> Network:
        with self._lock:
            if self._network is None:
                self._network = self._runtime.compile(
                    self.load(), INFERENCE_PRECISION_HINT="f32", DYNAMIC_QUANTIZATION_GROUP_SIZE=128
                )
            return self._network

    def _detect(self, image: Image) -> Detections:
        return self._look(image, self.area_px)

    def _look(self, image: Image, area_px: float) -> Detections:
        import cv2

        size_wh = np.array(image.shape[1::-1])
        zoom = np.sqrt(area_px / size_wh.prod())
        scaled_wh = np.rint(size_wh * zoom / network.STRIDE_PX).clip(1, MOST_CELLS).astype(int) * network.STRIDE_PX
        if 0.5 < zoom < 1:
            scaled = cv2.resize(image, scaled_wh.tolist(), interpolation=cv2.INTER_AREA)
        else:
            scaled = resized(image, tuple(scaled_wh.tolist()))
        (scores,), (boxes,) = self._compiled()(*network.inputs(scaled))
        centres, sizes = boxes[:, :2] * size_wh, boxes[:, 2:] * size_wh
        xyxy = np.hstack([centres - sizes / 2, centres + sizes / 2])
        scores = scores / (scores + OVERCONFIDENCE * (1 - scores))
        kept = strongest(xyxy, scores, WEAKEST_SCORE, SAME_IOU)
        return Detections(xyxy[kept], scores[kept])


class Detr(SmallDetr):
    area_px = 896 * 672

    def __init__(self, runtime: Runtime, plugins: InstalledPlugins) -> None:
        super().__init__(runtime)
        self._scout = plugins.detectors["scout"]

    def _detect(self, image: Image) -> Detections:
        (scouted,) = self._scout.detect([image])
        people = self._people(image, scouted)
        return replace(scouted, person_xyxy=people.person_xyxy, person_score=people.person_score)

    def _people(self, image: Image, scouted: Detections) -> Detections:
        return self._look(image, self.area_px)


class PhotoDetr(Detr):
    def _people(self, image: Image, scouted: Detections) -> Detections:
        return look_twice(image, self._look, scouted, SmallDetr.area_px, self.area_px)

"""Looks for everyone in each frame. A false find only blurs some background, so it errs on that side."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import cv2
import numpy as np

from passerby.core.analysis.photo.pyramid import detect_at_each_size
from passerby.core.analysis.photo.tiles import add_small_finds
from passerby.core.geometry import scaled
from passerby.core.sdk import Box, Detections, Detector, Floats, Image

WEAKEST_SCORE = 0.2
THOROUGH_EVERY_US = 1_000_000
THOROUGH_SLACK_US = 600_000
"""How long one of its finds counts, before and after."""
MOTION_PX = 240
MOTION_SPAN_US = 200_000
LEAST_CHANGE = 18
"""In levels of grey."""
LEAST_MOVING_SHARE, MOST_MOVING_SHARE = 0.002, 0.5
"""Of the picture. Less is noise, and more is a change of light or a camera that moves."""


@dataclass(frozen=True, slots=True)
class Spot:
    box: Box
    score: float
    kind: Literal["person", "thorough", "face", "motion"]
    """`thorough` is a person whom the second detector found."""


Frames: TypeAlias = Sequence[tuple[int, list[Spot]]]
"""The time of each, and what was found in it."""


class Finder:
    """For the frames of one clip, in order. The `thorough` detector is too slow for all of them."""

    def __init__(self, detector: Detector, thorough: Detector | None, *, is_photo: bool) -> None:
        self._detector, self._thorough, self._is_photo = detector, thorough, is_photo
        self._due_us: int | None = None
        self._recent = deque[tuple[int, Image]]()

    def find(self, at_us: int, image: Image) -> list[Spot]:
        found = self._detect(image)
        finds = _finds(found.person_xyxy, found.person_score, "person")
        finds += _finds(found.face_xyxy, found.face_score, "face")
        if self._thorough and (self._due_us is None or at_us >= self._due_us):
            self._due_us = at_us + THOROUGH_EVERY_US
            (found,) = self._thorough.detect([image])
            finds += _finds(found.person_xyxy, found.person_score, "thorough")
        return finds + self._moving(at_us, image)

    def _detect(self, image: Image) -> Detections:
        if self._is_photo and self._detector.packs:
            return add_small_finds(image, self._detector, detect_at_each_size(image, self._detector))
        return self._detector.detect([image])[0]

    def _moving(self, at_us: int, image: Image) -> list[Spot]:
        """It may be someone whom no detector knows, as under a ceiling camera."""
        zoom = min(MOTION_PX / max(image.shape[:2]), 1)
        size_wh = [max(round(side * zoom), 1) for side in image.shape[1::-1]]
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), size_wh, interpolation=cv2.INTER_AREA)
        self._recent.append((at_us, grey))
        while len(self._recent) > 2 and at_us - self._recent[1][0] >= MOTION_SPAN_US:
            self._recent.popleft()
        changed = (cv2.absdiff(grey, self._recent[0][1]) > LEAST_CHANGE).astype(np.uint8)
        if changed.mean() > MOST_MOVING_SHARE:
            return []
        joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        return [
            Spot(scaled((x, y, x + width, y + height), 1 / zoom, 1 / zoom), 0, "motion")
            for x, y, width, height, area_px in cv2.connectedComponentsWithStats(joined)[2][1:].tolist()
            if area_px >= LEAST_MOVING_SHARE * grey.size
        ]


def _finds(boxes: Floats, scores: Floats, kind: Literal["person", "thorough", "face"]) -> list[Spot]:
    pairs = zip(boxes.tolist(), scores.tolist(), strict=True)
    return [Spot((x1, y1, x2, y2), score, kind) for (x1, y1, x2, y2), score in pairs if score >= WEAKEST_SCORE]

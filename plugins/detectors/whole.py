"""Detectors for folders of ready-made crops: each picture is exactly one sighting."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from passerby.core.sdk import Detections, Detector, Floats, Image, InstalledPlugins, Provider, hookimpl

FAIR_SCORE = 0.4
# The back of a head often scores a little over the fair mark.
USABLE_SCORE = 0.55
PERSON_SIDE_PX = 224
SMALLEST_FACE_PX = 10
# The scout is surest of faces some tens of pixels wide. The first size suits most crops, and later ones looser crops.
FACE_SIDES_PX = (96, 192, 384)
MARGIN_PX = 16
CENTRED_FACE_SHARE = 0.7


@hookimpl
def register_detectors() -> list[Provider[Detector]]:
    return [
        Provider("whole-person", WholePerson, role="person_crops"),
        Provider("whole-face", WholeFace, role="face_crops"),
    ]


class _WholePicture(ABC):
    """Takes each picture for one ready-made crop, and asks the scout only for its face."""

    packs = False

    def __init__(self, plugins: InstalledPlugins) -> None:
        self._scout = plugins.detectors["scout"]

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        return [self._detect(image) for image in images]

    @abstractmethod
    def _detect(self, image: Image) -> Detections: ...


class WholePerson(_WholePicture):
    """The picture is the person."""

    def _detect(self, image: Image) -> Detections:
        height, width = image.shape[:2]
        found = _faces(self._scout, image, PERSON_SIDE_PX)
        x1, y1, x2, y2 = found.face_xyxy.T
        # Any other face is a bystander's.
        at_head = (y1 < 0.25 * height) & (np.abs((x1 + x2) / 2 - width / 2) < 0.3 * width) & (y2 - y1 > height / 15)
        usable = at_head & (x2 - x1 >= SMALLEST_FACE_PX) & (found.face_score >= USABLE_SCORE)
        face = _best(found, usable * found.face_score)
        # Never sure enough to become a second sighting, should the core not join it to the person.
        face = replace(face, face_score=np.full_like(face.face_score, FAIR_SCORE))
        return replace(face, person_xyxy=np.array([[0.0, 0.0, width, height]]), person_score=np.ones(1))


class WholeFace(_WholePicture):
    """The picture is of one face, cut tightly or loosely."""

    def _detect(self, image: Image) -> Detections:
        size_wh = np.array(image.shape[1::-1])
        for side_px in FACE_SIDES_PX:
            found = _faces(self._scout, image, side_px)
            starts, ends = found.face_xyxy[:, :2], found.face_xyxy[:, 2:]
            off_centre = np.abs((starts + ends) / 2 / size_wh - 0.5).max(axis=1)
            prominence = (ends - starts).mean(axis=1) * (0.5 - off_centre) * found.face_score
            face = _best(found, (found.face_score >= FAIR_SCORE) * prominence)
            if len(face.face_score):
                # The user has said that it is a face.
                return replace(face, face_score=np.ones(1))
        reach_px = CENTRED_FACE_SHARE * size_wh.min() / 2 * np.array([0.8, 1.0])
        return Detections(
            face_xyxy=np.hstack([size_wh / 2 - reach_px, size_wh / 2 + reach_px])[None],
            face_score=np.ones(1),
            face_landmarks_xy=np.full((1, 5, 2), np.nan),
        )


def _faces(scout: Detector, image: Image, side_px: int) -> Detections:
    """The faces found with the picture's longer side scaled to `side_px`, in the pixels of the original."""
    size_wh = np.array(image.shape[1::-1])
    scaled_wh = np.maximum(np.rint(size_wh * side_px / size_wh.max()), 1).astype(int)
    interpolation = cv2.INTER_AREA if side_px < size_wh.max() else cv2.INTER_CUBIC
    scaled = cv2.resize(image, scaled_wh.tolist(), interpolation=interpolation)
    framed = np.pad(scaled, ((MARGIN_PX,) * 2, (MARGIN_PX,) * 2, (0, 0)), constant_values=114)
    found = scout.detect([framed])[0]
    zoom_xy = scaled_wh / size_wh
    return Detections(
        face_xyxy=(found.face_xyxy - MARGIN_PX) / np.tile(zoom_xy, 2),
        face_score=found.face_score,
        face_landmarks_xy=(found.face_landmarks_xy - MARGIN_PX) / zoom_xy,
    )


def _best(found: Detections, merit: Floats) -> Detections:
    """The face with the most merit, or none if none has any."""
    chosen = [int(merit.argmax())] if (merit > 0).any() else []
    return Detections(
        face_xyxy=found.face_xyxy[chosen],
        face_score=found.face_score[chosen],
        face_landmarks_xy=found.face_landmarks_xy[chosen],
    )

"""FaceTracer's feature options: a region of the aligned face, a pixel type, a normalisation and an aggregation."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from passerby.core.sdk import Floats, Image

SIDE_PX = 64
"""Half that of a stored face, whose eyes then lie at (25.5, 31) and (38.5, 31), and its mouth at (32, 45)."""
# Boxes as left, top, right and bottom. They overlap, so that a slightly misaligned feature stays in its region.
REGIONS = {
    "W": ((16, 16, 48, 57),),  # whole face
    "H": ((14, 3, 50, 19), (8, 19, 18, 40), (46, 19, 56, 40)),  # hair
    "F": ((20, 16, 44, 27),),  # forehead
    "B": ((18, 24, 46, 30),),  # eyebrows
    "E": ((18, 27, 46, 36),),  # eyes
    "N": ((27, 29, 37, 42),),  # nose
    "K": ((17, 34, 27, 46), (37, 34, 47, 46)),  # cheeks
    "U": ((24, 39, 40, 45),),  # upper lip
    "M": ((23, 41, 41, 51),),  # mouth
    "C": ((23, 49, 41, 59),),  # chin
}
PIXEL_TYPES = "rhimo"
"""RGB, HSV, intensity, edge magnitude and edge orientation."""
NORMALISATIONS = "nme"
"""None, by the mean, and by the energy."""
AGGREGATIONS = "nhs"
"""None, a histogram, and the mean and variance."""
OPTIONS = tuple(
    "{}:{}.{}.{}".format(*codes) for codes in itertools.product(REGIONS, PIXEL_TYPES, NORMALISATIONS, AGGREGATIONS)
)
BINS = 16
HISTOGRAM_SPANS = {"n": (0, 1), "m": (0, 3), "e": (-3, 3)}
HSV_RANGES = np.array([360, 1, 1], np.float32)
LEAST = 1e-3


class Faces:
    """Some aligned faces, from which any option's features can be cut."""

    def __init__(self, faces: Sequence[Image]) -> None:
        small = [cv2.resize(face, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA) for face in faces]
        self._bgr = np.array(small, np.float32) / 255
        self._planes: dict[str, Floats] = {}

    def features(self, option: str) -> Floats:
        """Faces x features."""
        region, (pixel_type, normalisation, aggregation) = option[0], option[2:].split(".")
        if pixel_type not in self._planes:
            self._planes[pixel_type] = np.array([_plane(face, pixel_type) for face in self._bgr])
        planes = self._planes[pixel_type]
        boxes = (planes[..., y1:y2, x1:x2].reshape(*planes.shape[:2], -1) for x1, y1, x2, y2 in REGIONS[region])
        values = _normalised(np.concatenate(list(boxes), axis=-1), normalisation)
        return _aggregated(values, aggregation, HISTOGRAM_SPANS[normalisation]).reshape(len(values), -1)


def _plane(bgr: Floats, pixel_type: str) -> Floats:
    """Channels x rows x columns, from 0 to about 1."""
    if pixel_type in "rh":
        pixels = bgr[..., ::-1] if pixel_type == "r" else cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV) / HSV_RANGES
        return np.moveaxis(pixels, -1, 0)
    grey: Floats = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), np.float32)
    if pixel_type == "i":
        return grey[None]
    magnitude, angle_rad = cv2.cartToPolar(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    return np.asarray(magnitude / 2 if pixel_type == "m" else angle_rad / (2 * np.pi), np.float32)[None]


def _normalised(values: Floats, normalisation: str) -> Floats:
    """Over all the values of a face's region, so that the balance of its channels stays."""
    if normalisation == "n":
        return values
    mean = values.mean(axis=(1, 2), keepdims=True)
    if normalisation == "m":
        return np.asarray(values / (mean + LEAST))
    return np.asarray((values - mean) / (values.std(axis=(1, 2), keepdims=True) + LEAST))


def _aggregated(values: Floats, aggregation: str, span: tuple[int, int]) -> Floats:
    if aggregation == "n":
        return values
    if aggregation == "s":
        return np.stack([values.mean(axis=-1), values.var(axis=-1)], axis=-1)
    rows = values.reshape(-1, values.shape[-1])
    bins = ((rows - span[0]) * (BINS / (span[1] - span[0]))).clip(0, BINS - 1).astype(np.int64)
    counts = np.bincount((bins + BINS * np.arange(len(rows))[:, None]).ravel(), minlength=BINS * len(rows))
    return (counts / rows.shape[1]).astype(np.float32)

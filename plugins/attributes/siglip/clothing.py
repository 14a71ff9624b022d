"""One vector for all that someone wears, by which to know them on another camera. No part of it is read from the head.

It joins several readings, which err in different ways. `training/clothing.py` learns, for each, the directions in which
people differ more than one person does from camera to camera.
"""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from passerby.core.sdk import Floats, Image, Part, Probe

from .features import BODY_GRID, BODY_REGIONS, finder_inputs
from .schema import ATTRIBUTES

FITTED_CLOTHING = Path(__file__).with_name("clothing.npz")
CLOTHING_VERSION = 1
"""Part of the model's name, so that `serve` describes stored sightings again when it changes."""
GARMENTS: dict[Part, str] = {"torso": "upper_garment", "legs": "lower_garment"}
BAGS = ("backpack", "shoulder_bag", "handbag", "bag_color")
IS_WORN = np.array([x.part in GARMENTS or x.name in BAGS for x in ATTRIBUTES for _ in x.columns])
"""For each column of the schema."""
SIZE_WH = (48, 96)


def garment_shares(tokens: Floats, finder: Floats) -> Floats:
    """For each garment, the share of each patch that it covers."""
    columns = [BODY_REGIONS.index(region) - 1 for region in GARMENTS.values()]
    return (finder_inputs(tokens) @ finder[:, columns]).T.clip(0.01, 1)


def read_clothing(
    person: Image, shares: Floats, body: Floats, probabilities: Floats, hidden: frozenset[Part] = frozenset()
) -> dict[str, Floats]:
    """The readings of one view, less those of what is hidden. `body` is as `body_features` gives it."""
    # The root lets "surely not red" differ from "probably not red".
    readings = {"attributes": probabilities[IS_WORN] ** 0.25}
    pixels = _pixel_features(person)
    for (part, region), share in zip(GARMENTS.items(), shares, strict=True):
        if part not in hidden:
            *_, inner, last = body[BODY_REGIONS.index(region)]
            weights = cv2.resize(share.reshape(BODY_GRID.shape), SIZE_WH).ravel() ** 3
            readings |= {f"{part}/inner": inner, f"{part}/last": last, f"{part}/pixels": _moments(pixels, weights)}
    return readings


class ClothingSpace:
    def __init__(self) -> None:
        with np.load(FITTED_CLOTHING) as arrays:
            self._arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
        self.width = sum(array.shape[1] for name, array in self._arrays.items() if name.endswith("/axes"))

    def vector(self, readings: Mapping[str, Floats]) -> Floats:
        """Of unit length, or NaN if no garment was seen."""
        return join(readings, self._arrays) if len(readings) > 1 else np.full(self.width, np.nan, np.float32)

    def probe(self, vector: Floats) -> Probe:
        """The cosines between ordinary people lie around 0."""
        return Probe(vector, float(1 / self._arrays["spread"]), 0, "clothing")


def join(readings: Mapping[str, Floats], fitted: Mapping[str, Floats]) -> Floats:
    """What was not seen counts as usual, and so speaks neither for nor against a match."""
    pieces = []
    for name in sorted(key.removesuffix("/axes") for key in fitted if key.endswith("/axes")):
        mean = fitted[f"{name}/mean"]
        deviation = readings.get(name, mean) - mean
        piece = np.nan_to_num(deviation) @ fitted[f"{name}/axes"]
        weight = fitted[f"{name}/weight"] * np.isfinite(deviation).mean()
        pieces.append(piece * np.sqrt(weight) / (np.linalg.norm(piece) + 1e-9))
    vector: Floats = np.concatenate(pieces, dtype=np.float32)
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-9))


def _pixel_features(person: Image) -> Floats:
    """For each pixel: its place, brightness, colour and edges. In logarithms, a change of light only shifts them."""
    pixels = cv2.resize(person, SIZE_WH, interpolation=cv2.INTER_AREA).astype(np.float32)
    blue, green, red = np.log(pixels + 16).transpose(2, 0, 1)
    light, redness, yellowness = (blue + green + red) / 3, 3 * (red - green), 3 * ((red + green) / 2 - blue)
    down, across = np.indices(light.shape, np.float32) / np.reshape(light.shape, (2, 1, 1)) - 0.5
    edge_x, edge_y = cv2.Sobel(light, -1, 1, 0) / 2, cv2.Sobel(light, -1, 0, 1) / 2
    place = down, np.abs(across), np.full_like(light, 0.5)
    colour = light - 4.5, pixels.mean(axis=-1) / 128 - 1, redness, yellowness, np.hypot(redness, yellowness)
    texture = np.abs(edge_x), np.abs(edge_y), edge_y, 2 * np.abs(light - cv2.blur(light, (7, 7)))
    return np.dstack([*place, *colour, *texture]).reshape(light.size, -1).astype(np.float32)


def _moments(features: Floats, weights: Floats) -> Floats:
    """The logarithm of their matrix of second moments, in which plain distances compare such matrices."""
    count = features.shape[1]
    values, axes = np.linalg.eigh((features.T * weights / weights.sum()) @ features + 0.01 * np.eye(count))
    return np.asarray(((axes * np.log(values)) @ axes.T)[np.triu_indices(count)], np.float32)

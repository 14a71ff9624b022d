"""Garment colours with no model: pixels vote in a quantised hue, saturation and intensity space (Feris et al.)."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from passerby.core.sdk import (
    Describer,
    Floats,
    Image,
    InstalledPlugins,
    Provider,
    Readings,
    Schema,
    Value,
    View,
    hookimpl,
)

COLOURS = (
    "black",
    "white",
    "gray",
    "red",
    "orange",
    "yellow",
    "green",
    "blue",
    "purple",
    "pink",
    "brown",
    "beige",
    "teal",
)
HUES_UP_TO_DEG = {
    "red": 12,
    "orange": 40,
    "yellow": 68,
    "green": 165,
    "teal": 192,
    "blue": 252,
    "purple": 312,
    "pink": 340,
}
# Left, top, right and bottom, in shares of a standing person's box.
REGIONS = {"upper_color": (0.25, 0.2, 0.75, 0.46), "lower_color": (0.3, 0.53, 0.7, 0.72)}
# A colour is as likely as not to be named when it covers this share of the region.
NAMED_SHARE = 0.4


@hookimpl
def register_attributes() -> list[Provider[Describer]]:
    return [Provider("colours", ColourDescriber, opt_in=True)]


def votes(image: Image) -> Floats:
    """Height x width x the palette and then light and dark: 1 where the pixel has that colour or shade."""
    pixels = image.astype(np.float32) / 255
    hue_deg = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV)[..., 0]
    intensity = pixels.mean(axis=-1)
    saturation = 1 - pixels.min(axis=-1) / np.maximum(intensity, 1e-3)
    sectors = np.array([COLOURS.index(name) for name in (*HUES_UP_TO_DEG, "red")])
    hue = sectors[np.searchsorted(list(HUES_UP_TO_DEG.values()), hue_deg)]
    # Noise and colour casts give a dark pixel a high saturation, so it needs more to count as coloured.
    plain = saturation < 0.07 + 0.02 / np.maximum(intensity, 1e-3)
    earthy = (hue_deg > 12) & (hue_deg < 52)
    rules = (
        ("black", (intensity < 0.1) | (plain & (intensity < 0.27))),
        ("white", plain & (intensity > 0.68)),
        ("gray", plain),
        ("brown", earthy & (intensity < 0.42)),
        ("beige", earthy & (saturation < 0.3)),
        ("pink", (hue == COLOURS.index("red")) & (saturation < 0.3) & (intensity > 0.5)),
        ("red", (hue == COLOURS.index("pink")) & (intensity < 0.4)),
    )
    colour = np.select([holds for _, holds in rules], [COLOURS.index(name) for name, _ in rules], hue)
    return np.dstack([np.eye(len(COLOURS))[colour], intensity > 0.58, intensity < 0.32]).astype(np.float32)


class ColourDescriber:
    def __init__(self, plugins: InstalledPlugins) -> None:
        """It takes its words from the encoder's attributes, so that a query reads the same with either."""
        known = {attribute.name: attribute for attribute in plugins.describers["siglip"].schema.attributes}
        palette = {value.name: value for value in known["upper_color"].values}
        values = tuple(replace(palette[name], base_rate=1 / len(COLOURS), accuracy=Value.accuracy) for name in COLOURS)
        garments = (replace(known[name], values=values) for name in REGIONS)
        self.schema = Schema("hsi-colours/1", tuple(garments))

    def describe(self, views: Sequence[View]) -> Readings:
        probabilities = np.full((len(views), len(REGIONS), len(COLOURS) + 2), np.nan, np.float32)
        for row, view in zip(probabilities, views, strict=True):
            for garment, attribute in zip(row, self.schema.attributes, strict=True):
                if view.person is not None and not view.infrared and attribute.part not in view.hidden:
                    garment[:] = _read(view.person, REGIONS[attribute.name])
        return Readings(probabilities.reshape(len(views), len(self.schema.columns)))


def _read(person: Image, region_xyxy: tuple[float, float, float, float]) -> Floats:
    small = cv2.resize(person, (32, 80), interpolation=cv2.INTER_AREA)
    x1, y1, x2, y2 = np.rint(np.multiply(region_xyxy, (32, 80, 32, 80))).astype(int)
    odds = ((votes(small[y1:y2, x1:x2]).mean(axis=(0, 1)) + 0.04) / (NAMED_SHARE + 0.04)) ** 2
    probabilities: Floats = odds / (1 + odds)
    return probabilities

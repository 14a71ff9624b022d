"""What the heads read: one pass of the encoder over a crop, pooled over each part of the body."""

import numpy as np

from passerby.core.sdk import Floats, Image
from passerby.plugins.attributes.siglip.towers import VisionTower

BANDS = {"person": (0.0, 1.0), "head": (0.0, 0.2), "torso": (0.2, 0.5), "legs": (0.5, 0.86)}


def body_features(tower: VisionTower, person: Image) -> Floats:
    edges = np.linspace(0, 1, 13)
    rows = np.array([(np.minimum(edges[1:], to) - np.maximum(edges[:-1], of)).clip(0) for of, to in BANDS.values()])
    return tower(person, np.repeat(rows[..., None], 6, axis=2))


def face_features(tower: VisionTower, face: Image) -> Floats:
    return tower(face, np.ones((1, 8, 8)))

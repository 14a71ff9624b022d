"""What the heads read: one pass of the encoder over a crop, pooled over each of its regions.

Features are regions x layers x width. The last layer is in the text's space; the inner ones keep more of the colour.
"""

import numpy as np

from passerby.core.sdk import Floats

from .towers import Grid, VisionTower, unit

BODY_GRID = Grid(rows=(0, *range(2, 12), 13), columns=(0, 5, 6, 7, 8, 13))
FACE_GRID = Grid(rows=(0, *range(2, 11)), columns=(0, *range(3, 11), 13))

BODY_REGIONS = ("whole", "head", "torso", "legs", "upper_garment", "lower_garment", "feet", "shoes", "bag")
FACE_REGIONS = ("whole", "hair", "eyes", "mouth")
# In patches of the aligned face: rows, then columns.
FACE_SPANS = (np.s_[:, :], np.s_[:4, 1:9], np.s_[4:6, 3:7], np.s_[6:9, 3:7])


def finder_inputs(tokens: Floats) -> Floats:
    """For each patch, what it shows and where it lies."""
    return np.hstack([*unit(tokens[1:3]), np.eye(tokens.shape[1], dtype=np.float32)])


def body_features(tower: VisionTower, tokens: Floats, finder: Floats) -> Floats:
    """`finder` is a linear map from `finder_inputs` to the share of the patch that each region but the whole covers.

    Fixed bands would take a long coat for trousers, and a portrait's chest for its legs.
    """
    shares = (finder_inputs(tokens) @ finder).T.clip(0.01, 1)
    # Cubed, so that the many doubtful patches do not outweigh the few sure ones.
    return _pooled(tower, tokens, np.vstack([np.ones_like(shares[0]), shares**3]))


def face_features(tower: VisionTower, tokens: Floats) -> Floats:
    regions = np.zeros((len(FACE_SPANS), *FACE_GRID.shape), np.float32)
    for region, span in zip(regions, FACE_SPANS, strict=True):
        region[span] = 1
    return _pooled(tower, tokens, regions.reshape(len(regions), -1))


def _pooled(tower: VisionTower, tokens: Floats, regions: Floats) -> Floats:
    means = regions / regions.sum(axis=1, keepdims=True) @ unit(tokens[:-1])
    return np.stack([*means, tower.pool(tokens, regions)], axis=1)

"""Tests for what no attribute covers."""

import numpy as np

from passerby.core.sdk import Floats, Probe
from passerby.plugins.attributes.siglip.towers import TextTower, unit


def make_probe(text: TextTower, phrase: str, ordinary: Floats) -> Probe:
    contrast = unit(text(f"a photo of a person with {phrase}.") - text("a photo of a person."))
    scores = ordinary @ contrast
    return Probe(contrast, 1.5 / float(scores.std()), -1.5 * (3 + float(np.mean(scores) / scores.std())))

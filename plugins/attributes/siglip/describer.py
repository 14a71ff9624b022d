"""Turns views into probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from passerby.core.sdk import Floats, Part, Probe, Readings, Runtime, Schema, View
from passerby.plugins.attributes.schema import ATTRIBUTES
from passerby.plugins.attributes.siglip.features import body_features, face_features
from passerby.plugins.attributes.siglip.towers import WIDTH, TextTower, VisionTower, unit


class SiglipDescriber:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._heads = dict(np.load(Path(__file__).with_name("heads.npz")))
        attributes = (
            replace(a, values=tuple(replace(v, base_rate=1 / len(a.values)) for v in a.values)) for a in ATTRIBUTES
        )
        self.schema = Schema("siglip2-base-patch16-224/zero-shot", tuple(attributes))

    @cached_property
    def _vision(self) -> VisionTower:
        return VisionTower(self._runtime)

    @cached_property
    def _text(self) -> TextTower:
        return TextTower(self._runtime)

    def describe(self, views: Sequence[View]) -> Readings:
        tower = self._vision
        probabilities = np.full((len(views), len(self.schema.columns)), np.nan, np.float32)
        parts: tuple[Part, ...] = ("person", "torso", "legs")
        vectors = {part: np.full((len(views), WIDTH), np.nan, np.float32) for part in parts}
        for index, view in enumerate(views):
            seen: dict[Part, Floats] = {}
            if view.person is not None:
                whole, head, torso, legs = body_features(tower, view.person)
                seen = {"person": whole, "scene": whole, "head": head, "torso": torso, "legs": legs}
                seen = {part: unit(x + 0.3 * whole) for part, x in seen.items() if part not in view.hidden}
            if view.face is not None:
                (face,) = face_features(tower, view.face)
                seen = {"person": face, "scene": face} | seen | {"face": face, "head": face}
            for part in parts:
                vectors[part][index] = seen.get(part, np.nan)
            read = {}
            for attribute in ATTRIBUTES:
                read[attribute.name] = np.full(len(attribute.columns), np.nan)
                if attribute.part in seen and not (view.infrared and attribute.name.endswith("_color")):
                    odds, count = (
                        np.exp(100 * self._heads[attribute.name] @ seen[attribute.part]),
                        len(attribute.values),
                    )
                    read[attribute.name] = np.concatenate([x / x.sum() for x in np.split(odds, [count])])
            read["hat_color"][:-2] *= read["hat"][0]
            probabilities[index] = np.concatenate(list(read.values()))
        return Readings(probabilities, vectors)

    def embed(self, text: str) -> Floats:
        return self._text(text)

    def probe(self, phrase: str) -> Probe:
        contrast = self._text(f"a photo of a person with {phrase}.") - self._text("a photo of a person.")
        return Probe(unit(contrast), 100 * float(np.linalg.norm(contrast)), -3.0)

"""Turns views into probabilities and vectors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from passerby.core.sdk import Attribute, Floats, Part, Probe, Readings, Runtime, Schema, View

from .features import BODY_REGIONS, body_features, face_features
from .heads import FITTED, SMALL_FACE_PX, Crop, Head, logistic
from .phrases import Probes
from .schema import ATTRIBUTES
from .towers import CHECKPOINT, WIDTH, TextTower, VisionTower

MIN_FACE_PX = 16
"""A smaller face adds too little to its body's crop to be worth a pass of the encoder."""
TRUST: dict[Crop, float] = {"body": 1, "small_face": 1, "face": 4}
"""Weights in the mean of log-odds, for an attribute that both the body and the face show."""
VECTOR_REGIONS: dict[Part, str] = {"person": "whole", "torso": "upper_garment", "legs": "lower_garment"}
COLOURS = ("upper_color", "lower_color", "hat_color", "hair_color")
UNDER_A_MASK = ("beard", "mustache", "smiling")


class SiglipDescriber:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        with np.load(FITTED) as fitted:
            figures = dict(zip(fitted["columns"].tolist(), fitted["figures"].tolist(), strict=True))
            model = f"{CHECKPOINT.folder}/{fitted['version']}"
        self.schema = Schema(model, tuple(_with_figures(attribute, figures) for attribute in ATTRIBUTES))

    def describe(self, views: Sequence[View]) -> Readings:
        tower, finder = self._vision, self._fitted["finder"]
        bodies = iter(body_features(tower, [view.person for view in views if view.person is not None], finder))
        probabilities = np.empty((len(views), len(self.schema.columns)), np.float32)
        vectors = {part: np.full((len(views), WIDTH), np.nan, np.float32) for part in VECTOR_REGIONS}
        for index, view in enumerate(views):
            features: dict[Crop, Floats] = {}
            if view.face is not None and (view.person is None or view.face_px >= MIN_FACE_PX):
                face = features["face" if view.face_px >= SMALL_FACE_PX else "small_face"] = face_features(
                    tower, view.face
                )
                vectors["person"][index] = face[0, -1]
            if view.person is not None:
                body = features["body"] = next(bodies)
                for part in VECTOR_REGIONS.keys() - view.hidden:
                    vectors[part][index] = body[BODY_REGIONS.index(VECTOR_REGIONS[part]), -1]
            probabilities[index] = self._read(view, features)
        return Readings(probabilities, vectors)

    def load(self) -> TextTower:
        return self._text

    def embed(self, text: str) -> Floats:
        return self._text(text)

    def probe(self, phrase: str) -> Probe:
        return self.probe_part(phrase, "person")

    def probe_part(self, phrase: str, part: Part) -> Probe:
        return self._probes.phrase(phrase, part)

    def probe_sentence(self, sentence: str) -> Probe:
        return self._probes.sentence(sentence)

    def probe_example(self, vector: Floats, part: Part) -> Probe:
        return self._probes.example(vector, part)

    @cached_property
    def _probes(self) -> Probes:
        return Probes(self.embed)

    def _read(self, view: View, features: dict[Crop, Floats]) -> Floats:
        read = {attribute.name: self._read_one(attribute, view, features) for attribute in ATTRIBUTES}
        # The head tells the colour of a hat if there is one. Shades stay conditional, as they are for any garment.
        read["hat_color"][:-2] *= read["hat"][0]
        if read["mask"][0] > 0.5:
            for name in UNDER_A_MASK:
                read[name][:] = np.nan
        return np.concatenate(list(read.values()))

    def _read_one(self, attribute: Attribute, view: View, features: dict[Crop, Floats]) -> Floats:
        heads = {crop: head for crop in features if (head := self._heads.get(f"{crop}/{attribute.name}"))}
        # Bags are told from the torso, and a portrait does not show that there is none.
        part = "torso" if attribute.name in ("backpack", "shoulder_bag", "handbag") else attribute.part
        if not heads or part in view.hidden or (view.infrared and attribute.name in COLOURS):
            return np.full(len(attribute.columns), np.nan)
        log_odds = [head.log_odds(features[crop], exclusive=attribute.exclusive) for crop, head in heads.items()]
        trust = np.array([TRUST[crop] for crop in heads])
        probabilities = logistic(trust @ log_odds / trust.sum())
        return probabilities / probabilities.sum() if attribute.exclusive else probabilities

    @cached_property
    def _fitted(self) -> dict[str, Floats]:
        with np.load(FITTED) as fitted:
            return dict(fitted)

    @cached_property
    def _heads(self) -> dict[str, Head]:
        names = (key.removesuffix("/weight") for key in self._fitted if key.endswith("/weight"))
        return {name: Head.load(self._fitted, name) for name in names}

    @cached_property
    def _vision(self) -> VisionTower:
        """The runtime arranges the weights in its first pass, which the first person should not have to wait for."""
        tower, blank = VisionTower(self._runtime), np.zeros((1, 1, 3), np.uint8)
        body_features(tower, [blank], self._fitted["finder"])
        _ = self._heads
        return tower

    @cached_property
    def _text(self) -> TextTower:
        return TextTower(self._runtime)


def _with_figures(attribute: Attribute, figures: dict[str, list[float]]) -> Attribute:
    pairs = zip(attribute.values, map(figures.__getitem__, attribute.columns), strict=False)
    return replace(attribute, values=tuple(replace(v, base_rate=rate, accuracy=right) for v, (rate, right) in pairs))

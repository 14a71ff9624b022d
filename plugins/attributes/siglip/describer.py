"""Turns views into probabilities and vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from passerby.core.sdk import Attribute, Floats, Part, Probe, Readings, Runtime, Schema, View

from .clothing import CLOTHING_VERSION, ClothingSpace, garment_shares, read_clothing
from .features import BODY_GRID, BODY_REGIONS, FACE_GRID, body_features, face_features
from .heads import FITTED, SMALL_FACE_PX, Crop, Head, logistic
from .phrases import Probes
from .schema import ATTRIBUTES, CUT_OFF, WORN_IF
from .subjects import Subjects
from .towers import CHECKPOINT, WIDTH, TextTower, VisionTower

MIN_FACE_PX = 16
"""A smaller face adds too little to its body's crop to be worth a pass of the encoder."""
TRUST: dict[Crop, float] = {"body": 1, "small_face": 1, "face": 4}
"""Weights in the mean of log-odds, for an attribute that both the body and the face show."""
VECTOR_REGIONS: dict[Part, str] = {"person": "whole", "torso": "upper_garment", "legs": "lower_garment"}
NAMED = {attribute.name: attribute for attribute in ATTRIBUTES}
STOOPING_WIDTH, DOUBTFUL_HAT = 2 / 3, 0.15
SHOES = ("shoe_color", "shoe_kind")
UNDER_A_MASK = ("beard", "mustache", "smiling")


@dataclass(frozen=True)
class ViewReading:
    probabilities: Floats
    vectors: dict[Part, Floats]
    clothing: dict[str, Floats]
    """What the vector of the clothing is made from."""


class SiglipDescriber:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        with np.load(FITTED) as fitted:
            figures = dict(zip(fitted["columns"].tolist(), fitted["figures"].tolist(), strict=True))
            model = f"{CHECKPOINT.folder}/{fitted['version']}+clothing{CLOTHING_VERSION}"
        attributes = tuple(_with_figures(attribute, figures) for attribute in ATTRIBUTES)
        # New heads leave the vectors as they were.
        self.schema = Schema(model, attributes, comparable_models=f"{CHECKPOINT.folder}/*")

    def describe(self, views: Sequence[View]) -> Readings:
        _, space = self._vision, self._clothing
        probabilities = np.empty((len(views), len(self.schema.columns)), np.float32)
        vectors = {part: np.full((len(views), WIDTH), np.nan, np.float32) for part in VECTOR_REGIONS}
        vectors["clothing"] = np.empty((len(views), space.width), np.float32)
        for index, read in enumerate(map(self.read, views)):
            probabilities[index], vectors["clothing"][index] = read.probabilities, space.vector(read.clothing)
            for part, vector in read.vectors.items():
                vectors[part][index] = vector
        return Readings(probabilities, vectors, self._subjects.person(vectors["person"]))

    def read(self, view: View) -> ViewReading:
        tower, finder = self._vision, self._fitted["finder"]
        features, vectors, clothing = dict[Crop, Floats](), dict[Part, Floats](), dict[str, Floats]()
        if view.face is not None and (view.person is None or view.face_px >= MIN_FACE_PX):
            face = face_features(tower, tower.tokens(view.face, FACE_GRID))
            features["face" if view.face_px >= SMALL_FACE_PX else "small_face"] = face
            vectors["person"] = face[0, -1]
        if (person := view.widest) is not None:
            tokens = tower.tokens(person, BODY_GRID)
            body = features["body"] = body_features(tower, tokens, finder)
            for part in VECTOR_REGIONS.keys() - view.hidden:
                vectors[part] = body[BODY_REGIONS.index(VECTOR_REGIONS[part]), -1]
        probabilities = self._read(view, features)
        if person is not None:
            clothing = read_clothing(person, garment_shares(tokens, finder), body, probabilities, view.hidden)
        return ViewReading(probabilities, vectors, clothing)

    def load(self) -> TextTower:
        return self._text

    def embed(self, text: str) -> Floats:
        return self._text(text)

    def probe(self, phrase: str) -> Probe:
        return self.probe_part(phrase, "person")

    def probe_part(self, phrase: str, part: Part) -> Probe:
        return self._probes.phrase(phrase, part)

    def probe_sentence(self, sentence: str) -> list[Probe]:
        return self._probes.sentence(sentence)

    def probe_example(self, vector: Floats, part: Part) -> Probe:
        return self._clothing.probe(vector) if part == "clothing" else self._probes.example(vector, part)

    @cached_property
    def _clothing(self) -> ClothingSpace:
        return ClothingSpace()

    @cached_property
    def _subjects(self) -> Subjects:
        return Subjects()

    @cached_property
    def _probes(self) -> Probes:
        return Probes(self.embed)

    def _leaning_head(
        self, view: View, features: dict[Crop, Floats], read: dict[str, Floats]
    ) -> dict[Crop, Floats] | None:
        """The features of the half of a wide crop that shows a helmet, if the whole leaves the head in doubt.

        Someone who stoops has their head at one side, where it is missed, and "no helmet" would alert on them.
        """
        person = view.widest
        if person is None or features.keys() != {"body"} or person.shape[1] < STOOPING_WIDTH * len(person):
            return None
        if read["hat"][0] > DOUBTFUL_HAT and read["helmet"][0] < 0.5:
            for half in np.array_split(person, 2, axis=1):
                body = body_features(self._vision, self._vision.tokens(half, BODY_GRID), self._fitted["finder"])
                if self._read_one(NAMED["helmet"], view, {"body": body})[0] > 0.5:
                    return {"body": body}
        return None

    def _read(self, view: View, features: dict[Crop, Floats]) -> Floats:
        read = {attribute.name: self._read_one(attribute, view, features) for attribute in ATTRIBUTES}
        head = self._leaning_head(view, features, read)
        head_cut, feet_cut = (self._read_one(each, view, features)[0] > 0.5 for each in CUT_OFF)
        # An aligned face is cut from the whole picture, and may show what the body's crop does not.
        faces: dict[Crop, Floats] = {crop: each for crop, each in features.items() if crop != "body"}
        for attribute in ATTRIBUTES:
            if head and attribute.part == "head":
                read[attribute.name] = self._read_one(attribute, view, head)
            elif head_cut if attribute.part == "head" else feet_cut and attribute.name in SHOES:
                read[attribute.name] = self._read_one(attribute, view, faces)
        # A head tells the colour of a thing if there is one. Shades stay conditional, as they are for any garment.
        for attribute in ATTRIBUTES:
            if things := WORN_IF.get(attribute.name):
                read[attribute.name][: len(attribute.values)] *= 1 - np.prod([read[thing][1] for thing in things])
        if read["mask"][0] > 0.5:
            for name in UNDER_A_MASK:
                read[name][:] = np.nan
        return np.concatenate(list(read.values()))

    def _read_one(self, attribute: Attribute, view: View, features: dict[Crop, Floats]) -> Floats:
        heads = {crop: head for crop in features if (head := self._heads.get(f"{crop}/{attribute.name}"))}
        # A portrait does not show that nothing is carried.
        part = "torso" if attribute.carried else attribute.part
        if not heads or part in view.hidden or (view.infrared and attribute.values[0].swatch):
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
        body_features(tower, tower.tokens(blank, BODY_GRID), self._fitted["finder"])
        _ = self._heads
        return tower

    @cached_property
    def _text(self) -> TextTower:
        return TextTower(self._runtime)


def _with_figures(attribute: Attribute, figures: dict[str, list[float]]) -> Attribute:
    pairs = zip(attribute.values, map(figures.__getitem__, attribute.columns), strict=False)
    return replace(attribute, values=tuple(replace(v, base_rate=rate, accuracy=right) for v, (rate, right) in pairs))

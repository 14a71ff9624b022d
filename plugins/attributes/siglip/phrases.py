"""Compares words and examples with sightings. `training/population.py` makes the file that it measures them against.

Cosines mean nothing alone, since each text has its own level and spread. How unusual one is does.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from math import ceil
from pathlib import Path
from typing import Self

import numpy as np

from passerby.core.sdk import Floats, Part, Probe

from .towers import unit

POPULATION = Path(__file__).with_name("population.npz")
COMMON = Path(__file__).with_name("common_phrases.npz")
"""Phrases that need no pass of the text tower, from `training/common_phrases.py`."""
PARTS: tuple[Part, ...] = ("person", "torso", "legs")
SHARES: dict[Part, float] = {"person": 0.5, "torso": 0.35, "legs": 0.35}
"""In a sentence's likeness. The parts agree only partly, so the sum varies about as much as each."""
PROMPT = "a photo of a person with {}."
EVEN_ODDS_AT, ODDS_STEP = 0.11, 0.02
"""Cosines above that of ordinary people. Each step more or less multiplies the odds by e.

They are not in standard deviations, since ordinary people hardly vary in what none of them has, such as a dog.
"""
WORDS_AT_ONCE = 45
"""The text tower reads 63 tokens."""
DAMPED_ABOVE = 3
"""Times the mean variance."""


@dataclass(frozen=True)
class Population:
    """How one part's vectors lie among ordinary people."""

    mean: Floats
    axes: Floats
    """The directions in which they vary most."""
    variances: Floats
    """Along each axis, and lastly along any other direction."""

    @classmethod
    def load(cls, arrays: Mapping[str, Floats], part: Part) -> Self:
        return cls(*(arrays[f"{part}/{field.name}"].astype(np.float32) for field in fields(cls)))

    def damp(self, vector: Floats, power: float) -> Floats:
        """Plays down what varies in everyone, such as pose, light and blur. It gives a unit vector."""
        others = len(vector) - len(self.axes)
        usual = (self.variances[:-1].sum() + others * self.variances[-1]) / len(vector)
        factors = (1 + self.variances / (DAMPED_ABOVE * usual)) ** -power
        return unit(factors[-1] * vector + ((factors[:-1] - factors[-1]) * (self.axes @ vector)) @ self.axes)

    def in_deviations(self, vector: Floats, part: Part, share: float = 1) -> Probe:
        """For a unit vector."""
        spread = np.sqrt(self.variances[-1] + (self.variances[:-1] - self.variances[-1]) @ (self.axes @ vector) ** 2)
        return Probe(vector, float(share / spread), float(-share * self.mean @ vector / spread), part)


class Probes:
    def __init__(self, embed: Callable[[str], Floats]) -> None:
        self._embed = embed
        with np.load(POPULATION) as arrays:
            self._populations = {part: Population.load(arrays, part) for part in PARTS}
            self._usual_phrase, self._usual_sentence = arrays["phrase"], arrays["sentence"]
        with np.load(COMMON) as arrays:
            self._common = dict(zip(arrays["phrases"].tolist(), arrays["vectors"].astype(np.float32), strict=True))

    def phrase(self, phrase: str, part: Part) -> Probe:
        part = part if part in PARTS else "person"
        population = self._populations[part]
        said = self._common[phrase] if phrase in self._common else self._embed(PROMPT.format(phrase))
        vector = population.damp(said - self._usual_phrase, 0.5)
        return Probe(vector, 1 / ODDS_STEP, -(float(population.mean @ vector) + EVEN_ODDS_AT) / ODDS_STEP, part)

    def sentence(self, sentence: str) -> list[Probe]:
        """What all descriptions share is taken out, or a plain picture of anyone would suit each of them."""
        words = sentence.split()
        pieces = np.array_split(np.array(words, object), ceil(len(words) / WORDS_AT_ONCE))
        vector = np.mean([self._embed(" ".join(piece)) for piece in pieces], axis=0) - self._usual_sentence
        return [self._populations[part].in_deviations(unit(vector), part, share) for part, share in SHARES.items()]

    def example(self, vector: Floats, part: Part) -> Probe:
        population = self._populations[part]
        return population.in_deviations(population.damp(vector - population.mean, 1), part)

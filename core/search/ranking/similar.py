"""More like this: the same clothing. The head and face are never compared, so it cannot be used to find a face."""

from functools import partial

import numpy as np

from passerby.core.errors import UsageError
from passerby.core.sdk import Attribute, Floats, Part, Query, Term
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.paging import best
from passerby.core.search.ranking.candidates import LEAST, IndexedCandidates
from passerby.core.search.ranking.shortlist import SHORTLIST as WORDS_SHORTLIST

CLOTHING: tuple[Part, ...] = ("torso", "legs")
SAMPLE = 500
"""Candidates from which to take the scale of the two parts."""
SHORTLIST = 1000
"""Estimated cosines between pictures are closer than those with words."""
PROMISING = 8
ROUNDING = 1e-5
"""The overlap is at most 0 but for this."""


def clothing_terms(example: IndexedCandidates) -> tuple[Term, ...]:
    """What one sighting wears: for each attribute of its torso and legs, the value that is clear, if one is."""
    terms = []
    for _, choices in _garments(example):
        probabilities = np.nan_to_num([example.observed(term)[0] for term in choices])
        if probabilities.max() >= 0.5:
            terms.append(choices[probabilities.argmax()])
    if not terms and all(np.isnan(example.data.vectors.load(part, example.numbers)).all() for part in CLOTHING):
        raise UsageError("That sighting shows no clothing, and faces are never compared. Describe the person instead.")
    return tuple(terms)


class Likeness:
    """Scores by the look of torso and legs and by their attributes, in equal parts, and by what the user `said` too."""

    def __init__(self, example: IndexedCandidates, said: Query, everyone: IndexedCandidates) -> None:
        self._example, self._said = example, said
        sample = everyone.subset(slice(None, None, 1 + len(everyone) // SAMPLE), exact=True)
        self._parts: list[tuple[Part, Floats, float]] = []
        """With the example's vector, and the cosine that stands in for someone who lacks the part."""
        looks = np.zeros(len(sample), np.float32)
        for part in CLOTHING:
            if not np.isnan(vector := example.data.vectors.load(part, example.numbers)[0]).any():
                cosines = sample.cosines(vector, part)
                usual, _ = _moments(cosines[~np.isnan(cosines)])
                self._parts.append((part, vector, usual))
                looks += np.nan_to_num(cosines, nan=usual)
        self._scales = _moments(looks), _moments(self._overlap(sample))

    def compare(self, candidates: IndexedCandidates) -> int:
        for part, vector, _ in self._parts:
            candidates.cosines(vector, part)
        return WORDS_SHORTLIST if self._said.phrases else SHORTLIST

    def score(self, candidates: IndexedCandidates) -> Floats:
        return self._score(candidates, self._overlap(candidates))

    def contenders(self, candidates: IndexedCandidates, depth: int) -> Numbers | slice:
        """Few look so alike that they could be among the best even if all their attributes agreed."""
        if len(candidates) < PROMISING * depth:
            return slice(None)
        ceilings = self._score(candidates, np.float32(ROUNDING))
        promising = np.sort(best(ceilings, PROMISING * depth, candidates.start_us))
        return np.flatnonzero(ceilings >= np.sort(self.score(candidates.subset(promising)))[-depth])

    def _score(self, candidates: IndexedCandidates, overlap: Floats | np.float32) -> Floats:
        (usual_looks, looks_spread), (usual_overlap, overlap_spread) = self._scales
        looks = np.zeros(len(candidates), np.float32)
        for part, vector, usual in self._parts:
            cosines = candidates.cosines(vector, part)
            looks += np.where(np.isnan(cosines), usual, cosines)
        merit = (looks - usual_looks) / looks_spread + (overlap - usual_overlap) / overlap_spread
        # Softsign, unlike the logistic, keeps the closest matches apart in 32 bits.
        scores: Floats = (1 + merit / (1 + np.abs(merit))) / 2
        for clause in self._said.clauses:
            scores *= candidates.probability(*clause)
        return scores

    def _overlap(self, candidates: IndexedCandidates) -> Floats:
        """Bhattacharyya's coefficient, by which two who are both torn between gray and black agree."""
        overlap, overruled = np.zeros(len(candidates), np.float32), {term.attribute for term in self._said.terms}
        for attribute, choices in _garments(self._example):
            if attribute.name not in overruled and not np.isnan(self._example.observed(choices[0])[0]):
                own = np.array([self._example.probability(term)[0] for term in choices]) + LEAST
                shared, total = np.zeros((2, len(candidates)), np.float32)
                for term, share in zip(choices, own / own.sum(), strict=True):
                    shared += candidates.apply(partial(_root, share), term)
                    total += candidates.apply(partial(np.add, LEAST), term)
                overlap += np.log(shared / np.sqrt(total))
        return overlap


def _moments(values: Floats) -> tuple[float, float]:
    return (float(values.mean()), max(float(values.std()), 1e-3)) if len(values) else (0, 1)


def _root(share: float, probability: Floats) -> Floats:
    return np.sqrt(share * (probability + LEAST))


def _garments(example: IndexedCandidates) -> list[tuple[Attribute, list[Term]]]:
    attributes = (attribute for attribute in example.data.attributes.values() if attribute.part in CLOTHING)
    return [(attribute, [Term(attribute.name, value.name) for value in attribute.values]) for attribute in attributes]

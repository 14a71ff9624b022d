"""More like this: the same clothing. The head and face are never compared, so it cannot be used to find a face."""

from functools import partial

import numpy as np

from passerby.core.errors import UsageError
from passerby.core.sdk import Attribute, Floats, Part, Query, Term
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.paging import best
from passerby.core.search.ranking.candidates import LEAST, IndexedCandidates
from passerby.core.search.ranking.likely import HOLDS, Criteria

CLOTHING: tuple[Part, ...] = ("torso", "legs")
ALIKE = 2.0
"""The merit of a likely match: its looks, in standard deviations above ordinary people, less what differs."""
OVERLAP_WEIGHT = 2
UNCOMPARED = 2.5
"""The looks of someone who has no vector to compare, so that their attributes must agree closely."""
PROMISING = 8
ROUNDING = 1e-4
"""The overlap is at most 0 but for this."""


def clothing_terms(example: IndexedCandidates) -> tuple[Term, ...]:
    """What one sighting wears: for each attribute of its torso and legs, the value that is clear, if one is."""
    terms = []
    for _, choices in _garments(example):
        probabilities = np.nan_to_num([example.observed(term)[0] for term in choices])
        if probabilities.max() >= 0.5 and not example.data.is_absence(term := choices[probabilities.argmax()]):
            terms.append(term)
    if not terms and all(np.isnan(example.data.vectors.load(part, example.numbers)).all() for part in CLOTHING):
        raise UsageError("That sighting shows no clothing, and faces are never compared. Describe the person instead.")
    return tuple(terms)


class Likeness:
    """Scores by the look of torso and legs, by their attributes, and by what the query states beside them."""

    shortlist = 1000
    """Estimated cosines between pictures are closer than those with words."""
    uses_vectors = True

    def __init__(self, example: IndexedCandidates, query: Query) -> None:
        self._example, self.criteria = example, Criteria(query, example, self)
        stated = [term for term in query.terms if not term.implied]
        garments = [x for x in _garments(example) if _shows(example, x[1])[0]]
        self._garments = [choices for x, choices in garments if all(x.name != term.attribute for term in stated)]
        changed = {term.attribute for term in stated if example.observed(term)[0] < HOLDS}
        parts = [part for part in CLOTHING if all(x.part != part or x.name not in changed for x, _ in garments)]
        vectors = {part: example.data.vectors.load(part, example.numbers)[0] for part in parts}
        self._probes = [example.data.vectors.probe_example(x, part) for part, x in vectors.items() if x[0] == x[0]]

    def alike(self, candidates: IndexedCandidates) -> Mask:
        alike = np.nan_to_num(self.looks(candidates), nan=UNCOMPARED) >= ALIKE
        alike[alike] = self.probability(candidates.subset(np.flatnonzero(alike))) >= HOLDS
        return alike

    def probability(self, candidates: IndexedCandidates) -> Floats:
        """On the scale of a clause's, and NaN for one whose clothing could not be seen."""
        unseen = np.isnan(self.looks(candidates))
        for choices in self._garments if unseen.any() else ():
            unseen &= ~_shows(candidates, choices)
        odds = HOLDS / (1 - HOLDS) * np.exp(np.minimum(self._merit(candidates, self._overlap(candidates)) - ALIKE, 30))
        return np.where(unseen, np.nan, odds / (1 + odds))

    def looks(self, candidates: IndexedCandidates) -> Floats:
        """The mean over the parts that both show; NaN if there is none."""
        total, parts = np.zeros((2, len(candidates)), np.float32)
        for measured in map(candidates.measure, self._probes):
            total += np.nan_to_num(measured)
            parts += ~np.isnan(measured)
        with np.errstate(invalid="ignore"):
            return np.asarray(total / parts)

    def score(self, candidates: IndexedCandidates) -> Floats:
        return self._score(candidates, self._overlap(candidates), self.criteria.likely(candidates))

    def contenders(self, candidates: IndexedCandidates, depth: int) -> Numbers | slice:
        """Few look so alike that they could be among the best even if all their attributes agreed."""
        if len(candidates) < PROMISING * depth:
            return slice(None)
        overlap = np.float32(ROUNDING)
        ceilings = self._score(candidates, overlap, self._merit(candidates, overlap) >= ALIKE)
        promising = np.sort(best(ceilings, PROMISING * depth, candidates.start_us))
        return np.flatnonzero(ceilings >= np.sort(self.score(candidates.subset(promising)))[-depth])

    def _merit(self, candidates: IndexedCandidates, overlap: Floats | np.float32) -> Floats:
        return np.nan_to_num(self.looks(candidates), nan=UNCOMPARED) + OVERLAP_WEIGHT * overlap

    def _score(self, candidates: IndexedCandidates, overlap: Floats | np.float32, likely: Mask) -> Floats:
        merit = self._merit(candidates, overlap) - ALIKE
        for clause in self.criteria.clauses:
            merit += candidates.log_probability(*clause.members)
        # Softsign, unlike the logistic, keeps the closest matches apart in 32 bits.
        scores: Floats = ((1 + merit / (ALIKE + np.abs(merit))) / 2 + likely) / 2
        return scores

    def _overlap(self, candidates: IndexedCandidates) -> Floats:
        """The logarithm of Bhattacharyya's coefficient, by which two who are both torn between gray and black agree."""
        overlap = np.zeros(len(candidates), np.float32)
        for choices in self._garments:
            own = np.array([self._example.probability(term)[0] for term in choices]) + LEAST
            shared, total = np.zeros((2, len(candidates)), np.float32)
            for term, share in zip(choices, own / own.sum(), strict=True):
                shared += candidates.apply(partial(_root, share), term)
                total += candidates.apply(partial(np.add, LEAST), term)
            agreement = np.log(shared / np.sqrt(total))
            # One clear difference, such as red against black, outweighs the same scene and the same trousers.
            overlap += agreement - 2 * agreement**2
        return overlap


def _shows(candidates: IndexedCandidates, choices: list[Term]) -> Mask:
    return np.asarray(~np.isnan([candidates.observed(term) for term in choices]).all(axis=0))


def _root(share: float, probability: Floats) -> Floats:
    return np.sqrt(share * (probability + LEAST))


def _garments(example: IndexedCandidates) -> list[tuple[Attribute, list[Term]]]:
    attributes = (attribute for attribute in example.data.attributes.values() if attribute.part in CLOTHING)
    return [(x, [Term(x.name, value.name, implied=True) for value in x.values]) for x in attributes]

"""More like this: the same clothing. The head and face are never compared, so it cannot be used to find a face."""

from functools import partial

import numpy as np

from passerby.core.errors import UsageError
from passerby.core.sdk import Attribute, Floats, Query, Term
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.paging import best
from passerby.core.search.ranking.candidates import LEAST, IndexedCandidates
from passerby.core.search.ranking.examples import GARMENTS, Outfit
from passerby.core.search.ranking.likely import HOLDS, Criteria

ALIKE = 2.0
"""The merit of a likely match: its looks, in standard deviations above ordinary people, less what differs."""
OVERLAP_WEIGHT = 2
OUTFIT_HANDICAP, OUTFIT_OVERLAP_WEIGHT = 1.5, 0.2
"""A `clothing` vector holds the attributes already, so they count for little beside it, and its bar lies higher."""
UNCOMPARED = 2.5
"""The looks of someone who has no vector to compare, so that their attributes must agree closely."""
PROMISING = 8
ROUNDING = 1e-4
"""The overlap is at most 0 but for this."""


def clothing_terms(example: Outfit) -> tuple[Term, ...]:
    """What the example wears: for each attribute of its torso and legs, the value that is clear, if one is."""
    terms, described = [], example.described
    for _, choices in _garments(described):
        probabilities = np.nan_to_num([described.observed(term)[0] for term in choices])
        if probabilities.max() >= 0.5 and not described.data.is_absence(term := choices[probabilities.argmax()]):
            terms.append(term)
    if not (terms or example.vectors):
        raise UsageError("That example shows no clothing, and faces are never compared. Describe the person instead.")
    return tuple(terms)


class Likeness:
    """Scores by the look of the clothing, by its attributes, and by what the query states beside them."""

    shortlist = 1000
    """Estimated cosines between pictures are closer than those with words."""
    uses_vectors = True

    def __init__(self, example: Outfit, query: Query) -> None:
        self._example = described = example.described
        self.criteria = Criteria(query, described, self)
        stated = [term for term in query.terms if not term.implied]
        garments = [x for x in _garments(described) if _shows(described, x[1])[0]]
        self._garments = [choices for x, choices in garments if all(x.name != term.attribute for term in stated)]
        changed = {term.attribute for term in stated if described.observed(term)[0] < HOLDS}
        overruled = {part for x, _ in garments if x.name in changed for part in (x.part, "clothing")}
        probe = described.data.vectors.probe_example
        probes = {part: probe(vector, part) for part, vector in example.vectors.items() if part not in overruled}
        self.outfit, self._probes = probes.pop("clothing", None), list(probes.values())

    def alike(self, candidates: IndexedCandidates) -> Mask:
        alike = self._of_clothes(candidates, np.float32(ROUNDING)) >= ALIKE
        alike[alike] = self.probability(candidates.subset(np.flatnonzero(alike))) >= HOLDS
        return alike

    def probability(self, candidates: IndexedCandidates) -> Floats:
        """On the scale of a clause's, and NaN for one whose clothing could not be seen."""
        unseen = np.isnan(self.looks(candidates))
        for choices in self._garments if unseen.any() else ():
            unseen &= ~_shows(candidates, choices)
        merit = self._of_clothes(candidates, self._overlap(candidates))
        odds = HOLDS / (1 - HOLDS) * np.exp(np.minimum(merit - ALIKE, 30))
        return np.where(unseen, np.nan, odds / (1 + odds))

    def looks(self, candidates: IndexedCandidates) -> Floats:
        """Of the whole outfit, or else the mean over the garments that both show; NaN if there is none."""
        looks = self._outfit_looks(candidates)
        if not len(lacking := np.flatnonzero(np.isnan(looks))):
            return looks
        # The candidates remember their cosines, which a subset would work out anew each time.
        places = lacking if 2 * len(lacking) < len(candidates) else slice(None)
        rest = candidates if isinstance(places, slice) else candidates.subset(places)
        total, parts = np.zeros((2, len(candidates)), np.float32)
        for measured in map(rest.measure, self._probes):
            total[places] += np.nan_to_num(measured)
            parts[places] += ~np.isnan(measured)
        with np.errstate(invalid="ignore"):
            return np.where(np.isnan(looks), total / parts, looks)

    def merit(self, candidates: IndexedCandidates) -> Floats:
        return self._merit(candidates, self._overlap(candidates))

    def score(self, candidates: IndexedCandidates) -> Floats:
        return _score(self.merit(candidates), self.criteria.likely(candidates))

    def contenders(self, candidates: IndexedCandidates, depth: int) -> Numbers | slice:
        """Few look so alike that they could be among the best even if all their attributes agreed."""
        if len(candidates) < PROMISING * depth:
            return slice(None)
        overlap = np.float32(ROUNDING)
        ceilings = _score(self._merit(candidates, overlap), self._of_clothes(candidates, overlap) >= ALIKE)
        promising = np.sort(best(ceilings, PROMISING * depth, candidates.start_us))
        return np.flatnonzero(ceilings >= np.sort(self.score(candidates.subset(promising)))[-depth])

    def _outfit_looks(self, candidates: IndexedCandidates) -> Floats:
        return candidates.measure(self.outfit) if self.outfit else np.full(len(candidates), np.nan, np.float32)

    def _of_clothes(self, candidates: IndexedCandidates, overlap: Floats | np.float32) -> Floats:
        looks = np.nan_to_num(self.looks(candidates), nan=UNCOMPARED)
        by_outfit = looks - OUTFIT_HANDICAP + OUTFIT_OVERLAP_WEIGHT * overlap
        return np.where(np.isnan(self._outfit_looks(candidates)), looks + OVERLAP_WEIGHT * overlap, by_outfit)

    def _merit(self, candidates: IndexedCandidates, overlap: Floats | np.float32) -> Floats:
        merit = self._of_clothes(candidates, overlap) - ALIKE
        for clause in self.criteria.clauses:
            merit += candidates.log_probability(*clause.members)
        return merit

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


def _score(merit: Floats, likely: Mask) -> Floats:
    """Softsign, unlike the logistic, keeps the closest matches apart in 32 bits."""
    return np.asarray(((1 + merit / (ALIKE + np.abs(merit))) / 2 + likely) / 2)


def _shows(candidates: IndexedCandidates, choices: list[Term]) -> Mask:
    return np.asarray(~np.isnan([candidates.observed(term) for term in choices]).all(axis=0))


def _root(share: float, probability: Floats) -> Floats:
    return np.sqrt(share * (probability + LEAST))


def _garments(example: IndexedCandidates) -> list[tuple[Attribute, list[Term]]]:
    attributes = (attribute for attribute in example.data.attributes.values() if attribute.part in GARMENTS)
    return [(x, [Term(x.name, value.name, implied=True) for value in x.values]) for x in attributes]

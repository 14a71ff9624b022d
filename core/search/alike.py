"""More like this: the same clothing. The head and face are never compared, so it cannot be used to find a face."""

from dataclasses import replace

import numpy as np

from passerby.core.errors import UsageError
from passerby.core.sdk import Attribute, Floats, Part, Query, Term
from passerby.core.search.candidates import IndexedCandidates
from passerby.core.search.results import Ranking

CLOTHING: tuple[Part, ...] = ("torso", "legs")


def clothing_terms(example: IndexedCandidates) -> tuple[Term, ...]:
    """What one sighting wears: for each attribute of its torso and legs, the value that is clear, if one is."""
    terms = []
    for _, choices in _garments(example):
        probabilities = np.nan_to_num([example.observed(term)[0] for term in choices])
        if probabilities.max() >= 0.5:
            terms.append(choices[probabilities.argmax()])
    if not terms and all(np.isnan(example.catalogue.vectors.load(part, example.numbers)).all() for part in CLOTHING):
        raise UsageError("That sighting shows no clothing, and faces are never compared. Describe the person instead.")
    return tuple(terms)


def rank_alike(ranking: Ranking, example: IndexedCandidates, said: Query) -> Ranking:
    """Order by the look of torso and legs and by their attributes, in equal parts, and by what the user `said` too."""
    candidates, vectors = ranking.candidates, example.catalogue.vectors
    if not len(candidates):
        return ranking
    looks, overlap = np.zeros((2, len(candidates)), np.float32)
    for part in CLOTHING:
        if not np.isnan(vector := vectors.load(part, example.numbers)[0]).any():
            cosines = vectors.cosines(vector, part, candidates.numbers)
            seen = ~np.isnan(cosines)
            looks += np.where(seen, cosines, cosines[seen].mean() if seen.any() else 0)
    overruled = {term.attribute for term in said.terms}
    for attribute, choices in _garments(example):
        if attribute.name not in overruled and not np.isnan(example.observed(choices[0])[0]):
            # Bhattacharyya's coefficient, by which two who are both torn between gray and black agree.
            overlap += np.log((_roots(example, choices) * _roots(candidates, choices)).sum(axis=0))
    # Softsign, unlike the logistic, keeps the closest matches apart in 32 bits.
    merit = _standardise(looks) + _standardise(overlap)
    scores = (1 + merit / (1 + np.abs(merit))) / 2
    for clause in said.clauses:
        scores *= candidates.probability(*clause)
    return replace(ranking, scores=scores)


def _garments(example: IndexedCandidates) -> list[tuple[Attribute, list[Term]]]:
    attributes = (attribute for attribute in example.catalogue.attributes.values() if attribute.part in CLOTHING)
    return [(attribute, [Term(attribute.name, value.name) for value in attribute.values]) for attribute in attributes]


def _roots(candidates: IndexedCandidates, choices: list[Term]) -> Floats:
    """Choices x candidates: the square roots of their shares."""
    probabilities = np.array([candidates.probability(term) for term in choices]) + np.float32(1e-6)
    roots: Floats = np.sqrt(probabilities / probabilities.sum(axis=0))
    return roots


def _standardise(values: Floats) -> Floats:
    standardised: Floats = (values - values.mean()) / max(float(values.std()), 1e-3)
    return standardised

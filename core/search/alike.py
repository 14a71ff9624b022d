"""More like this: the same clothing. The head and face are never compared, so it cannot be used to find a face."""

from dataclasses import replace

import numpy as np

from passerby.core.errors import UsageError
from passerby.core.sdk import Part, Term
from passerby.core.search.candidates import IndexedCandidates
from passerby.core.search.likely import CONVINCING
from passerby.core.search.results import Ranking

CLOTHING: tuple[Part, ...] = ("torso", "legs")


def clothing_terms(example: IndexedCandidates) -> tuple[Term, ...]:
    """What one sighting wears: for each attribute of its torso and legs, the value that is clear, if one is."""
    terms = []
    for attribute in example.catalogue.attributes.values():
        if attribute.part in CLOTHING:
            choices = [Term(attribute.name, value.name) for value in attribute.values]
            probabilities = np.nan_to_num([example.observed(term)[0] for term in choices])
            if probabilities.max() >= CONVINCING:
                terms.append(choices[probabilities.argmax()])
    if not terms and all(np.isnan(example.catalogue.vectors.load(part, example.numbers)).all() for part in CLOTHING):
        raise UsageError("That sighting shows no clothing, and faces are never compared. Describe the person instead.")
    return tuple(terms)


def rank_alike(ranking: Ranking, example: IndexedCandidates) -> Ranking:
    """Weigh a ranking by how much each candidate's torso and legs look like the example's."""
    vectors, numbers = example.catalogue.vectors, ranking.candidates.numbers
    cosines = [
        np.nan_to_num(vectors.cosines(vector, part, numbers))
        for part in CLOTHING
        if not np.isnan(vector := vectors.load(part, example.numbers)[0]).any()
    ]
    if not cosines:
        return ranking
    return replace(ranking, scores=ranking.scores * np.clip(np.mean(cosines, axis=0), 0, 1) ** 20)

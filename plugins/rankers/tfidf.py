"""The weighting of Feris, Bobbitt, Brown and Pankanti (2014), section 5."""

import numpy as np

from passerby.core.sdk import Candidates, Floats, Phrase, Query, Scores, Term

PHRASE_WEIGHT = 0.5
"""The paper has no free text, which has neither a measured accuracy nor a frequency."""


class TfidfRanker:
    """Adds up accuracy x (1 - frequency) x probability, so that rare and reliable attributes count most."""

    def score(self, query: Query, candidates: Candidates) -> Scores:
        total = np.zeros(len(candidates), np.float32)
        for clause in query.clauses:
            total += np.max([_weight(member, candidates) * candidates.probability(member) for member in clause], axis=0)
        return total / len(query.clauses)


def _weight(member: Term | Phrase, candidates: Candidates) -> Floats | float:
    if isinstance(member, Phrase):
        return PHRASE_WEIGHT
    return candidates.accuracy(member) * (1 - candidates.frequency(member))

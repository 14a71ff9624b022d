"""FaceTracer's ranking (Kumar, Belhumeur and Nayar, 2008)."""

import numpy as np

from passerby.core.sdk import Candidates, Cost, Query, Scores

LEAST = 1e-6
"""Below this, `log_probability` stops falling."""


class ProductRanker:
    """Orders sightings by the product of their probabilities, so that no one term can carry a match.

    The score is its nth root, which does not shrink as a description grows.
    """

    def score(self, query: Query, candidates: Candidates) -> Scores:
        total = sum(candidates.log_probability(*clause) for clause in query.clauses)
        scores: Scores = np.exp(total / len(query.clauses))
        return scores

    def costs(self, query: Query, candidates: Candidates, score: float) -> list[Cost]:
        least_total = len(query.clauses) * np.log(max(score, LEAST))
        return [lambda probability: np.log(np.maximum(probability, LEAST)) / least_total] * len(query.clauses)

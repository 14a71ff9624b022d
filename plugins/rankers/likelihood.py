"""The default ranker."""

import numpy as np

from passerby.core.sdk import Candidates, Query, Scores


class LikelihoodRanker:
    def score(self, query: Query, candidates: Candidates) -> Scores:
        total = sum(candidates.log_probability(*clause) for clause in query.clauses)
        scores: Scores = (np.exp(total / len(query.clauses)) + candidates.likely(query)) / 2
        return scores

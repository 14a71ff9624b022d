"""A ranker for witnesses who are sure of every detail: a sighting is only as good as its worst one."""

import numpy as np

from passerby.core.sdk import Candidates, Provider, Query, Ranker, Scores, hookimpl


class Weakest:
    def score(self, query: Query, candidates: Candidates) -> Scores:
        return np.min([candidates.probability(*clause) for clause in query.clauses], axis=0)


@hookimpl
def register_rankers() -> list[Provider[Ranker]]:
    return [Provider("weakest", Weakest)]

"""Narrows many candidates to the few that can come first, so that only those need an exact score."""

from typing import Protocol

import numpy as np

from passerby.core.errors import PasserbyError
from passerby.core.sdk import BoundedRanker, Floats, Ranker
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.index.table import locate
from passerby.core.search.paging import best
from passerby.core.search.ranking.candidates import IndexedCandidates
from passerby.core.search.ranking.likely import Criteria
from passerby.core.search.results import Ranking

SPARE = 4
"""For later pages, a shortlist is at least this many times as long as what is needed."""
SAMPLED = 16
SLACK = 1e-5
"""More than the rounding of a score."""


class Order(Protocol):
    criteria: Criteria
    shortlist: int
    """How many of the best by estimated cosines are compared exactly."""

    @property
    def uses_vectors(self) -> bool: ...

    def score(self, candidates: IndexedCandidates) -> Floats: ...

    def contenders(self, candidates: IndexedCandidates, depth: int) -> Numbers | slice:
        """Ascending places that include the best `depth`, or a slice of all."""


def shortlist(everyone: IndexedCandidates, order: Order, depth: int, also: Numbers) -> tuple[Numbers, Ranking]:
    """The places of some that include the best `depth` and those at `also`, and their exact ranking."""
    wide, contenders = max(order.shortlist, SPARE * depth), everyone
    places = order.contenders(everyone, wide if everyone.may_estimate and order.uses_vectors else depth)
    if not isinstance(places, slice):
        places = np.union1d(places, also) if len(also) else places
        contenders, also = everyone.subset(places), locate(places, also)
    scores = order.score(contenders)
    chosen = np.union1d(best(scores, wide if everyone.is_estimated else depth, contenders.start_us), also)
    few = contenders.subset(chosen, exact=True)
    scores = order.score(few) if everyone.is_estimated else scores[chosen]
    ranking = Ranking(order.criteria, few, scores, order.criteria.likely(few))
    return chosen if isinstance(places, slice) else places[chosen], ranking


class ByRanker:
    shortlist = 3000

    def __init__(self, ranker: Ranker, name: str, criteria: Criteria) -> None:
        self.ranker, self.name, self.criteria, self.query = ranker, name, criteria, criteria.query

    @property
    def uses_vectors(self) -> bool:
        return bool(self.query.phrases)

    def score(self, candidates: IndexedCandidates) -> Floats:
        if not self.query.clauses or not len(candidates):
            return np.ones(len(candidates), np.float32)
        scores = np.asarray(self.ranker.score(self.query, candidates))
        if scores.shape != (len(candidates),) or not np.isfinite(scores).all():
            raise PasserbyError(f"The ranker {self.name} did not give one finite score for each candidate.")
        return scores

    def contenders(self, candidates: IndexedCandidates, depth: int) -> Numbers | slice:
        """The best of all score at least what the best of a sample do, and few can."""
        if not self.query.clauses:
            return np.sort(best(candidates.start_us(slice(None)), depth, candidates.start_us))
        size = len(candidates) // SAMPLED
        if size < depth or not isinstance(self.ranker, BoundedRanker):
            return slice(None)
        sample = candidates.subset(slice(-size, None))
        scores = self.score(sample.subset(self.contenders(sample, depth)))
        if len(scores) < depth:  # Some changed a moment ago.
            return slice(None)
        bar = float(np.partition(scores, -depth)[-depth])
        return candidates.affordable(self.query.clauses, self.ranker.costs(self.query, candidates, bar - SLACK))

"""Someone who is dressed like many others on the site resembles any example a little, and so must resemble it more."""

from dataclasses import replace

import numpy as np

from passerby.core.sdk import Floats
from passerby.core.search.index.table import Table
from passerby.core.search.index.vectors import Vectors
from passerby.core.search.paging import best
from passerby.core.search.ranking.similar import Likeness
from passerby.core.search.results import Ranking

REORDERED = 200
"""How many of the best results move, which keeps the cost apart from the size of the store."""
SAMPLE, FEWEST_SAMPLED = 2000, 200
"""Among fewer, a person's nearest neighbours are mostly their own other sightings."""
NEIGHBOURS = 10
WEIGHT = 0.7
GROWTH = 1.1


class Crowd:
    """A sample of the clothing on the site, taken again as the site grows. Threads may share it."""

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._sample, self._taken_among = np.zeros((0, 0), np.float32), 0

    def reorder(self, ranking: Ranking, likeness: Likeness, table: Table) -> Ranking:
        """The best exchange their scores, the likely among themselves and the others likewise."""
        if likeness.outfit is None or len(sample := self._sampled(table)) < FEWEST_SAMPLED:
            return ranking
        scores, pool = ranking.scores.copy(), np.sort(best(ranking.scores, REORDERED, ranking.candidates.start_us))
        some = ranking.candidates.subset(pool)
        vectors = self._vectors.load("clothing", some.numbers)
        if vectors.shape[1] != sample.shape[1] or np.isnan(vectors).all():
            return ranking
        # The nearest of all is left out, since it may be the sighting itself.
        crowding = np.sort(vectors @ sample.T)[:, -NEIGHBOURS - 1 : -1].mean(axis=1)
        merit = likeness.merit(some) - WEIGHT * likeness.outfit.scale * np.nan_to_num(crowding - np.nanmean(crowding))
        for kind in (ranking.likely[pool], ~ranking.likely[pool]):
            scores[pool[kind][np.argsort(merit[kind])]] = np.sort(scores[pool[kind]])
        return replace(ranking, scores=scores)

    def _sampled(self, table: Table) -> Floats:
        if not self._taken_among / GROWTH <= len(table) <= self._taken_among * GROWTH:
            vectors = self._vectors.load("clothing", table.number[:: 1 + len(table) // SAMPLE])
            self._sample, self._taken_among = vectors[~np.isnan(vectors[:, 0])], len(table)
        return self._sample

"""Keeps those of a search's sightings who did what it asks, reading as few paths as it can."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from passerby.core.query.movement.saying import say_movement
from passerby.core.query.request import Move, Movement, Request
from passerby.core.sdk import Phrase, Query
from passerby.core.sdk.arrays import Floats, Mask, Numbers
from passerby.core.search.answer import Obstacle
from passerby.core.search.index.table import Table
from passerby.core.search.ranking.candidates import IndexedCandidates
from passerby.core.search.ranking.likely import Criteria
from passerby.core.search.ranking.shortlist import Order

FOLLOWED = 10_000
"""Up to this many paths are all read. Of more, the best that many are, and then more until the page is full."""
MOST_FOLLOWED = 160_000
LIKELY_ABOVE, SQUEEZE = 0.5, 0.1


@dataclass(frozen=True)
class Narrowed:
    rows: Numbers
    unseen: Numbers
    """The numbers of those among them whose paths cannot tell."""
    searched: int = 0
    """How many there were before."""
    followed: int = 0
    unread: int = 0
    """Paths that were not read. Their sightings are left out."""

    @property
    def is_blind(self) -> bool:
        return 0 < len(self.unseen) == len(self.rows)

    def notes(self, request: Request) -> list[str]:
        notes = []
        if self.unread:
            notes.append(
                f"Only {self.followed:,} of {self.followed + self.unread:,} sightings had their movement "
                "checked, so the counts are too low. Narrow the time or place for an exact answer."
            )
        elif request.required and self.searched > len(self.rows) == len(self.unseen):
            notes.append(f"Nobody was seen to move like that. It ruled out {self.searched - len(self.rows):,}.")
        if len(self.unseen):
            notes.append(f"Photos and glimpses do not show movement, so it was not seen in {len(self.unseen):,}.")
        return notes

    def obstacle(self, request: Request) -> Obstacle | None:
        words = ", ".join(map(say_movement, request.required))
        return Obstacle(words=words, share=1, unseen=True) if self.is_blind else None

    def with_pictures(self, request: Request) -> Request:
        """Where no path can tell, a single picture may still show someone running."""
        if (
            self.searched != len(self.unseen)
            or not self.is_blind
            or Movement((Move("running"),)) not in request.required
        ):
            return request
        query, phrase = request.query, Phrase("running")
        sentence, affirmed = (", ".join(filter(None, (x, phrase.text))) for x in (query.sentence, query.affirmed))
        return replace(request, query=Query(query.terms, (*query.phrases, phrase), sentence, affirmed))


def narrow_by_movement(
    table: Table,
    rows: Numbers,
    request: Request,
    screened: Callable[[Numbers], tuple[Floats, Mask]],
    follow: Callable[[Numbers], Floats],
    best: Callable[[Numbers, int], Numbers],
    wanted: int,
) -> Narrowed:
    """`screened` gives verdicts on some rows and says which are open, and `follow` gives those of sightings' numbers.

    `best` gives the places of the first so many among some rows.
    """
    if not (request.required or request.zones):
        return Narrowed(rows, rows[:0])
    verdicts, is_open = screened(rows)
    places, most = np.flatnonzero(is_open), FOLLOWED if request.required else len(rows)
    while is_open.any():
        some = places if len(places) <= most else np.sort(places[best(rows[places], most)])
        some = some[is_open[some]]
        verdicts[some], is_open[some] = follow(table.number[rows[some]]), False
        if most >= MOST_FOLLOWED or np.count_nonzero(((verdicts == 1) & ~is_open)[places]) >= wanted:
            break
        most *= 4
    verdicts[is_open], unread = 0, int(np.count_nonzero(is_open))
    unseen = table.number[rows[np.isnan(verdicts)]]
    return Narrowed(rows[verdicts != 0], unseen, len(rows), len(rows) - unread, unread)


def sampling_stride(is_open: Mask) -> int:
    """For counting where there are too many paths to read: how many sightings each one that is read stands for."""
    return max(-(-int(is_open.sum()) // FOLLOWED), 1)


def is_described(criteria: Criteria) -> bool:
    """If not, nothing speaks for someone whose movement could not be seen."""
    return bool(criteria.clauses or criteria.likeness)


class SeenFirst:
    """An order in which those whose movement could not be seen follow the likely ones who showed it."""

    def __init__(self, order: Order, unseen: Numbers) -> None:
        self.criteria, self.shortlist = order.criteria, order.shortlist
        self._order, self._unseen = order, unseen

    @property
    def uses_vectors(self) -> bool:
        return self._order.uses_vectors

    def score(self, candidates: IndexedCandidates) -> Floats:
        scores = self._order.score(candidates)
        lowered = np.minimum(scores, LIKELY_ABOVE + SQUEEZE * (scores - LIKELY_ABOVE))
        return np.where(self._is_unseen(candidates), lowered * is_described(self.criteria), scores)

    def contenders(self, candidates: IndexedCandidates, depth: int) -> Numbers | slice:
        is_unseen = self._is_unseen(candidates)
        kinds = np.flatnonzero(is_unseen), np.flatnonzero(~is_unseen)
        return np.sort(np.concatenate([x[self._order.contenders(candidates.subset(x), depth)] for x in kinds]))

    def _is_unseen(self, candidates: IndexedCandidates) -> Mask:
        return np.isin(candidates.numbers, self._unseen)

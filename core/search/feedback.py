"""Relevance feedback: results marked right or wrong re-rank the same description."""

import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection, select

from passerby.core.sdk import Floats, Phrase, Query, Term
from passerby.core.search.alike import CLOTHING
from passerby.core.search.candidates import IndexedCandidates
from passerby.core.search.index import locate
from passerby.core.search.paging import best
from passerby.core.search.results import Ranking
from passerby.core.store import tables

POOL = 1000
"""How many of the best results are re-ranked, which keeps the cost apart from the size of the store."""
STRENGTH = 6.0
RIDGE = 1.0


def description_key(query: Query, like: str | None) -> str:
    """Equal for every wording of a description, at any time and place."""

    def spell(member: Term | Phrase) -> str:
        what = member.text if isinstance(member, Phrase) else f"{member.attribute}={member.value}:{member.shade or ''}"
        return f"{'-' if member.negated else '+'}{what}"

    return json.dumps([like, *sorted({tuple(sorted(set(map(spell, clause)))) for clause in query.clauses})])


def read_marks(connection: Connection, key: str) -> dict[int, bool]:
    """Whether each marked sighting is right, in order of their numbers."""
    mark = tables.marks.c
    wanted = select(mark.sighting, mark.right).where(mark.search == key).order_by(mark.sighting)
    return {row.sighting: row.right for row in connection.execute(wanted)}


def rerank(ranking: Ranking, marked: IndexedCandidates, marks: Mapping[int, bool]) -> Ranking:
    """Put right ones first and wrong ones last, and move the rest by whom they resemble."""
    candidates, scores, likely = ranking.candidates, ranking.scores.copy(), ranking.likely.copy()
    right = np.array([marks[number] for number in marked.numbers.tolist()])
    order = best(scores, POOL, candidates.start_us)
    pool = np.sort(order)
    evidence = _evidence(candidates.subset(pool), marked, right)[np.searchsorted(pool, order)]
    # Working on ranks, and handing the same scores out again, suits any ranker's scale.
    merit = STRENGTH * evidence - np.log(np.arange(len(order)) + 10)
    scores[order[np.argsort(-merit, kind="stable")]] = scores[order]

    for verdict, score in ((True, max(1, scores.max())), (False, min(0, scores.min()))):
        places = locate(candidates.numbers, marked.numbers[right == verdict])
        scores[places], likely[places] = score, verdict
    return replace(ranking, scores=scores, likely=likely)


def _evidence(pool: IndexedCandidates, marked: IndexedCandidates, right: np.ndarray) -> Floats:
    numbers = np.union1d(pool.numbers, marked.numbers)
    parts = []
    for part in CLOTHING:
        vectors = pool.catalogue.vectors.load(part, numbers)
        seen = ~np.isnan(vectors[:, 0])
        if seen.any():
            vectors = np.nan_to_num(vectors - vectors[seen].mean(axis=0))
            parts.append(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))
    if not parts:
        return np.zeros(len(pool))
    features = np.hstack(parts) / np.sqrt(len(parts))
    known, rest = features[locate(numbers, marked.numbers)], features[locate(numbers, pool.numbers)]
    weights = np.linalg.solve(known @ known.T + RIDGE * np.eye(len(known)), np.where(right, 1.0, -0.5))
    evidence: Floats = rest @ (known.T @ weights)
    return evidence

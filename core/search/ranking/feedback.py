"""Relevance feedback: results marked right or wrong re-rank the same description."""

import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from passerby.core.sdk import Floats, Phrase, Query, Term
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.index.table import locate
from passerby.core.search.paging import best
from passerby.core.search.ranking.candidates import IndexedCandidates
from passerby.core.search.ranking.examples import GARMENTS
from passerby.core.search.results import Ranking

POOL = 1000
"""How many of the best results are re-ranked, which keeps the cost apart from the size of the store."""
STRENGTH = 4
"""The double of a right result gets half a unit of evidence, which this makes enough to come nearly first."""
WRONG = -0.2
"""As in Rocchio's method: a wrong result says less than a right one, since there are many ways to be wrong."""
MOST_EXAMPLES = 500


def description_key(query: Query, like: str | None) -> str:
    """Equal for every wording of a description, at any time and place."""

    def spell(member: Term | Phrase) -> str:
        what = member.text if isinstance(member, Phrase) else f"{member.attribute}={member.value}:{member.shade or ''}"
        return f"{'-' if member.negated else '+'}{what}"

    return json.dumps([like, *sorted({tuple(sorted(set(map(spell, clause)))) for clause in query.clauses})])


def rerank(ranking: Ranking, marked: IndexedCandidates, marks: Mapping[int, bool]) -> Ranking:
    """Put right ones first and wrong ones last, and move the rest by whom they resemble."""
    candidates, scores, likely = ranking.candidates, ranking.scores.copy(), ranking.likely.copy()
    right = np.array([marks[number] for number in marked.numbers.tolist()])
    pool = np.sort(best(scores, POOL, candidates.start_us))
    newest = np.arange(len(marked))[-MOST_EXAMPLES:]
    pull = np.tanh(STRENGTH * _evidence(candidates.subset(pool), marked.subset(newest), right[newest]))
    # Each score moves from where it was towards an end of its own kind's range, which suits any ranker's scale.
    for kind in (likely[pool], ~likely[pool]):
        if len(own := scores[pool[kind]]):
            scores[pool[kind]] += np.abs(pull[kind]) * (np.where(pull[kind] > 0, own.max(), own.min()) - own)

    for verdict, score in ((True, max(1, scores.max())), (False, min(0, scores.min()))):
        places = locate(candidates.numbers, marked.numbers[right == verdict])
        scores[places], likely[places] = score, verdict
    return replace(ranking, scores=scores, likely=likely)


def _evidence(pool: IndexedCandidates, examples: IndexedCandidates, right: Mask) -> Floats:
    """Kernel ridge regression of the marks, half on how the clothes look and half on the attributes."""
    vectors, attributes = pool.data.vectors, pool.data.attributes.values()
    terms = [Term(attribute.name, value.name) for attribute in attributes for value in attribute.values]
    numbers = np.union1d(pool.numbers, examples.numbers)
    known, rest = locate(numbers, examples.numbers), locate(numbers, pool.numbers)

    described = np.zeros((len(numbers), len(terms)), np.float32)
    for places, candidates in ((known, examples), (rest, pool)):
        described[places] = np.transpose([candidates.apply(np.sqrt, term) for term in terms])
    described = _centre(described)
    looks = [_likeness(_centre(vectors.load(part, numbers)), known) for part in GARMENTS]
    kernel = (described @ described[known].T + np.mean(looks, axis=0)) / 2
    evidence: Floats = kernel[rest] @ np.linalg.solve(kernel[known] + np.eye(len(known)), np.where(right, 1, WRONG))
    return evidence


def _centre(features: Floats) -> Floats:
    """The direction in which each row differs from the usual; none for a row of NaN."""
    seen = ~np.isnan(features).any(axis=1)
    centred = np.nan_to_num(features - features[seen].sum(axis=0) / max(int(seen.sum()), 1))
    directions: Floats = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-3)
    return directions


def _likeness(directions: Floats, examples: Numbers) -> Floats:
    """Rows x examples, about 1 for a double. What varies in everyone, such as pose and light, is played down."""
    count, size = directions.shape
    spread = directions.T @ directions / count + np.eye(size, dtype=np.float32) / size
    likeness: Floats = directions @ np.linalg.solve(spread, directions[examples].T)
    return likeness / max(float(likeness[examples].diagonal().mean()), 1e-3)

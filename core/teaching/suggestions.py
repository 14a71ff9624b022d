"""Chooses the sightings that are most worth labelling next: those in doubt, and unlike each other."""

from contextlib import suppress

import numpy as np

from passerby.core.errors import UsageError
from passerby.core.registry import Registry
from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.answer import Result
from passerby.core.search.engine import ANYONE, Searcher
from passerby.core.search.index.table import locate
from passerby.core.search.options import Search
from passerby.core.store.store import Store
from passerby.core.teaching.features import stored_features
from passerby.core.teaching.learning import FEWEST
from passerby.core.teaching.probe import ridge, standardise
from passerby.core.teaching.subject import Subject
from passerby.core.teaching.training_set import probe_shape
from passerby.core.viewer import Viewer

CONSIDERED = 3000
SHORTLIST = 4
"""Times as many as are asked for."""


def most_useful(
    store: Store,
    registry: Registry,
    searcher: Searcher,
    subject: Subject,
    labelled: Numbers,
    labels: list[str],
    limit: int,
) -> list[Result]:
    values = sorted(set(labels))
    is_early = len(values) < 2 or min(map(labels.count, values)) < FEWEST
    named = _by_name(searcher, subject, len(labels) + limit) if is_early and not subject.adapted else []
    with store.read():
        found = [row.number for name in named for row in store.sightings.find(id=name) if row.number not in labelled]
        numbers = np.unique(np.concatenate([store.sightings.sample(CONSIDERED), labelled, np.array(found, np.int64)]))
        shape = probe_shape(store, registry, [], numbers)
        features = stored_features(store, shape, numbers)
    inputs, known = standardise(shape, features)[0], np.searchsorted(numbers, labelled)

    scores = np.zeros((len(numbers), 2))
    if len(values) > 1:
        wanted = np.array([[label == value for value in values] for label in labels], float)
        centre = inputs[known].mean(axis=0)
        scores = (inputs - centre) @ ridge(inputs[known] - centre, wanted, (1.0,))[:, 0] + wanted.mean(axis=0)
    if subject.adapted:
        log_odds = features[:, shape.places(subject.adapted.columns[: len(subject.adapted.values)])]
        scores = np.where(np.isnan(log_odds).any(axis=1, keepdims=True), np.nan, log_odds if is_early else scores)
    lead = np.diff(np.sort(scores, axis=1)[:, -2:])[:, 0]
    in_doubt = np.argsort(lead, kind="stable")
    in_doubt = in_doubt[~np.isnan(lead[in_doubt]) & ~np.isin(in_doubt, known)]

    # What is worth teaching is usually rare, so at first half are the best guesses of a search for its name.
    guesses = np.searchsorted(numbers, found[: (limit + 1) // 2]).tolist()
    shortlist = in_doubt[: SHORTLIST * limit] if scores.any() else in_doubt
    chosen = numbers[_varied(inputs, shortlist, guesses, known.tolist(), limit)]
    ranking = searcher.judge(ANYONE, np.sort(chosen))
    return searcher.results(ranking, locate(ranking.candidates.numbers, chosen))


def _by_name(searcher: Searcher, subject: Subject, limit: int) -> list[str]:
    """Nothing if no plugin in use can search free text."""
    with suppress(UsageError):
        search = Search(q=f'with "{subject.name.replace("_", " ")}"', limit=limit)
        return [result.id for result in searcher.search(search, Viewer.local()).results]
    return []


def _varied(inputs: Floats, shortlist: Numbers, chosen: list[int], known: list[int], limit: int) -> list[int]:
    """Add, one by one, whichever is least like any that is chosen or labelled."""
    units = inputs / np.maximum(np.linalg.norm(inputs, axis=1, keepdims=True), 1e-6)
    shortlist = shortlist[~np.isin(shortlist, chosen)]
    offered = units[shortlist]
    likeness = (offered @ units[[*chosen, *known]].T).max(axis=1, initial=-1)
    for _ in range(min(limit - len(chosen), len(shortlist))):
        best = int(likeness.argmin())
        chosen = [*chosen, int(shortlist[best])]
        likeness = np.maximum(likeness, offered @ offered[best])
        likeness[best] = np.inf
    return chosen

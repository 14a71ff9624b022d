"""Splits examples for cross-validation."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from passerby.core.sdk.arrays import Numbers

FOLDS = 5


def make_folds(truth: Numbers, people: Sequence[Hashable], count: int = FOLDS) -> Numbers:
    """The fold of each example. Each value is spread evenly, and each person lies in one fold.

    Nothing is shuffled: neighbours in a folder or in time often show one person, and so should stay together too.
    """
    sizes = np.bincount(truth)
    rarest: dict[Hashable, int] = {}
    for person, value in zip(people, truth.tolist(), strict=True):
        rarest[person] = min(rarest.get(person, value), value, key=lambda each: sizes[each])
    totals, seen, fold_of = Counter(rarest.values()), Counter[int](), {}
    for person, value in rarest.items():
        fold_of[person] = seen[value] * count // totals[value]
        seen[value] += 1
    return np.array([fold_of[person] for person in people])


def splits(folds: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """The rows to learn from, and the rows to test."""
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

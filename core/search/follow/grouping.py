"""Joins sightings into people, the surest pair of groups first. A group is judged by all that it has shown so far."""

from collections.abc import Sequence

import numpy as np

from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.follow.evidence import Evidence

LINK_SHARE = 0.5
"""Of two groups' likeness, this much is that of the pair that links them best, and the rest the mean of all pairs."""


def group(evidence: Evidence, same: Sequence[int] = (), other: Sequence[int] = ()) -> Numbers:
    """A label for each sighting. Those at `same` are known to be one person, and those at `other` not to be them.

    Each of the former grows a group of its own, since it may show another side of the person or another coat.
    """
    groups = _Groups(evidence)
    for place in other:
        groups.bar(same[0], place)
    while True:
        groups.share_bars(groups.labels[list(same)])
        if groups.odds.max(initial=0) <= 0:
            return groups.labels
        groups.join(*divmod(int(groups.odds.argmax()), len(groups.odds)))


def odds_of_belonging(evidence: Evidence, members: Mask) -> Floats:
    """For each sighting, the log-odds that it belongs with the members other than itself, whatever bars it."""
    clothing = evidence.clothing[:, members]
    total, count = np.nansum(clothing, axis=1), np.count_nonzero(~np.isnan(clothing), axis=1)
    return _odds(total, count, _links(evidence)[:, members].max(axis=1))


def _links(evidence: Evidence) -> Floats:
    """Where no clothing could be compared, only a path can join two, and `nearness` says so."""
    return np.asarray(LINK_SHARE * np.nan_to_num(evidence.clothing) + evidence.nearness)


def _odds(total: Floats, count: Numbers, best_link: Floats) -> Floats:
    return np.asarray(best_link + (1 - LINK_SHARE) * total / np.maximum(count, 1))


class _Groups:
    """Each matrix has a row and a column for each group, at the place of its label."""

    def __init__(self, evidence: Evidence) -> None:
        self._total, self._count = np.nan_to_num(evidence.clothing), (~np.isnan(evidence.clothing)).astype(int)
        self._link = _links(evidence)
        self._barred = evidence.barred | np.eye(len(evidence.barred), dtype=np.bool_)
        self.labels = np.arange(len(evidence.barred))
        self.odds = self._odds(slice(None))

    def join(self, one: int, other: int) -> None:
        sums = (self._total, np.add), (self._count, np.add)
        for matrix, merge in (*sums, (self._link, np.maximum), (self._barred, np.logical_or)):
            matrix[one] = matrix[:, one] = merge(matrix[one], matrix[other])
        self.labels[self.labels == other] = one
        self._barred[one, one] = True
        self.bar(other, slice(None))
        self.odds[one] = self.odds[:, one] = self._odds(one)

    def bar(self, one: int, others: int | slice | Mask) -> None:
        self._barred[one, others] = self._barred[others, one] = True
        self.odds[one, others] = self.odds[others, one] = -np.inf

    def share_bars(self, labels: Numbers) -> None:
        """Whoever cannot be one of these groups cannot be any of them."""
        barred = np.asarray(self._barred[labels].any(axis=0))
        for label in labels:
            self.bar(label, barred)

    def _odds(self, rows: int | slice) -> Floats:
        odds = _odds(self._total[rows], self._count[rows], self._link[rows])
        return np.where(self._barred[rows], -np.inf, odds)

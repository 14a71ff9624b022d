"""Rules out most of many candidates by adding up a byte of cost for each clause, which is rounded in their favour."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from passerby.core.sdk import Cost, Floats
from passerby.core.sdk.arrays import Codes, Mask, Numbers

BUDGET = 254
"""A cost of 1. Sums stop at the byte above."""
ROUNDING = 1e-5
FEW = 0.1
"""When no more than this share is left, it pays to pick those out."""
CHUNK = 2**19
"""Bytes that stay in the processor's cache."""
SAMPLE = 1000


@dataclass(frozen=True)
class Bound:
    """The most probable that one alternative can be, for each candidate."""

    codes: Codes
    probabilities: Floats
    """For each of the 256 codes."""


def affordable(clauses: Sequence[Sequence[Bound]], costs: Sequence[Cost]) -> Mask:
    """True for all whose costs add up to no more than 1, and for some others."""
    size = len(clauses[0][0].codes)
    priced = [
        [(bound.codes, _table(bound, len(clause), cost)) for bound in clause]
        for clause, cost in zip(clauses, costs, strict=True)
    ]
    priced.sort(key=lambda clause: -_spent(clause, slice(0, size, 1 + size // SAMPLE)).mean())
    passing = np.zeros(size, np.bool_)
    for first in range(0, size, CHUNK):
        rows: slice | Numbers = slice(first, first + CHUNK)
        total = _spent(priced[0], rows)
        for clause in priced[1:]:
            if isinstance(rows, slice) and np.count_nonzero(left := total[0] <= BUDGET) <= FEW * total.size:
                # The first row too, since OpenCV takes no empty array.
                places = np.append(0, np.flatnonzero(left))
                rows, total = first + places, total.take(places, axis=1)
            cv2.add(total, _spent(clause, rows), total)
        passing[rows] = total[0] <= BUDGET
    return passing


def _spent(clause: Sequence[tuple[Codes, Codes]], rows: slice | Numbers) -> Codes:
    """One row of bytes: what the cheapest alternative costs."""
    return np.asarray(reduce(np.minimum, (cv2.LUT(codes[rows][None], table) for codes, table in clause)), np.uint8)


def _table(bound: Bound, alternatives: int, cost: Cost) -> Codes:
    """Alternatives are together at most as probable as their number times the most probable one."""
    most = np.minimum(bound.probabilities * alternatives * (1 + ROUNDING), 1)
    return np.clip(cost(most) * BUDGET, 0, BUDGET + 1).astype(np.uint8)

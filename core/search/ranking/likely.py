"""When a sighting probably matches a description: no clause fails, and their product reaches a bar.

A fixed bar would let nobody through a long description, so it sinks with each clause. Without the rule on single
clauses, easy ones would then carry a failing one.
"""

import numpy as np

from passerby.core.sdk import Floats

FAILING = 0.2
"""A clause less probable than this rules a match out, however well the rest fits."""
FIRST = 0.4
"""The bar for one clause. It lies below a half because a missed person costs more than a wasted glance."""
FURTHER = 0.7
"""What each further clause multiplies the bar by."""


def support(probability: Floats, sharing: int) -> Floats:
    """One clause's factor in the product.

    Colours that share a garment each cover only a part of it and read weaker, so they count by their geometric mean.
    """
    return np.where(probability < FAILING, 0, probability ** (1 / sharing))


def bar(clauses: int) -> float:
    return FIRST * FURTHER ** max(clauses - 1, 0)


def cost(probability: Floats, sharing: int, clauses: int) -> Floats:
    """The clauses of a likely match cost no more than 1 in all."""
    return np.where(probability < FAILING, 2, np.log(np.maximum(probability, FAILING)) / sharing / np.log(bar(clauses)))

"""When a sighting probably matches a description.

A bar on the product of the probabilities would let nobody through a long description, and a bar on their mean
would let easy terms carry a failing one. So only terms that fall short count, against a small allowance.
"""

import math

import numpy as np

from passerby.core.sdk import Floats

CONVINCING = 0.5
"""A clause this probable raises no doubt."""
FAILING = 0.2
"""A clause less probable than this rules a match out, however well the rest fits."""


def doubt(probability: Floats) -> Floats:
    """How far one clause falls short. A sighting's doubts add up."""
    shortfall = np.log(CONVINCING / np.clip(probability, FAILING, CONVINCING))
    return np.where(probability < FAILING, np.inf, shortfall)


def allowance(clauses: int) -> float:
    """The doubt that a likely match may have. The more else fits, the sooner a weak reading is the reader's fault."""
    return 0.25 * math.sqrt(clauses)

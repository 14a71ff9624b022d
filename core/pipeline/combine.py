"""Joins the readings of a sighting's views into one."""

import numpy as np

from passerby.core.sdk import Floats

SUREST = 0.995
"""Keeps log-odds finite, so that one view of a plugin that answers 0 or 1 cannot overrule all the others."""


def combine(probabilities: Floats, weights: Floats) -> Floats:
    """The weighted mean of each column's log-odds, over the views that could see it; NaN if none could."""
    seen = ~np.isnan(probabilities)
    clipped = np.clip(np.where(seen, probabilities, 0.5), 1 - SUREST, SUREST)
    # A view of no quality still counts when it is the only one that saw something.
    shares = seen * np.maximum(weights, 1e-6)[:, None]
    with np.errstate(invalid="ignore"):
        log_odds = (shares * np.log(clipped / (1 - clipped))).sum(axis=0) / shares.sum(axis=0)
    combined: Floats = (1 / (1 + np.exp(-log_odds))).astype(np.float32)
    return combined

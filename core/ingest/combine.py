"""Joins the readings of a sighting's views into one."""

import numpy as np

from passerby.core.sdk import Floats


def combine(probabilities: Floats, weights: Floats) -> Floats:
    """The weighted mean of each column over the views that could see it; NaN if none could.

    A maximum believes the one wrong view, and a mean of logarithms the one view that misses a bag from the front.
    """
    # A view of no quality still counts when it is the only one that saw something.
    shares = ~np.isnan(probabilities) * np.maximum(weights, 1e-6)[:, None]
    with np.errstate(invalid="ignore"):
        combined: Floats = (np.nansum(shares * probabilities, axis=0) / shares.sum(axis=0)).astype(np.float32)
    return combined

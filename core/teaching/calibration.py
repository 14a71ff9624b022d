"""Turns a classifier's scores into probabilities, and weighs them against what a plugin says of the same values."""

from dataclasses import dataclass

import numpy as np

from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Numbers
from passerby.core.teaching.folds import splits

BINS = 10
# How firmly each number is held to where it starts, in examples' worth of evidence.
GAIN_PULL, TRUST_PULL, BIAS_PULL = 0.05, 2.0, 1.0


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


@dataclass(frozen=True)
class Calibration:
    """With a gain of 0, a trust of 1 and no bias it repeats the plugin, and that is where fitting starts."""

    gain: float
    trust: float
    bias: Floats

    def __call__(self, scores: Floats, prior: Floats) -> Floats:
        """Both are rows x values. `prior` holds the plugin's probabilities, or ones for a new attribute."""
        return softmax(self.gain * scores + self.trust * np.log(prior) + self.bias)


def calibrate(scores: Floats, prior: Floats, truth: Numbers) -> Calibration:
    """The scores must be those of examples that the classifier had not seen."""
    from scipy.optimize import minimize

    count = scores.shape[1]
    wanted, inputs = np.eye(count)[truth], np.array([scores, np.log(prior)])
    start, pull = np.array([0, 1, *[0] * count], float), np.array([GAIN_PULL, TRUST_PULL, *[BIAS_PULL] * count])

    def loss(numbers: Floats) -> tuple[float, Floats]:
        said = Calibration(numbers[0], numbers[1], numbers[2:])(scores, prior)
        excess, moved = said - wanted, numbers - start
        slopes = np.append((inputs * excess).sum(axis=(1, 2)), excess.sum(axis=0)) + pull * moved
        return log_loss(said, truth) * len(truth) + pull @ moved**2 / 2, slopes

    # Scores that cross-validate worse than chance know nothing, and are not to be turned round.
    bounds = [(0, None), (0, None), *[(None, None)] * count]
    gain, trust, *bias = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x.tolist()
    return Calibration(gain, trust, np.array(bias))


def held_out(scores: Floats, prior: Floats, truth: Numbers, folds: Numbers) -> Floats:
    """Each example's probabilities, by a calibration that did not see it either."""
    said = np.empty(scores.shape)
    for taught, tested in splits(folds):
        said[tested] = calibrate(scores[taught], prior[taught], truth[taught])(scores[tested], prior[tested])
    return said


def log_loss(said: Floats, truth: Numbers) -> float:
    return float(-np.log(said[np.arange(len(truth)), truth] + 1e-12).mean())


def error_rate(said: Floats, truth: Numbers) -> float:
    return float(np.mean(said.argmax(axis=1) != truth))


def calibration_error(said: Floats, truth: Numbers) -> float:
    """Over bins of equal width, each value against the rest."""
    bins, excess = np.minimum(said * BINS, BINS - 1).astype(int), said - np.eye(said.shape[1])[truth]
    return float(np.mean([np.abs(np.bincount(*each)).sum() for each in zip(bins.T, excess.T, strict=True)]) / len(said))

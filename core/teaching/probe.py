"""The default method: a linear classifier on the encoder's vectors and the plugins' log-odds."""

from dataclasses import dataclass

import numpy as np

from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Numbers
from passerby.core.teaching.calibration import calibrate, log_loss
from passerby.core.teaching.features import Shape
from passerby.core.teaching.folds import splits

PENALTIES = (0.3, 1.0, 3.0, 10.0)
"""For features of which each vector has a variance of 1 in all."""


@dataclass(frozen=True)
class LinearProbe:
    mean: Floats
    weights: Floats
    """Features x values."""

    def __call__(self, features: Floats) -> Floats:
        scores: Floats = _centred(features, self.mean) @ self.weights
        return scores


def _centred(features: Floats, mean: Floats) -> Floats:
    """What was not seen counts as the mean, and so says nothing."""
    centred = features - mean
    np.putmask(centred, np.isnan(centred), 0)
    return centred


def standardise(shape: Shape, features: Floats) -> tuple[Floats, Floats, Floats]:
    """The features with each vector and the log-odds given an equal say, and the mean and scale that do that."""
    mean = (np.nansum(features, axis=0) / np.maximum((~np.isnan(features)).sum(axis=0), 1)).astype(np.float32)
    centred, scale = _centred(features, mean), np.zeros_like(mean)
    for span in (slice(len(shape.columns)), *map(shape.span, shape.parts)):
        seen = (~np.isnan(features[:, span])).any(axis=1).sum()
        if variance := np.square(centred[:, span]).sum() / max(seen, 1):
            scale[span] = variance**-0.5
    centred *= scale
    return centred, mean, scale


def ridge(inputs: Floats, wanted: Floats, penalties: tuple[float, ...]) -> Floats:
    """Weights, as features x penalties x values. Least squares ranks as well as a logistic loss here, and is quick."""
    from sklearn.linear_model import ridge_regression

    targets = np.tile(wanted - wanted.mean(axis=0), len(penalties)).astype(np.float32)
    weights: Floats = ridge_regression(inputs, targets, np.repeat(penalties, wanted.shape[1]), solver="cholesky")
    return weights.T.reshape(-1, len(penalties), wanted.shape[1])


def fit_probe(
    shape: Shape, features: Floats, prior: Floats, truth: Numbers, folds: Numbers
) -> tuple[LinearProbe, Floats]:
    """The probe, and each example's scores by one that did not see it."""
    inputs, mean, scale = standardise(shape, features)
    # It learns only what the prior gets wrong, so that the penalty pulls towards the prior and not towards chance.
    wanted = np.eye(prior.shape[1])[truth] - prior / prior.sum(axis=1, keepdims=True)
    scores = np.empty((len(truth), len(PENALTIES), prior.shape[1]))
    for taught, tested in splits(folds):
        scores[tested] = np.tensordot(inputs[tested], ridge(inputs[taught], wanted[taught], PENALTIES), 1)
    losses = [log_loss(calibrate(each, prior, truth)(each, prior), truth) for each in scores.swapaxes(0, 1)]
    best = int(np.argmin(losses))
    return LinearProbe(mean, ridge(inputs, wanted, (PENALTIES[best],))[:, 0] * scale[:, None]), scores[:, best]

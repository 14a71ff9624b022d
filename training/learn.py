"""Fits one head: a logistic regression that departs from the text's vectors only as far as the labels insist."""

from dataclasses import dataclass

import numpy as np
from encode import FOLDS, Encoded
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit
from sklearn.isotonic import IsotonicRegression

from passerby.core.sdk import Attribute, Floats
from passerby.plugins.attributes.siglip.heads import Head, against_the_rest

BIAS_PENALTY = 0.3
KNOTS = 12
SEVERAL_COLOURS_WEIGHT = 4
"""Such garments are few, and a head that neglects them has each of their colours argue against the other."""


@dataclass(frozen=True)
class Recipe:
    regions: dict[str, float]
    """The regions that the head reads, and how freely it may use each."""
    layers: tuple[int, ...]
    """Which of the features' layers it reads. -1 is the one that the text's vectors apply to."""
    penalty: float
    """The higher, the nearer the head stays to the text."""


def learn(
    data: Encoded, regions: tuple[str, ...], recipe: Recipe, text: Floats, wanted: Floats, attribute: Attribute
) -> tuple[Head, Floats]:
    """The mean of one head for each fold, and each example's probabilities by the head that did not see it."""
    exclusive = attribute.exclusive
    several = (wanted[:, : len(attribute.values)] == 1).sum(axis=1) > 1
    rows = np.repeat(
        np.arange(len(wanted)), ~np.isnan(wanted).all(axis=1) * np.where(several, SEVERAL_COLOURS_WEIGHT, 1)
    )
    chosen = [regions.index(name) for name in recipe.regions]
    blocks = np.ix_(chosen, recipe.layers)
    x = data.features[np.ix_(rows, chosen, recipe.layers)].astype(np.float32)
    mean = x.mean(axis=0)
    x -= mean
    freedom = np.array(list(recipe.regions.values()), np.float32)[:, None, None]
    scale = freedom / np.sqrt(x.var(axis=0).sum(axis=-1, keepdims=True))
    x *= scale
    contrast = text - text.mean(axis=0)
    by_text = x[:, :, recipe.layers.index(-1)] @ contrast.T
    contrast, by_text = contrast / by_text[:, 0].std(), by_text / by_text[:, 0].std()

    weight, bias = np.zeros((len(text), *data.features.shape[1:]), np.float32), np.zeros(len(text))
    y, scores = wanted[rows], np.empty((len(x), len(text)))
    for fold in range(FOLDS):
        held = data.folds[rows] == fold
        free, offset, trust = _regress(x[~held], by_text[~held], y[~held], recipe.penalty, exclusive)
        free[:, :, recipe.layers.index(-1)] += trust[:, None] * contrast[:, None]
        scores[held] = np.tensordot(x[held], free, ((1, 2, 3), (1, 2, 3))) + offset
        weight[:, *blocks] += free * scale / FOLDS
        bias += (offset - (free * scale * mean).sum(axis=(1, 2, 3))) / FOLDS

    log_odds = against_the_rest(scores) if exclusive else scores
    curve = _calibration(log_odds[~np.isnan(y)], y[~np.isnan(y)])
    held_out = np.full(wanted.shape, np.nan)
    held_out[rows] = expit(np.interp(log_odds, *curve))
    return Head(weight.reshape(len(text), -1), bias, curve), held_out


def _regress(x: Floats, by_text: Floats, y: Floats, penalty: float, exclusive: bool) -> tuple[Floats, Floats, Floats]:
    """Weights on `x`, biases, and how far to trust the text's score in each region."""
    flat, known, y = x.reshape(len(x), -1), ~np.isnan(y), np.nan_to_num(y)
    columns = y.shape[1]
    cuts = np.cumsum([columns * flat.shape[1], columns])
    # L-BFGS is slow when some parameters matter far more than others.
    step = np.float32(0.1)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weight, bias, trust = np.split(parameters.astype(np.float32), cuts)
        bias, trust = step * bias, step * trust
        scores = flat @ weight.reshape(columns, -1).T + bias + trust @ by_text
        if exclusive:
            logs = log_softmax(scores, axis=1)
            losses, error = -y * logs, np.exp(logs) - y
        else:
            losses, error = known * (np.logaddexp(0, scores) - y * scores), known * (expit(scores) - y)
        total = losses.sum(dtype=float) + (penalty * weight @ weight + BIAS_PENALTY * bias @ bias + trust @ trust) / 2
        slopes = (
            (error.T @ flat).ravel() + penalty * weight,
            step * (error.sum(axis=0) + BIAS_PENALTY * bias),
            step * (np.einsum("nrc,nc->r", by_text, error) + trust),
        )
        return float(total), np.concatenate(slopes, dtype=float)

    start = np.zeros(cuts[-1] + x.shape[1])
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80, "ftol": 1e-4}).x
    weight, bias, trust = np.split(best, cuts)
    return weight.reshape(columns, *x.shape[1:]), step * bias, step * trust


def _calibration(log_odds: Floats, truth: Floats) -> Floats:
    """Isotonic regression over bins, joined by straight lines so that no two scores tie.

    An attribute's values share one curve, which lends the rare ones the evidence of the rest.
    """
    bins = np.digitize(log_odds, np.linspace(-7, 7, KNOTS))
    counts = np.bincount(bins)
    used = counts >= 10
    centres = np.bincount(bins, log_odds)[used] / counts[used]
    # Ten made-up cases that agree with the score steady the bins that have few real ones.
    rates = (np.bincount(bins, truth)[used] + 10 * expit(centres)) / (counts[used] + 10)
    fitted = logit(IsotonicRegression().fit_transform(centres, rates, sample_weight=counts[used]))
    fitted = 0.9 * fitted + 0.1 * centres
    # Past the last evidence the odds go on rising, but slowly.
    return np.array([[centres[0] - 40, *centres, centres[-1] + 40], [fitted[0] - 16, *fitted, fitted[-1] + 16]])

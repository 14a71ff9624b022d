"""The method of Kumar, Belhumeur and Nayar, "FaceTracer" (2008).

A local SVM is trained on each feature option. AdaBoost weighs those, and one global SVM is then trained on the
features of the weightiest. Every SVM has a Gaussian kernel, and several values are told apart one against the rest.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from passerby.core.sdk import Floats, Image
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.teaching.face_regions import OPTIONS, Faces
from passerby.core.teaching.folds import splits

Setting = tuple[float, float]
"""An SVM's cost C, and its kernel's gamma for features whose mean squared distance is 1."""
LOCAL_SETTINGS: tuple[Setting, ...] = ((1, 1), (10, 0.25))
GLOBAL_SETTINGS: tuple[Setting, ...] = tuple(itertools.product((1, 10), (0.25, 1)))
LOCAL_SVMS = tuple(itertools.product(OPTIONS, LOCAL_SETTINGS))
ROUNDS = 30
MOST_FEATURES = 8
MOST_TO_CHOOSE_BY = 400
"""The local SVMs see no more examples than this, since there are hundreds of them. The global one sees all."""
INNER_FOLDS = 3


@dataclass(frozen=True)
class GlobalSvm:
    options: Sequence[str]
    scales: Floats
    """For each option's features. They hold the kernel's gamma."""
    coefficients: Floats
    """Support vectors x values."""
    intercepts: Floats
    supports: Floats
    """The features of the support vectors."""

    def __call__(self, faces: Sequence[Image]) -> Floats:
        features = _joined(Faces(faces), self.options, self.scales)
        distances = _distances(features, self.supports, self._squares)
        scores: Floats = np.exp(-distances) @ self.coefficients + self.intercepts
        return scores

    @cached_property
    def _squares(self) -> Floats:
        return _squares_from_first(self.supports)

    def left_with(self, places: Sequence[int], supports: Floats) -> "GlobalSvm | None":
        """After erasures, those left on each side stand in for the lost ones. None if a side has none."""
        sides = []
        for side in (self.coefficients.clip(min=0), self.coefficients.clip(max=0)):
            left = side[list(places)].sum(axis=0)
            if (side.any(axis=0) & (left == 0)).any():
                return None
            sides.append(side[list(places)] * side.sum(axis=0) / np.where(left, left, 1))
        return GlobalSvm(self.options, self.scales, sides[0] + sides[1], self.intercepts, supports)


@dataclass(frozen=True)
class Traced:
    svm: GlobalSvm
    support_rows: Numbers
    """The example behind each support vector."""
    scores: Floats
    """Of each example, by a global SVM that did not see it, on features that were chosen without it."""
    local_scores: Floats
    """The same, by AdaBoost's sum of local SVMs."""


def trace(images: Sequence[Image], truth: Numbers, folds: Numbers) -> Traced:
    from sklearn import config_context

    # Checking its input would take scikit-learn longer than fitting.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return _trace(images, truth, folds)


def _trace(images: Sequence[Image], truth: Numbers, folds: Numbers) -> Traced:
    faces, wanted = Faces(images), np.eye(truth.max() + 1, dtype=np.bool_)[truth]
    trials = [*splits(folds), (np.arange(len(truth)), np.arange(0))]
    rankings = _rank_local_svms(images, wanted, folds, [taught for taught, _ in trials])
    distances = cache(lambda option: _unit_distances(faces.features(option)))
    scores, local_scores = np.zeros((2, *wanted.shape))
    for (taught, tested), ranking in zip(trials, rankings, strict=True):
        for (option, (cost, gamma)), weight in ranking.items() if len(tested) else ():
            kernel = np.exp(-gamma * distances(option)[0])
            local_scores[tested] += weight * svm_scores(kernel, wanted, taught, tested, cost).clip(-1, 1)
        options = list(dict.fromkeys(option for option, _ in ranking))[:MOST_FEATURES]
        count, (cost, gamma) = _tune([distances(option)[0] for option in options], wanted, folds, taught)
        kernel = np.exp(-gamma / count * sum(distances(option)[0] for option in options[:count]))
        coefficients, intercepts = _fit(kernel[np.ix_(taught, taught)], wanted[taught], cost)
        scores[tested] = kernel[np.ix_(tested, taught)] @ coefficients + intercepts
    # The last trial had all the examples.
    options, rows = options[:count], np.flatnonzero(coefficients.any(axis=1))
    scales = np.sqrt([gamma / count / distances(option)[1] for option in options])
    supports = _joined(faces, options, scales)[rows]
    return Traced(GlobalSvm(options, scales, coefficients[rows], intercepts, supports), rows, scores, local_scores)


def _rank_local_svms(
    images: Sequence[Image], wanted: Mask, folds: Numbers, trials: Sequence[Numbers]
) -> list[dict[tuple[str, Setting], float]]:
    """AdaBoost's weights for each trial's examples, the greatest first."""
    share = MOST_TO_CHOOSE_BY // wanted.shape[1]
    of_values = (np.flatnonzero(column) for column in wanted.T)
    rows = np.concatenate(
        [each[np.linspace(0, len(each) - 1, min(len(each), share)).astype(int)] for each in of_values]
    )
    faces, wanted, folds = Faces([images[row] for row in rows]), wanted[rows], folds[rows]
    trials = [np.flatnonzero(np.isin(rows, taught)) for taught in trials]
    errors: list[list[Floats]] = [[] for _ in trials]
    for option in OPTIONS:
        distances, _ = _unit_distances(faces.features(option))
        for cost, gamma in LOCAL_SETTINGS:
            kernel = np.exp(-gamma * distances)
            for of_trial, taught in zip(errors, trials, strict=True):
                of_trial.append(_continuous_errors(kernel, wanted, folds, taught, cost))
    boosted = (boost(np.array(each), wanted[taught]) for each, taught in zip(errors, trials, strict=True))
    return [{LOCAL_SVMS[i]: weights[i] for i in np.argsort(-weights) if weights[i] > 0} for weights in boosted]


def boost(errors: Floats, wanted: Mask) -> Floats:
    """AdaBoost's weight for each of some fixed classifiers, given their errors on each example, from 0 to 1."""
    weights, alphas = (wanted / np.maximum(wanted.sum(axis=0), 1)).sum(axis=1), np.zeros(len(errors))
    for _ in range(ROUNDS):
        weighted = errors @ (weights / weights.sum())
        best = int(weighted.argmin())
        error = np.clip(weighted[best], 1e-3, 0.5 - 1e-6)
        beta = error / (1 - error)
        alphas[best] -= np.log(beta)
        weights = weights / weights.sum() * beta ** (1 - errors[best])
    return alphas


def _tune(distances: Sequence[Floats], wanted: Mask, folds: Numbers, taught: Numbers) -> tuple[int, Setting]:
    """How many of the features the global SVM takes, and its setting."""
    losses = {}
    for count, total in enumerate(itertools.accumulate(distances), 1):
        for cost, gamma in GLOBAL_SETTINGS:
            errors = _continuous_errors(np.exp(-gamma / count * total), wanted, folds, taught, cost)
            losses[count, (cost, gamma)] = np.square(errors).mean()
    return min(losses, key=losses.__getitem__)


def _continuous_errors(kernel: Floats, wanted: Mask, folds: Numbers, rows: Numbers, cost: float) -> Floats:
    """From 0 on the right side of the margin to 1 on the wrong one, by SVMs that did not see the example.

    On its own examples an SVM with thousands of features is never wrong, which would tell AdaBoost nothing.
    """
    scores, inner = np.empty(wanted[rows].shape), np.unique(folds[rows], return_inverse=True)[1] % INNER_FOLDS
    for taught, tested in splits(inner):
        scores[tested] = svm_scores(kernel, wanted, rows[taught], rows[tested], cost)
    lead = scores[wanted[rows]] - np.where(wanted[rows], -np.inf, scores).max(axis=1)
    errors: Floats = (0.5 - lead / 4).clip(0, 1)
    return errors


def svm_scores(kernel: Floats, wanted: Mask, taught: Numbers, tested: Numbers, cost: float) -> Floats:
    columns = kernel[:, taught]
    coefficients, intercepts = _fit(columns[taught], wanted[taught], cost)
    scores: Floats = columns[tested] @ coefficients + intercepts
    return scores


def _fit(kernel: Floats, wanted: Mask, cost: float) -> tuple[Floats, Floats]:
    """Coefficients, as examples x values, and intercepts. Both sides weigh the same, however few examples one has."""
    from sklearn.svm import SVC

    count = wanted.shape[1]
    coefficients, intercepts = np.zeros(wanted.shape), np.where(wanted.any(axis=0), 1.0, -1.0)
    for value, side in enumerate(wanted.T[: 1 if count == 2 else count]):
        if 0 < (share := side.mean()) < 1:
            weights = np.where(side, 0.5 / share, 0.5 / (1 - share))
            svm = SVC(C=cost, kernel="precomputed", tol=0.01).fit(kernel, side, weights)
            coefficients[svm.support_, value], intercepts[value] = svm.dual_coef_[0], svm.intercept_[0]
    if count == 2:
        coefficients[:, 1], intercepts[1] = -coefficients[:, 0], -intercepts[0]
    return coefficients, intercepts


def _joined(faces: Faces, options: Sequence[str], scales: Floats) -> Floats:
    blocks = [faces.features(option) * scale for option, scale in zip(options, scales, strict=True)]
    return np.hstack(blocks, dtype=np.float32)


def _unit_distances(features: Floats) -> tuple[Floats, float]:
    """Squared distances divided by their mean, and that mean."""
    features = features - features[0]
    distances = _distances(features, features, _squares_from_first(features))
    mean = max(float(distances.mean()), 1e-9)
    return distances / mean, mean


def _squares_from_first(features: Floats) -> Floats:
    return np.asarray(np.square(features - features[0]).sum(axis=1))


def _distances(these: Floats, those: Floats, squares_of_those: Floats) -> Floats:
    # Taken from the first of `those`, or rounding would swamp the distances between features that hardly vary.
    these = these - those[0]
    products = these @ those.T
    squares = np.square(these).sum(axis=1)[:, None] + squares_of_those - 2 * (products - products[:, :1])
    return np.asarray(squares.clip(min=0))

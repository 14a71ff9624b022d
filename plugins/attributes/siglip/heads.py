"""The fitted numbers that turn features into probabilities. `training/fit.py` makes their file."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, Self, TypeAlias

import numpy as np

from passerby.core.sdk import Floats

FITTED = Path(__file__).with_name("fitted.npz")

Crop: TypeAlias = Literal["body", "face", "small_face"]
SMALL_FACE_PX = 28


def logistic(log_odds: Floats) -> Floats:
    probabilities: Floats = np.exp(-np.logaddexp(0, -log_odds))
    return probabilities


def against_the_rest(scores: Floats) -> Floats:
    """The log-odds of each value under a softmax."""
    others = np.where(np.eye(scores.shape[-1], dtype=bool), -np.inf, scores[..., None, :])
    log_odds: Floats = scores - np.logaddexp.reduce(others, axis=-1)
    return log_odds


@dataclass(frozen=True)
class Head:
    """Reads one attribute from one kind of crop."""

    weight: Floats
    """The attribute's columns x the features, flattened."""
    bias: Floats
    curve: Floats
    """The calibration: a row of the scores' log-odds and a row of true ones, both strictly rising."""

    @classmethod
    def load(cls, arrays: Mapping[str, Floats], name: str) -> Self:
        return cls(*(arrays[f"{name}/{field.name}"].astype(np.float32) for field in fields(cls)))

    def log_odds(self, features: Floats, *, exclusive: bool) -> Floats:
        scores = features.reshape(*features.shape[:-3], -1) @ self.weight.T + self.bias
        return np.asarray(np.interp(against_the_rest(scores) if exclusive else scores, self.curve[0], self.curve[1]))

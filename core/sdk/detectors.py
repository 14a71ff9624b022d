"""Detectors find people and faces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from passerby.core.sdk.arrays import Floats, Image


@dataclass(frozen=True)
class Detections:
    """What one picture holds, as parallel arrays in its pixels. The core joins faces to people by position."""

    person_xyxy: Floats = field(default_factory=lambda: np.empty((0, 4)))
    person_score: Floats = field(default_factory=lambda: np.empty(0))
    face_xyxy: Floats = field(default_factory=lambda: np.empty((0, 4)))
    face_score: Floats = field(default_factory=lambda: np.empty(0))
    face_landmarks_xy: Floats = field(default_factory=lambda: np.empty((0, 5, 2)))
    """The eye on the picture's left, the other eye, the nose and the two mouth corners; NaN where not known."""

    def __post_init__(self) -> None:
        people, faces = len(self.person_score), len(self.face_score)
        shapes = {"person_xyxy": (people, 4), "face_xyxy": (faces, 4), "face_landmarks_xy": (faces, 5, 2)}
        for name, shape in shapes.items():
            if getattr(self, name).shape != shape:
                raise ValueError(f"{name} has the shape {getattr(self, name).shape}, but the scores need {shape}")


class Detector(Protocol):
    """`detect` may be called from several threads at once."""

    packs: bool
    """Whether it works on a canvas of regions cut from a frame. If not, it is given whole frames."""

    def detect(self, images: Sequence[Image]) -> list[Detections]:
        """One result for each image. Scores are probabilities: 0.4 is a fair find, and weaker ones help tracking."""


@runtime_checkable
class HasSecondOpinion(Protocol):
    """A quick detector that names a dearer one, to be asked now and then about what it leaves unexplained in video."""

    second_opinion: Detector | None
    """It is given a part of a frame, or all of it, at full size."""


@runtime_checkable
class SlowToLoad(Protocol):
    """A detector or text encoder that may have to download or build its model."""

    def load(self) -> object:
        """Called before it is used, with no deadline. It should be quick from the second time on."""

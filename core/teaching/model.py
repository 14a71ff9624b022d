"""A lesson's model: what it reads, how it scores that, and the plain data that it is saved as."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from pydantic import TypeAdapter

from passerby.core.sdk import Floats, Image
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.lessons import Lesson
from passerby.core.store.packing import LOG_ODDS
from passerby.core.store.store import Store
from passerby.core.teaching.calibration import Calibration
from passerby.core.teaching.facetracer import GlobalSvm
from passerby.core.teaching.features import Shape, stored_faces, stored_features
from passerby.core.teaching.probe import LinearProbe

SUPPORT = np.float16


@dataclass(frozen=True)
class Scope:
    """Which sightings a lesson can judge, and what it starts from."""

    shape: Shape
    values: int
    needs: Sequence[int]
    """Features of which one must be known, if there are any. They show that the attribute's part was seen."""
    adapts: Sequence[int] = ()
    """The features that hold the plugin's log-odds of the taught values."""
    full_share: float = 1.0
    """Where the plugin gives the taught values this much together, one of them surely holds."""
    colours: Sequence[int] = ()
    """The features of the colour that it is told by, if any. They are unknown under infrared, and so is it."""

    def sees(self, features: Floats) -> Mask:
        seen = np.ones(len(features), np.bool_)
        for places in filter(None, (self.needs, self.colours)):
            seen &= ~np.isnan(features[:, places]).all(axis=1)
        return seen

    def prior(self, features: Floats) -> Floats:
        if not self.adapts:
            return np.ones((len(features), self.values))
        return np.asarray(1 / (1 + np.exp(-np.nan_to_num(features[:, self.adapts].astype(float), nan=LOG_ODDS[0]))))

    def share(self, features: Floats) -> Floats:
        """A lesson only divides among its values what the plugin gives them, so a value with no examples stays."""
        return np.asarray(np.minimum(self.prior(features).sum(axis=1, keepdims=True) / self.full_share, 1))


SCOPE = TypeAdapter(Scope)


@dataclass(frozen=True)
class Model:
    scope: Scope
    classifier: LinearProbe | GlobalSvm
    calibration: Calibration

    def read(self, store: Store, numbers: Numbers) -> Floats:
        """The probabilities of stored sightings, whose numbers ascend. NaN for one that cannot be judged."""
        features = stored_features(store, self.scope.shape, numbers)
        seen, scores = self.scope.sees(features), np.zeros((len(numbers), self.scope.values))
        if isinstance(self.classifier, LinearProbe):
            scores[:] = self.classifier(features)
        else:
            faces = stored_faces(store, numbers)
            seen &= np.array([face is not None for face in faces])
            judged: list[Image] = [
                face for face, is_seen in zip(faces, seen, strict=True) if is_seen and face is not None
            ]
            if judged:
                scores[seen] = self.classifier(judged)
        probabilities = self.calibration(scores, self.scope.prior(features)) * self.scope.share(features)
        probabilities[~seen] = np.nan
        return probabilities

    def saved(self) -> bytes:
        """A safetensors file, without the support vectors."""
        from safetensors.numpy import save

        arrays = {
            field.name: np.array(getattr(part, field.name), order="C")
            for part in (self.calibration, self.classifier)
            for field in fields(part)
            if field.name not in ("options", "supports")
        }
        return bytes(save(arrays | {"scope": np.frombuffer(SCOPE.dump_json(self.scope), np.uint8)}))


def load_model(store: Store, lesson: Lesson) -> Model | None:
    """None once erasure has taken all the support vectors of one value."""
    from safetensors.numpy import load

    arrays = load(store.lessons.find(attribute=lesson.attribute)[0].model)
    scope = SCOPE.validate_json(arrays["scope"].tobytes())
    calibration = Calibration(arrays["gain"].item(), arrays["trust"].item(), arrays["bias"])
    if lesson.method == "probe":
        return Model(scope, LinearProbe(arrays["mean"], arrays["weights"]), calibration)
    rows = store.supports.find(lesson=lesson.id)
    supports = np.array([np.frombuffer(row.vector, SUPPORT) for row in rows], np.float32)
    whole = GlobalSvm(lesson.features, arrays["scales"], arrays["coefficients"], arrays["intercepts"], supports)
    svm = whole.left_with([row.place for row in rows], supports)
    return Model(scope, svm, calibration) if svm and rows else None

"""Runs the encoder over the examples, once."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from rich.progress import track
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import examples
from examples import Example
from passerby.core.config import Config
from passerby.core.registry import Registry
from passerby.core.sdk import Floats, Image, Runtime
from passerby.plugins.attributes.siglip.features import BODY_GRID, body_features, face_features, finder_inputs
from passerby.plugins.attributes.siglip.heads import Crop
from passerby.plugins.attributes.siglip.towers import VisionTower

COPIES = 3
FOLDS = 4


@dataclass(frozen=True)
class Encoded:
    features: Floats
    labels: list[dict[str, str]]
    origins: NDArray[np.str_]
    altered: NDArray[np.bool_]

    @cached_property
    def folds(self) -> NDArray[np.int_]:
        """People recur in PA-100K, so look-alikes share a fold, as do a picture and its altered copies."""
        vectors = PCA(64, random_state=0).fit_transform(self.features[~self.altered, 0, -1].astype(np.float32))
        clusters = KMeans(len(vectors) // 10, random_state=0).fit_predict(vectors)
        fold = dict(zip(self.origins[~self.altered], clusters % FOLDS, strict=True))
        return np.array([fold[origin] for origin in self.origins])


class Encoder:
    """Keeps its results in the folder `cache`, which must be emptied when the features or the examples change."""

    def __init__(self, runtime: Runtime, data: Path, cache: Path) -> None:
        self._runtime, self._data, self._cache = runtime, data, cache
        self._tower = VisionTower(runtime)
        cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def finder(self) -> Floats:
        path = self._cache / "finder.npy"
        if not path.exists():
            np.save(path, self._fit_finder())
        return np.asarray(np.load(path))

    def encoded(self, crop: Crop) -> Encoded:
        path = self._cache / f"{crop}.npz"
        if not path.exists():
            if crop == "body":
                _save(path, self._bodies(), lambda image: body_features(self._tower, [image], self.finder)[0])
            else:
                _save(path, self._faces(crop == "small_face"), lambda image: face_features(self._tower, image))
        with np.load(path) as saved:
            return Encoded(saved["features"], json.loads(saved["labels"].item()), saved["origins"], saved["altered"])

    def _bodies(self) -> Iterator[Example]:
        random = np.random.default_rng(1)
        for person in examples.people(self._data):
            yield person
            # More copies of those that teach something rare: a garment that can be repainted, or a real hat.
            copies = (
                COPIES
                + sum(2 for mask in person.regions[-2:] if mask is not None)
                + 4 * (person.labels["hat"] == "yes")
            )
            yield from (examples.alter_person(person, random) for _ in range(copies))
        for portrait in examples.portraits(self._data):
            margin = portrait.image.shape[1] // 6
            yield replace(portrait, image=portrait.image[:, margin:-margin])

    def _faces(self, small: bool) -> Iterator[Example]:
        random, detector = (
            np.random.default_rng(2),
            Registry(Config(models=self._runtime.models)).detectors["whole-face"],
        )
        for portrait in examples.portraits(self._data):
            face = examples.aligned(portrait, detector)
            if small:
                shrunk = cv2.resize(face.image, (42, 42), interpolation=cv2.INTER_AREA)
                yield replace(face, image=shrunk, labels=face.labels | {"blurry": "yes"})
            else:
                yield face
            yield from (examples.alter_face(face, random, small=small) for _ in range(COPIES))

    def _fit_finder(self) -> Floats:
        """Ridge regression from each patch to the share of it that a region covers."""
        random = np.random.default_rng(0)
        inputs, shares = [], []
        for person in track(examples.people(self._data), "finder"):
            # Half as they are, since the masks are surest there.
            example = person if random.random() < 0.5 else examples.alter_person(person, random)
            inputs.append(finder_inputs(self._tower.tokens(example.image, BODY_GRID)))
            shares.append([None if mask is None else _on_grid(mask) for mask in example.regions])
        weights = []
        for region in zip(*shares, strict=True):
            x = np.vstack([patches for patches, share in zip(inputs, region, strict=True) if share is not None])
            y = np.concatenate([share for share in region if share is not None])
            weights.append(np.linalg.solve(x.T @ x + 3 * np.eye(x.shape[1]), x.T @ y))
        return np.array(weights, np.float32).T


def _on_grid(mask: Floats) -> Floats:
    return cv2.resize(mask, BODY_GRID.shape[::-1], interpolation=cv2.INTER_AREA).ravel()


def _save(path: Path, source: Iterable[Example], encode: Callable[[Image], Floats]) -> None:
    rows = [(encode(e.image).astype(np.float16), e.labels, e.origin, e.altered) for e in track(source, path.stem)]
    features, labels, origins, altered = zip(*rows, strict=True)
    np.savez(path, features=features, labels=json.dumps(labels), origins=origins, altered=altered)

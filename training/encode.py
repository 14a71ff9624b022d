"""Runs the encoder over the examples, once."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import alter
import cv2
import numpy as np
from numpy.typing import NDArray
from rich.progress import track
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import examples
from examples import BANDS, Example
from passerby.core.config import Config
from passerby.core.registry import Registry
from passerby.core.sdk import Floats, Runtime
from passerby.plugins.attributes.siglip.features import (
    BODY_GRID,
    BODY_REGIONS,
    FACE_GRID,
    body_features,
    face_features,
    finder_inputs,
)
from passerby.plugins.attributes.siglip.heads import Crop
from passerby.plugins.attributes.siglip.towers import VisionTower

COPIES = 3
FOLDS = 4
BODY_PARTS = ("people", "portraits", "rare", *(f"altered-{copy}" for copy in range(COPIES)), "rare-again")
PORTRAIT = dict.fromkeys(("safety_vest", "umbrella", "box", "bicycle"), "no") | {"feet_cut": "yes"}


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
    """Keeps its results in the folder `cache`, which must be emptied when the encoder or the examples change."""

    def __init__(self, runtime: Runtime, data: Path, cache: Path) -> None:
        self._runtime, self._data, self._cache = runtime, data, cache
        self._tower = VisionTower(runtime)
        cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def finder(self) -> Floats:
        """Ridge regression from each patch to the share of it that a region covers."""
        path = self._cache / "finder.npy"
        if not path.exists():
            # The pictures as they are count for much, since the masks are surest there.
            cases = [
                case for part in ("people", "altered-0", "rare") for case in zip(*self.part(part)[:2], strict=True)
            ]
            weights = []
            for region in track(BODY_REGIONS[1:], "finder"):
                known = [(tokens, masks[region]) for tokens, masks in cases if region in masks][
                    :: 2 if region in BANDS else 1
                ]
                x = np.vstack([finder_inputs(tokens.astype(np.float32)) for tokens, _ in known])
                y = np.concatenate([mask for _, mask in known])
                weights.append(np.linalg.solve(x.T @ x + 3 * np.eye(x.shape[1]), x.T @ y))
            np.save(path, np.array(weights, np.float32).T)
        return np.asarray(np.load(path))

    def encoded(self, crop: Crop) -> Encoded:
        path = self._cache / f"{crop}-features.npy"
        parts = [self.part(name) for name in (BODY_PARTS if crop == "body" else (crop,))]
        if not path.exists():
            pool = partial(body_features, finder=self.finder) if crop == "body" else face_features
            every = track([tokens for part in parts for tokens in part[0]], "features")
            np.save(path, [pool(self._tower, tokens.astype(np.float32)).astype(np.float16) for tokens in every])
        labels, origins, altered = zip(*(row for part in parts for row in part[2]), strict=True)
        return Encoded(np.load(path), list(labels), np.array(origins), np.array(altered))

    def part(self, name: str) -> tuple[Floats, list[dict[str, list[float]]], list[tuple[dict[str, str], str, bool]]]:
        """Of some examples: the encoder's tokens, the masks on its grid, and what else is known."""
        tokens, about = self._cache / f"{name}.npy", self._cache / f"{name}.json"
        if not about.exists():
            grid, source = (FACE_GRID, self._faces(name)) if "face" in name else (BODY_GRID, self._bodies(name))
            seen, masks, rows = [], [], []
            for example in track(source, name):
                seen.append(self._tower.tokens(example.image, grid).astype(np.float16))
                masks.append({region: _on_grid(mask) for region, mask in example.regions.items()})
                rows.append((example.labels, example.origin, example.altered))
            np.save(tokens, seen)
            about.write_text(json.dumps([masks, rows]))
        return np.load(tokens, mmap_mode="r"), *json.loads(about.read_text())

    def _bodies(self, part: str) -> Iterator[Example]:
        if part == "portraits":
            for portrait in examples.portraits(self._data):
                margin = portrait.image.shape[1] // 6
                yield replace(portrait, image=portrait.image[:, margin:-margin], labels=portrait.labels | PORTRAIT)
            return
        random, people = np.random.default_rng(BODY_PARTS.index(part)), list(examples.people(self._data))
        donors = list(filter(alter.has_bag, people))
        for person in people:
            if part == "people":
                yield person
                continue
            # More copies of those that teach something rare: what can be repainted, a real hat, a thing in the hand.
            rare = ("upper_garment" in person.regions) + ("lower_garment" in person.regions) + 3 * alter.has_bag(person)
            rare += 3 * any(person.labels.get(name) == "yes" for name in ("hat", "umbrella", "box", "bicycle"))
            yield from (alter.alter_person(person, donors, random) for _ in range(rare if "rare" in part else 1))

    def _faces(self, crop: str) -> Iterator[Example]:
        random, small = np.random.default_rng(2), crop == "small_face"
        detector = Registry(Config(models=self._runtime.models)).detectors["whole-face"]
        for portrait in examples.portraits(self._data):
            face = examples.aligned(portrait, detector)
            if small:
                shrunk = cv2.resize(face.image, (42, 42), interpolation=cv2.INTER_AREA)
                yield replace(face, image=shrunk, labels=face.labels | {"blurry": "yes"})
            else:
                yield face
            yield from (alter.alter_face(face, random, small=small) for _ in range(COPIES))


def _on_grid(mask: Floats) -> list[float]:
    return cv2.resize(mask, BODY_GRID.shape[::-1], interpolation=cv2.INTER_AREA).ravel().astype(float).round(3).tolist()

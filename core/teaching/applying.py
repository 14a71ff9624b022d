"""Applies lessons to sightings, from what is stored. No video is read and no encoder runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from passerby.core.sdk.arrays import Numbers, batches
from passerby.core.search.index.columns import lesson_snapshot
from passerby.core.search.lessons import Lesson, read_lessons
from passerby.core.store.packing import pack_probabilities
from passerby.core.store.store import Store
from passerby.core.teaching.facetracer import GlobalSvm
from passerby.core.teaching.model import SUPPORT, Model, load_model

BATCH = 2000
"""Sightings to a transaction, so that cameras can write in between."""


@dataclass(frozen=True)
class Origin:
    """Where an example came from."""

    sighting: int | None = None
    fingerprint: str | None = None


class AppliedLessons:
    """Keeps the lessons' models between transactions, since FaceTracer's support vectors can take many megabytes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._models: dict[tuple[str, int], Model | None] = {}
        """By lesson and count of support vectors, which only erasure changes."""

    def apply(self, sightings: Collection[str]) -> None:
        """To be called in the transaction that describes the sightings, so that no watch sees them without."""
        store, models = self._store, {}
        for lesson in read_lessons(store):
            key = lesson.id, store.lessons.count_supports(lesson.id)
            models[key] = self._models[key] if key in self._models else load_model(store, lesson)
            if model := models[key]:
                numbers = [row.number for sighting in sightings for row in store.sightings.find(id=sighting)]
                _judge(store, lesson, model, np.array(sorted(numbers), np.int64))
        self._models = models


def install(store: Store, lesson: Lesson, model: Model, origins: Sequence[Origin]) -> int:
    """Judge every stored sighting, and only then replace the attribute's last lesson. Gives how many were judged."""
    position = store.position()
    _judge(store, lesson, model, store.bulk.numbers())
    with store.write():
        _judge(store, lesson, model, store.bulk.changes(position)[0])
        store.lessons.put(attribute=lesson.attribute, id=lesson.id, about=lesson.model_dump_json(), model=model.saved())
        supports = model.classifier.supports.astype(SUPPORT) if isinstance(model.classifier, GlobalSvm) else ()
        for place, (vector, origin) in enumerate(zip(supports, origins, strict=True)):
            if origin.sighting is None or store.sightings.get(number=origin.sighting):
                store.supports.put(lesson=lesson.id, place=place, vector=vector.tobytes(), **vars(origin))
        store.lessons.sweep()
    for _ in lesson_snapshot(store, lesson).complete():  # Or the first search for it would have to.
        pass
    return store.lessons.count_judged(lesson.id)


def _judge(store: Store, lesson: Lesson, model: Model, numbers: Numbers) -> None:
    """What cannot be judged gets no row."""
    for batch in batches(numbers, BATCH):
        with store.read():
            probabilities = model.read(store, batch)
        known = ~np.isnan(probabilities[:, 0])
        codes = np.frombuffer(pack_probabilities(probabilities[known]), np.uint8).reshape(-1, probabilities.shape[1])
        store.lessons.keep_readings(lesson.id, batch, dict(zip(batch[known].tolist(), map(bytes, codes), strict=True)))

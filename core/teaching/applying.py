"""Applies lessons to sightings, from what is stored. No video is read and no encoder runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select

from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.lessons import Lesson, read_lessons
from passerby.core.store import tables as t
from passerby.core.store.bulk import listed, unlisted
from passerby.core.store.packing import pack_probabilities
from passerby.core.store.projections import drop, put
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


class Lessons:
    """Keeps the lessons' models between transactions, since FaceTracer's support vectors can take many megabytes."""

    def __init__(self) -> None:
        self._models: dict[tuple[str, int], Model | None] = {}
        """By lesson and count of support vectors, which only erasure changes."""

    def apply(self, connection: Connection, sightings: Collection[str]) -> None:
        """To be called in the transaction that describes the sightings, so that no watch sees them without."""
        if not sightings:
            return
        models = {}
        for lesson in read_lessons(connection):
            supports = select(func.count()).select_from(t.supports).filter_by(lesson=lesson.id)
            key = lesson.id, connection.execute(supports).scalar_one()
            models[key] = self._models[key] if key in self._models else load_model(connection, lesson)
            if model := models[key]:
                numbers = _numbers(connection, t.sightings.c.id.in_(sightings))
                _write(connection, lesson, numbers, model.read(connection, numbers))
        self._models = models


def install(store: Store, lesson: Lesson, model: Model, supports: Sequence[Origin]) -> int:
    """Judge every stored sighting, and only then replace the attribute's last lesson. Gives how many were judged."""
    with store.read() as connection:
        position = connection.scalar(select(func.max(t.sightings.c.changed))) or 0
        numbers = _numbers(connection, t.sightings.c.changed <= position)
    for first in range(0, len(numbers), BATCH):
        with store.read() as connection:
            probabilities = model.read(connection, numbers[first : first + BATCH])
        with store.write() as writer:
            _write(writer.connection, lesson, numbers[first : first + BATCH], probabilities)
    with store.write() as writer:
        connection = writer.connection
        changed = _numbers(connection, t.sightings.c.changed > position)
        for batch in (changed[first : first + BATCH] for first in range(0, len(changed), BATCH)):
            _write(connection, lesson, batch, model.read(connection, batch))
        about = {"attribute": lesson.attribute, "id": lesson.id, "about": lesson.model_dump_json()}
        put(connection, t.lessons, model=model.saved(), **about)
        if isinstance(model.classifier, GlobalSvm):
            _keep_supports(connection, lesson, model.classifier.supports, supports)
        sweep(connection)
        return connection.scalar(select(func.count()).select_from(t.taught).filter_by(lesson=lesson.id)) or 0


def sweep(connection: Connection) -> None:
    """Delete what belongs to lessons that were replaced, removed or interrupted."""
    for table in (t.taught, t.supports):
        drop(connection, table, table.c.lesson.not_in(select(t.lessons.c.id)))


def _keep_supports(connection: Connection, lesson: Lesson, vectors: Floats, origins: Sequence[Origin]) -> None:
    erased = set(
        connection.scalars(
            select(t.erasures.c.sighting).where(
                t.erasures.c.sighting.in_([origin.sighting for origin in origins if origin.sighting])
            )
        )
    )
    for place, (vector, origin) in enumerate(zip(vectors.astype(SUPPORT), origins, strict=True)):
        if origin.sighting not in erased:
            put(connection, t.supports, lesson=lesson.id, place=place, vector=vector.tobytes(), **vars(origin))


def _numbers(connection: Connection, which: ColumnElement[bool]) -> Numbers:
    return np.sort(unlisted(connection.scalar(select(func.group_concat(t.sightings.c.number)).where(which))))


def _write(connection: Connection, lesson: Lesson, numbers: Numbers, probabilities: Floats) -> None:
    """What cannot be judged has no row, and nor has a sighting that was erased a moment ago."""
    alive = np.isin(numbers, _numbers(connection, t.sightings.c.number.in_(listed(numbers))))
    known = alive & ~np.isnan(probabilities[:, 0])
    drop(connection, t.taught, t.taught.c.lesson == lesson.id, t.taught.c.sighting.in_(listed(numbers)))
    codes = np.frombuffer(pack_probabilities(probabilities[known]), np.uint8).reshape(-1, probabilities.shape[1])
    pairs = zip(numbers[known].tolist(), map(bytes, codes), strict=True)
    if rows := [{"sighting": number, "lesson": lesson.id, "probabilities": packed} for number, packed in pairs]:
        connection.execute(t.taught.insert(), rows)

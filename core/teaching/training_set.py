"""Gathers examples, from pictures and from labelled sightings, into what a method learns from."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from sqlalchemy import Connection

from passerby.core.registry import Registry
from passerby.core.sdk import Floats, Image, Part
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.teaching.applying import Origin
from passerby.core.teaching.examples import Example
from passerby.core.teaching.features import Features, Shape, stored_faces, stored_features, stored_widths
from passerby.core.teaching.pictures import ReadExample

PARTS: tuple[Part, ...] = ("person", "head", "face", "torso", "legs", "scene")


@dataclass(frozen=True)
class TrainingSet:
    """One row for each example."""

    features: Floats
    values: list[str]
    people: list[Hashable]
    origins: list[Origin]
    faces: list[Image | None]

    def only(self, kept: Mask) -> "TrainingSet":
        lists = {name: list(compress(rows, kept)) for name, rows in vars(self).items() if name != "features"}
        return TrainingSet(self.features[kept], **lists)


def probe_shape(connection: Connection, registry: Registry, pictures: Sequence[ReadExample], numbers: Numbers) -> Shape:
    """All the plugins' columns, and whichever vectors the examples have from the plugin that free text uses."""
    plugins, encoder = registry.active_describers, registry.encoder
    widths = dict(stored_widths(connection, encoder, numbers))
    for readings in (picture.readings for picture in pictures):
        widths |= {part: len(readings[f"{encoder}/{part}"]) for part in PARTS if f"{encoder}/{part}" in readings}
    width = max(widths.values(), default=0)
    columns = [column for attribute in registry.attributes.values() for column in attribute.columns]
    return Shape(list(plugins), columns, encoder, [part for part in PARTS if widths.get(part) == width], width)


def of_sightings(
    connection: Connection, shape: Shape, numbers: Numbers, values: list[str], *, faces: bool
) -> TrainingSet:
    origins = [Origin(sighting=number) for number in numbers.tolist()]
    found = stored_faces(connection, numbers) if faces else [None] * len(numbers)
    return TrainingSet(stored_features(connection, shape, numbers), values, list(origins), origins, list(found))


def of_pictures(registry: Registry, shape: Shape, pictures: Sequence[tuple[Example, ReadExample]]) -> TrainingSet:
    features = Features(shape, len(pictures))
    for plugin in shape.plugins if pictures and shape.columns else ():
        schema = registry.describers[plugin].schema
        columns = [column for column in schema.columns if column.partition("=")[0] in registry.attributes]
        codes = np.array([studied.readings[plugin] for _, studied in pictures])
        features.add_probabilities(np.arange(len(pictures)), columns, codes)
    for part in shape.parts:
        vectors = [studied.readings.get(f"{shape.encoder}/{part}") for _, studied in pictures]
        rows = np.flatnonzero([vector is not None for vector in vectors])
        features.add_vectors(rows, part, b"".join(vector.tobytes() for vector in vectors if vector is not None))
    return TrainingSet(
        features.matrix,
        [example.label for example, _ in pictures],
        [example.person or studied.fingerprint for example, studied in pictures],
        [Origin(fingerprint=studied.fingerprint) for _, studied in pictures],
        [studied.face for _, studied in pictures],
    )


def joined(one: TrainingSet, other: TrainingSet) -> TrainingSet:
    lists = {name: rows + getattr(other, name) for name, rows in vars(one).items() if name != "features"}
    return TrainingSet(np.vstack([one.features, other.features]), **lists)

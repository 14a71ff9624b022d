"""What a lesson reads of a sighting: its stored vectors and probabilities, or its aligned face."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Float, func, select

from passerby.core.sdk import Floats, Image, Part
from passerby.core.sdk.arrays import Numbers
from passerby.core.store import tables as t
from passerby.core.store.bulk import listed
from passerby.core.store.events import Viewed
from passerby.core.store.packing import LOG_ODDS

SMALLEST_FACE_PX = 20
"""A narrower face has no pixels to tell its regions apart."""
LOG_ODDS_OF_CODE = np.append(LOG_ODDS, np.nan).astype(np.float32)


@dataclass(frozen=True)
class Shape:
    """The features of one sighting: the log-odds of each column, and then each vector."""

    plugins: Sequence[str]
    """Where several give a column, the first that knows counts."""
    columns: Sequence[str]
    encoder: str = ""
    """The plugin whose vectors are read."""
    parts: Sequence[Part] = ()
    width: int = 0

    def span(self, part: Part) -> slice:
        start = len(self.columns) + self.width * self.parts.index(part)
        return slice(start, start + self.width)

    def places(self, columns: Sequence[str]) -> list[int]:
        return [self.columns.index(column) for column in columns]


class Features:
    """Fills a matrix of sightings x features, in which NaN stands for what was not seen."""

    def __init__(self, shape: Shape, count: int) -> None:
        self._shape = shape
        self.matrix = np.full((count, len(shape.columns) + shape.width * len(shape.parts)), np.nan, np.float32)

    def add_probabilities(self, rows: Numbers, columns: Sequence[str], codes: NDArray[np.uint8]) -> None:
        """To be called in the order of the plugins."""
        wanted = {column: place for place, column in enumerate(self._shape.columns)}
        shared = [place for place, column in enumerate(columns) if column in wanted]
        cells = np.ix_(rows, np.array([wanted[columns[place]] for place in shared], np.int64))
        known = self.matrix[cells]
        self.matrix[cells] = np.where(np.isnan(known), LOG_ODDS_OF_CODE[codes[:, shared]], known)

    def add_vectors(self, rows: Numbers, part: Part, packed: bytes) -> None:
        vectors = np.frombuffer(packed, np.int8).reshape(len(rows), self._shape.width).astype(np.float32)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        self.matrix[rows, self._shape.span(part)] = vectors


def stored_widths(connection: Connection, plugin: str, numbers: Numbers) -> Mapping[Part, int]:
    """The parts that some of the sightings have vectors of, and the width of the newest."""
    vector = t.vectors.c
    wanted = select(vector.part, func.length(t.blobs.c.data)).join_from(
        t.vectors, t.blobs, t.blobs.c.key == vector.blob
    )
    wanted = wanted.where(vector.sighting.in_(listed(numbers)), vector.plugin == plugin).order_by(vector.sighting)
    return {row[0]: row[1] for row in connection.execute(wanted)}


def stored_features(connection: Connection, shape: Shape, numbers: Numbers) -> Floats:
    """The numbers ascend."""
    features, row = Features(shape, len(numbers)), t.descriptions.c
    for plugin in shape.plugins:
        wanted = select(row.layout, row.sighting, row.probabilities)
        found = connection.execute(wanted.where(row.sighting.in_(listed(numbers)), row.plugin == plugin)).all()
        for layout in {description[0] for description in found}:
            columns = connection.execute(select(t.layouts.c.columns).filter_by(id=layout)).scalar_one()
            _, described, packed = zip(*(each for each in found if each[0] == layout), strict=True)
            codes = np.frombuffer(b"".join(packed), np.uint8).reshape(len(described), len(columns))
            features.add_probabilities(np.searchsorted(numbers, described), columns, codes)
    vector, blob = t.vectors.c, t.blobs.c
    vectors = select(vector.sighting, blob.data).join_from(t.vectors, t.blobs, blob.key == vector.blob)
    vectors = vectors.where(vector.sighting.in_(listed(numbers)), vector.plugin == shape.encoder)
    for part in shape.parts:
        if rows := connection.execute(vectors.where(vector.part == part, func.length(blob.data) == shape.width)).all():
            sightings, packed = zip(*rows, strict=True)
            features.add_vectors(np.searchsorted(numbers, sightings), part, b"".join(packed))
    return features.matrix


def stored_faces(connection: Connection, numbers: Numbers) -> list[Image | None]:
    """The largest aligned face of each sighting."""
    face = func.json_extract(t.events.c.data, "$.face")
    face_px = func.json_extract(t.events.c.data, "$.face_px", type_=Float)
    views = select(face).where(t.events.c.sighting == t.sightings.c.id, t.events.c.type == Viewed.type)
    best = views.where(face_px >= SMALLEST_FACE_PX).order_by(face_px.desc()).limit(1).correlate(t.sightings)
    wanted = select(t.sightings.c.number, t.blobs.c.data)
    wanted = wanted.join_from(t.sightings, t.blobs, t.blobs.c.key == best.scalar_subquery())
    found = connection.execute(wanted.where(t.sightings.c.number.in_(listed(numbers))))
    faces = {number: cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for number, jpeg in found}
    return [faces.get(number) for number in numbers.tolist()]

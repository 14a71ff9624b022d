"""What a lesson reads of a sighting: its stored vectors and probabilities, or its aligned face."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from passerby.core.sdk import Floats, Image, Part
from passerby.core.sdk.arrays import Codes, Numbers
from passerby.core.search.index.columns import fill_codes
from passerby.core.store.packing import LOG_ODDS, UNKNOWN
from passerby.core.store.queries.bulk import Encoder
from passerby.core.store.store import Store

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
    model: str | None = None
    """A pattern for that plugin's models. Any other's vectors count as not seen."""

    def span(self, part: Part) -> slice:
        start = len(self.columns) + self.width * self.parts.index(part)
        return slice(start, start + self.width)

    def places(self, columns: Sequence[str]) -> list[int]:
        return [self.columns.index(column) for column in columns]


def features_of(
    shape: Shape,
    numbers: Numbers,
    blocks: Iterable[tuple[Sequence[str], Numbers, Codes]],
    vectors: Callable[[Part], Floats],
) -> Floats:
    """Sightings x features, in which NaN stands for what was not seen."""
    codes = np.full((len(shape.columns), len(numbers)), UNKNOWN, np.uint8)
    fill_codes(codes, {column: place for place, column in enumerate(shape.columns)}, numbers, blocks)
    return np.hstack([LOG_ODDS_OF_CODE[codes.T], *map(vectors, shape.parts)])


def stored_features(store: Store, shape: Shape, numbers: Numbers) -> Floats:
    """The numbers ascend."""
    vectors = partial(store.bulk.vectors, Encoder(shape.encoder, shape.model), numbers=numbers, width=shape.width)
    return features_of(shape, numbers, store.bulk.descriptions(numbers, shape.plugins), vectors)


def stored_faces(store: Store, numbers: Numbers) -> list[Image | None]:
    """The largest aligned face of each sighting."""
    sightings = store.sightings
    faces = {
        number: sightings.largest_face(row.id, SMALLEST_FACE_PX) for number, row in sightings.passes(numbers).items()
    }
    return [sightings.image(faces.get(number)) for number in numbers.tolist()]

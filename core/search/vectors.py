"""Compares stored vectors with words or with each other. It is told which sightings, so filters always come first."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import numpy as np
from sqlalchemy import func, select

from passerby.core.errors import UsageError
from passerby.core.sdk import Describer, Floats, Part, TextEncoder
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.vector_sketches import BITS, Sketches
from passerby.core.store import tables
from passerby.core.store.bulk import listed, unlisted
from passerby.core.store.packing import pack_vector
from passerby.core.store.store import Store

CACHED_TEXTS = 1024
READERS, BATCH = 4, 256
"""A shortlist lies all over the store, and a disk answers several requests at once."""


class Vectors:
    """Only one plugin's vectors are used, since those of different models cannot be compared."""

    def __init__(self, store: Store, describers: Mapping[str, Describer]) -> None:
        self._store = store
        encoders = {name: plugin for name, plugin in describers.items() if isinstance(plugin, TextEncoder)}
        self._plugin = next(iter(encoders or describers), "")
        self._encoder = encoders.get(self._plugin)
        self.embed = lru_cache(CACHED_TEXTS)(lambda sentence: self._text_encoder(sentence).embed(sentence))
        self.probe = lru_cache(CACHED_TEXTS)(lambda phrase: self._text_encoder(phrase).probe(phrase))
        self._sketches: dict[tuple[Part, int], Sketches] = {}

    def sketches(self, part: Part, size: int) -> Sketches:
        fresh = Sketches(self._store, self._plugin, part, size, partial(self.load, part, size=size))
        return self._sketches.setdefault((part, size), fresh)

    def prepare(self) -> Iterator[None]:
        """Save in small steps the sketches that searches would have to make."""
        vector = tables.vectors.c
        newest = select(func.length(tables.blobs.c.data)).join(tables.vectors, tables.blobs.c.key == vector.blob)
        newest = newest.where(vector.plugin == self._plugin).order_by(vector.sighting.desc()).limit(1)
        for part in BITS:
            with self._store.read() as connection:
                size = connection.scalar(newest.where(vector.part == part))
            if size:
                yield from self.sketches(part, size).complete()

    def cosines(self, vector: Floats, part: Part, numbers: Numbers) -> Floats:
        """To each of the sightings, whose numbers ascend; NaN for one that lacks the part."""
        distance = func.vec_distance_cosine(func.vec_int8(tables.blobs.c.data), func.vec_int8(pack_vector(vector)))
        both = func.group_concat(tables.vectors.c.sighting), func.group_concat(func.coalesce(distance, 1))
        cosines = np.full(len(numbers), np.nan, np.float32)

        def compare(batch: Numbers) -> None:
            ((sightings, distances),) = self._read(both, part, batch, len(vector))
            cosines[np.searchsorted(numbers, unlisted(sightings))] = 1 - np.fromstring(distances or "", sep=",")

        if len(numbers) <= BATCH:
            compare(numbers)
        else:
            with ThreadPoolExecutor(READERS) as readers:
                list(readers.map(compare, np.array_split(numbers, 1 + len(numbers) // BATCH)))
        return cosines

    def load(self, part: Part, numbers: Numbers, size: int | None = None) -> Floats:
        """Unit vectors of a few sightings, whose numbers ascend; NaN for one that lacks the part."""
        found = self._read((tables.vectors.c.sighting, tables.blobs.c.data), part, numbers, size)
        if not found:
            return np.full((len(numbers), size or 1), np.nan, np.float32)
        # After a change of model, the latest sightings have the size that counts.
        size = len(max(found)[1])
        sightings, packed = zip(*(row for row in found if len(row[1]) == size), strict=True)
        block = np.frombuffer(b"".join(packed), np.int8).reshape(-1, size).astype(np.float32)
        vectors = np.full((len(numbers), size), np.nan, np.float32)
        block /= np.sqrt(np.einsum("ij,ij->i", block, block))[:, None]
        vectors[np.searchsorted(numbers, sightings)] = block
        return vectors

    def _read(self, what: Sequence[Any], part: Part, numbers: Numbers, size: int | None) -> list[tuple[Any, Any]]:
        vector, blob = tables.vectors.c, tables.blobs.c
        wanted = select(*what).join_from(tables.vectors, tables.blobs, blob.key == vector.blob)
        wanted = wanted.where(vector.sighting.in_(listed(numbers)), vector.plugin == self._plugin, vector.part == part)
        if size is not None:
            wanted = wanted.where(func.length(blob.data) == size)
        with self._store.read() as connection:
            return list(map(tuple, connection.execute(wanted).all()))

    def _text_encoder(self, text: str) -> TextEncoder:
        if self._encoder is None:
            raise UsageError(
                f"{text!r} needs a free-text search, which no attribute plugin in use offers. "
                "Leave those words out, or add one that does to the `attributes` setting."
            )
        return self._encoder

"""Reads sightings' times, cameras and probabilities from the tables, as columns."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from passerby.core.registry import Registry
from passerby.core.sdk.arrays import Codes, Numbers
from passerby.core.search.index.snapshot import Arrays, IndexSnapshot, by_block
from passerby.core.search.lessons import Lesson
from passerby.core.store import tables as t
from passerby.core.store.packing import UNKNOWN
from passerby.core.store.queries.lessons import SHEET
from passerby.core.store.store import Store

SPANS = "columns"


class Columns:
    """Where several plugins give one column, the first that knows counts. Lessons come before them all.

    Each attribute and each lesson has a sheet of its own in the snapshot, which a change to another leaves as it is.
    """

    def __init__(self, store: Store, registry: Registry) -> None:
        self._store, self._plugins = store, list(registry.active_describers)
        self._offered = {name: attribute.columns for name, attribute in registry.attributes.items()}
        names = {
            x: {each.name for each in plugin.schema.attributes} for x, plugin in registry.active_describers.items()
        }
        recipes = {
            f"attribute {name}": (columns, [plugin for plugin in names if name in names[plugin]])
            for name, columns in self._offered.items()
        }
        self._snapshot = IndexSnapshot(store, {SPANS: None, **recipes}, self._sheets)

    def of_attributes(self, lessons: Sequence[Lesson]) -> dict[str, tuple[str, ...]]:
        columns = dict(self._offered)
        for new in (lesson for lesson in lessons if not lesson.adapts):
            columns[new.attribute] = tuple(dict.fromkeys([*columns.get(new.attribute, ()), *new.columns]))
        return columns

    def spans(self, numbers: Numbers) -> Arrays:
        """The arrays of a `Table` but `period`. `camera` counts in `cameras`, a list of names in JSON."""
        cameras = list[str]()
        start_us, end_us = np.zeros((2, len(numbers)), np.int64)
        present, camera = np.zeros(len(numbers), np.bool_), np.zeros(len(numbers), np.int32)
        for name, (found, *values) in self._store.bulk.spans(numbers):
            rows = np.searchsorted(numbers, found)
            start_us[rows], end_us[rows], present[rows] = values
            camera[rows] = len(cameras)
            cameras.append(name)
        arrays = {"number": numbers, "present": present, "start_us": start_us, "end_us": end_us}
        # One that was erased has no camera, and counts as the first.
        return arrays | {"camera": camera, "cameras": np.frombuffer(json.dumps(cameras or [""]).encode(), np.uint8)}

    def codes(self, numbers: Numbers, columns: Iterable[str], lessons: Sequence[Lesson]) -> dict[str, Codes]:
        places, bulk = {name: place for place, name in enumerate(columns)}, self._store.bulk
        codes = np.full((len(places), len(numbers)), UNKNOWN, np.uint8)
        if places:
            with self._store.read():
                taught = [(x.columns, *bulk.taught(numbers, x.id, len(x.values))) for x in lessons]
                fill_codes(codes, places, numbers, [*taught, *bulk.descriptions(numbers, self._plugins)])
        return dict(zip(places, codes, strict=True))

    def saved_spans(self) -> Iterator[Arrays]:
        """Like `spans`, of every block."""
        return self._snapshot.each(SPANS, list(self._store.bulk.blocks()))

    def load(self, attribute: str, lessons: Sequence[Lesson], numbers: Numbers, into: Mapping[str, Codes]) -> None:
        """Like `codes`, for one attribute of very many sightings, from the snapshot."""
        layers = [
            (x.columns, SHEET + x.id, lesson_snapshot(self._store, x)) for x in lessons if x.attribute == attribute
        ]
        if attribute in self._offered:
            layers.insert(0, (list(self._offered[attribute]), f"attribute {attribute}", self._snapshot))
        for column in into.values():
            column[: len(numbers)] = UNKNOWN
        spans = by_block(numbers)
        for layer, (columns, sheet, snapshot) in enumerate(layers):
            for (block, span), arrays in zip(spans.items(), snapshot.each(sheet, list(spans)), strict=True):
                offsets, is_there = numbers[span] - block * t.BLOCK, np.unpackbits(arrays["offsets"]).view(np.bool_)
                codes, is_kept = arrays["codes"], is_there[offsets]
                if codes.shape[1] != len(offsets) or not is_kept.all():  # Some have been erased, or added.
                    padded = np.pad(codes, ((0, 0), (1, 0)), constant_values=UNKNOWN)
                    codes = padded[:, is_there.cumsum()[offsets] * is_kept]
                for name, row in zip(columns, codes, strict=True):
                    if name in into:
                        into[name][span] = np.where(row == UNKNOWN, into[name][span], row) if layer else row

    def complete(self, lessons: Sequence[Lesson]) -> Iterator[None]:
        for snapshot in (self._snapshot, *(lesson_snapshot(self._store, lesson) for lesson in lessons)):
            yield from snapshot.complete()

    def _sheets(self, numbers: Numbers) -> dict[str, Arrays]:
        with self._store.read():
            spans, codes = self.spans(numbers), self.codes(numbers, sum(self._offered.values(), ()), [])
        offsets = _offsets(numbers)
        return {SPANS: spans} | {
            f"attribute {name}": {"offsets": offsets, "codes": np.array([codes[column] for column in columns])}
            for name, columns in self._offered.items()
        }


def lesson_snapshot(store: Store, lesson: Lesson) -> IndexSnapshot:
    return IndexSnapshot.of_one(store, SHEET + lesson.id, None, partial(_taught, store, lesson))


def _taught(store: Store, lesson: Lesson, numbers: Numbers) -> Arrays:
    codes = np.full((len(lesson.values), len(numbers)), UNKNOWN, np.uint8)
    judged, block = store.bulk.taught(numbers, lesson.id, len(lesson.values))
    codes[:, numbers.searchsorted(judged)] = block.T
    return {"offsets": _offsets(numbers), "codes": codes}


def _offsets(numbers: Numbers) -> Codes:
    """A bit for each number of their block."""
    is_there = np.zeros(t.BLOCK, np.bool_)
    is_there[numbers % t.BLOCK] = True
    return np.packbits(is_there)


def fill_codes(
    codes: Codes, places: Mapping[str, int], numbers: Numbers, blocks: Iterable[tuple[Sequence[str], Numbers, Codes]]
) -> None:
    """Into columns x sightings. Of the blocks, as `Bulk.descriptions` gives them, the first that knows counts."""
    for names, described, block in blocks:
        known = [at for at, name in enumerate(names) if name in places]
        cells = np.ix_(np.array([places[names[at]] for at in known], np.intp), numbers.searchsorted(described))
        earlier = codes[cells]
        codes[cells] = np.where(earlier == UNKNOWN, block.T[known], earlier)

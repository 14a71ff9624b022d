"""Writes a new analysis of a file, without recording anyone who was erased, or a second time anyone who was kept.

Tracks are compared whole, so batches wait until nobody is in view. That is so at every checkpoint.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from passerby.core.errors import SourceError
from passerby.core.geometry import Look, iou
from passerby.core.imports.progress import Summary
from passerby.core.ingest.describe import Batch
from passerby.core.ingest.writer import SightingWriter
from passerby.core.store import events as e
from passerby.core.store.packing import LOOK
from passerby.core.store.queries.base import Record
from passerby.core.store.queries.erased_spans import EVERYONE, NOBODY, track_name
from passerby.core.store.queries.joins import EDGE_US

SAME_IOU = 0.5


class Rerun:
    """It is also that of a first analysis, whose batches never wait."""

    def __init__(self, writer: SightingWriter, started: e.FeedStarted, kept: Sequence[Record], summary: Summary):
        self._writer, self._store, self._started, self._summary = writer, writer.store, started, summary
        self._rows, self._kept, self._compares = kept, dict[str, list[Look]](), False
        self._waiting = list[Batch]()

    async def __aenter__(self) -> Self:
        self._compares = await asyncio.to_thread(self._load)
        self._summary.sightings += len(self._kept)
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """What could be read of a file that is cut short counts."""
        if kind is None or issubclass(kind, SourceError):
            await self._flush()

    async def write(self, batch: Batch) -> None:
        self._waiting.append(batch)
        if not (self._compares and batch.is_anyone_in_view):
            await self._flush()

    def _load(self) -> bool:
        self._kept = {row.id: looks for row in self._rows if (looks := self._store.sightings.looks(row.number))}
        return bool(self._kept or self._store.erased_spans.barring(self._started.feed))

    async def _flush(self) -> None:
        batches, self._waiting = self._waiting, []
        gained = await self._store.disk_space.wait_for(lambda: self._write(batches)) if batches else 0
        self._summary.sightings += gained

    def _write(self, batches: list[Batch]) -> int:
        events = [event for batch in batches for event in batch.events]
        new = {event.sighting for event in events if isinstance(event, e.TrackStarted)}
        with self._store.write():
            dropped, heirs = self._settle(events) if self._compares and new else (set(), {})
            for batch in batches:
                kept = [x for x in batch.events if not (isinstance(x, e.SightingEvent) and x.sighting in dropped)]
                self._writer.write(self._started.feed, replace(batch, events=kept))
            for heir, old in heirs.items():
                self._store.reanalysis.replace(old, heir)
        return len(new - dropped) - len(heirs)

    def _settle(self, events: list[e.Event]) -> tuple[set[str], dict[str, Record]]:
        """The new tracks to leave out, and those that take the place of a kept sighting because they are longer."""
        tracks = defaultdict[str, list[Look]](list)
        for event in events:
            if isinstance(event, e.Detected):
                tracks[event.sighting] += [Look(*look) for look in event.looks]
        shown = {event.sighting for event in events if isinstance(event, e.Viewed)}
        (named, doubtful), twins = self._erased(tracks), self._twins(tracks)
        dropped, heirs = named | doubtful, dict[str, Record]()
        for new, looks in tracks.items():
            olds = [] if new in named else twins[new]
            moments_us = [self._kept[old.id][end].at_us for old in olds for end in (0, -1)]
            is_longer = (
                not olds or looks[0].at_us + EDGE_US < min(moments_us) or looks[-1].at_us - EDGE_US > max(moments_us)
            )
            if new in dropped:
                if is_longer:
                    span = {"since_offset_us": looks[0].at_us, "until_offset_us": looks[-1].at_us}
                    bars = self._name(looks) if new in named else NOBODY
                    self._store.append([e.FeedBlanked(feed=self._started.feed, bars=bars, **span)])
            elif olds and not (is_longer and new in shown):
                dropped.add(new)
            elif len(olds) == 1 and olds[0] not in heirs.values():
                heirs[new] = olds[0]
        return dropped, heirs

    def _erased(self, tracks: dict[str, list[Look]]) -> tuple[set[str], set[str]]:
        """Those that are an erased track found in the same way, and those that cannot be told from one."""
        named, doubtful = set[str](), set[str]()
        for blank in self._store.erased_spans.barring(self._started.feed):
            there = {new for new, looks in tracks.items() if blank.overlaps(looks[0].at_us, looks[-1].at_us)}
            same = {new for new in there if blank.bars != EVERYONE and self._name(tracks[new]) == blank.bars}
            named |= same
            if not any(tracks[new][-1].at_us >= blank.until_offset_us for new in same):
                doubtful |= there
        return named, doubtful

    def _twins(self, tracks: dict[str, list[Look]]) -> dict[str, list[Record]]:
        """For each track, the kept sightings that it repeats. At any moment, one has a single twin."""
        twins = defaultdict[str, list[Record]](list)
        for old, path in self._kept.items():
            fits, taken = {new: _fit(path, looks) for new, looks in tracks.items()}, list[list[Look]]()
            for new in sorted(fits, key=fits.__getitem__, reverse=True):
                is_free = all(_shared_us(tracks[new], other) < 0 for other in taken)
                if fits[new] >= SAME_IOU and is_free and (row := self._store.sightings.get(id=old)):
                    twins[new].append(row)
                    taken.append(tracks[new])
        return twins

    def _name(self, looks: list[Look]) -> str:
        first = looks[0].at_us, looks[0].frame, looks[0].box_xyxy
        return track_name(np.array([first], LOOK).tobytes(), self._started.detector)


def _shared_us(a: list[Look], b: list[Look]) -> int:
    return min(a[-1].at_us, b[-1].at_us) - max(a[0].at_us, b[0].at_us)


def _fit(old: list[Look], new: list[Look]) -> float:
    """The median overlap of their boxes, if they are in view together for half of the shorter one's time."""
    if 2 * _shared_us(old, new) < min(_shared_us(old, old), _shared_us(new, new)):
        return 0
    dense, sparse = sorted((old, new), key=lambda looks: looks[0].at_us - looks[-1].at_us)
    together = [look for look in sparse if dense[0].at_us <= look.at_us <= dense[-1].at_us]
    moments_us, sides = [look.at_us for look in dense], np.array([look.box_xyxy for look in dense]).T
    boxes = np.array([np.interp([look.at_us for look in together], moments_us, side) for side in sides]).T
    return float(np.median([iou(look.box_xyxy, tuple(box)) for look, box in zip(together, boxes, strict=True)] or 0))

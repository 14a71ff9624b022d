"""Cuts the footage of a pass, and that before and after it, into parts that are quick to make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from passerby.core.geometry import Look
from passerby.core.media.cutting import length_us
from passerby.core.media.footage import MARGIN_US, PREVIEW, Cut, Footage, feed_of, read_footage
from passerby.core.sdk import Feed
from passerby.core.store.store import Store

REACH_US = 600_000_000
MOST_FILES_BEYOND = 6
BEYOND_PART_US = 15_000_000
SHORTEST_PART_US = 500_000
"""A shorter one might hold no frame."""


@dataclass(frozen=True)
class FootagePart:
    feed: Feed
    cut: Cut
    is_pass: bool
    """Whether it shows the pass itself or its margins."""
    looks: Sequence[Look] = ()

    @property
    def start_us(self) -> int:
        return self.feed.start_us + self.cut.since_us


def parts_of(store: Store, footage: Footage) -> list[FootagePart]:
    """In order. They go on into the camera's adjoining files, and stop short of time in which someone was erased."""
    if not footage.has_video:
        return []
    with store.read():
        pieces = [read_footage(store, row) for row in store.sightings.pieces(footage.number)]
        own: list[FootagePart] = []
        for piece in pieces:  # Several may lie in one file.
            shown_us = own[-1].cut.until_us if own and own[-1].feed == piece.feed else 0
            own += _of_pass(store, piece, shown_us)
        before = list(_beyond(store, pieces[0], own[0].cut.since_us, -1))
        return [*before[::-1], *own, *_beyond(store, pieces[-1], own[-1].cut.until_us, 1)]


def _of_pass(store: Store, piece: Footage, shown_us: int) -> Iterator[FootagePart]:
    first_us, last_us = _extent_us(store, piece, piece.feed_id)
    since_us = max(piece.first_offset_us - MARGIN_US, first_us, shown_us)
    # The analysis may not have recorded its coverage as far as the pass yet.
    last_us = last_us if piece.clip else max(last_us, piece.last_offset_us)
    until_us = max(min(piece.last_offset_us + MARGIN_US, last_us), since_us + 1)
    looks = store.sightings.looks(piece.number)
    for begin_us, end_us in _steps(since_us, until_us, PREVIEW.longest_us):
        inside = [at for at, look in enumerate(looks) if begin_us <= look.at_us <= end_us] or [0, len(looks)]
        cut = Cut(begin_us, end_us, PREVIEW, piece.turn)
        yield FootagePart(piece.feed, cut, True, looks[max(inside[0] - 1, 0) : inside[-1] + 2])


def _beyond(store: Store, piece: Footage, edge_us: int, way: int) -> Iterator[FootagePart]:
    """Outward from the pass: with a `way` of 1 after it, and of -1 before it."""
    feed_id, feed, left_us, end = piece.feed_id, piece.feed, REACH_US, way > 0
    for _ in range(1 + MOST_FILES_BEYOND):
        room_us = way * (_extent_us(store, piece, feed_id)[end] - edge_us)
        erased = [(each.since_offset_us, each.until_offset_us) for each in store.erased_spans.barring(feed_id)]
        free_us = [max(way * (span[not end] - edge_us), 0) for span in erased if way * (span[end] - edge_us) > 0]
        taken_us = min(room_us, left_us, *free_us)
        for near_us, far_us in _steps(0, taken_us, BEYOND_PART_US) if taken_us >= SHORTEST_PART_US else ():
            since_us, until_us = sorted((edge_us + way * near_us, edge_us + way * far_us))
            yield FootagePart(feed, replace(piece.cut(PREVIEW), since_us=since_us, until_us=until_us), False)
        following = [pair[end].feed for pair in store.joins.seams(feed_id) if pair[not end].feed == feed_id]
        if taken_us < room_us or not following:
            return
        feed_id, left_us = following[0], left_us - taken_us
        feed, edge_us = feed_of(store, store.feeds.find(id=feed_id)[0]), _extent_us(store, piece, feed_id)[not end]


def _extent_us(store: Store, piece: Footage, feed_id: str) -> tuple[int, int]:
    """Of the pictures that there are: a live sighting's clip, or as much of a file as was analysed."""
    if video := store.sightings.blob(piece.clip):
        return piece.clip_offset_us, piece.clip_offset_us + length_us(video)
    row = store.feeds.find(id=feed_id)[0]
    return 0, (row.last_us or row.start_us) - row.start_us


def _steps(since_us: int, until_us: int, step_us: int) -> Iterator[tuple[int, int]]:
    return pairwise([since_us, *range(since_us + step_us, until_us - SHORTEST_PART_US, step_us), until_us])

"""Makes one sighting of a person who crosses from one of a camera's files into the next.

Each piece keeps its own feed, path and views, so that any file can be indexed again or exported by itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, func, or_, select

from passerby.core.pipeline.boxes import iou
from passerby.core.pipeline.steps import Look
from passerby.core.sdk.arrays import Box
from passerby.core.store import tables as t
from passerby.core.store.events import Joined
from passerby.core.store.store import Writer
from passerby.core.store.tracks import looks

Piece: TypeAlias = Row[Any]
"""A row of `sightings`."""

SEAM_US = 2_000_000
"""Files this near each other are taken to meet, since their names give whole seconds."""
EDGE_US = 1_500_000
"""How far from its file's edge a piece may end or begin."""
PACE_US = 1_000_000
LEAST_IOU = 0.3
CLEAR_LEAD = 1.3
"""Mixing two people is worse than splitting one, so a match must beat every rival by this factor."""


@dataclass(frozen=True)
class Segment:
    feed: str
    start_us: int
    end_us: int


def join_segments(writer: Writer, feed: str) -> int:
    """Join a finished recording's sightings to those of the files before and after it. Gives the number of joins."""
    joins = 0
    if not _pieces(writer.connection, t.sightings.c.feed == feed):
        return joins
    for earlier, later in _seams(writer.connection, feed):
        for pair in _crossings(writer.connection, earlier, later):
            wholes = select(t.sightings.c.whole).where(t.sightings.c.number.in_(pair))
            pieces = _pieces(writer.connection, or_(t.sightings.c.number.in_(pair), t.sightings.c.whole.in_(wholes)))
            # The file on the other side of the seam may have made the same join.
            if len({piece.whole or piece.number for piece in pieces}) > 1:
                _group(writer, pieces)
                joins += 1
    return joins


def part_segments(writer: Writer, feed: str) -> None:
    """Undo a recording's joins. What lay before it stays one sighting, and so does what lay after it."""
    row = t.sightings.c
    for whole in writer.connection.scalars(select(row.whole).where(row.feed == feed, row.whole.is_not(None))).all():
        pieces = _pieces(writer.connection, row.whole == whole)
        place = [piece.feed for piece in pieces].index(feed)
        for run in filter(None, (pieces[:place], pieces[place : place + 1], pieces[place + 1 :])):
            _group(writer, run)


def _pieces(connection: Connection, *conditions: ColumnElement[bool]) -> Sequence[Piece]:
    return connection.execute(select(t.sightings).where(*conditions).order_by("start_us")).all()


def _group(writer: Writer, pieces: Sequence[Piece]) -> None:
    """The piece with the best view stands for them all."""
    best = max(pieces, key=lambda piece: piece.view_quality or 0)
    for piece in pieces:
        whole = best.number if pieces[1:] else None
        lead_us = piece.start_us - pieces[0].start_us if piece is best else 0
        trail_us = max(other.end_us for other in pieces) - piece.end_us if piece is best else 0
        if (whole, lead_us, trail_us) != (piece.whole, piece.lead_us, piece.trail_us):
            writer.append([Joined(sighting=piece.id, whole=whole, lead_us=lead_us, trail_us=trail_us)])


def _seams(connection: Connection, feed: str) -> Iterator[tuple[Segment, Segment]]:
    row, until_us = t.feeds.c, t.coverage.c.until_us
    recordings = select(row.id, row.start_us, func.max(until_us)).join(t.coverage, t.coverage.c.feed == row.id)
    recordings = recordings.where(row.kind == "recording", row.finished).group_by(row.id)
    for this in [Segment(*found) for found in connection.execute(recordings.where(row.id == feed))]:
        camera = select(row.camera).where(row.id == feed).correlate(None).scalar_subquery()
        near = recordings.where(t.coverage.c.camera == camera, until_us >= this.start_us - SEAM_US)
        others = [Segment(*found) for found in connection.execute(near.where(row.start_us <= this.end_us + SEAM_US))]
        for pairs in ([(other, this) for other in others], [(this, other) for other in others]):
            meeting = [(a, b) for a, b in pairs if a.start_us < b.start_us and abs(b.start_us - a.end_us) <= SEAM_US]
            # Two files that both follow on, such as a camera's two streams, leave it open which one continues.
            if len(meeting) == 1:
                yield meeting[0]


def _crossings(connection: Connection, earlier: Segment, later: Segment) -> Iterator[tuple[int, int]]:
    row = t.sightings.c
    leaving = _pieces(connection, row.feed == earlier.feed, row.end_us >= earlier.end_us - EDGE_US)
    arriving = _pieces(connection, row.feed == later.feed, row.start_us <= later.start_us + EDGE_US)
    if not leaving or not arriving:
        return
    last = [
        _place_at(looks(connection, piece.number)[::-1], earlier.end_us - earlier.start_us, piece) for piece in leaving
    ]
    first = [_place_at(looks(connection, piece.number), 0, piece) for piece in arriving]
    overlap = np.array([[iou(a, b) for b in first] for a in last])
    for a, b in np.argwhere(overlap >= LEAST_IOU):
        rivals = np.append(np.delete(overlap[a], b), np.delete(overlap[:, b], a))
        if overlap[a, b] > CLEAR_LEAD * rivals.max(initial=0):
            yield leaving[a].number, arriving[b].number


def _place_at(path: Sequence[Look], offset_us: int, piece: Piece) -> Box:
    """Where the person was at the file's edge, as fractions of the picture. `path` starts from that edge."""
    nearest = path[0]
    farthest = [look for look in path if abs(look.at_us - nearest.at_us) <= PACE_US][-1]
    box = np.array(nearest.box_xyxy)
    if farthest.at_us != nearest.at_us:
        step_xy = (box - farthest.box_xyxy).reshape(2, 2).mean(axis=0)
        box += np.tile(step_xy, 2) * (offset_us - nearest.at_us) / (nearest.at_us - farthest.at_us)
    x1, y1, x2, y2 = (box / ((piece.width, piece.height) * 2)).tolist()
    return x1, y1, x2, y2

"""Makes one sighting of a person who crosses from one of a camera's files into the next, or from one
stretch of a long file's analysis into the next.

Each piece keeps its own feed, path and views, so that any file can be indexed again or exported by itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
from sqlalchemy import func, select

from passerby.core.geometry import Look
from passerby.core.sdk import Floats
from passerby.core.sdk.video import LONGEST_STRETCH_US
from passerby.core.store import tables as t
from passerby.core.store.events import Joined
from passerby.core.store.queries.base import ROW, Condition, Queries, Record

SEAM_US = 2_000_000
"""Files this near each other are taken to meet, since their names give whole seconds."""
EDGE_US = 1_500_000
"""How far from its file's edge a piece may end or begin."""
KEYFRAME_US = 10_000_000
"""How long a stretch may wait for the keyframe at which it ends."""
PACE_US = 1_000_000
NEAR_HEIGHTS = 0.4
"""How far two pieces may lie apart at the seam, as a share of the person's height."""
CLEAR_LEAD, NOISE_HEIGHTS = 1.5, 0.08
"""Mixing two people is worse than splitting one, so a match must be clearly nearer than every rival."""


@dataclass(frozen=True)
class Segment:
    feed: str
    start_us: int
    end_us: int


class Joins(Queries):
    def join(self, feed: str) -> int:
        """Join a finished recording's sightings, within it and to the files that it meets. Gives how many joins."""
        joins = 0
        with self._store.write():
            for pair in self._pairs(feed) if self._store.sightings.get(feed=feed) else ():
                pieces = self._store.sightings.pieces(*pair)
                # The file on the other side of the seam may have made the same join.
                if len({piece.whole or piece.number for piece in pieces}) > 1:
                    self._group(pieces)
                    joins += 1
        return joins

    def part(self, feed: str) -> None:
        """Undo a recording's joins. What lay before it stays one sighting, and so does what lay after it."""
        for whole in self._values(select(ROW.whole).where(ROW.feed == feed, ROW.whole.is_not(None)).distinct()):
            for _, run in groupby(self._pieces(ROW.whole == whole), lambda piece: piece.feed == feed and piece.id):
                self._group(list(run))

    def _pieces(self, *conditions: Condition) -> Sequence[Record]:
        return self._rows(select(t.sightings).where(*conditions).order_by("start_us"))

    def _group(self, pieces: Sequence[Record]) -> None:
        """The piece with the best view stands for them all."""
        best = max(pieces, key=lambda piece: piece.view_quality or 0)
        for piece in pieces:
            if piece is not best:
                self._store.reanalysis.hand_over(piece, best.id)
            whole = best.number if pieces[1:] else None
            lead_us = piece.start_us - pieces[0].start_us if piece is best else 0
            trail_us = max(other.end_us for other in pieces) - piece.end_us if piece is best else 0
            if (whole, lead_us, trail_us) != (piece.whole, piece.lead_us, piece.trail_us):
                self._store.append([Joined(sighting=piece.id, whole=whole, lead_us=lead_us, trail_us=trail_us)])

    def seams(self, feed: str) -> Iterator[tuple[Segment, Segment]]:
        """The recordings that meet this one, in pairs of the earlier and the later."""
        row, until_us = t.feeds.c, t.coverage.c.until_us
        recordings = select(row.id, row.start_us, func.max(until_us)).join(t.coverage, t.coverage.c.feed == row.id)
        recordings = recordings.where(row.kind == "recording", row.finished).group_by(row.id)
        for this in [Segment(*found) for found in self._rows(recordings.where(row.id == feed))]:
            camera = select(row.camera).where(row.id == feed).correlate(None).scalar_subquery()
            near = recordings.where(t.coverage.c.camera == camera, until_us >= this.start_us - SEAM_US)
            others = [Segment(*found) for found in self._rows(near.where(row.start_us <= this.end_us + SEAM_US))]
            for pairs in ([(other, this) for other in others], [(this, other) for other in others]):
                meet = [(a, b) for a, b in pairs if a.start_us < b.start_us and abs(b.start_us - a.end_us) <= SEAM_US]
                # Two files that both follow on, such as a camera's two streams, leave it open which one continues.
                if len(meet) == 1:
                    yield meet[0]

    def _pairs(self, feed: str) -> Iterator[tuple[int, int]]:
        yield from self._across_stretches(feed)
        for earlier, later in self.seams(feed):
            leaving = self._pieces(ROW.feed == earlier.feed, ROW.end_us >= earlier.end_us - EDGE_US)
            arriving = self._pieces(ROW.feed == later.feed, ROW.start_us <= later.start_us + EDGE_US)
            # The later file begins where the earlier one ends, or when its name says: either may be a little off.
            ends_us = earlier.end_us - earlier.start_us, max(earlier.end_us, later.start_us) - earlier.start_us
            yield from self._crossings(leaving, arriving, ends_us, 0)

    def _across_stretches(self, feed: str) -> Iterator[tuple[int, int]]:
        """A stretch ends every track, so its end shows as a beginning that no sighting spans."""
        for row in self._store.feeds.find(id=feed, kind="recording", finished=True):
            for mark_us in range(row.start_us, row.last_us or row.start_us, LONGEST_STRETCH_US)[1:]:
                is_near = (ROW.end_us >= mark_us - EDGE_US) & (ROW.start_us <= mark_us + KEYFRAME_US + EDGE_US)
                near = self._pieces(ROW.feed == feed, is_near)
                for cut_us in sorted({x.start_us for x in near if mark_us <= x.start_us <= mark_us + KEYFRAME_US}):
                    if not any(piece.start_us < cut_us <= piece.end_us for piece in near):
                        leaving = [piece for piece in near if cut_us - EDGE_US <= piece.end_us < cut_us]
                        arriving = [piece for piece in near if cut_us <= piece.start_us <= cut_us + EDGE_US]
                        yield from self._crossings(leaving, arriving, [cut_us - row.start_us], cut_us - row.start_us)

    def _crossings(
        self, leaving: Sequence[Record], arriving: Sequence[Record], ends_us: Sequence[int], begin_us: int
    ) -> Iterator[tuple[int, int]]:
        """The seam lies at one of `ends_us` in the feed of those who leave, and at `begin_us` in that of the others."""
        if not leaving or not arriving:
            return
        last = [_EdgeMotion.of(self._store.sightings.looks(piece.number)[::-1], piece) for piece in leaving]
        first = [_EdgeMotion.of(self._store.sightings.looks(piece.number), piece) for piece in arriving]
        apart = np.array(
            [[min(_apart(a.box_at(us), b.box_at(begin_us)) for us in ends_us) for b in first] for a in last]
        )
        for a, b in np.argwhere(apart < NEAR_HEIGHTS):
            rivals = np.append(np.delete(apart[a], b), np.delete(apart[:, b], a))
            if CLEAR_LEAD * apart[a, b] + NOISE_HEIGHTS < rivals.min(initial=np.inf):
                yield leaving[a].number, arriving[b].number


@dataclass(frozen=True)
class _EdgeMotion:
    """How a piece moves at its file's edge, in units of the picture's height."""

    at_us: int
    box_xyxy: Floats
    step_per_us: Floats

    @classmethod
    def of(cls, path: Sequence[Look], piece: Record) -> Self:
        """`path` starts from that edge."""
        near = path[0]
        far = [look for look in path if abs(look.at_us - near.at_us) <= PACE_US][-1]
        step_xy = np.subtract(near.box_xyxy, far.box_xyxy).reshape(2, 2).mean(axis=0) / (near.at_us - far.at_us or 1)
        return cls(near.at_us, np.array(near.box_xyxy) / piece.height, np.tile(step_xy, 2) / piece.height)

    def box_at(self, offset_us: int) -> Floats:
        return self.box_xyxy + self.step_per_us * (offset_us - self.at_us)


def _apart(a: Floats, b: Floats) -> float:
    """By the top and bottom edges and the middle, since a stride changes the width."""
    left, top, right, bottom = a - b
    return float(np.hypot((left + right) / 2, max(abs(top), abs(bottom))) / max(a[3] - a[1], b[3] - b[1], 1e-6))

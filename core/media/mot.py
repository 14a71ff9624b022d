"""Writes sightings in the MOTChallenge format."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from passerby.core.geometry import Look


def mot_rows(tracks: Iterable[Sequence[Look]]) -> Iterator[str]:
    """A line, with no ending, for every frame of every track, in order of frame. Frames and ids count from 1."""
    rows = [_every_frame(number, looks) for number, looks in enumerate(filter(None, tracks), 1)]
    for frame, number, (x1, y1, x2, y2) in heapq.merge(*rows):
        yield f"{frame + 1},{number},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},1,-1,-1,-1"


def _every_frame(number: int, looks: Sequence[Look]) -> Iterator[tuple[int, int, list[float]]]:
    seen = [look.frame for look in looks]
    frames = range(seen[0], seen[-1] + 1)
    sides = [np.interp(frames, seen, side) for side in zip(*(look.box_xyxy for look in looks), strict=True)]
    for frame, box in zip(frames, np.column_stack(sides), strict=True):
        yield frame, number, box.tolist()

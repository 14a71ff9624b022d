"""Writes sightings in the MOTChallenge format."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from passerby.core.errors import NotFoundError, UsageError
from passerby.core.geometry import Look
from passerby.core.store.store import Store


def tracks_of_camera(store: Store, camera: str) -> list[list[Look]]:
    """Frame numbers belong to one file, so the camera must have only one."""
    with store.read():
        if not (feeds := store.feeds.find(camera=camera)):
            known = ", ".join(store.feeds.cameras()[:20]) or "none"
            raise NotFoundError(f"Nothing is indexed for a camera named {camera!r}. There are: {known}.")
        if len(feeds) > 1:
            raise UsageError(
                f"{camera} has {len(feeds)} files, and MOT rows cover one. "
                "Give that file a camera of its own with `index FILE --camera NAME --again`."
            )
        rows = sorted(store.sightings.find(feed=feeds[0].id), key=lambda row: (row.start_us, row.number))
        passes = defaultdict[int, list[Look]](list)
        for row in rows:
            passes[row.whole or row.number] += store.sightings.looks(row.number)
        return list(passes.values())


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

"""When people stood in zones, for searches and watches alike.

Stays are rows of a sighting's number and a first and a last microsecond. Those of one sighting are in order.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from passerby.core.config import Camera, Outline
from passerby.core.geometry import inside
from passerby.core.sdk.arrays import Numbers
from passerby.core.store.packing import LOOK
from passerby.core.store.store import Store


def in_zones(
    store: Store, numbers: Numbers, zones: Collection[str], cameras: Mapping[str, Camera], dwell_us: int = 0
) -> Numbers:
    chunks = defaultdict(list)
    for chunk in store.sightings.paths(numbers):
        chunks[chunk[0]].append(chunk[1:])
    stays: list[Numbers] = [np.zeros((0, 3), np.int64)]
    for camera in chunks.keys() & cameras.keys():
        if outlines := [outline for name, outline in cameras[camera].zones.items() if name in zones]:
            stays.append(_standing(chunks[camera], outlines, dwell_us))
    return np.vstack(stays)


def _standing(chunks: Sequence[Sequence[Any]], outlines: list[Outline], dwell_us: int) -> Numbers:
    """A person stands at the middle of their box's foot. Time adds up, so a step over the edge does not restart it."""
    *columns, packed = zip(*chunks, strict=True)
    number, start_us, width, height = np.repeat(columns, [len(chunk) // LOOK.itemsize for chunk in packed], axis=1)
    looks = np.frombuffer(b"".join(packed), LOOK)
    first = np.searchsorted(number, number)
    at_us = looks["offset_us"] + start_us
    x1, _, x2, y2 = looks["box_xyxy"].T
    # Feet on or beyond the picture's edge still count as inside a zone that was drawn up to that edge.
    feet_xy = np.clip(np.stack([(x1 + x2) / 2 / width, y2 / height], axis=1), 1e-4, 1 - 1e-4)
    within, is_same = np.any([inside(feet_xy, outline) for outline in outlines], axis=0), number[1:] == number[:-1]
    stayed_us = np.append(0, np.cumsum(np.diff(at_us) * (within[1:] & within[:-1] & is_same)))
    counts = within & (stayed_us - stayed_us[first] >= dwell_us)
    goes_on = counts[1:] & counts[:-1] & is_same
    begins, ends = counts & ~np.append(False, goes_on), counts & ~np.append(goes_on, False)
    return np.stack([number[begins], at_us[begins], at_us[ends]], axis=1)

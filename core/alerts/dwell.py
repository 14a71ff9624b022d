"""When people were where a watch looks, for many sightings at once.

Stays are rows of a sighting's number and a first and a last microsecond. Those of one sighting are in order.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from passerby.core.config import Camera, Outline
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.filters import standing_in
from passerby.core.store import tables as t
from passerby.core.store.packing import LOOK


def in_view(connection: Connection, which: ColumnElement[bool], dwell_us: int) -> Numbers:
    row = t.sightings.c
    wanted = select(row.number, row.start_us - row.lead_us + dwell_us, row.end_us + row.trail_us).where(which)
    return np.array(list(map(tuple, connection.execute(wanted).all())), np.int64).reshape(-1, 3)


def in_zones(
    connection: Connection,
    which: ColumnElement[bool],
    dwell_us: int,
    zones: Collection[str],
    cameras: Mapping[str, Camera],
) -> Numbers:
    row, path, chunks = t.sightings.c, t.paths.c, defaultdict(list)
    wanted = select(row.camera, row.number, row.start_us, row.width, row.height, path.looks)
    wanted = wanted.where(path.sighting == row.number, which).order_by(row.number, path.position)
    for chunk in connection.execute(wanted).all():
        chunks[chunk[0]].append(chunk[1:])
    stays: list[Numbers] = [np.zeros((0, 3), np.int64)]
    for camera in chunks.keys() & cameras.keys():
        if outlines := [outline for name, outline in cameras[camera].zones.items() if name in zones]:
            stays.append(_standing(chunks[camera], outlines, dwell_us))
    return np.vstack(stays)


def _standing(chunks: Sequence[Sequence[Any]], outlines: list[Outline], dwell_us: int) -> Numbers:
    """Time in the zones adds up, so that a step over their edge does not start it again."""
    *columns, packed = zip(*chunks, strict=True)
    number, start_us, width, height = np.repeat(columns, [len(chunk) // LOOK.itemsize for chunk in packed], axis=1)
    looks = np.frombuffer(b"".join(packed), LOOK)
    first = np.searchsorted(number, number)
    at_us = looks["offset_us"] - looks["offset_us"][first] + start_us
    inside, is_same = standing_in(outlines, looks["box_xyxy"], width, height), number[1:] == number[:-1]
    stayed_us = np.append(0, np.cumsum(np.diff(at_us) * (inside[1:] & inside[:-1] & is_same)))
    counts = inside & (stayed_us - stayed_us[first] >= dwell_us)
    goes_on = counts[1:] & counts[:-1] & is_same
    begins, ends = counts & ~np.append(False, goes_on), counts & ~np.append(goes_on, False)
    return np.stack([number[begins], at_us[begins], at_us[ends]], axis=1)


def during(stays: Numbers, hours: Numbers) -> Numbers:
    """The parts of the stays that lie in the hours, which are rows of since and until, in order and apart."""
    stays = stays[stays[:, 1] <= stays[:, 2]]
    first = np.searchsorted(hours[:, 1], stays[:, 1], side="right")
    counts = np.searchsorted(hours[:, 0], stays[:, 2], side="right") - first
    number, first_us, last_us = np.repeat(stays, counts, axis=0).T
    since_us, until_us = hours[np.arange(len(number)) + np.repeat(first + counts - np.cumsum(counts), counts)].T
    return np.stack([number, np.maximum(first_us, since_us), np.minimum(last_us, until_us - 1)], axis=1)

"""Many people's paths on one camera, as parallel arrays with an entry for each look."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from passerby.core.sdk.arrays import Floats, Mask, Numbers
from passerby.core.store.packing import LOOK
from passerby.core.store.store import Store

EDGE = 0.005
"""A box this near the picture's edge, as a share of the picture's height, is cut off by it."""
HEIGHT_PER_WIDTH = 1.6
"""Someone who bends or is half hidden is at least this many times as tall as their box is wide."""
SPARSE_US = 1_500_000
APART_US = 60_000_000


class Paths:
    """Lengths are in units of the picture's height. The looks of one sighting lie together, in order."""

    def __init__(self, chunks: Sequence[Sequence[Any]]) -> None:
        """Each chunk is a sighting's number, its feed's start, the picture's width, height and turn, and looks."""
        *columns, packed = zip(*chunks, strict=True)
        counts = [len(chunk) // LOOK.itemsize for chunk in packed]
        self.number, start_us, width, height, self.turn = np.repeat(columns, counts, axis=1)
        looks = np.frombuffer(b"".join(packed), LOOK)
        self.at_us: Numbers = looks["offset_us"] + start_us
        self.left, self.top, self.right, self.y = looks["box_xyxy"].T / height
        self.x, self.picture_width = (self.left + self.right) / 2, width / height
        """A person stands at the middle of their box's foot."""
        self.is_first: Mask = np.diff(self.number, prepend=-1) != 0
        self.firsts: Numbers = np.flatnonzero(self.is_first)
        self.lasts: Numbers = np.append(self.firsts[1:], len(self)) - 1
        self.sighting: Numbers = np.cumsum(self.is_first) - 1
        """Counts in `firsts` and `lasts`."""
        self.step_us: Numbers = np.maximum(self.change(self.at_us), 0)

    def __len__(self) -> int:
        return len(self.number)

    @cached_property
    def elapsed_us(self) -> Numbers:
        return np.asarray(self.total(self.step_us))

    @cached_property
    def clock_us(self) -> Numbers:
        """A time that rises through all the looks, and on which no two sightings come near each other."""
        return np.asarray(np.cumsum(self.step_us + APART_US * self.is_first))

    @cached_property
    def size(self) -> Floats:
        """How tall the person is."""
        return np.asarray(np.maximum(np.maximum(self.y - self.top, HEIGHT_PER_WIDTH * (self.right - self.left)), EDGE))

    @cached_property
    def usual_size(self) -> Floats:
        """The mean so far, which one wrong box hardly moves."""
        return np.asarray(self.total(self.size) / self.total(np.ones(len(self))))

    @cached_property
    def has_feet(self) -> Mask:
        return np.asarray(self.y < 1 - EDGE)

    def feet_xy(self, rightward: Floats | float = 0, downward: Floats | float = 0) -> Floats:
        """As fractions of the picture. Feet beyond its edge count as inside a zone that was drawn up to that edge."""
        feet_xy = np.stack([(self.x + rightward) / self.picture_width, self.y + downward], axis=1)
        return np.asarray(np.clip(feet_xy, 1e-4, 1 - 1e-4))

    def change(self, values: Any) -> Any:
        """Since the look before, and 0 at a first one."""
        return np.diff(values, prepend=0) * ~self.is_first

    def total(self, values: Any) -> Any:
        """Of each sighting's values up to and including each look."""
        sums = np.cumsum(values)
        return sums - (sums - values)[self.firsts][self.sighting]

    def ever(self, mask: Mask) -> Mask:
        return np.asarray(self.total(mask) > 0)

    def time_us(self, mask: Mask) -> Numbers:
        """For how long it has held so far. Time adds up, so a step over a zone's edge does not restart it."""
        return np.asarray(self.total(self.step_us * (mask & np.roll(mask, 1))))

    def latest(self, mask: Mask) -> Numbers:
        """The last look up to each at which it held, or else the sighting's first."""
        return np.maximum.accumulate(np.arange(len(self)) * (mask | self.is_first))

    def rise(self, values: Floats) -> Floats:
        """How far each value lies above its sighting's lowest so far."""
        lowered = values - self.sighting * (np.ptp(values) + 1)
        return np.asarray(lowered - np.minimum.accumulate(lowered))

    def steadied(self, values: Floats) -> Floats:
        """The median of each value and the two before it, which one wrong box does not move."""
        earlier = np.maximum(np.arange(len(self)) - np.array([[1], [2]]), self.firsts[self.sighting])
        low, high = np.minimum(*values[earlier]), np.maximum(*values[earlier])
        # Where looks are far apart, the newest is all that there is to go by.
        return np.where(self.step_us > SPARSE_US, values, np.clip(values, low, high))

    def before(self, values: Floats, ago_us: int) -> Floats:
        """Each value as it was that long before, which means nothing earlier in a sighting than that."""
        return np.asarray(np.interp(self.clock_us - ago_us, self.clock_us, values))

    def stays(self, mask: Mask) -> Numbers:
        """Rows of a sighting's number and the first and last microsecond of each run of looks at which it holds."""
        goes_on = mask[1:] & mask[:-1] & ~self.is_first[1:]
        begins, ends = mask & ~np.append(False, goes_on), mask & ~np.append(goes_on, False)
        return np.stack([self.number[begins], self.at_us[begins], self.at_us[ends]], axis=1)


def read_paths(store: Store, numbers: Numbers) -> Iterator[tuple[str, Paths]]:
    """By camera, and apart for each way in which its picture was turned."""
    chunks = defaultdict(list)
    for chunk in store.sightings.paths(numbers):
        chunks[chunk[0], chunk[-2]].append(chunk[1:])
    return ((camera, Paths(own)) for (camera, _), own in chunks.items())

"""Who kept near whom."""

import numpy as np

from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.movement.paths import Paths, read_paths
from passerby.core.store.store import Store

NEAR_X, NEAR_Y = 0.9, 0.3
"""Between two people's feet, in the height of the smaller."""
TOGETHER_US = 3_000_000
"""People who only pass each other are near for less."""


def company(store: Store, paths: Paths) -> tuple[Mask, Mask]:
    """At each look: whether anyone is near, and whether one person has been for long enough to make a group."""
    is_near, is_together = np.zeros((2, len(paths)), np.bool_)
    numbers, others = store.bulk.contemporaries(paths.number[paths.firsts])
    for _, near in read_paths(store, np.unique(others)):
        is_known = np.isin(others, near.number[near.firsts])
        own = np.searchsorted(paths.number[paths.firsts], numbers[is_known])
        other = np.searchsorted(near.number[near.firsts], others[is_known])
        pair, look, shift_us = _shared_looks(paths, own, near, other)
        clock_us = paths.clock_us[look] + shift_us
        x, y, size = (np.interp(clock_us, near.clock_us, values) for values in (near.x, near.y, near.size))
        size = np.minimum(size, paths.size[look])
        is_close = (np.abs(x - paths.x[look]) < NEAR_X * size) & (np.abs(y - paths.y[look]) < NEAR_Y * size)
        is_start = ~np.roll(is_close, 1) | (np.diff(pair, prepend=-1) != 0)
        since = np.maximum.accumulate(np.arange(len(look)) * is_start)
        is_near[look[is_close]] = True
        is_together[look[is_close & (clock_us - clock_us[since] >= TOGETHER_US)]] = True
    return is_near, is_together


def _shared_looks(paths: Paths, own: Numbers, near: Paths, other: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The looks of each pair's first while its second was in view: the pair, the look, and the way between clocks."""
    first, other_first = paths.firsts[own], near.firsts[other]
    shift_us = near.clock_us[other_first] - paths.clock_us[first] + paths.at_us[first] - near.at_us[other_first]
    begin = np.maximum(np.searchsorted(paths.clock_us, near.clock_us[other_first] - shift_us), first)
    end = np.searchsorted(paths.clock_us, near.clock_us[near.lasts[other]] - shift_us, side="right")
    counts = np.maximum(np.minimum(end, paths.lasts[own] + 1) - begin, 0)
    pair = np.repeat(np.arange(len(own)), counts)
    return pair, np.arange(len(pair)) + (begin + counts - np.cumsum(counts))[pair], shift_us[pair]

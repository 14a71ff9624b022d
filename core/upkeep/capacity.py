"""Estimates how many live cameras this machine can carry, by timing the models in use.

The usual camera is that of `benchmarks/cameras.py`: 720p at 15 frames a second, with a visit every 20 s.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from passerby.core.registry import Registry
from passerby.core.sdk import View
from passerby.core.workers.pool import cores

LOOKS_PER_S, VIEWS_PER_S = 3, 0.2
OTHER_S_PER_S = 0.015
"""Decoding, motion, tracking and writing."""
USABLE = 0.8
"""The share of the cores from which cameras are slowed at times."""
REPEATS = 3


def usual_cameras(registry: Registry) -> Iterator[int]:
    """A job for a worker."""
    canvas = np.random.default_rng(0).integers(256, size=(256, 320, 3), dtype=np.uint8)
    view = View(0, (0, 0, 80, 200), canvas[:200, :80].copy())
    look_s = _cpu_s(partial(registry.detectors[registry.detectors.name_for("default")].detect, [canvas]))
    view_s = sum(_cpu_s(partial(describer.describe, [view])) for describer in registry.active_describers.values())
    yield int(USABLE * cores() / (OTHER_S_PER_S + LOOKS_PER_S * look_s + VIEWS_PER_S * view_s))


def _cpu_s(work: Callable[[], object]) -> float:
    """The least, since the first call loads the model."""
    times_s = []
    for _ in range(REPEATS):
        began_s = time.process_time()
        work()
        times_s.append(time.process_time() - began_s)
    return min(times_s)

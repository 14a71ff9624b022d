"""What a worker does for one connection to one camera."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np

from passerby.core.live.intake import Intake
from passerby.core.live.reel import LONGEST_CLIP_US, Clip, Reel
from passerby.core.live.sources import read_url
from passerby.core.pipeline.analysis import analyse
from passerby.core.pipeline.effort import Throttle
from passerby.core.pipeline.jobs import load_detector
from passerby.core.pipeline.options import AnalysisOptions
from passerby.core.pipeline.steps import Analysed, TrackStep
from passerby.core.pipeline.worker_process import Leash
from passerby.core.registry import Registry
from passerby.core.sdk import Feed

SNAPSHOT_EVERY_S = 10


@dataclass(frozen=True)
class Orders:
    source: str
    feed: Feed
    detector: str
    options: AnalysisOptions
    clips: bool
    stall_s: float
    sub_url: str | None = field(repr=False)


@dataclass(frozen=True)
class Connected:
    """The first report. The times of the others count from `start_us`."""

    start_us: int


@dataclass(frozen=True)
class Pulse:
    """Sent about twice a second. The counts are those of this connection."""

    analysed: Analysed
    lost: tuple[tuple[int, int], ...]
    frames: int
    dropped: int
    snapshot: bytes | None
    lag_s: float
    sub_problem: str | None


Report: TypeAlias = Connected | Pulse | TrackStep | Clip


def warm_detector(registry: Registry, name: str) -> Iterator[None]:
    """So that no frame waits for the model to compile."""
    for _ in load_detector(registry, name):
        registry.detectors[name].detect([np.zeros((64, 64, 3), np.uint8)])
        yield None


def follow_camera(registry: Registry, orders: Orders, leash: Leash) -> Iterator[Report]:
    """Once told to finish, it ends the open tracks and returns. The leash's note is the `Effort` that it may spend."""
    reel, throttle = Reel(), Throttle()
    read_sub = partial(read_url, registry, orders.sub_url) if orders.sub_url else None
    intake = Intake(
        lambda: registry.sources[orders.source].read(orders.feed), read_sub, reel, leash.finish, orders.stall_s
    )
    cutter, snapshot_due_s = _Cutter(reel), 0.0
    with closing(intake.items()) as items:
        for count, step in enumerate(analyse(items, registry.detectors[orders.detector], orders.options, throttle)):
            if not count:
                yield Connected(orders.feed.start_us + intake.start_us)
            if isinstance(step, TrackStep):
                yield from cutter.around(step) if orders.clips else [step]
                continue
            snapshot = reel.snapshot() if time.monotonic() >= snapshot_due_s else None
            if snapshot:
                snapshot_due_s = time.monotonic() + SNAPSHOT_EVERY_S
            throttle.effort = leash.note or throttle.effort
            lost = tuple(each.popleft() for each in (intake.lost, throttle.lost) for _ in range(len(each)))
            dropped = intake.dropped + throttle.skipped
            yield Pulse(step, lost, intake.frames, dropped, snapshot, intake.lag_s, intake.sub_problem)


class _Cutter:
    """Cuts one clip for each track, when it ends or has outlasted the longest clip."""

    def __init__(self, reel: Reel) -> None:
        self._reel = reel
        self._spans: dict[int, tuple[int, int]] = {}
        self._done: set[int] = set()

    def around(self, step: TrackStep) -> Iterator[TrackStep | Clip]:
        """A clip comes after its track's first step and before its end."""
        track = step.track
        if track not in self._done:
            since_us, until_us = self._spans.get(track) or (step.looks[0].at_us, step.looks[0].at_us)
            until_us = step.looks[-1].at_us if step.looks else until_us
            self._spans[track] = since_us, until_us
            if step.ended or step.clip_url or until_us - since_us >= LONGEST_CLIP_US:
                until_us = min(until_us, since_us + LONGEST_CLIP_US)
                if not step.clip_url and (clip := self._reel.cut(track, since_us, until_us, step.size_wh)):
                    yield TrackStep(track, step.size_wh, step.looks, step.views)
                    yield clip
                    step = TrackStep(track, step.size_wh, ended=step.ended)
                self._done.add(track)
                del self._spans[track]
            self._reel.wanted_us = min((since for since, _ in self._spans.values()), default=None)
        if step.ended:
            self._done.remove(track)
        yield step

"""Whether and when sightings did what a request asks, for searches and watches alike.

A verdict is 1, 0, or NaN where the path cannot tell. Stays are rows of a sighting's number and a first and a last
microsecond. Those of one sighting are in order. A changed rule needs its match in `screening.py` and `path_index.py`.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from passerby.core.config import Camera
from passerby.core.query.request import OF_LINES, OF_TIME, OF_ZONES, Move, Movement, Request
from passerby.core.sdk.arrays import Floats, Mask, Numbers
from passerby.core.search.index.table import Table
from passerby.core.search.movement import measures
from passerby.core.search.movement.company import TOGETHER_US, company
from passerby.core.search.movement.paths import Paths, read_paths
from passerby.core.store.store import Store

GLIMPSE_US = 1_000_000
"""A shorter path does not show that someone did not move in some way."""
PATHS_AT_ONCE = 5000


class PathJudge:
    """Of the sightings of one camera."""

    def __init__(
        self, store: Store, paths: Paths, camera: Camera, zones: tuple[str, ...], *, is_solitary: bool = False
    ) -> None:
        """With `is_solitary`, each is judged as if nobody else had been there."""
        self.numbers: Numbers = paths.number[paths.firsts]
        if (turn := paths.turn[0].item()) != (camera.rotate or 0):
            camera = camera.with_rotate(turn)
        self._store, self._paths, self._camera, self._is_solitary = store, paths, camera, is_solitary
        self._within = np.full(len(paths), not zones)
        if outlines := [outline for name, outline in camera.zones.items() if name in zones]:
            self._within = measures.in_zones(paths, outlines)

    @property
    def was_in_zone(self) -> Mask:
        return self._at_all(self._within)

    def verdicts(self, movement: Movement) -> tuple[Floats, Numbers]:
        """For each sighting as far as it has come, with the moment from which it held, if it does."""
        paths = self._paths
        holds, is_unseen = np.zeros((2, len(self.numbers)), np.bool_)
        first = paths.lasts
        for move in movement.moves:
            now, is_seen = self._judge(move)
            held = now[paths.lasts] if move.is_of_whole_path else self._at_all(now)
            begins = np.minimum.reduceat(np.where(now, np.arange(len(paths)), len(paths)), paths.firsts)
            holds, is_unseen, first = holds | held, is_unseen | ~is_seen, np.minimum(first, begins)
        return np.where(holds, 1, np.where(is_unseen, np.nan, 0)), paths.at_us[first]

    def stays(self, required: list[Movement], dwell_us: int) -> Numbers:
        """From when all of it has come true, for as long as some of it goes on. An entry or a crossing is a moment."""
        paths = self._paths
        present = self._within & (paths.time_us(self._within) >= dwell_us)
        if not required:
            return paths.stays(present)
        nows = [np.any([self._for_a_watch(move) for move in movement.moves], axis=0) for movement in required]
        is_met = np.all([paths.ever(now) for now in (present, *nows)], axis=0)
        moments = [now for now, movement in zip(nows, required, strict=True) if movement.moves[0].place]
        return paths.stays(is_met & (np.any(moments or nows, axis=0) | (paths.total(is_met) == 1)))

    def _for_a_watch(self, move: Move) -> Mask:
        now, _ = self._judge(move)
        return now & self._is_end if move.needs_the_end else now

    @cached_property
    def _is_end(self) -> Mask:
        is_end = np.zeros(len(self._paths), np.bool_)
        is_end[self._paths.lasts] = ~np.isin(self.numbers, self._store.bulk.unended(self.numbers))
        return is_end

    def _judge(self, move: Move) -> tuple[Mask, Mask]:
        """The looks at which it holds, and the sightings whose paths would have shown it."""
        paths = self._paths
        if not move.can_be_seen_by(self._camera):
            return np.zeros(len(paths), np.bool_), np.ones(len(self.numbers), np.bool_)
        now, is_seen = self._doing(move), self._can_tell(move)
        if move.negated or move.kind == "brief":
            did = self._at_all(now)
            now, is_seen = np.zeros(len(paths), np.bool_), is_seen | did
            now[paths.lasts] = is_seen & ~did
        return now, is_seen

    def _doing(self, move: Move) -> Mask:
        paths, camera, name = self._paths, self._camera, move.place or ""
        if move.kind in OF_ZONES:
            return measures.through_edge(paths, camera.zones[name])[move.kind == "leaving"]
        if move.kind in OF_LINES:
            inward, outward = measures.across(paths, camera.lines[name])
            return (inward & (move.kind != "crossing_out")) | (outward & (move.kind != "crossing_in"))
        now, known_after_us = self._state(move)
        now = now & self._within
        return np.asarray(now & (paths.time_us(now) + known_after_us >= move.seconds * 1e6))

    def _state(self, move: Move) -> tuple[Mask, int]:
        """With how long it has gone on by the time that it first shows."""
        paths = self._paths
        match move.kind:
            case "left" | "right":
                return measures.sideways(paths, 1 if move.kind == "right" else -1), 0
            case "towards" | "away":
                return measures.depthways(paths, 1 if move.kind == "towards" else -1), 0
            case "running":
                return measures.running(paths), measures.RUNNING_US
            case "standing":
                return measures.standing(paths), measures.STANDING_US
            case "group":
                return self._company[1], TOGETHER_US
            case "alone" if move.seconds:
                return ~self._company[0], 0
            case "alone":
                is_near, is_together = self._company
                is_apart = (2 * paths.time_us(is_near) < paths.elapsed_us) & self._shows_company
                return is_apart & ~paths.ever(is_together), 0
            case _:
                return np.ones(len(paths), np.bool_), 0

    def _can_tell(self, move: Move) -> Mask:
        paths = self._paths
        if move.place or move.seconds:
            return np.asarray(paths.elapsed_us[paths.lasts] > 0)
        if move.kind in ("alone", "group"):
            return self._shows_company[paths.lasts]
        shows = {"running": measures.is_whole(paths), "towards": paths.has_feet, "away": paths.has_feet}
        return np.asarray(paths.time_us(shows.get(move.kind, paths.number >= 0))[paths.lasts] >= GLIMPSE_US)

    @cached_property
    def _company(self) -> tuple[Mask, Mask]:
        nobody = np.zeros(len(self._paths), np.bool_)
        return (nobody, nobody) if self._is_solitary else company(self._store, self._paths)

    @cached_property
    def _shows_company(self) -> Mask:
        """A pass that is too short to make a group still shows that nobody was near."""
        elapsed_us, had_nobody = self._paths.elapsed_us, ~self._paths.ever(self._company[0])
        return np.asarray((elapsed_us >= TOGETHER_US) | ((elapsed_us >= GLIMPSE_US) & had_nobody & self._is_end))

    def _at_all(self, mask: Mask) -> Mask:
        return np.asarray(np.logical_or.reduceat(mask, self._paths.firsts))


def judges(store: Store, numbers: Numbers, request: Request, cameras: Mapping[str, Camera]) -> Iterator[PathJudge]:
    for first in range(0, len(numbers), PATHS_AT_ONCE):
        for name, paths in read_paths(store, numbers[first : first + PATHS_AT_ONCE]):
            yield PathJudge(store, paths, cameras.get(name, Camera()), request.zones)


def follow(store: Store, numbers: Numbers, request: Request, cameras: Mapping[str, Camera]) -> Floats:
    """Each sighting's verdict on the request's zones and all of its movement. The numbers ascend."""
    verdicts = np.full(len(numbers), 0.0 if request.zones else np.nan)
    for judge in judges(store, numbers, request, cameras):
        each = [judge.was_in_zone, *(judge.verdicts(movement)[0] for movement in request.required)]
        verdicts[np.searchsorted(numbers, judge.numbers)] = _all(np.array(each, float))
    return verdicts


def by_length(table: Table, rows: Numbers, request: Request) -> tuple[Floats, Mask]:
    """What the time in view says without any path: the verdicts, and which of them are open still."""
    length_us = table.end_us[rows] - table.start_us[rows]
    verdicts, is_settled = np.ones(len(length_us), np.float32), not request.zones
    for movement in request.required:
        move, *others = movement.moves
        is_long = length_us >= move.seconds * 1e6
        is_simple = not (others or request.zones) and move.kind in OF_TIME
        if is_simple or not (others or move.is_of_whole_path):
            verdicts *= is_long != (move.negated or move.kind == "brief")
        is_settled &= is_simple
    verdicts[length_us == 0] = np.nan
    return verdicts, np.where(length_us == 0, bool(request.zones), (verdicts == 1) & (not is_settled))


def find_stays(
    store: Store, numbers: Numbers, request: Request, cameras: Mapping[str, Camera], dwell_us: int
) -> Numbers:
    """When these sightings met the request's zones and movement, and had been there for long enough."""
    if request.zones or request.required:
        found = [judge.stays(request.required, dwell_us) for judge in judges(store, numbers, request, cameras)]
    else:
        found = [np.stack(each[:3], axis=1) + np.array([0, dwell_us, 0]) for _, each in store.bulk.spans(numbers)]
    return np.vstack([np.zeros((0, 3), np.int64), *found])


def _all(verdicts: Floats) -> Floats:
    return np.where((verdicts == 0).any(axis=0), 0, verdicts.prod(axis=0))

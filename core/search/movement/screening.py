"""Settles most verdicts from the path index, so that only the paths which come close to an edge have to be read.

Each question gets the least and the most that `judging.py` could answer. Where the two agree, that is its answer.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from typing import TypeAlias

import numpy as np

from passerby.core.config import Camera
from passerby.core.query.request import OF_LINES, OF_TIME, OF_ZONES, Move, Request
from passerby.core.sdk.arrays import Codes, Mask, Numbers
from passerby.core.search.index.table import Table
from passerby.core.search.movement import grid
from passerby.core.search.movement.path_index import JUDGED, NO, OF_COMPANY, OPEN, UNSEEN, YES, CoarsePaths, PathIndex

Bounds: TypeAlias = Numbers
"""Two rows of verdicts, the least and the most."""


def needs_company(request: Request) -> bool:
    return any(move.kind in OF_COMPANY for movement in request.required for move in movement.moves)


def screen(index: PathIndex, table: Table, rows: Numbers, request: Request, cameras: Sequence[Camera]) -> Codes:
    """The code of each row's verdict, or `OPEN`. `table.camera` counts in `cameras`."""
    codes, camera = np.full(len(rows), OPEN, np.uint8), table.camera[rows]
    shapes, turns = _Shapes(cameras, camera), np.array([(each.rotate or 0) // 90 for each in cameras])
    is_solitary = _solitary(table, rows) if needs_company(request) else np.zeros(len(rows), np.bool_)
    for places, paths in index.find(table.number[rows]):
        codes[places[paths.count == 0]] = NO if request.zones else UNSEEN
        # Those from before a camera's picture was turned do not lie on its grids.
        is_usable = (paths.count > 0) & (paths.quarter_turns == turns[camera[places]])
        if len(places := places[is_usable]):
            least, most = _Screen(paths.at(is_usable), shapes, camera[places], is_solitary[places], request).bounds()
            codes[places] = np.where(least == most, least, OPEN)
    return codes


class _Shapes:
    """The grids of all the searched cameras, laid end to end, so that one look-up serves all paths."""

    def __init__(self, cameras: Sequence[Camera], searched: Numbers) -> None:
        self.cameras, self._searched = cameras, np.flatnonzero(np.bincount(searched)).tolist()
        self._laid: dict[object, tuple[grid.Depths, Numbers]] = {}

    def of_zone(self, name: str) -> tuple[grid.Depths, Numbers]:
        return self._lay(name, grid.zone_depths, lambda camera: camera.zones)

    def of_line(self, name: str, draw: Callable[..., grid.Depths]) -> tuple[grid.Depths, Numbers]:
        return self._lay(name, draw, lambda camera: camera.lines)

    def _lay(
        self, name: str, draw: Callable[..., grid.Depths], drawn: Callable[[Camera], Mapping[str, Iterable[object]]]
    ) -> tuple[grid.Depths, Numbers]:
        """With where each camera's grid starts."""
        if (name, draw) not in self._laid:
            starts, slots = np.zeros(len(self.cameras), np.int64), dict[object, int]()
            for number in self._searched:
                if shape := drawn(self.cameras[number]).get(name):
                    starts[number] = slots.setdefault(tuple(shape), len(slots) + 1) * len(grid.OUTSIDE)
            self._laid[name, draw] = np.concatenate([grid.OUTSIDE, *map(draw, slots)]), starts
        return self._laid[name, draw]


class _Screen:
    """Of sightings that have looks."""

    def __init__(
        self, paths: CoarsePaths, shapes: _Shapes, camera: Numbers, is_solitary: Mask, request: Request
    ) -> None:
        self._paths, self._shapes, self._camera, self._is_solitary = paths, shapes, camera, is_solitary
        self._request, self._firsts = request, np.cumsum(paths.count) - paths.count

    def bounds(self) -> Bounds:
        each = [reduce(np.maximum, map(self._move, movement.moves)) for movement in self._request.required]
        if self._request.zones:
            depths = reduce(np.maximum, (self._look_up(*self._shapes.of_zone(name)) for name in self._request.zones))
            deepest = np.maximum.reduceat(depths, self._firsts)
            each.append(YES * np.array([deepest > 0, deepest >= 0]))
        return np.asarray(reduce(np.minimum, each))

    def _move(self, move: Move) -> Bounds:
        bounds = self._doing(move)
        bounds = YES - bounds[::-1] if move.negated or move.kind == "brief" else bounds
        if move.place is None:
            return bounds
        return np.asarray(bounds * np.array([move.can_be_seen_by(x) for x in self._shapes.cameras])[self._camera])

    def _doing(self, move: Move) -> Bounds:
        paths, unknown = self._paths, np.array([[NO], [YES]]).repeat(len(self._paths), axis=1)
        otherwise: Numbers = np.where(paths.elapsed_us > 0, NO, UNSEEN)
        if move.kind in OF_ZONES:
            depths = self._look_up(*self._shapes.of_zone(move.place or ""))
            return np.where(self._passing(depths)[int(move.kind == "leaving")], YES, otherwise)
        if move.kind in OF_LINES:
            return np.where(self._crossing(move), YES, otherwise)
        if move.kind in OF_TIME and move.seconds:
            did, is_narrowed = paths.elapsed_us >= move.seconds * 1e6, bool(self._request.zones)
        elif move.kind in JUDGED and not (move.kind == "alone" and move.seconds):
            verdicts = paths.verdicts[:, JUDGED.index(move.kind)]
            did, is_narrowed = verdicts == YES, bool(self._request.zones or move.seconds)
            otherwise = otherwise if move.seconds else verdicts
        else:
            return unknown
        # Whoever did it at all may not have done it in the zone, or for long enough.
        bounds = np.where(did, unknown if is_narrowed else np.full_like(unknown, YES), otherwise)
        return np.where(self._is_solitary, bounds, unknown) if move.kind in OF_COMPANY else bounds

    def _crossing(self, move: Move) -> Mask:
        """Whether each surely did, and whether each may have."""
        name = move.place or ""
        depths = self._look_up(*self._shapes.of_line(name, grid.line_depths))
        inward, outward = self._passing(depths)
        passed = (inward & (move.kind != "crossing_out")) | (outward & (move.kind != "crossing_in"))
        # A step meets the line somewhere between where its two ends lie along it.
        sides = np.sign(depths)
        ends = np.flatnonzero((sides == 0) | (sides != np.roll(sides, 1)))
        owner = self._firsts.searchsorted(ends, side="right") - 1
        steps = self._cells[[np.maximum(ends - 1, self._firsts[owner]), ends]]
        places, starts = self._shapes.of_line(name, grid.places_along)
        one, other = places[starts[self._camera[owner]] + steps]
        is_step = (ends > self._firsts[owner]) | (sides[ends] == 0)
        may_miss, may_hit = (one != 0) | (other != 0), np.abs(one + other) < 4
        misses, hits = (np.bincount(owner[is_step & x], minlength=len(self._paths)) for x in (may_miss, may_hit))
        return np.asarray(passed & [misses == 0, hits > 0])

    def _passing(self, depths: grid.Depths) -> Mask:
        """Inward and outward, x surely and perhaps, x sightings."""
        margin = self._paths.margin.repeat(self._paths.count)
        kinds = np.sign(depths) + (depths > margin) - (depths < -margin)
        is_new = kinds != np.roll(kinds, 1)
        is_new[self._firsts] = True
        changes = np.flatnonzero(is_new)
        kinds, firsts, order = kinds[changes], changes.searchsorted(self._firsts), np.arange(len(changes))

        def follows(earlier: Mask, later: Mask) -> Mask:
            first = np.minimum.reduceat(np.where(earlier, order, len(order)), firsts)
            return np.asarray(first <= np.maximum.reduceat(np.where(later, order, -1), firsts))

        return np.array([[follows(x == -2, x == 2), follows(x <= 0, x >= 0)] for x in (kinds, -kinds)])

    def _look_up(self, laid: grid.Depths, starts: Numbers) -> grid.Depths:
        places = starts[self._camera].repeat(self._paths.count)
        places += self._cells
        return laid.take(places)

    @cached_property
    def _cells(self) -> Numbers:
        paths = self._paths
        places = (paths.first - self._firsts).repeat(paths.count)
        places += np.arange(len(places))
        return paths.cells.take(places)


def _solitary(table: Table, rows: Numbers) -> Mask:
    """Whether nobody else was on the camera at the same time."""
    is_near = (table.end_us >= table.start_us[rows].min()) & (table.start_us <= table.end_us[rows].max())
    near = np.flatnonzero(is_near & np.isin(table.camera, table.camera[rows], kind="table"))
    # In milliseconds, on a clock on which the cameras follow each other.
    times = np.array([table.start_us[near], table.end_us[near]]) // 1000
    times += table.camera[near] * (np.ptp(times) + 1)
    order = times[0].argsort()
    starts, ends = times[:, order]
    is_apart = starts[1:] > np.maximum.accumulate(ends)[:-1]
    is_solitary = np.zeros(len(table), np.bool_)
    is_solitary[near[order]] = np.append(True, is_apart) & np.append(is_apart, True)
    return is_solitary[rows]

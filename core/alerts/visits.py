"""Tells whether a sighting is a visitor who has just alerted. A missed person costs more than a second alert.

Clothes alone are weak evidence: one courier can look less like himself from behind than like a stranger. So the bar
depends on the path, and on whether anyone else is about.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from operator import attrgetter
from typing import TypeVar

from passerby.core.alerts.resemblance import BROAD, CLOSE, DOUBLE, Clothing, compare_clothing, path_of_sighting
from passerby.core.geometry import Look
from passerby.core.search.engine import Searcher
from passerby.core.search.follow.paths import (
    HANDOVER_US,
    NEAR,
    WALKING_PER_S,
    distance_in_heights,
    is_two_people,
    simultaneous,
)
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store

V = TypeVar("V")
LONGEST_VISIT_US = 600_000_000
"""Someone who keeps coming back alerts again after this."""
MOST_COMPARED, MOST_IN_A_TRIAL = 40, 200
EDGE = 0.05
MOMENT_S = 3
FIRST_VIEW_US = 2_000_000
"""A first view is often half a person, so it gets the benefit of the doubt for this long."""
PLAIN_CLASH = 0.6
"""But not if it disagrees this much, as red does with black."""
LEAD = 3
"""In company, the visitor must be this much more alike than anyone else."""
AT = attrgetter("at_us")


def visit_of(store: Store, searcher: Searcher, watch: str, row: Record, visit_s: float) -> str | None:
    """The id of the alert that this sighting repeats."""
    since_us = row.start_us - round(visit_s * 1e6)
    span_us = row.start_us - LONGEST_VISIT_US, row.end_us + round(visit_s * 1e6)
    members = {x.number: x.alert for x in store.alerts.visits(watch, row.camera, span_us, since_us)}
    return _find_visit(store, searcher, row, since_us, members) if members.keys() - {row.number} else None


class TrialVisits:
    """The same for a trial, which stores no alert. Comparing is slow, so in a long one the later repeats count too."""

    def __init__(self, store: Store, searcher: Searcher, visit_s: float) -> None:
        self._store, self._searcher, self._visit_us = store, searcher, round(visit_s * 1e6)
        self._left = MOST_IN_A_TRIAL if visit_s else 0
        self._seen: list[tuple[Record, tuple[int, int]]] = []
        """Each with the start and number of the sighting that began its visit."""

    def is_repeat(self, number: int) -> bool:
        """To be asked of each sighting that would alert, in the order of their starts."""
        if not (self._left and (row := self._store.sightings.get(number=number))):
            return False
        self._left, since_us = self._left - 1, row.start_us - self._visit_us
        self._seen = [
            (each, first)
            for each, first in self._seen
            if each.end_us >= since_us and first[0] >= row.start_us - LONGEST_VISIT_US
        ]
        members = {each.number: first for each, first in self._seen if each.camera == row.camera}
        first = _find_visit(self._store, self._searcher, row, since_us, members) if members else None
        self._seen.append((row, first or (row.start_us, number)))
        return first is not None


def _find_visit(store: Store, searcher: Searcher, row: Record, since_us: int, members: Mapping[int, V]) -> V | None:
    """`members` gives the visit of each sighting that is in one."""
    visits = defaultdict(list)
    recent = store.sightings.around(row, since_us, row.start_us + round(MOMENT_S * 1e6), MOST_COMPARED)
    clothing = compare_clothing(searcher, row.number, [each.number for each in recent])
    recent = [each for each in recent if each.number in clothing]
    for each in (each for each in recent if each.number in members):
        visits[members[each.number]].append(each)
    newcomer = _Newcomer(store, row, recent, clothing)
    return next((visit for visit, sightings in visits.items() if newcomer.belongs_with(sightings)), None)


class _Newcomer:
    def __init__(self, store: Store, row: Record, recent: Sequence[Record], clothing: Mapping[int, Clothing]) -> None:
        self._store, self._row, self._recent, self._clothing = store, row, recent, clothing
        self._path = path_of_sighting(store, row)

    def belongs_with(self, visit: Sequence[Record]) -> bool:
        clothes = [self._clothing[each.number] for each in visit]
        if all((each.disagreement or 0) > PLAIN_CLASH for each in clothes):
            return False
        paths = [path_of_sighting(self._store, each) for each in visit]
        path = sorted((look for each in paths for look in each), key=AT)
        overlaps = [overlap for each in paths for overlap in simultaneous(self._path, each)]
        if is_two_people(overlaps):
            return False
        before, first = path[max(bisect_right(path, self._path[0].at_us, key=AT) - 1, 0)], self._path[0]
        gap_s, distance = abs(first.at_us - before.at_us) / 1e6, distance_in_heights(before.box_xyxy, first.box_xyxy)
        others = [each for each in self._recent if each not in visit]
        is_alone = not self._is_crowd(others, visit)

        was_hidden = (
            not (self._is_at_edge(before) or self._is_at_edge(first)) and distance <= NEAR + WALKING_PER_S * gap_s
        )
        if is_alone and (distance <= NEAR or was_hidden):
            agrees = any(x.looks is None and x.disagreement is not None and not x.clashes for x in clothes)
            return any(x.is_alike(BROAD) for x in clothes) or (not overlaps and (agrees or self._is_just_in_view()))
        least = CLOSE if distance <= NEAR and not overlaps else DOUBLE  # Companions overlap too.
        if distance <= NEAR and gap_s <= MOMENT_S and any(x.is_alike(least) for x in clothes):
            return True
        rivals = [] if is_alone else [self._clothing[each.number].looks or 0 for each in others]
        return any(x.is_alike(max([least, *(rival + LEAD for rival in rivals)])) for x in clothes)

    def _is_crowd(self, others: Sequence[Record], visit: Sequence[Record]) -> bool:
        """Other sightings may be this same visitor, unless they are dressed otherwise or two were there at once."""
        pairs = [*combinations(others, 2), *((other, own) for other in others for own in (*visit, self._row))]
        return any(self._clothing[each.number].clashes for each in others) or any(
            min(a.end_us, b.end_us) - max(a.start_us, b.start_us) > HANDOVER_US for a, b in pairs
        )

    def _is_just_in_view(self) -> bool:
        return not self._row.ended and self._store.sightings.since_first_view_us(self._row) < FIRST_VIEW_US

    def _is_at_edge(self, look: Look) -> bool:
        x1, y1, x2, y2 = look.box_xyxy
        return bool(min(x1, y1, self._row.width - x2, self._row.height - y2) < EDGE * (y2 - y1))

"""What a watch asks for, once its words have been read, and when a sighting meets that."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Connection, select

from passerby.core.alerts.models import Hours, Rule
from passerby.core.config import Camera
from passerby.core.errors import UsageError
from passerby.core.language.request import Request, Weekly
from passerby.core.search.answer import Result
from passerby.core.search.engine import Searcher
from passerby.core.search.filters import standing_in, weekly_spans_us
from passerby.core.search.likely import FAILING
from passerby.core.store import tables as t
from passerby.core.store.packing import to_us
from passerby.core.store.tracks import looks

CLEAR = 0.75
"""How probable every clause must be at low sensitivity."""
Span = tuple[int, int]
"""Its first and last microsecond."""


@dataclass(frozen=True)
class Reading:
    rule: Rule
    request: Request
    """It holds the rule's schedule and zones, and only the cameras that its maker was allowed."""
    zone: ZoneInfo

    def check_ahead(self, now: datetime) -> None:
        if self.request.cameras == ():
            raise UsageError("No camera lies in the watch's place. Name another place, or none.")
        if self.request.until and self.request.until <= now:
            raise UsageError(
                f"The watch's time ended on {self.request.until.astimezone(self.zone):%Y-%m-%d at %H:%M}, so it cannot "
                'alert. Give hours that recur, such as "Saturdays" or "10pm to 6am", or use `search` for the past.'
            )

    def fits(self, result: Result) -> bool:
        """Whether the person looks right. What could not be seen fits at no sensitivity."""
        clauses: dict[object, float] = {}
        for match in result.matches:
            clause = match if match.group is None else match.group
            clauses[clause] = max(clauses.get(clause, 0), match.probability or 0)
        weakest = min(clauses.values(), default=1)
        if self.rule.sensitivity == "low":
            return result.likely and weakest >= CLEAR
        return result.likely or (self.rule.sensitivity == "high" and weakest >= FAILING)

    def spans(self, connection: Connection, result: Result, cameras: Mapping[str, Camera]) -> list[Span]:
        """When the person was in the place, had been there long enough, and the watch was on. In order."""
        request, dwell_us = self.request, round(self.rule.dwell_s * 1e6)
        if request.zones:
            spans = self._in_zones(connection, result, cameras.get(result.camera, Camera()), dwell_us)
        else:
            spans = [(to_us(result.start) + dwell_us, to_us(result.end))]
        since_us = to_us(request.since or result.start)
        until_us = to_us(request.until) - 1 if request.until else to_us(result.end)
        spans = overlap(spans, [(since_us, until_us)])
        if request.weekly and spans:
            hours = weekly_spans_us(request.weekly, self.zone, spans[0][0], spans[-1][1])
            spans = overlap(spans, [(since, until - 1) for since, until in hours.tolist()])
        return spans

    def _in_zones(self, connection: Connection, result: Result, camera: Camera, dwell_us: int) -> list[Span]:
        """Time in the zones adds up, so that a step over their edge does not start it again."""
        outlines = [outline for name, outline in camera.zones.items() if name in self.request.zones]
        sighting = connection.execute(select(t.sightings).where(t.sightings.c.id == result.id)).first()
        path = looks(connection, sighting.number) if sighting and outlines else []
        if not sighting or not path:
            return []
        inside = standing_in(outlines, np.array([look.box_xyxy for look in path]), sighting.width, sighting.height)
        at_us = np.array([look.at_us for look in path]) - path[0].at_us + sighting.start_us
        stayed_us = np.append(0, np.cumsum(np.diff(at_us) * (inside[1:] & inside[:-1])))
        edges = np.flatnonzero(np.diff(inside & (stayed_us >= dwell_us), prepend=False, append=False)).reshape(-1, 2)
        return [(int(at_us[first]), int(at_us[after - 1])) for first, after in edges]


def overlap(these: list[Span], those: list[Span]) -> list[Span]:
    shared = ((max(one[0], other[0]), min(one[1], other[1])) for one in these for other in those)
    return [(first, last) for first, last in shared if first <= last]


def read_rule(
    searcher: Searcher, rule: Rule, zone: ZoneInfo, saved: datetime, allowed: Collection[str] | None
) -> Reading:
    """A time such as "tonight" counts from when the watch was saved."""
    search = rule.search
    request = searcher.read(search.model_copy(update={"zone": [*search.zone, *rule.zones]}), saved, allowed=allowed)
    if rule.schedule:
        if request.weekly:
            raise UsageError("Both the watch's words and its schedule give hours. Keep one of them.")
        request = replace(request, weekly=_weekly(searcher, rule.schedule, saved))
    if allowed is not None and request.cameras is None:
        request = replace(request, cameras=tuple(allowed))
    return Reading(rule, request, zone)


def _weekly(searcher: Searcher, schedule: str | Hours, now: datetime) -> Weekly:
    if isinstance(schedule, Hours):
        if schedule.start.tzinfo or schedule.end.tzinfo:
            raise UsageError("A schedule's times are on the site's clock. Give them without an offset.")
        return Weekly(frozenset(schedule.weekdays), schedule.start, schedule.end)
    read = searcher.parser.parse(schedule, now, {}, limited=True)
    if read.weekly is None or read.since or read.until or read.query.clauses:
        raise UsageError(f'The schedule "{schedule}" is not hours that recur. Write it like "weekdays 10pm to 6am".')
    return read.weekly

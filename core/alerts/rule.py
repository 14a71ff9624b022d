"""What a watch asks for, once its words have been read, and when a sighting meets that."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import ColumnElement, Connection

from passerby.core.alerts.dwell import during, in_view, in_zones
from passerby.core.alerts.models import Hours, Rule
from passerby.core.config import Camera
from passerby.core.errors import UsageError
from passerby.core.query.request import Request, Weekly
from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.answer import Result
from passerby.core.search.engine import Searcher
from passerby.core.search.filters import weekly_spans_us
from passerby.core.search.likely import FAILING
from passerby.core.search.results import Ranking
from passerby.core.store.packing import ALWAYS_US, to_us

CLEAR = 0.75
"""How probable every clause must be at low sensitivity."""


@dataclass(frozen=True)
class ReadRule:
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
        return bool(self._passes(np.array(result.likely), np.array(min(clauses.values(), default=1))))

    def fitting(self, ranking: Ranking) -> Mask:
        """Like `fits`, for all candidates."""
        weakest = np.ones(len(ranking.likely), np.float32)
        for clause in ranking.query.clauses:
            seen = [np.nan_to_num(ranking.candidates.observed(member)) for member in clause]
            weakest = np.minimum(weakest, np.max(seen, axis=0))
        return self._passes(ranking.likely, weakest)

    def stays(self, connection: Connection, which: ColumnElement[bool], cameras: Mapping[str, Camera]) -> Numbers:
        """When these sightings were in the place, had been there long enough, and the watch was on."""
        request, dwell_us = self.request, round(self.rule.dwell_s * 1e6)
        if request.zones:
            stays = in_zones(connection, which, dwell_us, request.zones, cameras)
        else:
            stays = in_view(connection, which, dwell_us)
        since_us = to_us(request.since) if request.since else -ALWAYS_US
        stays = during(stays, np.array([[since_us, to_us(request.until) if request.until else ALWAYS_US]]))
        if request.weekly and len(stays):
            bounds_us = int(stays[:, 1].min()), int(stays[:, 2].max())
            stays = during(stays, weekly_spans_us(request.weekly, self.zone, *bounds_us))
        return stays

    def _passes(self, likely: Mask, weakest: Floats) -> Mask:
        if self.rule.sensitivity == "low":
            return likely & (weakest >= CLEAR)
        return likely | ((self.rule.sensitivity == "high") & (weakest >= FAILING))


def read_rule(
    searcher: Searcher, rule: Rule, zone: ZoneInfo, saved: datetime, allowed: Collection[str] | None
) -> ReadRule:
    """A time such as "tonight" counts from when the watch was saved."""
    search = rule.search
    request = searcher.read(search.model_copy(update={"zone": [*search.zone, *rule.zones]}), saved, allowed=allowed)
    if rule.schedule:
        if request.weekly:
            raise UsageError("Both the watch's words and its schedule give hours. Keep one of them.")
        request = replace(request, weekly=_weekly(searcher, rule.schedule, saved))
    if allowed is not None and request.cameras is None:
        request = replace(request, cameras=tuple(allowed))
    return ReadRule(rule, request, zone)


def _weekly(searcher: Searcher, schedule: str | Hours, now: datetime) -> Weekly:
    if isinstance(schedule, Hours):
        if schedule.start.tzinfo or schedule.end.tzinfo:
            raise UsageError("A schedule's times are on the site's clock. Give them without an offset.")
        return Weekly(frozenset(schedule.weekdays), schedule.start, schedule.end)
    read = searcher.parser.parse(schedule, now, {}, limited=True)
    if read.weekly is None or read.since or read.until or read.query.clauses:
        raise UsageError(f'The schedule "{schedule}" is not hours that recur. Write it like "weekdays 10pm to 6am".')
    return read.weekly

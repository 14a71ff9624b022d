"""What a watch asks for, once its words have been read, and when a sighting meets that."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import BaseModel

from passerby.core.alerts.models import Hours, Rule
from passerby.core.alerts.refusals import check_wording
from passerby.core.cameras.settings import RemovedCamera
from passerby.core.config import Camera
from passerby.core.errors import DiskFullError, UsageError
from passerby.core.query.request import Request, Weekly
from passerby.core.sdk.arrays import Floats, Mask, Numbers
from passerby.core.search.engine import Searcher
from passerby.core.search.filters import weekly_spans_us
from passerby.core.search.movement.judging import PathJudge, find_stays
from passerby.core.search.movement.paths import Paths, read_paths
from passerby.core.search.options import has_drawn, searched_cameras
from passerby.core.search.ranking.likely import DOUBTFUL
from passerby.core.search.results import Ranking
from passerby.core.store.events import WatchSaved
from passerby.core.store.packing import from_us, span_us
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

CLEAR = 0.75
"""How probable every clause must be at low sensitivity."""
AT_THE_END = "What someone does not do is known only once they have gone, so this watch alerts then."


class WatchMeaning(BaseModel):
    """How a watch was understood when it was saved. Its words are never read again."""

    name: str
    """As its maker typed it."""
    request: Request
    """With the rule's schedule and zones."""
    configured: tuple[str, ...]
    """The cameras that it names and that had settings. Footage alone would keep the name of a removed one known."""


@dataclass(frozen=True)
class ReadRule:
    rule: Rule
    request: Request
    viewer: Viewer
    """As far as its maker could see."""
    zone: ZoneInfo
    example: int | None
    """The number of the sighting whose clothing it looks for."""

    def check_ahead(self, now: datetime) -> None:
        if self.request.cameras == ():
            raise UsageError("No camera lies in the watch's place. Name another place, or none.")
        if self.request.until and self.request.until <= now:
            raise UsageError(
                f"The watch's time ended on {self.request.until.astimezone(self.zone):%Y-%m-%d at %H:%M}, so it cannot "
                'alert. Give hours that recur, such as "Saturdays" or "10pm to 6am", or use `search` for the past.'
            )

    def fitting(self, ranking: Ranking) -> Mask:
        """Which candidates look right. An absence that could not be seen fits at no sensitivity."""
        probabilities = ranking.criteria.probabilities(ranking.candidates)
        weakest: Floats = np.nan_to_num(probabilities).min(axis=0, initial=1)
        if self.rule.sensitivity == "low":
            return ranking.likely & (weakest >= CLEAR)
        likely = ranking.likely & ranking.criteria.is_confirmed(probabilities)
        return likely | ((self.rule.sensitivity == "high") & (weakest >= DOUBTFUL))

    def stays(self, store: Store, numbers: Numbers, cameras: Mapping[str, Camera]) -> Numbers:
        """When these sightings were in the place, had moved as asked and stayed long enough, and the watch was on."""
        request = self.request
        stays = find_stays(store, numbers, request, cameras, round(self.rule.dwell_s * 1e6))
        stays = _during(stays, np.array([span_us(request.since, request.until)]))
        if request.weekly and len(stays):
            bounds_us = int(stays[:, 1].min()), int(stays[:, 2].max())
            stays = _during(stays, weekly_spans_us(request.weekly, self.zone, *bounds_us))
        return stays


class PathScreen:
    """Says whether sightings have moved as watches ask. It reads their paths once, however many watches there are."""

    def __init__(self, store: Store, numbers: Sequence[int], cameras: Mapping[str, Camera]) -> None:
        self._store, self._numbers, self._cameras = store, numbers, cameras
        self._passing: dict[str, set[int]] = {}

    def passes(self, watch: str, reading: ReadRule, number: int) -> bool:
        request, dwell_us = reading.request, round(reading.rule.dwell_s * 1e6)
        if not (request.zones or request.required):
            return True
        if watch not in self._passing:
            searched = searched_cameras(request, self._cameras)
            judges = (
                PathJudge(self._store, x, searched[name], request.zones) for name, x in self._paths if name in searched
            )
            self._passing[watch] = {
                x for judge in judges for x in judge.stays(request.required, dwell_us)[:, 0].tolist()
            }
        return number in self._passing[watch]

    @cached_property
    def _paths(self) -> list[tuple[str, Paths]]:
        return list(read_paths(self._store, np.array(self._numbers)))


class RuleReader:
    def __init__(self, store: Store, searcher: Searcher, zone: ZoneInfo) -> None:
        self._store, self._searcher, self._zone = store, searcher, zone

    def understand(self, name: str, rule: Rule, viewer: Viewer, saved_us: int) -> WatchMeaning:
        """It refuses words that cannot do what they say."""
        meaning = self._meaning(name, rule, viewer, saved_us)
        check_wording(rule, meaning.request, self._searcher.cameras(viewer))
        return meaning

    def _meaning(self, name: str, rule: Rule, viewer: Viewer, saved_us: int) -> WatchMeaning:
        """A time such as "tonight" counts from when the watch was saved."""
        search, saved = rule.search, from_us(saved_us)
        request = self._searcher.read(search.model_copy(update={"zone": [*search.zone, *rule.zones]}), viewer, saved)
        if request.unknown_places:
            raise UsageError(
                f'"{request.unknown_places[0]}" names no camera, area or zone, so the watch would alert elsewhere too. '
                "Name one that exists, draw a zone of that name on the camera's page, or leave those words out."
            )
        if any(all(move.needs_the_end for move in movement.moves) for movement in request.required):
            request = replace(request, notes=(*request.notes, AT_THE_END))
        if rule.schedule:
            if request.weekly:
                raise UsageError("Both the watch's words and its schedule give hours. Keep one of them.")
            request = replace(request, weekly=_weekly(self._searcher, rule.schedule, saved))
        named = {camera for region in request.regions for camera in region.cameras}
        return WatchMeaning(
            name=name,
            request=request,
            configured=tuple(sorted((named - self._removed()) & self._searcher.configured().keys())),
        )

    def apply(self, rule: Rule, meaning: WatchMeaning, viewer: Viewer) -> ReadRule:
        """To the site as it is now. It raises if anything that the watch names is gone."""
        try:
            gone = self._removed()
            if removed := set(meaning.configured) - (self._searcher.configured().keys() - gone):
                raise UsageError(f"There is no camera named {min(removed)!r} any more.")
            example = self._store.sightings.require(like, viewer).number if (like := rule.search.like) else None
            request = self._searcher.renew(meaning.request, viewer)
            if request.cameras and any(region.areas for region in request.regions) and gone >= set(request.cameras):
                raise UsageError(f"There is no camera named {min(request.cameras)!r} any more.")
            if request.cameras != ():
                self._check_drawn(request, viewer)
            return ReadRule(rule, request, viewer, self._zone, example)
        except UsageError as error:
            raise UsageError(f"{error} Put that back, or change what the watch asks for.") from None

    def _check_drawn(self, request: Request, viewer: Viewer) -> None:
        if not has_drawn(request, Camera()) and not searched_cameras(request, self._searcher.cameras(viewer)):
            raise UsageError("None of its cameras has its zones and lines any more.")

    def _removed(self) -> set[str]:
        return {name for name, camera in self._searcher.configured().items() if isinstance(camera, RemovedCamera)}

    def load(self, row: Record) -> ReadRule:
        """A stored watch. One from before meanings were stored gets its own here."""
        rule, viewer = Rule(**row.settings), self.maker(row)
        if row.meaning:
            return self.apply(rule, WatchMeaning.model_validate(row.meaning), viewer)
        meaning = self._meaning(row.name, rule, viewer, row.saved_us)
        with suppress(DiskFullError), self._store.write():
            if self._store.watches.get(position=row.position):
                understood = {"areas": viewer.areas, "meaning": meaning.model_dump(mode="json")}
                self._store.append([WatchSaved.model_validate(row._asdict() | understood)])
        return self.apply(rule, meaning, viewer)

    def maker(self, row: Record) -> Viewer:
        """What a stored watch is limited to. Where its areas were not stored, they are those of its cameras."""
        if row.allowed is None:
            return Viewer(row.name, "operator", None, None)
        areas = row.areas or {
            x.area for name, x in self._searcher.configured().items() if x.area and name in row.allowed
        }
        return Viewer(row.name, "operator", tuple(sorted(areas)), frozenset(row.allowed))


def _during(stays: Numbers, hours: Numbers) -> Numbers:
    """The parts of the stays that lie in the hours, which are rows of since and until, in order and apart."""
    stays = stays[stays[:, 1] <= stays[:, 2]]
    first = np.searchsorted(hours[:, 1], stays[:, 1], side="right")
    counts = np.searchsorted(hours[:, 0], stays[:, 2], side="right") - first
    number, first_us, last_us = np.repeat(stays, counts, axis=0).T
    since_us, until_us = hours[np.arange(len(number)) + np.repeat(first + counts - np.cumsum(counts), counts)].T
    return np.stack([number, np.maximum(first_us, since_us), np.minimum(last_us, until_us - 1)], axis=1)


def _weekly(searcher: Searcher, schedule: str | Hours, now: datetime) -> Weekly:
    if isinstance(schedule, Hours):
        if schedule.start.tzinfo or schedule.end.tzinfo:
            raise UsageError("A schedule's times are on the site's clock. Give them without an offset.")
        return Weekly(frozenset(schedule.weekdays), schedule.start, schedule.end)
    read = searcher.parser.parse(schedule, now, {}, limited=True)
    if read.weekly is None or read.since or read.until or read.query.clauses or read.movement:
        raise UsageError(f'The schedule "{schedule}" is not hours that recur. Write it like "weekdays 10pm to 6am".')
    return read.weekly

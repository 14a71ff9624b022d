"""Follows one person through a day, from one of their sightings."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from passerby.core.errors import NotFoundError, UsageError
from passerby.core.query.request import Request
from passerby.core.sdk import Floats, Query
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.answer import Result
from passerby.core.search.engine import Searcher
from passerby.core.search.follow.answer import Company, Journey, JourneyStep
from passerby.core.search.follow.decisions import decide, read_decisions
from passerby.core.search.follow.evidence import Evidence, nearness_to, of_clothing, weigh
from passerby.core.search.follow.footfall import Footfall
from passerby.core.search.follow.grouping import group, odds_of_belonging
from passerby.core.search.index.table import locate
from passerby.core.search.ranking.examples import Outfit
from passerby.core.search.ranking.similar import Likeness
from passerby.core.store.packing import DAY_US, from_us
from passerby.core.store.queries.base import Record
from passerby.core.store.queries.sightings import no_sighting
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

REACH_US = DAY_US // 2
WEIGHED = 100
"""The most promising sightings are compared with each other. Each further round adds some from around the ends."""
MORE_ROUNDS = 2
MOST_EXAMPLES = 4
MOST_POSSIBLE, LEAST_POSSIBLE = 8, -3.5
"""The second is in log-odds."""
MOST_COMPANY = 50
UNCOMPARED = "No clothing could be compared in this sighting, and faces never are. Only its path was followed."
BY_GARMENTS = (
    "Only this sighting's torso and legs could be compared, so steps on other cameras are often missed. "
    "If an earlier release described it, run `passerby describe`."
)
GUESSED = "Some of these times are guesses, so the steps may be out of order. Correct the times of their recordings."
CUT_SHORT = "The journey may go on beyond these steps. Confirm the first and the last to look further."


@dataclass(frozen=True)
class _Found:
    evidence: Evidence
    groups: Mask
    """For the start and each confirmed step, which of the evidence's sightings go with it."""

    @property
    def members(self) -> Mask:
        return np.asarray(self.groups.any(axis=0))


class Follower:
    """As one viewer sees the site."""

    def __init__(self, store: Store, searcher: Searcher, viewer: Viewer) -> None:
        self._store, self._searcher, self._viewer = store, searcher, viewer

    def journey(self, sighting: str) -> Journey:
        """Within 12 hours either side of the sighting."""
        start = self._pass(sighting)
        since, until = from_us(start.first_us - REACH_US), from_us(start.first_us + REACH_US)
        day = Request(since=since, until=until)
        footfall = self._searcher.footfall(day, self._viewer)
        if not len(own := locate(footfall.candidates.numbers, [start.number])):
            raise no_sighting(sighting)
        example = Outfit.of(footfall.candidates.subset(own))
        self._store.audit.add(self._viewer.name, "follow", sighting)
        decisions = read_decisions(self._store, start.number)
        found, is_whole = self._find(footfall, int(own[0]), example, decisions)
        results, possible, rejected = self._steps(found, start, decisions)
        is_guess = len(results) > 1 and any(step.start_is_guess for step in results)
        notes = [] if "clothing" in example.vectors else [BY_GARMENTS if example.vectors else UNCOMPARED]
        return Journey(
            since=since,
            until=until,
            results=results,
            possible=possible,
            rejected=rejected,
            notes=notes + [GUESSED] * is_guess + [CUT_SHORT] * (not is_whole),
            coverage=self._searcher.coverage(day, self._viewer),
        )

    def confirm(self, sighting: str, step: str, right: bool | None) -> None:
        """Say that a step is the same person or someone else, or with None take that back."""
        start, other = self._pass(sighting), self._pass(step)
        if start.number == other.number:
            raise UsageError("That is the sighting from which the journey starts. Follow another one instead.")
        if right and not other.first_us - REACH_US < start.first_us <= other.last_us + REACH_US:
            raise UsageError("A journey spans 12 hours either side of its start, and that sighting lies outside them.")
        decide(self._store, start, other, right)
        verdict = {True: "confirmed", False: "rejected", None: "undecided"}[right]
        self._store.audit.add(self._viewer.name, "follow.decide", f"{sighting}: {step} {verdict}")

    def company(self, sighting: str) -> Company:
        """Who else was in the picture."""
        sightings = self._store.sightings
        with self._store.read():
            numbers = {
                other.whole or other.number
                for piece in sightings.pieces(self._pass(sighting).number)
                for other in sightings.around(piece, piece.start_us, piece.end_us, MOST_COMPANY, feed=piece.feed)
            }
        return Company(results=sorted(self._results(numbers).values(), key=lambda result: result.start))

    def _find(
        self, footfall: Footfall, start: int, example: Outfit, decisions: Mapping[int, bool]
    ) -> tuple[_Found, bool]:
        """Says too whether it looked around both of the journey's ends."""
        numbers, everyone = footfall.candidates.numbers, np.arange(len(footfall.candidates))
        same, other = (locate(numbers, [x for x in decisions if decisions[x] is right]) for right in (True, False))
        chosen, ends = np.union1d(same, other), {start, *_ends(footfall, same)}
        clothing = None
        for wanted in (WEIGHED, *[WEIGHED // 2] * MORE_ROUNDS):
            if len(everyone) <= WEIGHED:
                chosen = everyone
            else:
                clothing = _clothing(footfall, start, example, same) if clothing is None else clothing
                promise = clothing + np.max([nearness_to(footfall, end, everyone) for end in ends], axis=0)
                chosen = np.union1d(chosen, np.argpartition(promise, -wanted)[-wanted:])
            chosen, evidence = weigh(self._store, footfall, chosen)
            if start not in chosen:
                raise NotFoundError("The sighting was erased a moment ago.")
            labels = group(evidence, locate(chosen, same).tolist(), locate(chosen, other).tolist())
            found = _Found(evidence, labels == labels[locate(chosen, same), None])
            seen, ends = ends, _ends(footfall, chosen[found.members])
            is_long = found.members.sum() >= WEIGHED // 2
            if len(chosen) == len(everyone) or is_long or ends <= seen:
                return found, len(chosen) == len(everyone) or not is_long
        return found, False

    def _steps(self, found: _Found, start: Record, decisions: Mapping[int, bool]) -> Iterator[list[JourneyStep]]:
        """Those of the journey, the possible ones and the rejected."""
        evidence, is_member = found.evidence, found.members
        marks = [decisions.get(row.number) for row in evidence.rows]
        odds = np.max([odds_of_belonging(evidence, members) for members in found.groups], axis=0)
        is_barred = evidence.barred[:, [mark is True for mark in marks]].any(axis=1)
        is_open = ~is_member & ~is_barred & (odds > LEAST_POSSIBLE) & [mark is None for mark in marks]
        is_open &= ~np.isnan(evidence.clothing[:, is_member]).all(axis=1)
        possible = [place for place in np.argsort(-odds).tolist() if is_open[place]][:MOST_POSSIBLE]
        rejected = [place for place, mark in enumerate(marks) if mark is False]
        in_order = sorted(np.flatnonzero(is_member).tolist(), key=lambda place: evidence.rows[place].first_us)
        results = self._results(evidence.rows[place].number for place in (*in_order, *possible, *rejected))

        def step(place: int) -> JourneyStep:
            row, mark = evidence.rows[place], marks[place]
            link = "path" if evidence.on_one_path[place, is_member].any() else "clothing"
            link = "start" if row.number == start.number else "confirmed" if mark else link
            score = float(mark) if mark is not None else round(float(1 + np.tanh(odds[place] / 2)) / 2, 4)
            judged = {"score": score, "likely": bool(is_member[place]), "verdict": None, "mark": mark}
            fields = dict(results[row.id]) | judged | {"link": link if is_member[place] else None}
            return JourneyStep.model_validate(fields | {"place": evidence.places[place]})

        for places in (in_order, possible, rejected):
            yield [step(place) for place in places if evidence.rows[place].id in results]

    def _results(self, numbers: Iterable[int]) -> dict[str, Result]:
        ranking = self._searcher.judge(Query(), np.array(sorted(numbers), np.int64))
        return {result.id: result for result in self._searcher.results(ranking, np.arange(len(ranking.candidates)))}

    def _pass(self, sighting: str) -> Record:
        """The piece that stands for the whole, if it spans several files."""
        with self._store.read():
            row = self._store.sightings.require(sighting, self._viewer)
            return self._store.sightings.passes(np.array([number := row.whole or row.number]))[number]


def _clothing(footfall: Footfall, start: int, example: Outfit, confirmed: Numbers) -> Floats:
    """What everyone's clothing says, by the most alike of the start and some confirmed steps. It may be estimated."""
    clothing = []
    for place in list(dict.fromkeys([start, *confirmed[::-1].tolist()]))[:MOST_EXAMPLES]:
        outfit = example if place == start else Outfit.of(footfall.candidates.subset(np.array([place])))
        looks = Likeness(outfit, Query()).looks(footfall.candidates)
        clothing.append(of_clothing(looks, footfall.camera == footfall.camera[place]))
    return np.asarray(np.nan_to_num(np.fmax.reduce(clothing)))


def _ends(footfall: Footfall, places: Numbers) -> set[int]:
    return {int(places[footfall.start_us[places].argmin()]), int(places[footfall.end_us[places].argmax()])}

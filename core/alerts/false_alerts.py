"""What a watch learns from its false alerts. Nothing is fitted, so taking a mark back undoes all of it."""

from collections.abc import Sequence

import numpy as np

from passerby.core.alerts.resemblance import CLOSE, DOUBLE, compare_clothing
from passerby.core.alerts.rule import ReadRule
from passerby.core.geometry import iou
from passerby.core.search.engine import Searcher
from passerby.core.store.packing import ALWAYS_US, DAY_US, now_us
from passerby.core.store.queries.alerts import AlertScope
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store

MOST, DAYS = 20, 30
ON_PATH, ON_PATH_IOU = 0.9, 0.4
"""This share of a sighting's boxes must overlap one of the false alert's this much."""
MOST_LOOKS = 200
TWIN = 0.05
"""Without vectors, the attributes must disagree less than this."""
BETTER = 0.15
LIMITS = (
    "A false alert silences only those who look like it, on the same camera, and are where it was. If the watch has a "
    "description, look-alikes elsewhere in the picture are silenced too, unless they fit the description better. "
    f"The newest {MOST} count, each for {DAYS} days, until the watch's words change. Nothing else is affected."
)


def teaching(store: Store, watch: Record) -> Sequence[Record]:
    """The newest first."""
    since_us = max(watch.asked_us or watch.saved_us, now_us() - DAYS * DAY_US)
    return store.alerts.page(AlertScope(watch=[watch.name], state=["false"], span_us=(since_us, ALWAYS_US)), MOST)


class FalseAlertFilter:
    """For one watch."""

    def __init__(self, store: Store, searcher: Searcher, name: str, rule: ReadRule) -> None:
        self._store, self._searcher, self._name, self._rule = store, searcher, name, rule

    def silencing(self, row: Record) -> str | None:
        """The id of the false alert that this sighting is like."""
        watch = self._store.watches.get(name=self._name)
        examples = [x for x in teaching(self._store, watch) if x.camera == row.camera] if watch else []
        clothing = compare_clothing(self._searcher, row.number, [x.sighting for x in examples]) if examples else {}
        for example in (each for each in examples if each.sighting in clothing):
            clothes = clothing[example.sighting]
            is_twin = clothes.looks is None and clothes.disagreement is not None and clothes.disagreement < TWIN
            if (is_twin or clothes.is_alike(CLOSE)) and self._keeps_to(row.number, example.sighting):
                return str(example.id)
            if clothes.is_alike(DOUBLE) and self._fits_no_better(row.number, example):
                return str(example.id)
        return None

    def _keeps_to(self, number: int, example: int) -> bool:
        own, known = (
            [look.box_xyxy for look in looks[:: 1 + len(looks) // MOST_LOOKS]]
            for looks in map(self._store.sightings.looks, (number, example))
        )
        return sum(any(iou(box, each) >= ON_PATH_IOU for each in known) for box in own) >= ON_PATH * len(own)

    def _fits_no_better(self, number: int, example: Record) -> bool:
        """Than the false one did when it alerted, on any term. A watch for anyone has no term to tell by."""
        query = self._rule.request.query
        if not query.clauses:
            return False
        ranking = self._searcher.judge(query, np.array([number]), self._rule.example)
        then = {match["words"]: match["probability"] or 0 for match in example.result["matches"]}
        now = [match for result in self._searcher.results(ranking, np.arange(1)) for match in result.matches]
        return all((match.probability or 0) <= then.get(match.words, 0) + BETTER for match in now)

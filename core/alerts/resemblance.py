"""Compares sightings by their clothing and their paths. The head and face are never looked at."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from passerby.core.geometry import Look
from passerby.core.sdk import Query
from passerby.core.search.engine import Searcher
from passerby.core.search.follow.clothing import CLASH, disagreements
from passerby.core.search.ranking.examples import GARMENTS, Outfit
from passerby.core.search.ranking.similar import Likeness
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store

BROAD, CLOSE, DOUBLE = 1.5, 4.5, 7.0
"""Of `Clothing.looks`. Strangers before one camera share its light and ground, and score about 3."""


@dataclass(frozen=True)
class Clothing:
    """How another sighting's clothes compare."""

    looks: float | None
    """The likeness of torso and legs, in standard deviations above ordinary people. None without vectors."""
    disagreement: float | None
    """From 0 to 1, on the attribute on which they differ most. None if both show none."""

    @property
    def clashes(self) -> bool:
        return (self.disagreement or 0) > CLASH

    def is_alike(self, bar: float) -> bool:
        return self.looks is not None and self.looks >= bar and not self.clashes


def compare_clothing(searcher: Searcher, number: int, others: Collection[int]) -> dict[int, Clothing]:
    """By number. Those that a search would not show are left out."""
    everyone = searcher.judge(Query(), np.array(sorted({number, *others}))).candidates
    if not len(own := np.flatnonzero(everyone.numbers == number)):
        return {}
    disagreement = disagreements(everyone)[own[0]]
    looks = Likeness(Outfit.of(everyone.subset(own), GARMENTS), Query()).looks(everyone)
    return {
        other: Clothing(*(None if np.isnan(x) else x for x in measures))
        for other, *measures in zip(everyone.numbers.tolist(), looks.tolist(), disagreement.tolist(), strict=True)
        if other != number
    }


def path_of_sighting(store: Store, row: Record) -> list[Look]:
    """With times since 1970, so that those of different feeds compare."""
    looks = store.sightings.looks(row.number)
    return [Look(row.start_us + look.at_us - looks[0].at_us, look.frame, look.box_xyxy) for look in looks]

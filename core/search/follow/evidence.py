"""What speaks for and against each pair of some sightings being one person, in log-odds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from passerby.core.query.place.areas import distance_m
from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.follow.clothing import CLASH, disagreements, looks_among
from passerby.core.search.follow.footfall import SLACK_US, Footfall
from passerby.core.search.follow.paths import LOST_S, goes_on, is_two_people, simultaneous, thinned_paths
from passerby.core.store.packing import DAY_US
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store

PER_DEVIATION = 2.0
EVEN_HERE, EVEN_ELSEWHERE = 3.5, 2.1
"""The looks that speak neither for nor against. Strangers before one camera share its light and ground."""
STRANGERS_HERE, MOST_AGAINST = 5.2, 6.0
"""Below the first, the evidence on one camera falls twice as fast. It never speaks more against than the second."""
CLEAR_QUALITY = 0.4
"""A worse view is often a head or an arm. What its clothing says, for or against, counts for that much less."""
USUAL_STRANGERS, FEWEST_STRANGERS = 4.2, 6
"""Where a quarter of those who were in view together look more alike than this, as in uniforms, the bars rise."""
UNSEEN_RIVALS = 4
"""Even where nobody else passed, a stranger might have."""
FEW_RIVALS, BEYOND_FEW = 30, 0.7
"""Past the first, each further rival counts for more, or a busy day's chance likenesses would add up without end."""
ON_ONE_PATH, IF_CLEAR = 1.0, -2.0
"""On a path that goes on, the first stands in for the rivals, and so decides where the clothing cannot.

Strangers use the same door, though. So for clear views the second is added, and the clothing must agree too.
"""
FASTEST_M_PER_S = 40


@dataclass(frozen=True)
class Evidence:
    """The matrices have a row and a column for each sighting."""

    rows: Sequence[Record]
    places: Sequence[tuple[float, float] | None]
    clothing: Floats
    """NaN where it could not be compared, and for a sighting with itself."""
    nearness: Floats
    """What time and place say."""
    on_one_path: Mask
    barred: Mask
    """They were in view together, or too far apart for the time between them, or more than a day apart."""


def weigh(store: Store, footfall: Footfall, chosen: Numbers) -> tuple[Numbers, Evidence]:
    """Of some ascending places in the footfall. It also gives those that are left, if some were erased meanwhile."""
    found = store.sightings.passes(numbers := footfall.candidates.numbers[chosen])
    chosen = chosen[np.isin(numbers, list(found))]
    some = footfall.candidates.subset(chosen, exact=True)
    rows, square = [found[number] for number in some.numbers.tolist()], (len(some), len(some))
    places = [
        footfall.cameras[camera].location if row.latitude is None else (row.latitude, row.longitude)
        for row, camera in zip(rows, footfall.camera[chosen], strict=True)
    ]
    gaps_us = np.reshape([footfall.gaps_us(one, chosen) for one in chosen], square)
    nearness = np.reshape([nearness_to(footfall, one, chosen) for one in chosen], square)
    is_here = footfall.camera[chosen] == footfall.camera[chosen, None]
    together, on_one_path = _by_paths(store, rows, np.argwhere(np.triu(is_here & (gaps_us <= LOST_S * 1e6), 1)))
    looks = looks_among(some, is_here)
    if (unsupported := on_one_path & np.isnan(looks)).any():
        on_one_path &= ~(unsupported & (disagreements(some) > CLASH))
    clear = np.fmin(np.array([row.view_quality for row in rows], float) / CLEAR_QUALITY, 1)
    clear = clear * clear[:, None] * ~np.isnan(looks)
    nearness = np.where(on_one_path, ON_ONE_PATH + IF_CLEAR * clear**2, (nearness + nearness.T) / 2)
    np.fill_diagonal(looks, np.nan)
    np.fill_diagonal(nearness, -np.inf)
    strangers = looks[together & ~np.isnan(looks)]
    if len(strangers) >= 2 * FEWEST_STRANGERS:
        looks -= max(float(np.quantile(strangers, 0.75)) - USUAL_STRANGERS, 0)
    barred = together | _too_far(rows, places, gaps_us) | (gaps_us > DAY_US)
    return chosen, Evidence(rows, places, of_clothing(looks, is_here) * clear, nearness, on_one_path, barred)


def of_clothing(looks: Floats, is_on_one_camera: Mask) -> Floats:
    here = looks - EVEN_HERE - np.maximum(STRANGERS_HERE - looks, 0)
    above = np.where(is_on_one_camera, here, looks - EVEN_ELSEWHERE)
    return np.asarray(np.maximum(PER_DEVIATION * above, -MOST_AGAINST))


def nearness_to(footfall: Footfall, one: int, others: Numbers) -> Floats:
    rivals = np.log(footfall.rivals(one, others) + UNSEEN_RIVALS)
    return np.asarray(-rivals - BEYOND_FEW * np.maximum(rivals - np.log(FEW_RIVALS), 0))


def _by_paths(store: Store, rows: Sequence[Record], close: Iterable[Sequence[int]]) -> tuple[Mask, Mask]:
    """Which of the pairs that are close in time on one camera are two people in one picture, and which go on."""
    together, on_one_path = np.zeros((2, len(rows), len(rows)), np.bool_)
    filmed = []
    for one, other in close:
        a, b = rows[one], rows[other]
        if a.first_us == a.last_us == b.first_us == b.last_us:  # as in photos
            together[one, other] = a.feed == b.feed
        elif a.feed == b.feed or all(x.first_us < x.last_us and not x.start_is_guess for x in (a, b)):
            filmed.append((one, other))
    paths = thinned_paths(store, np.unique([rows[place].number for pair in filmed for place in pair])) if filmed else {}
    for pair in filmed:
        if all(both := [paths.get(rows[place].number, []) for place in pair]):
            earlier, later = sorted(both, key=lambda path: path[0].at_us)
            together[pair] = is_two_people(simultaneous(later, earlier))
            on_one_path[pair] = not together[pair] and goes_on(earlier, later)
    return together | together.T, on_one_path | on_one_path.T


def _too_far(rows: Sequence[Record], places: Sequence[tuple[float, float] | None], gaps_us: Numbers) -> Mask:
    """A time that is a guess rules nothing out."""
    known = [None if row.start_is_guess else place for row, place in zip(rows, places, strict=True)]
    distinct = list(dict.fromkeys(known))
    apart_m = np.array([[distance_m(a, b) if a and b else 0 for b in distinct] for a in distinct], ndmin=2)
    which = np.array([distinct.index(place) for place in known], np.intp)
    return np.asarray(apart_m[np.ix_(which, which)] > FASTEST_M_PER_S * (gaps_us.clip(0) + SLACK_US) / 1e6)

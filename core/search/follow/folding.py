"""Puts the results that are probably one person under the first of them."""

from collections.abc import Sequence

import numpy as np

from passerby.core.sdk.arrays import Numbers
from passerby.core.search.answer import Result
from passerby.core.search.follow.decisions import decisions_among
from passerby.core.search.follow.evidence import weigh
from passerby.core.search.follow.footfall import Footfall
from passerby.core.search.follow.grouping import group
from passerby.core.search.index.table import locate
from passerby.core.store.store import Store


def fold(store: Store, footfall: Footfall, numbers: Numbers, results: Sequence[Result]) -> list[Result]:
    """`numbers` are those of the results. What users decided in a journey holds here too."""
    chosen, evidence = weigh(store, footfall, locate(footfall.candidates.numbers, np.sort(numbers)))
    decisions = decisions_among(store, footfall.candidates.numbers[chosen])
    for same, other in decisions:
        evidence.barred[np.ix_(same, other)] = evidence.barred[np.ix_(other, same)] = True
    groups = group(evidence)
    for same, _ in decisions:
        groups[np.isin(groups, groups[same])] = groups[same[:1]]
    labels = dict(zip((row.id for row in evidence.rows), groups.tolist(), strict=True))
    people: dict[int | str, list[Result]] = {}
    for result in results:
        people.setdefault(labels.get(result.id, result.id), []).append(result)
    return [first.model_copy(update={"folded": rest}) for first, *rest in people.values()]

"""Puts the results that are probably one person under the first of them."""

from collections.abc import Sequence

import numpy as np

from passerby.core.sdk.arrays import Numbers
from passerby.core.search.answer import Result
from passerby.core.search.follow.evidence import weigh
from passerby.core.search.follow.footfall import Footfall
from passerby.core.search.follow.grouping import group
from passerby.core.search.index.table import locate
from passerby.core.store.store import Store


def fold(store: Store, footfall: Footfall, numbers: Numbers, results: Sequence[Result]) -> list[Result]:
    """`numbers` are those of the results."""
    _, evidence = weigh(store, footfall, locate(footfall.candidates.numbers, np.sort(numbers)))
    labels = dict(zip((row.id for row in evidence.rows), group(evidence).tolist(), strict=True))
    people: dict[int | str, list[Result]] = {}
    for result in results:
        people.setdefault(labels.get(result.id, result.id), []).append(result)
    return [first.model_copy(update={"folded": rest}) for first, *rest in people.values()]

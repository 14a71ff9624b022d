"""The steps that users confirmed or rejected. They are marks, and so are erased, rebuilt and backed up as any are.

The marks of one journey share a key. The sighting that was followed is marked right too, so that the same decisions are
found from any confirmed step, and outlast a new analysis of the file.
"""

import secrets
from collections import defaultdict

import numpy as np

from passerby.core.sdk.arrays import Numbers
from passerby.core.store.events import Marked
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store

KEY = "journey "


def read_decisions(store: Store, number: int) -> dict[int, bool]:
    """By the steps' numbers. Where two journeys were joined and disagree, a rejection holds."""
    marks = [mark for key in _keys(store, number) for mark in store.marks.find(search=key)]
    return {mark.sighting: mark.right for mark in sorted(marks, key=lambda mark: not mark.right)} | {number: True}


def decisions_among(store: Store, numbers: Numbers) -> list[tuple[list[int], list[int]]]:
    """For each journey, the places among the ascending numbers of its confirmed steps, and of its rejected ones."""
    journeys = defaultdict[str, tuple[list[int], list[int]]](lambda: ([], []))
    for mark in store.sightings.marks(numbers, KEY):
        journeys[mark.search][not mark.right].append(int(numbers.searchsorted(mark.sighting)))
    return list(journeys.values())


def decide(store: Store, start: Record, step: Record, right: bool | None) -> None:
    with store.write():
        keys = _keys(store, start.number)
        if not keys and right is not None:
            keys = [KEY + secrets.token_hex(8)]
            store.append([Marked(sighting=start.id, search=keys[0], right=True)])
        store.append(Marked(sighting=step.id, search=key, right=right) for key in keys)


def _keys(store: Store, number: int) -> list[str]:
    return [mark.search for mark in store.sightings.marks(np.array([number]), KEY) if mark.right]

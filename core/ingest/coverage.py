"""Keeps a live feed's coverage: what was analysed, less what was dropped or could not be described."""

from itertools import starmap

from passerby.core.analysis.steps import Analysed
from passerby.core.store.events import Covered
from passerby.core.store.packing import ALWAYS_US

MEMORY_US = 600_000_000
"""A loss is known within this long."""


def covered(feed: str, step: Analysed) -> Covered:
    return Covered(
        feed=feed,
        since_offset_us=step.since_us,
        until_offset_us=step.until_us,
        checkpoint=step.checkpoint,
        blind=step.blind,
    )


class LiveCoverage:
    def __init__(self, feed: str) -> None:
        self._feed = feed
        self._analysed: dict[int, int] = {}
        self._written: dict[int, int] = {}
        self._lost: list[tuple[int, int]] = []
        self._blind: dict[int, Analysed] = {}
        """Those that have yet to be written."""
        self._now_us = 0

    def add(self, step: Analysed) -> None:
        if step.since_us == step.until_us:
            return
        if step.blind:
            self._blind[step.since_us] = step
            return
        since_us = max((since for since in self._analysed if since <= step.until_us), default=step.since_us)
        # A stretch that goes on may have had its settled beginning cut off.
        self._analysed[max(since_us, step.since_us)] = self._now_us = step.until_us

    def lose(self, since_us: int, until_us: int) -> None:
        self._lost.append((since_us, until_us))

    def news(self, before_us: int = ALWAYS_US) -> list[Covered]:
        """The events that bring the store up to date. One that begins where an earlier did replaces it.

        The time from `before_us` on does not count yet.
        """
        stretches, lost = dict[int, int](), sorted([*self._lost, (before_us, ALWAYS_US)])
        for since_us, until_us in self._analysed.items():
            for first_us, last_us in [*lost, (until_us, until_us)]:
                if since_us < min(first_us, until_us):
                    stretches[since_us] = min(first_us, until_us)
                since_us = max(since_us, last_us)
        withdrawn = {since_us: since_us for since_us in self._written.keys() - stretches.keys()}
        changed = {since: until for since, until in stretches.items() if self._written.get(since) != until}
        self._written = stretches
        self._settle()
        news = [*starmap(Analysed, sorted((withdrawn | changed).items())), *self._blind.values()]
        self._blind = {}
        return [covered(self._feed, step) for step in news]

    def _settle(self) -> None:
        """Forget all that lies before the last loss or break that is old enough."""
        horizon_us = self._now_us - MEMORY_US
        ends = [last for _, last in self._lost] + list(self._analysed)
        marks = [end for end in ends if end < horizon_us and not any(a < end < b for a, b in self._written.items())]
        if marks:
            cut_us = max(marks)
            self._lost = [(first, last) for first, last in self._lost if last > cut_us]
            self._analysed = {max(since, cut_us): until for since, until in self._analysed.items() if until > cut_us}
            self._written = {since: until for since, until in self._written.items() if since >= cut_us}

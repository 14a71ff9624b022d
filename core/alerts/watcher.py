"""Follows the log, and raises an alert when a live sighting comes to match a watch.

Its place in the log is stored, and a watch alerts once for a sighting. So whenever the process
dies, what was not yet judged is judged at the next start, and what is judged again raises nothing new.
"""

import logging
import secrets
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from passerby.core.alerts.rule import ReadRule, RuleReader
from passerby.core.config import Camera, Config
from passerby.core.errors import PluginError, UsageError
from passerby.core.search.engine import Searcher
from passerby.core.store.events import AlertRaised
from passerby.core.store.packing import now_us
from passerby.core.store.queries.base import Record
from passerby.core.store.queries.outbox import BROKER
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

log = logging.getLogger(__name__)

FOLLOWER = "watches"
KEEP_PLACE_EVERY_S = 10
MOST_READ_AGAIN = 100_000
"""Events of imports, which the next start would have to look through."""


@dataclass(frozen=True)
class _Armed:
    name: str
    saved_us: int
    reading: ReadRule
    settled: dict[str, int | None] = field(default_factory=dict)
    """Open sightings that have alerted or do not look right, each with its `described` at the time."""


class Watcher:
    def __init__(self, store: Store, searcher: Searcher, config: Config) -> None:
        self._store, self._searcher, self._config = store, searcher, config
        self._rules = RuleReader(store, searcher, config.timezone)
        self._armed: dict[tuple[str, int], _Armed | None] = {}
        self._site: tuple[Mapping[str, Camera], object, int | None] = {}, None, None
        self._complaints: dict[str, str] = {}
        self._keep_due_s = 0.0
        self._position = 0
        self.abandoned = threading.Event()
        """Once set, a backlog is left for the next start."""

    def catch_up(self) -> int:
        """Judge the live sightings that have changed, and say how many alerts that raised.

        If a plugin fails for one watch, the others are judged before its error is raised. Nothing is passed over.
        """
        with self._store.read():
            # Each time, because another node may have followed the log meanwhile.
            kept = self._store.log.place(FOLLOWER) or 0
            self._position = max(self._position, kept)
            newest, changed = self._store.position(), self._store.alerts.changed_live(self._position)
        watches, raised, failures = self._watches() if changed else [], 0, dict[str, PluginError]()
        for change in changed:
            if self.abandoned.is_set():
                return raised
            for watch in (watch for watch in watches if watch.name not in failures):
                try:
                    raised += watch.settled.get(change.id, -1) != change.described and self._judge(watch, change)
                except PluginError as error:
                    failures[watch.name] = error
        for name, failure in failures.items():
            raise PluginError(f"The watch {name!r} cannot alert. {failure}")
        for change, watch in product(changed, watches):
            if change.ended:
                watch.settled.pop(change.id, None)
        if (changed or newest - kept > MOST_READ_AGAIN) and time.monotonic() >= self._keep_due_s:
            self._keep_due_s = time.monotonic() + KEEP_PLACE_EVERY_S
            self._store.followers.put(name=FOLLOWER, position=newest)
        self._position = newest
        return raised

    def _watches(self) -> list[_Armed]:
        """Each is loaded again when the site changes, since a camera may have joined its area or what it names gone."""
        site = self._searcher.cameras(Viewer.local()), self._searcher.attributes, self._store.erasure.last_position()
        known, armed = self._armed if site == self._site else {}, dict[tuple[str, int], _Armed | None]()
        for row in self._store.watches.find():
            key = row.name, row.saved_us
            try:
                armed[key] = known[key] if key in known else _Armed(*key, self._rules.load(row))
            except UsageError as error:
                if self._complaints.get(row.name) != str(error):
                    log.warning("The watch %r cannot alert: %s", row.name, error)
                armed[key], self._complaints[row.name] = None, str(error)
        self._armed, self._site = armed, site
        return [watch for watch in armed.values() if watch]

    def _judge(self, watch: _Armed, change: Record) -> bool:
        store, reading, numbers = self._store, watch.reading, np.array([change.number])
        if reading.request.cameras is not None and change.camera not in reading.request.cameras:
            return False
        ranking = self._searcher.judge(reading.request.query, numbers, reading.example)
        if not reading.fitting(ranking).any() or store.alerts.has_alerted(watch.name, change.number):
            watch.settled[change.id] = change.described
            return False
        stays = reading.stays(store, numbers, self._site[0])
        if not len(stays) or self._is_spent(watch, change, at_us := int(stays[-1, 2])):
            return False
        results = self._searcher.results(ranking, np.arange(1))
        with store.write():
            # A moment ago, the sighting may have been erased, the watch removed, or another node have alerted.
            row, is_saved = (
                store.sightings.get(id=change.id),
                store.watches.get(name=watch.name, saved_us=watch.saved_us),
            )
            if not (row and is_saved) or self._is_spent(watch, change, at_us):
                return False
            about = {"alert": secrets.token_hex(12), "watch": watch.name, "sighting": row.id, "camera": row.camera}
            alert = AlertRaised(at_us=at_us, picture=row.thumbnail, result=results[0].model_dump(mode="json"), **about)
            store.alerts.add(alert, [BROKER] if self._config.mqtt else [])
        return True

    def _is_spent(self, watch: _Armed, change: Record, at_us: int) -> bool:
        """Whether it has alerted for the sighting, is paused or is cooling down. Only alerts start a cooldown."""
        if (pause := self._store.pauses.get(watch=watch.name)) and min(at_us, now_us()) < pause.until_us:
            return True
        alerts, cooldown_us = self._store.alerts, round(watch.reading.rule.cooldown_s * 1e6)
        latest_us = alerts.latest_us(watch.name, change.camera) if cooldown_us else None
        awake_us = watch.saved_us if latest_us is None else max(watch.saved_us, latest_us + cooldown_us)
        return at_us < awake_us or alerts.has_alerted(watch.name, change.number)

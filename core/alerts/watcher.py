"""Follows the log, and raises an alert when a live sighting comes to match a watch.

Its place in the log is stored, and an alert's id follows from its watch and sighting. So whenever the process
dies, what was not yet judged is judged at the next start, and what is judged again raises nothing new.
"""

import hashlib
import logging
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from passerby.core.alerts.models import Rule
from passerby.core.alerts.rule import ReadRule, read_rule
from passerby.core.config import Camera, Config
from passerby.core.errors import PasserbyError, StoreError
from passerby.core.search.engine import Searcher
from passerby.core.store import tables as t
from passerby.core.store.events import AlertRaised, Described, TrackEnded, Viewed
from passerby.core.store.packing import from_us
from passerby.core.store.projections import put
from passerby.core.store.store import NEWEST, Store, Writer, place_kept

log = logging.getLogger(__name__)

FOLLOWER = "watches"
KEEP_PLACE_EVERY_S = 10
MOST_READ_AGAIN = 100_000
"""Events of imports, which the next start would have to look through."""


@dataclass(frozen=True)
class _Armed:
    name: str
    position: int
    saved_us: int
    reading: ReadRule
    settled: dict[str, int | None] = field(default_factory=dict)
    """Open sightings that have alerted or do not look right, each with its `described` at the time."""


class _Change(NamedTuple):
    start_us: int
    sighting: str
    camera: str
    ended: bool
    described: int | None
    """Where in the log it was last described. Most changes only move it, and cannot make it look right."""


class Watcher:
    def __init__(self, store: Store, searcher: Searcher, config: Config) -> None:
        self._store, self._searcher, self._config = store, searcher, config
        self._armed: dict[int, _Armed | None] = {}
        self._cameras: Mapping[str, Camera] = {}
        self._attributes = searcher.attributes
        self._complaints: dict[str, str] = {}
        self._keep_due_s = 0.0
        self._position = 0
        self.abandoned = threading.Event()
        """Once set, a backlog is left for the next start."""

    def catch_up(self) -> int:
        """Judge the live sightings that have changed, and say how many alerts that raised."""
        with self._store.read() as connection:
            # Each time, because another node may have followed the log meanwhile.
            kept = place_kept(connection, FOLLOWER) or 0
            self._position = max(self._position, kept)
            newest = connection.scalar(NEWEST) or 0
            changed = self._changed(connection)
        watches = self._watches() if changed else []
        raised = 0
        for change in changed:
            if self.abandoned.is_set():
                return raised
            for watch in watches:
                if watch.settled.get(change.sighting, -1) != change.described:
                    raised += self._judge(watch, change)
                if change.ended:
                    watch.settled.pop(change.sighting, None)
        if (changed or newest - kept > MOST_READ_AGAIN) and time.monotonic() >= self._keep_due_s:
            self._keep_due_s = time.monotonic() + KEEP_PLACE_EVERY_S
            with self._store.write() as writer:
                put(writer.connection, t.followers, name=FOLLOWER, position=newest)
        self._position = newest
        return raised

    def _changed(self, connection: Connection) -> list[_Change]:
        """Not imports, and not sightings that ended earlier and are now described again."""
        sighting, event = t.sightings.c, t.events.c
        just_ended = select(event.position).where(
            event.sighting == sighting.id, event.type == TrackEnded.type, event.position > self._position
        )
        described = select(func.max(event.position)).where(event.sighting == sighting.id)
        described = described.where(event.type.in_([Described.type, Viewed.type]))
        wanted = select(sighting.start_us, sighting.id, sighting.camera, sighting.ended, described.scalar_subquery())
        wanted = wanted.join(t.feeds, t.feeds.c.id == sighting.feed)
        wanted = wanted.where(sighting.changed > self._position, sighting.thumbnail.is_not(None))
        wanted = wanted.where(t.feeds.c.kind == "live", ~sighting.ended | just_ended.exists())
        return sorted(_Change(*row) for row in connection.execute(wanted))

    def _watches(self) -> list[_Armed]:
        """Each is read again when the cameras change, since a new one may lie in its area."""
        cameras = self._searcher.cameras()
        attributes = self._searcher.attributes  # which a lesson replaces, and with them what words mean
        known = self._armed if cameras == self._cameras and attributes is self._attributes else {}
        with self._store.read() as connection:
            rows = connection.execute(select(t.watches)).all()
        armed: dict[int, _Armed | None] = {}
        for row in rows:
            armed[row.position] = known.get(row.position)
            if row.position not in known:
                try:
                    rule, saved = Rule(**row.settings), from_us(row.saved_us)
                    reading = read_rule(self._searcher, rule, self._config.timezone, saved, row.allowed)
                    armed[row.position] = _Armed(row.name, row.position, row.saved_us, reading)
                except PasserbyError as error:
                    self._complain(row.name, error)
        self._armed, self._cameras, self._attributes = armed, cameras, attributes
        return [watch for watch in armed.values() if watch]

    def _judge(self, watch: _Armed, change: _Change) -> bool:
        reading, sighting, camera = watch.reading, change.sighting, change.camera
        if reading.request.cameras is not None and camera not in reading.request.cameras:
            return False
        try:
            result = self._searcher.judge(reading.request, sighting)
        except PasserbyError as error:
            self._complain(watch.name, error)
            return False
        if result is None:
            return False
        alert = hashlib.sha256(f"{sighting} {watch.name}".encode()).hexdigest()[:24]
        with self._store.read() as connection:
            if not reading.fits(result) or connection.scalar(select(t.alerts.c.id).filter_by(id=alert)):
                watch.settled[sighting] = change.described
                return False
            stays = reading.stays(connection, t.sightings.c.id == sighting, self._cameras)
            if not len(stays) or (at_us := int(stays[-1, 2])) < self._awake_us(connection, watch, camera):
                return False
        fields: dict[str, Any] = {"alert": alert, "watch": watch.name, "camera": camera, "at_us": at_us}
        with self._store.write() as writer:
            picture = writer.connection.scalar(select(t.sightings.c.thumbnail).filter_by(id=sighting))
            # The sighting may have been erased, or the watch removed, a moment ago.
            if not picture or not writer.connection.scalar(select(t.watches.c.name).filter_by(position=watch.position)):
                return False
            if self._is_spent(writer.connection, alert, watch, camera, at_us):  # by a node that led until now
                return False
            self._raise(
                writer, AlertRaised(sighting=sighting, picture=picture, result=result.model_dump(mode="json"), **fields)
            )
        return True

    def _is_spent(self, connection: Connection, alert: str, watch: _Armed, camera: str, at_us: int) -> bool:
        raised = connection.scalar(select(t.alerts.c.id).filter_by(id=alert))
        return bool(raised) or at_us < self._awake_us(connection, watch, camera)

    def _awake_us(self, connection: Connection, watch: _Armed, camera: str) -> int:
        """From when the watch may alert on a camera. Only alerts start its cooldown."""
        cooldown_us = round(watch.reading.rule.cooldown_s * 1e6)
        latest = select(func.max(t.alerts.c.at_us)).filter_by(watch=watch.name, camera=camera)
        latest_us: int | None = connection.scalar(latest) if cooldown_us else None
        return watch.saved_us if latest_us is None else max(watch.saved_us, latest_us + cooldown_us)

    def _raise(self, writer: Writer, event: AlertRaised) -> None:
        writer.append([event])
        if self._config.mqtt:
            position = select(t.alerts.c.position).filter_by(id=event.alert).scalar_subquery()
            writer.connection.execute(t.outbox.insert().values(alert=position))

    def _complain(self, watch: str, error: PasserbyError) -> None:
        """One watch's trouble stops no other. The store's is for the caller, who tries again."""
        if isinstance(error, StoreError):
            raise error
        if self._complaints.get(watch) != str(error):
            log.warning("The watch %r cannot alert: %s", watch, error)
        self._complaints[watch] = str(error)

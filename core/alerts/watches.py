"""Saves watches and lists their alerts. Wherever `allowed` names cameras, the others do not exist."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Row, Select, select

from passerby.core.alerts.backtest import try_rule
from passerby.core.alerts.models import Alert, Rule, SavedWatch, Trial, Watch
from passerby.core.alerts.rule import read_rule
from passerby.core.alerts.topics import MqttTopics
from passerby.core.config import Config
from passerby.core.errors import NotFoundError, PasserbyError, UsageError
from passerby.core.search.engine import Searcher
from passerby.core.search.results import read_query
from passerby.core.store import tables as t
from passerby.core.store.audit import audit, local_actor, note
from passerby.core.store.events import WatchRemoved, WatchSaved
from passerby.core.store.packing import from_us
from passerby.core.store.store import Store, now_us
from passerby.core.text.names import check_name

Allowed = Collection[str] | None
AnyRow = Row[*tuple[Any, ...]]
MOST_WATCHES = 1000


class SavedWatches:
    """`actor` is who the audit trail names: by default, the user of this process."""

    def __init__(self, store: Store, searcher: Searcher, config: Config) -> None:
        self._store, self._searcher, self._zone = store, searcher, config.timezone
        self._topics = MqttTopics(config.mqtt.prefix) if config.mqtt else MqttTopics()

    def save(
        self, watch: Watch, *, replace: bool = False, allowed: Allowed = None, actor: str | None = None
    ) -> SavedWatch:
        """It takes effect at once, in a running `serve` too, and never looks beyond the `allowed` cameras."""
        name, saved_us = check_name("watch", watch.name), now_us()
        read_rule(self._searcher, watch, self._zone, from_us(saved_us), allowed).check_ahead(from_us(saved_us))
        settings = watch.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)
        cameras = None if allowed is None else tuple(sorted(allowed))
        with self._store.write() as writer:
            others = {row.name: row for row in writer.connection.execute(select(t.watches))}
            if name in others and not (replace and _visible(others[name], allowed)):
                raise UsageError(f"There is a watch named {name!r} already. Choose another name, or replace it.")
            if len(others.keys() - {name}) >= MOST_WATCHES:
                raise UsageError(f"A site can have {MOST_WATCHES} watches. Remove one first.")
            writer.append([WatchSaved(name=name, saved_us=saved_us, settings=settings, allowed=cameras)])
            note(writer, actor or local_actor(), "watch.save", watch.model_dump_json(exclude_defaults=True))
        return self.get(name)

    def get(self, name: str, *, allowed: Allowed = None) -> SavedWatch:
        return self._saved(self._row(name, allowed))

    def remove(self, name: str, *, allowed: Allowed = None, actor: str | None = None) -> None:
        """Its alerts stay."""
        self._row(name, allowed)
        with self._store.write() as writer:
            writer.append([WatchRemoved(name=name)])
            note(writer, actor or local_actor(), "watch.remove", name)

    def test(self, rule: Rule, *, limit: int = 20, allowed: Allowed = None, actor: str | None = None) -> Trial:
        """Replay it over the stored footage. This raises no alert."""
        audit(self._store, actor or local_actor(), "watch.test", rule.model_dump_json(exclude_defaults=True))
        return try_rule(self._store, self._searcher, rule, self._zone, limit, allowed)

    def alerts(
        self,
        *,
        after: int | None = None,
        before: int | None = None,
        watch: str | None = None,
        limit: int = 100,
        allowed: Allowed = None,
    ) -> list[Alert]:
        """With `after`, those that follow that position, oldest first. Without it, the newest first."""
        position = t.alerts.c.position
        wanted = select(t.alerts).order_by(position.desc() if after is None else position).limit(limit)
        if after is not None:
            wanted = wanted.where(position > after)
        if before is not None:
            wanted = wanted.where(position < before)
        if watch is not None:
            wanted = wanted.where(t.alerts.c.watch == watch)
        with self._store.read() as connection:
            return [read_alert(row) for row in connection.execute(_on_cameras(wanted, allowed))]

    def picture(self, alert: str, *, allowed: Allowed = None) -> bytes:
        """The JPEG that was the sighting's best view when the alert was raised."""
        wanted = select(t.blobs.c.data).join(t.alerts, t.alerts.c.picture == t.blobs.c.key)
        with self._store.read() as connection:
            jpeg: bytes | None = connection.scalar(_on_cameras(wanted.where(t.alerts.c.id == alert), allowed))
        if jpeg is None:
            raise NotFoundError(f"There is no alert {alert!r}. Its sighting may have been erased.")
        return jpeg

    def list(self, *, allowed: Allowed = None) -> list[SavedWatch]:
        """Someone who is limited to some cameras sees the watches that are limited to those, or to fewer."""
        with self._store.read() as connection:
            rows = connection.execute(select(t.watches).order_by("name")).all()
        return [self._saved(row) for row in rows if _visible(row, allowed)]

    def _row(self, name: str, allowed: Allowed) -> AnyRow:
        with self._store.read() as connection:
            row = connection.execute(select(t.watches).where(t.watches.c.name == name)).first()
        if row is None or not _visible(row, allowed):
            raise NotFoundError(f"There is no watch named {name!r}. `passerby watch list` shows them all.")
        return row

    def _saved(self, row: AnyRow) -> SavedWatch:
        reading, problem, saved = None, None, from_us(row.saved_us)
        try:
            rule = read_rule(self._searcher, Rule(**row.settings), self._zone, saved, row.allowed)
            rule.check_ahead(from_us(now_us()))
            reading = read_query(rule.request, rule.rule.search.like, self._zone, self._searcher.parser.say)
        except PasserbyError as error:
            problem = str(error)
        state = {"saved": saved, "topic": self._topics.alerts(row.name), "reading": reading, "problem": problem}
        return SavedWatch(name=row.name, allowed=row.allowed, **row.settings | state)


def read_alert(row: AnyRow) -> Alert:
    picture = f"/api/alerts/{row.id}/picture"
    at = from_us(row.at_us)
    return Alert(id=row.id, watch=row.watch, sighting=row.result, at=at, position=row.position, picture=picture)


def _visible(watch: AnyRow, allowed: Allowed) -> bool:
    return allowed is None or (watch.allowed is not None and set(watch.allowed) <= set(allowed))


def _on_cameras(wanted: Select[*tuple[Any, ...]], allowed: Allowed) -> Select[*tuple[Any, ...]]:
    return wanted if allowed is None else wanted.where(t.alerts.c.camera.in_(list(allowed)))

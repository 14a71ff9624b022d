"""Saves watches and lists their alerts."""

from dataclasses import replace

from passerby.core.alerts.backtest import try_rule
from passerby.core.alerts.models import Alert, Rule, SavedWatch, Trial, Watch
from passerby.core.alerts.rule import RuleReader, WatchMeaning
from passerby.core.alerts.topics import MqttTopics
from passerby.core.config import Config
from passerby.core.errors import NotFoundError, PasserbyError, UsageError
from passerby.core.search.engine import Searcher
from passerby.core.store.events import WatchRemoved, WatchSaved
from passerby.core.store.packing import from_us, now_us
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.text.names import check_name
from passerby.core.viewer import Viewer

MOST_WATCHES = 1000


class SavedWatches:
    """As one viewer sees them: those that were made for its areas, or for fewer."""

    def __init__(self, store: Store, searcher: Searcher, config: Config, viewer: Viewer) -> None:
        self._store, self._searcher, self._viewer = store, searcher, viewer
        self._rules = RuleReader(store, searcher, config.timezone)
        self._topics = MqttTopics(config.mqtt.prefix) if config.mqtt else MqttTopics()

    def save(self, watch: Watch, *, replace: bool = False) -> SavedWatch:
        """It takes effect at once, in a running `serve` too. Whoever replaces it, it keeps to its maker's cameras."""
        name, saved_us, old = check_name("watch", watch.name), now_us(), self._visible().get(watch.name)
        maker = self._rules.maker(old) if old else self._viewer
        meaning = self._rules.understand(_typed_name(old) if old else name, watch, maker, saved_us)
        if old and old.meaning and replace:
            meaning = _kept(Rule(**old.settings), WatchMeaning.model_validate(old.meaning), watch, meaning)
        self._rules.apply(watch, meaning, maker).check_ahead(from_us(saved_us))
        with self._store.write():
            taken = {row.name for row in self._store.watches.find()}
            if self._visible().get(name) != old or (old and not replace):
                raise UsageError(f"There is a watch named {name!r} already. Choose another name, or replace it.")
            if not old and len(taken) >= MOST_WATCHES:
                raise UsageError(f"A site can have {MOST_WATCHES} watches. Remove one first.")
            key = old.name if old else name
            while not old and key in taken:  # Refusing the name would tell of a watch that is hidden from the viewer.
                key = f"{key} ({self._viewer.name})"
            saved = WatchSaved(
                name=key,
                saved_us=saved_us,
                settings=watch.model_dump(mode="json", exclude={"name"}, exclude_defaults=True),
                allowed=None if maker.cameras is None else tuple(sorted(maker.cameras)),
                areas=maker.areas,
                meaning=meaning.model_dump(mode="json"),
            )
            self._store.append([saved])
            self._store.audit.note(self._viewer.name, "watch.save", watch.model_dump_json(exclude_defaults=True))
        return self.get(name)

    def get(self, name: str) -> SavedWatch:
        return self._saved(name, self._row(name))

    def remove(self, name: str) -> None:
        """Its alerts stay."""
        with self._store.write():
            self._store.append([WatchRemoved(name=self._row(name).name)])
            self._store.audit.note(self._viewer.name, "watch.remove", name)

    def test(self, rule: Rule, *, limit: int = 20) -> Trial:
        """Replay it over the stored footage. This raises no alert."""
        self._store.audit.add(self._viewer.name, "watch.test", rule.model_dump_json(exclude_defaults=True))
        reading = self._rules.apply(rule, self._rules.understand("", rule, self._viewer, now_us()), self._viewer)
        return try_rule(self._store, self._searcher, reading, limit)

    def alerts(
        self, *, after: int | None = None, before: int | None = None, watch: str | None = None, limit: int = 100
    ) -> list[Alert]:
        """With `after`, those that follow that position, oldest first. Without it, the newest first."""
        viewer, keys = self._viewer, None if watch is None else [watch]
        if not viewer.is_limited:
            return [read_alert(row) for row in self._store.alerts.page(after, before, limit, watch=keys)]
        names = {row.name: name for name, row in self._visible().items()}
        keys = keys and [key for key, name in names.items() if name == watch]
        rows = self._store.alerts.page(after, before, limit, watch=keys, camera=viewer.cameras)
        return [_named(read_alert(row), names.get(row.watch)) for row in rows]

    def picture(self, alert: str) -> bytes:
        """The JPEG that was the sighting's best view when the alert was raised."""
        row = self._store.alerts.get(id=alert)
        if not (row and self._viewer.sees(row.camera) and (jpeg := self._store.sightings.blob(row.picture))):
            raise NotFoundError(f"There is no alert {alert!r}. Its sighting may have been erased.")
        return jpeg

    def list(self) -> list[SavedWatch]:
        return [self._saved(name, row) for name, row in sorted(self._visible().items())]

    def _visible(self) -> dict[str, Record]:
        """By the name under which the viewer knows each."""
        viewer, visible = self._viewer, dict[str, Record]()
        for row in sorted(self._store.watches.find(), key=lambda row: row.name):
            if viewer.covers(self._rules.maker(row).areas or None):
                is_own = viewer.is_limited and _typed_name(row) not in visible
                visible[_typed_name(row) if is_own else row.name] = row
        return visible

    def _row(self, name: str) -> Record:
        if (row := self._visible().get(name)) is None:
            raise NotFoundError(f"There is no watch named {name!r}. `passerby watch list` shows them all.")
        return row

    def _saved(self, name: str, row: Record) -> SavedWatch:
        reading, problem = None, None
        try:
            rule = self._rules.load(row)
            rule.check_ahead(from_us(now_us()))
            reading = self._searcher.explain(rule.request, rule.rule.search.like)
        except PasserbyError as error:
            problem = str(error)
        topic = None if self._viewer.is_limited else self._topics.alerts(row.name)
        state = {"saved": from_us(row.saved_us), "topic": topic, "reading": reading, "problem": problem}
        return SavedWatch(name=name, allowed=row.allowed, **row.settings | state)


def read_alert(row: Record) -> Alert:
    picture, at = f"/api/alerts/{row.id}/picture", from_us(row.at_us)
    return Alert(id=row.id, watch=row.watch, sighting=row.result, at=at, position=row.position, picture=picture)


def _named(alert: Alert, watch: str | None) -> Alert:
    unexplained: dict[str, object] = {"matches": [], "failed": [], "unconfirmed": [], "resemblance": None}
    sighting = alert.sighting if watch else alert.sighting.model_copy(update=unexplained)
    return alert.model_copy(update={"watch": watch, "sighting": sighting})


def _typed_name(row: Record) -> str:
    return str((row.meaning or row._asdict())["name"])


def _kept(old_rule: Rule, old: WatchMeaning, rule: Rule, new: WatchMeaning) -> WatchMeaning:
    """A search that is left as it was still means the same people and places. Its hours are read anew."""
    if old_rule.search != rule.search:
        return new
    zones = old.request.zones if old_rule.zones == rule.zones else new.request.zones
    when = {name: getattr(new.request, name) for name in ("since", "until", "weekly")}
    return old.model_copy(update={"request": replace(old.request, zones=zones, **when)})

"""Saves, pauses and lists watches."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from passerby.core.alerts.backtest import try_rule
from passerby.core.alerts.false_alerts import teaching
from passerby.core.alerts.inbox import Inbox, no_watch
from passerby.core.alerts.models import Rule, SavedWatch, Trial, Watch
from passerby.core.alerts.notify.targets import how_to_add
from passerby.core.alerts.pausing import read_end
from passerby.core.alerts.rule import RuleReader, WatchMeaning
from passerby.core.alerts.topics import MqttTopics
from passerby.core.alerts.troubles import BROKEN
from passerby.core.config import Config
from passerby.core.errors import PasserbyError, UsageError
from passerby.core.health import WatchHealth, WatchState
from passerby.core.search.engine import Searcher
from passerby.core.store.events import WatchPaused, WatchRemoved, WatchSaved
from passerby.core.store.packing import ALWAYS_US, from_us, now_us, to_us
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.text.names import check_name
from passerby.core.viewer import Viewer

MOST_WATCHES = 1000


class SavedWatches:
    """As one viewer sees them: those that were made for its areas, or for fewer."""

    def __init__(self, store: Store, searcher: Searcher, config: Config, viewer: Viewer) -> None:
        self._store, self._searcher, self._config, self._viewer = store, searcher, config, viewer
        self._rules = RuleReader(store, searcher, config.timezone)
        self._topics = MqttTopics(config.mqtt.prefix) if config.mqtt else MqttTopics()
        self.inbox = Inbox(store, config, viewer, self._visible)
        self.alerts, self.picture = self.inbox.find, self.inbox.picture

    def save(self, watch: Watch, *, replace: bool = False) -> SavedWatch:
        """It takes effect at once, in a running `serve` too. Whoever replaces it, it keeps to its maker's cameras."""
        name, saved_us, old = check_name("watch", watch.name), now_us(), self._visible().get(watch.name)
        if unknown := set(watch.notify) - self._config.notify.keys():
            raise UsageError(f"There is no notification target named {min(unknown)!r}. {how_to_add(self._config)}")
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
                asked_us=old.asked_us or old.saved_us if old and _asks_the_same(old, watch) else None,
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

    def pause(self, name: str, until: str | datetime | None = None) -> SavedWatch:
        """Until it is resumed, or until a time such as "7am" or "2 hours". An edit leaves it paused."""
        end = None if until is None else read_end(until, self._config.timezone, from_us(now_us()))
        with self._store.write():
            self._store.append([WatchPaused(name=self._row(name).name, until_us=to_us(end) if end else ALWAYS_US)])
            self._store.audit.note(self._viewer.name, "watch.pause", f"{name} until {end.isoformat()}" if end else name)
        return self.get(name)

    def resume(self, name: str) -> SavedWatch:
        """Those who are in view alert now. Those who came and went meanwhile never do."""
        with self._store.write():
            pause = self._store.pauses.get(watch=self._row(name).name)
            if pause and pause.until_us > now_us():
                self._store.append([WatchPaused(name=pause.watch, until_us=now_us())])
                self._store.audit.note(self._viewer.name, "watch.resume", name)
        return self.get(name)

    def test(self, rule: Rule, *, limit: int = 20) -> Trial:
        """Replay it over the stored footage. This raises no alert."""
        self._store.audit.add(self._viewer.name, "watch.test", rule.model_dump_json(exclude_defaults=True))
        reading = self._rules.apply(rule, self._rules.understand("", rule, self._viewer, now_us()), self._viewer)
        return try_rule(self._store, self._searcher, reading, limit)

    def list(self) -> list[SavedWatch]:
        return [self._saved(name, row) for name, row in sorted(self._visible().items())]

    def health(self) -> Sequence[WatchHealth]:
        """Of those that are not paused, and in which `serve` has found something wrong."""
        paused = self._store.watches.paused(now_us())
        troubles = {row.watch: row for row in self._store.troubles.find() if row.problem and row.watch not in paused}
        return [
            WatchHealth(name=name, state="stopped" if each.state == BROKEN else each.state, problem=each.problem)
            for name, row in (sorted(self._visible().items()) if troubles else ())
            if (each := troubles.get(row.name))
        ]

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
            raise no_watch(name)
        return row

    def _saved(self, name: str, row: Record) -> SavedWatch:
        store, now, reading = self._store, from_us(now_us()), None
        trouble = next((each for each in store.troubles.find(watch=row.name) if each.state != BROKEN), None)
        state: WatchState = trouble.state if trouble else "watching"
        problem, rule = trouble.problem if trouble else None, None
        try:
            rule = self._rules.load(row)
            rule.check_ahead(now)
            reading = self._searcher.explain(rule.request, rule.rule.search.like)
        except PasserbyError as error:
            state, problem = (
                "ended" if rule and rule.request.until and rule.request.until <= now else "stopped",
                str(error),
            )
        until_us = store.watches.paused(to_us(now)).get(row.name)
        return SavedWatch(
            name=name,
            allowed=row.allowed,
            saved=from_us(row.saved_us),
            topic=None if self._viewer.is_limited else self._topics.alerts(row.name),
            reading=reading,
            state="paused" if until_us and state != "ended" else state,
            problem=problem,
            paused=bool(until_us),
            paused_until=from_us(until_us) if until_us and until_us != ALWAYS_US else None,
            false_alerts=len(teaching(store, row)),
            **row.settings,
        )


def _typed_name(row: Record) -> str:
    return str((row.meaning or row._asdict())["name"])


def _asks_the_same(row: Record, rule: Rule) -> bool:
    old, new = Rule(**row.settings).search, rule.search
    return (old.q, old.terms, old.like) == (new.q, new.terms, new.like)


def _kept(old_rule: Rule, old: WatchMeaning, rule: Rule, new: WatchMeaning) -> WatchMeaning:
    """A search that is left as it was still means the same people and places. Its hours are read anew."""
    if old_rule.search != rule.search:
        return new
    zones = old.request.zones if old_rule.zones == rule.zones else new.request.zones
    when = {name: getattr(new.request, name) for name in ("since", "until", "weekly")}
    return old.model_copy(update={"request": replace(old.request, zones=zones, **when)})

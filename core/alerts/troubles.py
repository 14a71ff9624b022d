"""Finds the watches that have stopped working, stores why, and tells their targets."""

import logging
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from passerby.core.alerts.rule import ReadRule
from passerby.core.alerts.watcher import Watcher
from passerby.core.alerts.wording import spoken
from passerby.core.config import Config
from passerby.core.health import BLINDNESS, CameraHealth
from passerby.core.search.engine import Searcher
from passerby.core.search.options import searched_cameras
from passerby.core.store.packing import from_us, now_us
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

log = logging.getLogger(__name__)

BROKEN = "broken"
"""Stored for a watch that names something that is gone. Any process can see for itself whether that is still so."""
LASTING_S, STEADY_S = 20, 10
"""A failure is told once it has lasted the first time, and is over once all has been well for the second."""
CONNECTING_S = 60
MOST_NAMED = 5
DOWN = "down"
NO_CAMERA = "None of its cameras is live. Give one a URL, or a folder to watch."


@dataclass(frozen=True)
class Vitals:
    """Of the parts that watches depend on."""

    cameras: Mapping[str, CameraHealth]
    live: Collection[str]
    """Those that have a URL, and so may have yet to report."""
    failing_targets: Collection[str]
    can_describe: bool


@dataclass
class _Spell:
    """Of failing. A part that comes and goes stays in one."""

    first_s: float
    last_s: float


class TroubleMonitor:
    def __init__(self, store: Store, searcher: Searcher, config: Config, watcher: Watcher) -> None:
        self._store, self._searcher, self._config, self._watcher = store, searcher, config, watcher
        self._spells: dict[str, _Spell] = {}

    def check(self, vitals: Vitals) -> bool:
        """Says whether anything has changed."""
        store, now = self._store, from_us(now_us())
        known, paused = {row.watch: row for row in store.troubles.find()}, store.watches.paused(now_us())
        cameras, changed = self._searcher.cameras(Viewer.local()), False
        self._spells = {cause: x for cause, x in self._spells.items() if time.monotonic() - x.last_s < STEADY_S}
        for row, rule in self._watcher.readings():
            old = known.pop(row.name, None)
            told = news = old.told if old else None
            if isinstance(rule, str):
                state, problem, news = BROKEN, rule, rule
            elif rule.request.until and rule.request.until <= now:
                state, problem, told, news = "watching", None, None, None
            else:
                own = sorted(searched_cameras(rule.request, cameras).keys() & {*vitals.live, *vitals.cameras})
                state, problem, causes = self._examine(row.name, rule, own, vitals)
                # While a camera connects or comes and goes, it is too early to say that all is well.
                is_unsure = any(self._is_unsteady(name, vitals) for name in own)
                lasting = [cause for cause in causes if self._has_lasted(cause)]
                if lasting and not (told and is_unsure):
                    news = _listed(lasting)
                elif not causes and not is_unsure:
                    news = None
            news = told if row.name in paused else news
            if (state, problem, news) != (tuple(old)[1:] if old else ("watching", None, None)):
                self._note(row, state, problem, told, news)
                changed = True
        for name in known:
            store.troubles.drop(watch=name)
        return changed

    def _examine(self, name: str, rule: ReadRule, own: list[str], vitals: Vitals) -> tuple[str, str | None, list[str]]:
        """Its state and problem, and of that the causes that blind it. Viewers read them, so they quote no error."""
        lost = {camera: cause for camera in own if (cause := _loss(vitals.cameras.get(camera)))}
        blind = list(lost.values())
        stopping = [NO_CAMERA] * (not own)
        stopping += ["Nobody can be described, because the attribute plugins fail."] * (not vitals.can_describe)
        stopping += ["A plugin that it needs fails."] * (name in self._watcher.failing)
        lesser = [
            f"The camera {camera!r} is impaired, and may miss people."
            for camera in own
            if camera in vitals.cameras and vitals.cameras[camera].state == "impaired" and camera not in lost
        ]
        for target in rule.rule.notify:
            if target not in self._config.notify:
                lesser.append(f"Its target {target!r} is no longer in passerby.toml.")
            elif target in vitals.failing_targets:
                lesser.append(f"Its target {target!r} fails, so notifications wait.")
        causes = stopping + blind
        state = "stopped" if stopping or len(blind) == len(own) else "impaired" if blind or lesser else "watching"
        return state, _listed(causes + lesser) or None, causes

    def _has_lasted(self, cause: str) -> bool:
        """To be asked only of one that holds now."""
        now_s = time.monotonic()
        spell = self._spells.setdefault(cause, _Spell(now_s, now_s))
        spell.last_s = now_s
        return now_s - spell.first_s >= LASTING_S

    def _is_unsteady(self, camera: str, vitals: Vitals) -> bool:
        health = vitals.cameras.get(camera)
        if cause := _loss(health):
            spell = self._spells.get(cause)
            return spell is None or spell.last_s - spell.first_s < LASTING_S
        was_lost = any(_lost(camera, how) in self._spells for how in (DOWN, *BLINDNESS.values()))
        return was_lost or health is None or health.state == "connecting"

    def _note(self, watch: Record, state: str, problem: str | None, told: str | None, news: str | None) -> None:
        with self._store.write():
            self._store.troubles.put(watch=watch.name, state=state, problem=problem, told=news)
            if news != told:
                what = (
                    "works again" if not news else "is partly blind" if state == "impaired" else "has stopped working"
                )
                when = spoken(from_us(now_us()), self._config.timezone)
                notice = f'The watch "{watch.name}" {what}, as of {when}. {news or ""}'.strip()
                targets = dict.fromkeys(x for x in watch.settings.get("notify", ()) if x in self._config.notify)
                self._store.outbox.add(targets, watch=watch.name, notice=notice)
                log.warning("%s", notice)


def _loss(camera: CameraHealth | None) -> str | None:
    """Why the camera can show nobody, if so."""
    if camera is None:
        return None
    is_overdue = camera.state == "connecting" and (from_us(now_us()) - camera.since).total_seconds() > CONNECTING_S
    if is_overdue or camera.state in ("down", "ended"):
        return _lost(camera.name, DOWN)
    return camera.blind and _lost(camera.name, BLINDNESS[camera.blind])


def _lost(camera: str, how: str) -> str:
    return f"The camera {camera!r} is {how}."


def _listed(causes: list[str]) -> str:
    more = [f"There are {len(causes) - MOST_NAMED} more problems."] * (len(causes) > MOST_NAMED + 1)
    return " ".join(causes[:MOST_NAMED] + more if more else causes)

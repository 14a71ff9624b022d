"""Lists alerts, and keeps their state for all users."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from passerby.core.alerts import false_alerts
from passerby.core.alerts.models import Alert, AlertCounts, AlertFilter, FalseAlerts
from passerby.core.alerts.wording import read_alert
from passerby.core.config import Config, checked
from passerby.core.errors import NotFoundError, UsageError
from passerby.core.search.thumbnails import brightened
from passerby.core.store.events import AlertState
from passerby.core.store.packing import span_us
from passerby.core.store.queries.alerts import AlertScope
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

MARKED_AT_ONCE = 500
"""To a transaction, so that cameras can write in between."""
MOST_HELD = 100


class Inbox:
    """As one viewer sees it. `watches` gives those that the viewer may see, by the name under which it knows each."""

    def __init__(
        self, store: Store, config: Config, viewer: Viewer, watches: Callable[[], Mapping[str, Record]]
    ) -> None:
        self._store, self._config, self._viewer, self._watches = store, config, viewer, watches

    def find(self, *, limit: int = 100, **filters: Any) -> list[Alert]:
        """The filters are the fields of `AlertFilter`. The newest come first, unless `after` is given."""
        return self._read(self._store.alerts.page(self._scope(checked(AlertFilter, filters)), limit))

    def counts(self, **filters: Any) -> AlertCounts:
        """Whatever the filters say of state and position."""
        scope = replace(self._scope(checked(AlertFilter, filters)), state=None, after=None, before=None)
        return AlertCounts(**self._store.alerts.count_by_state(scope))

    def get(self, alert: str) -> Alert:
        return self._read([self.row(alert)])[0]

    def row(self, alert: str) -> Record:
        for row in self._store.alerts.page(AlertScope(id=[alert], camera=self._viewer.cameras), 1):
            return row
        raise _no_alert(alert)

    def picture(self, alert: str) -> bytes:
        """The JPEG that was the sighting's best view when the alert was raised."""
        if jpeg := self._store.sightings.blob(self.row(alert).picture):
            return brightened(jpeg)
        raise _no_alert(alert)

    def held(self, alert: str) -> list[str]:
        """The newest sightings that raised no alert because of this one."""
        return self._store.alerts.held_by(self.row(alert).id, MOST_HELD)

    def mark(self, alerts: str | Collection[str], state: AlertState) -> int:
        """Gives how many changed. Those that have been erased meanwhile are passed over."""
        ids = [self.row(alerts).id] if isinstance(alerts, str) else list(alerts)
        scope = AlertScope(id=ids, camera=self._viewer.cameras)
        for row in self._store.alerts.page(scope, len(ids)) if (names := self._names()) is not None else ():
            if row.watch not in (names or ()) and (state == "false") != (row.state == "false"):
                raise UsageError(
                    f"The alert {row.id} is of a watch beyond your areas, which a false alert would teach. "
                    "Leave that to an operator of the whole site."
                )
        return self._mark(scope, state)

    def mark_all(self, state: AlertState, /, **filters: Any) -> int:
        """False alerts stay false unless the filters ask for them, since each teaches its watch."""
        if state == "false":
            raise UsageError("A false alert teaches its watch, so name each one that is false.")
        scope = self._scope(checked(AlertFilter, filters))
        changed = self._mark(replace(scope, state={*(scope.state or ("new", "seen"))} - {"false"}), state)
        if "false" in (scope.state or ()):
            watches = self._names() if scope.watch is None else scope.watch
            changed += self._mark(replace(scope, state=["false"], watch=watches), state)
        return changed

    def false_alerts(self, watch: str) -> FalseAlerts:
        """Those that teach a watch now. To undo one, mark it seen."""
        if (row := self._watches().get(watch)) is None:
            raise no_watch(watch)
        rows = [each for each in false_alerts.teaching(self._store, row) if self._viewer.sees(each.camera)]
        limits = {"limits": false_alerts.LIMITS, "most": false_alerts.MOST, "days": false_alerts.DAYS}
        return FalseAlerts.model_validate(limits | {"alerts": self._read(rows)})

    def _mark(self, scope: AlertScope, state: AlertState) -> int:
        if state not in AlertCounts.model_fields:
            raise UsageError(f"An alert is new, seen or false, and not {state!r}.")
        changed = 0
        while count := self._store.alerts.mark(scope, state, MARKED_AT_ONCE):
            changed += count
        if changed:
            which = next(iter(scope.id)) if scope.id and len(scope.id) == 1 else f"{changed} alerts"
            self._store.audit.add(self._viewer.name, "alert.mark", f"{which}: {state}")
        return changed

    def _names(self) -> dict[str, str] | None:
        """By stored name, for a viewer who may not see every watch."""
        return {row.name: name for name, row in self._watches().items()} if self._viewer.is_limited else None

    def _read(self, rows: Collection[Record]) -> list[Alert]:
        names = self._names()
        return [read_alert(row, row.watch if names is None else names.get(row.watch), self._config) for row in rows]

    def _scope(self, wanted: AlertFilter) -> AlertScope:
        watches = None if wanted.watch is None else [wanted.watch]
        if watches and (names := self._names()) is not None:
            watches = [key for key, name in names.items() if name == wanted.watch]
        return AlertScope(
            watch=watches,
            camera=list(filter(self._viewer.sees, wanted.camera)) if wanted.camera else self._viewer.cameras,
            state=wanted.state or None,
            span_us=span_us(wanted.since, wanted.until),
            after=wanted.after,
            before=wanted.before,
        )


def no_watch(name: str) -> NotFoundError:
    return NotFoundError(f"There is no watch named {name!r}. `passerby watch list` shows them all.")


def _no_alert(alert: str) -> NotFoundError:
    return NotFoundError(f"There is no alert {alert!r}. Its sighting may have been erased.")

"""Watches, alerts, and the sightings that may raise one or were held back."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Label, and_, func, select, true

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.packing import ALWAYS_US
from passerby.core.store.queries.base import EVENT, FEED, ROW, Condition, Record, Rows
from passerby.core.store.queries.sightings import with_pieces

ALERT, HOLD = t.alerts.c, t.holds.c


def _held(reason: e.HoldReason) -> Label[int]:
    return select(func.count()).where(HOLD.alert == ALERT.id, HOLD.reason == reason).scalar_subquery().label(reason)


WITH_HOLDS = select(t.alerts, _held("repeat"), _held("silenced"))


@dataclass(frozen=True)
class AlertScope:
    """The alerts that meet all that is given. The first four list the values that a field may have."""

    id: Collection[str] | None = None
    watch: Collection[str] | None = None
    camera: Collection[str] | None = None
    state: Collection[str] | None = None
    span_us: tuple[int, int] = (-ALWAYS_US, ALWAYS_US)
    after: int | None = None
    before: int | None = None

    @property
    def condition(self) -> Condition:
        among = {name: getattr(self, name) for name in ("id", "watch", "camera", "state")}
        return and_(
            *(ALERT[name].in_(values) for name, values in among.items() if values is not None),
            true() if self.span_us == AlertScope.span_us else ALERT.at_us.between(self.span_us[0], self.span_us[1] - 1),
            true() if self.after is None else ALERT.position > self.after,
            true() if self.before is None else ALERT.position < self.before,
        )


class WatchRows(Rows):
    def paused(self, at_us: int) -> dict[str, int]:
        """Until when each of those is paused that are so at that moment."""
        return {row.watch: row.until_us for row in self._rows(select(t.pauses).where(t.pauses.c.until_us > at_us))}


class AlertRows(Rows):
    def page(self, scope: AlertScope, limit: int) -> Sequence[Record]:
        """With `after`, the oldest first, and otherwise the newest. Each counts its holds under their reasons."""
        order = ALERT.position.desc() if scope.after is None else ALERT.position
        return self._rows(WITH_HOLDS.where(scope.condition).order_by(order).limit(limit))

    def at(self, position: int) -> Record | None:
        return next(iter(self._rows(WITH_HOLDS.where(ALERT.position == position))), None)

    def count_by_state(self, scope: AlertScope) -> dict[str, int]:
        rows = self._rows(select(ALERT.state, func.count()).where(scope.condition).group_by(ALERT.state))
        return {row[0]: row[1] for row in rows}

    def latest_us(self, watch: str, camera: str) -> int | None:
        return self._value(select(func.max(ALERT.at_us)).filter_by(watch=watch, camera=camera))

    def has_alerted(self, watch: str, number: int) -> bool:
        """For this sighting, in any of the files that it spans."""
        pieces = select(ROW.number).where(with_pieces([number]))
        return self._value(select(ALERT.position).where(ALERT.watch == watch, ALERT.sighting.in_(pieces))) is not None

    def add(self, alert: e.AlertRaised, targets: Iterable[str], blobs: Iterable[e.Blob] = ()) -> None:
        with self._store.write():
            self._store.append([alert], blobs)
            self._store.outbox.add(targets, alert=self._store.position())

    def mark(self, scope: AlertScope, state: e.AlertState, limit: int) -> int:
        """Gives how many changed."""
        wanted = select(ALERT.id, ROW.id).where(ROW.number == ALERT.sighting, scope.condition, ALERT.state != state)
        with self._store.write():
            rows = self._rows(wanted.order_by(ALERT.position).limit(limit))
            self._store.append(e.AlertMarked(alert=alert, sighting=sighting, state=state) for alert, sighting in rows)
        return len(rows)

    def visits(self, watch: str, camera: str, span_us: tuple[int, int], seen_us: int) -> Sequence[Record]:
        """The alerts of a span and their repeats, as `alert` and a sighting's `number`, if seen since `seen_us`."""
        recent = AlertScope(watch=[watch], camera=[camera], span_us=span_us).condition & (ROW.end_us >= seen_us)
        wanted = select(ALERT.id.label("alert"), ROW.number).where(recent, ALERT.state != "false")
        repeats = wanted.where(HOLD.alert == ALERT.id, HOLD.reason == "repeat", ROW.number == HOLD.sighting)
        return [*self._rows(wanted.where(ROW.number == ALERT.sighting)), *self._rows(repeats)]

    def held_by(self, alert: str, limit: int) -> list[str]:
        """The sightings, newest first."""
        wanted = select(ROW.id).where(HOLD.alert == alert, ROW.number == HOLD.sighting)
        return self._values(wanted.order_by(ROW.number.desc()).limit(limit))

    def changed_live(self, after: int) -> list[Record]:
        """Live and fresh sightings that changed after a position, less ended ones that are only described again.

        `described` is where in the log that last happened. Most changes only move a sighting.
        """
        own = select(func.max(EVENT.position)).where(EVENT.sighting == ROW.id)
        ended = own.where(EVENT.type == e.TrackEnded.type).scalar_subquery()
        described = own.where(EVENT.type.in_([e.Described.type, e.Viewed.type])).scalar_subquery()
        wanted = select(ROW.start_us, ROW.id, ROW.number, ROW.camera, ROW.ended, described.label("described"))
        wanted = wanted.join(t.feeds, FEED.id == ROW.feed).where(ROW.changed > after, ROW.thumbnail.is_not(None))
        return sorted(self._rows(wanted.where((FEED.kind == "live") | FEED.fresh, ~ROW.ended | (ended > after))))

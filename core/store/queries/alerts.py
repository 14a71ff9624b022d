"""Alerts, their outbox, and the sightings that may raise one."""

from collections.abc import Collection, Sequence

from sqlalchemy import func, select

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.queries.base import EVENT, FEED, ROW, Record, Rows

ALERT = t.alerts.c


class AlertRows(Rows):
    def page(
        self, after: int | None, before: int | None, limit: int, **among: Collection[str] | None
    ) -> Sequence[Record]:
        """With `after`, the oldest first, and otherwise the newest. `among` lists the values that a field may have."""
        wanted = self._all.where(*(ALERT[name].in_(values) for name, values in among.items() if values is not None))
        wanted = wanted if before is None else wanted.where(ALERT.position < before)
        wanted = wanted.order_by(ALERT.position.desc()) if after is None else wanted.where(ALERT.position > after)
        return self._rows(wanted.order_by(ALERT.position).limit(limit))

    def latest_us(self, watch: str, camera: str) -> int | None:
        return self._value(select(func.max(ALERT.at_us)).filter_by(watch=watch, camera=camera))

    def add(self, alert: e.AlertRaised, *, to_outbox: bool) -> None:
        with self._store.write() as connection:
            self._store.append([alert])
            if to_outbox:
                connection.execute(t.outbox.insert().values(alert=self._store.position()))

    def waiting(self, limit: int) -> Sequence[Record]:
        """The oldest in the outbox."""
        return self._rows(self._all.where(ALERT.position == t.outbox.c.alert).order_by(t.outbox.c.alert).limit(limit))

    def count_waiting(self) -> int:
        return self._value(select(func.count()).where(ALERT.position == t.outbox.c.alert)) or 0

    def delivered(self, position: int) -> None:
        self._drop(t.outbox, t.outbox.c.alert <= position)

    def changed_live(self, after: int) -> list[Record]:
        """Live sightings that changed after a position, less those that had ended and are only described again.

        `described` is where in the log that last happened. Most changes only move a sighting.
        """
        own = select(func.max(EVENT.position)).where(EVENT.sighting == ROW.id)
        ended = own.where(EVENT.type == e.TrackEnded.type).scalar_subquery()
        described = own.where(EVENT.type.in_([e.Described.type, e.Viewed.type])).scalar_subquery()
        wanted = select(ROW.start_us, ROW.id, ROW.number, ROW.camera, ROW.ended, described.label("described"))
        wanted = wanted.join(t.feeds, FEED.id == ROW.feed).where(ROW.changed > after, ROW.thumbnail.is_not(None))
        return sorted(self._rows(wanted.where(FEED.kind == "live", ~ROW.ended | (ended > after))))

"""What has yet to reach the broker and the notification targets. Each has a queue of its own."""

from collections.abc import Iterable

from sqlalchemy import func, select

from passerby.core.store import tables as t
from passerby.core.store.queries.base import OwnRows, Record

BROKER = ""
"""The target that stands for MQTT. No other may have this name."""
OUT = t.outbox.c


class Outbox(OwnRows):
    def add(self, targets: Iterable[str], **fields: object) -> None:
        with self._store.write() as connection:
            for target in targets:
                connection.execute(t.outbox.insert().values(target=target, **fields))

    def oldest(self, target: str) -> Record | None:
        return next(iter(self._rows(self._all.filter_by(target=target).order_by(OUT.id).limit(1))), None)

    def count(self, target: str) -> int:
        return self._value(select(func.count()).where(OUT.target == target)) or 0

"""The record of who searched, exported or watched for what."""

import logging
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy import select

from passerby.core.errors import DiskFullError, StoreError
from passerby.core.store import tables as t
from passerby.core.store.packing import now_us
from passerby.core.store.queries.base import Queries, Record

if TYPE_CHECKING:
    from passerby.core.store.store import Store

log = logging.getLogger(__name__)


class Audit(Queries):
    def __init__(self, store: "Store") -> None:
        super().__init__(store)
        self._waiting = deque[dict[str, object]]()

    def add(self, actor: str, action: str, detail: str) -> None:
        """A full disk stops no search. The row then goes to the log of messages, and waits in memory."""
        self._waiting.append({"at_us": now_us(), "actor": actor, "action": action, "detail": detail})
        for _ in range(2):  # The first failure gives up the disk's reserve.
            with suppress(DiskFullError):
                return self.catch_up()
        return log.warning("The disk is full, so this is not in the audit trail yet: %r", (actor, action, detail))

    def note(self, actor: str, action: str, detail: str) -> None:
        """In the transaction of the change itself."""
        with self._store.write() as connection:
            connection.execute(t.audit.insert().values(at_us=now_us(), actor=actor, action=action, detail=detail))

    def catch_up(self) -> None:
        """Write the rows that wait."""
        rows = []
        with suppress(IndexError):
            while True:
                rows.append(self._waiting.popleft())
        try:
            if rows:
                with self._store.write() as connection:
                    connection.execute(t.audit.insert(), rows)
        except StoreError:
            self._waiting.extendleft(reversed(rows))
            raise

    def newest(
        self,
        limit: int,
        before: int | None = None,
        *,
        without: Collection[str] = (),
        text: str | None = None,
        span_us: tuple[int | None, int | None] = (None, None),
        **equal: object,
    ) -> Sequence[Record]:
        """`without` names actions to leave out, and `text` is a part of the detail."""
        row, (since_us, until_us) = t.audit.c, span_us
        conditions = [
            row.id < before if before is not None else None,
            row.action.not_in(without) if without else None,
            row.detail.icontains(text, autoescape=True) if text else None,
            row.at_us >= since_us if since_us is not None else None,
            row.at_us < until_us if until_us is not None else None,
        ]
        wanted = select(t.audit).filter_by(**equal).where(*(each for each in conditions if each is not None))
        return self._rows(wanted.order_by(row.id.desc()).limit(limit))

    def actors_and_actions(self) -> tuple[list[str], list[str]]:
        """All that the trail holds, sorted."""
        pairs = self._rows(select(t.audit.c.actor, t.audit.c.action).distinct())
        return sorted({pair.actor for pair in pairs}), sorted({pair.action for pair in pairs})

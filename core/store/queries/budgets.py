"""Counts the bytes that retention may free. It follows the log, so that a check costs no pass over the store."""

import heapq
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import func, select

from passerby.core.sdk.arrays import Numbers, batches
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.functions import BLOB_BYTES, listed
from passerby.core.store.packing import ALWAYS_US
from passerby.core.store.queries.base import FEED, ROW, Queries
from passerby.core.store.queries.sightings import IN_A_CASE

FOLLOWER = "sizes"
AT_ONCE = 1000
SIZE = t.sizes.c


class Budgets(Queries):
    def crowded_us(self, cameras: Sequence[str], budget_gb: float | None) -> int:
        """What ended before this moment does not fit."""
        if budget_gb is None:
            return -ALWAYS_US
        self._follow()
        theirs, held = SIZE.camera.in_(cameras), SIZE.sighting.in_(select(ROW.number).where(IN_A_CASE))
        oldest_first = select(SIZE.end_us, SIZE.size_bytes).where(~held).order_by(SIZE.end_us)
        # Of several cameras, the index by time alone is the one to walk.
        oldest_first = oldest_first.where((SIZE.camera + "").in_(cameras) if cameras[1:] else theirs)
        with self._store.read(SCAN_DEADLINE_S) as connection:
            excess_bytes = sum(self._store.log.place(_total(camera)) or 0 for camera in cameras) - budget_gb * 1e9
            rows = self._rows(select(SIZE.camera, SIZE.size_bytes).where(held))
            excess_bytes -= sum(size_bytes for camera, size_bytes in rows if camera in cameras)
            unexplained = self._store.unexplained.expiring_sizes(cameras)
            excess_bytes += sum(row.size_bytes for row in unexplained)
            if excess_bytes > 0:
                with connection.execute(oldest_first.execution_options(stream_results=True)) as oldest:
                    for end_us, size_bytes in heapq.merge(oldest, unexplained, key=lambda row: row.end_us):
                        if (excess_bytes := excess_bytes - size_bytes) <= 0:
                            return int(end_us) + 1
        return -ALWAYS_US

    def _follow(self) -> None:
        with self._store.read(SCAN_DEADLINE_S):
            numbers, newest = self._store.bulk.changes(self._store.log.place(FOLLOWER) or 0)
        for batch in batches(numbers, AT_ONCE):
            self._measure(batch)
        if len(numbers):
            self._store.followers.put(name=FOLLOWER, position=newest)

    def _measure(self, numbers: Numbers) -> None:
        sizes = BLOB_BYTES, func.length(t.events.c.data), t.shelved.c.size_bytes
        blobs, events, shelved = (
            select(func.coalesce(func.sum(size), 0)).where(table.c.sighting == ROW.id, *more).scalar_subquery()
            for size, table, more in zip(
                sizes, (t.blobs, t.events, t.shelved), ((), (), (~t.shelved.c.is_spent,)), strict=True
            )
        )
        expires = select(FEED.id).where(FEED.id == ROW.feed, FEED.expires).exists()
        new = select(ROW.number, ROW.camera, ROW.end_us, blobs + events + shelved)
        new = new.where(ROW.number.in_(listed(numbers)), expires)
        theirs, growth = SIZE.sighting.in_(listed(numbers)), Counter[str]()
        camera = SIZE.camera + ""  # An expression, or SQLite would walk the whole of its index by camera.
        totals = select(camera, func.sum(SIZE.size_bytes)).where(theirs).group_by(camera)
        with self._store.write() as connection:
            growth.subtract({name: int(size_bytes) for name, size_bytes in self._rows(totals)})
            self._drop(t.sizes, theirs)
            connection.execute(t.sizes.insert().from_select(list(SIZE), new))
            growth.update({name: int(size_bytes) for name, size_bytes in self._rows(totals)})
            for name, more_bytes in growth.items():
                total_bytes = (self._store.log.place(_total(name)) or 0) + more_bytes
                self._store.followers.put(name=_total(name), position=total_bytes)


def _total(camera: str) -> str:
    """A row of `followers`."""
    return f"bytes of {camera}"

"""Finds and deletes what live cameras saw too long ago, or has no room. Imports and cases are kept."""

from collections.abc import Sequence

from sqlalchemy import func, select

from passerby.core.sdk.arrays import batches
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.functions import JsonField
from passerby.core.store.packing import ALWAYS_US
from passerby.core.store.queries.base import FEED, ROW, Condition, Queries
from passerby.core.store.queries.erased_spans import NOBODY
from passerby.core.store.queries.feeds import COVERED_UNTIL_US
from passerby.core.store.queries.sightings import IN_A_CASE

CLIPS_AT_ONCE = 20


class Expiry(Queries):
    def expire(self, camera: str, aged_us: int, crowded_us: int) -> int:
        """What is older than the first moment, or ended before the second. Gives the number erased."""
        horizon_us = max(aged_us, crowded_us)
        self._blank(camera, horizon_us)
        before = _live([camera]) & ~IN_A_CASE & (ROW.start_us < horizon_us)
        dues = self._older(camera, aged_us), ROW.end_us < crowded_us
        return sum(self._store.erasure.erase_in_batches(before & due, "expired") for due in dues)

    def over_budget_us(self, cameras: Sequence[str], budget_gb: float | None) -> int:
        """What ended before this moment does not fit."""
        if budget_gb is None:
            return -ALWAYS_US
        left_bytes = budget_gb * 1e9
        sizes = func.length(t.blobs.c.data), func.length(t.events.c.data), t.shelved.c.size_bytes
        blobs, events, shelved = (
            select(func.coalesce(func.sum(size), 0)).where(table.c.sighting == ROW.id).scalar_subquery()
            for size, table in zip(sizes, (t.blobs, t.events, t.shelved), strict=True)
        )
        newest_first = select(ROW.end_us, blobs + events + shelved).where(_live(cameras), ~IN_A_CASE)
        newest_first = newest_first.order_by(ROW.end_us.desc()).execution_options(stream_results=True)
        with self._store.read(SCAN_DEADLINE_S) as connection, connection.execute(newest_first) as rows:
            for end_us, size_bytes in rows:
                if (left_bytes := left_bytes - size_bytes) < 0:
                    return int(end_us) + 1
        return -ALWAYS_US

    def drop_clips(self, camera: str, aged_us: int) -> int:
        due = select(ROW.id).where(_live([camera]), ~IN_A_CASE, self._older(camera, aged_us))
        found, count = self._values(due.where(ROW.number.in_(select(t.clips.c.sighting))), SCAN_DEADLINE_S), 0
        for batch in batches(found, CLIPS_AT_ONCE):
            with self._store.write():
                sightings = self._values(select(ROW.id).where(ROW.id.in_(batch), ~IN_A_CASE))
                kept = t.events.c.sighting.in_(sightings) & (t.events.c.type == e.ClipKept.type)
                self._drop(t.blobs, t.blobs.c.key.in_(select(JsonField(t.events.c.data, "blob")).where(kept)))
                self._drop(t.events, kept)
                self._store.append(e.ClipDropped(sighting=sighting) for sighting in sightings)
                self._store.owe_wipe()
            count += len(sightings)
        return count

    def _older(self, camera: str, cut_us: int) -> Condition:
        """What arrived after a younger sighting is not old, whatever time a wrong clock gave it."""
        first = self._value(
            select(ROW.number).where(_live([camera]), ROW.start_us >= cut_us).order_by("start_us").limit(1)
        )
        old = (ROW.start_us < cut_us) & (ROW.end_us < cut_us)
        return old if first is None else old & (ROW.number < first)

    def _blank(self, camera: str, horizon_us: int) -> None:
        begun = select(FEED.id, FEED.start_us).filter_by(camera=camera, kind="live").where(FEED.start_us < horizon_us)
        blanked = select(t.blanks.c.until_offset_us).filter_by(feed=FEED.id, since_offset_us=0, bars=NOBODY)
        with self._store.write():
            for name, start_us, end_us, blanked_us in self._rows(
                begun.add_columns(COVERED_UNTIL_US, blanked.scalar_subquery())
            ):
                if (until_us := min(horizon_us, end_us or start_us) - start_us) > (blanked_us or 0):
                    span = {"since_offset_us": 0, "until_offset_us": until_us}
                    self._store.append([e.FeedBlanked(feed=name, bars=NOBODY, **span)])


def _live(cameras: Sequence[str]) -> Condition:
    return ROW.camera.in_(cameras) & select(FEED.id).where(FEED.id == ROW.feed, FEED.kind == "live").exists()

"""Finds and deletes what cameras and watched folders saw too long ago, or has no room. Imports and cases are kept."""

from sqlalchemy import func, select

from passerby.core.sdk.arrays import batches
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.functions import JsonField
from passerby.core.store.packing import DAY_US
from passerby.core.store.queries.base import EVENT, FEED, ROW, Condition, Queries
from passerby.core.store.queries.erased_spans import NOBODY
from passerby.core.store.queries.feeds import COVERED_UNTIL_US
from passerby.core.store.queries.sightings import IN_A_CASE
from passerby.core.store.unexplained import MOVED_UNTIL_US

CLIPS_AT_ONCE = 20
RESET_CLOCK_US = 365 * DAY_US
"""A file that is this old when it arrives more likely comes from a device that has lost its time."""


class Expiry(Queries):
    def cameras(self) -> list[str]:
        return self._values(select(FEED.camera).where(FEED.expires).distinct().order_by(FEED.camera))

    def due(self, camera: str, aged_us: int, crowded_us: int) -> Condition:
        """What is older than the first moment, or ended before the second."""
        before = _expiring(camera) & ~IN_A_CASE & (ROW.start_us < max(aged_us, crowded_us))
        return before & (self._older(camera, aged_us) | (ROW.end_us < crowded_us))

    def count(self, due: Condition) -> int:
        return self._value(select(func.count(ROW.number)).where(due)) or 0

    def expire(self, camera: str, horizon_us: int, due: Condition) -> int:
        self._blank(camera, horizon_us)
        return self._store.erasure.erase_in_batches(due, "expired")

    def old_clips(self, camera: str, aged_us: int) -> list[str]:
        """Their sightings. It starts from the clips, since most sightings of that age have lost theirs already."""
        old = select(ROW.id).where(ROW.number == t.clips.c.sighting, _expiring(camera), ~IN_A_CASE)
        due = select(old.where(self._older(camera, aged_us)).scalar_subquery()).select_from(t.clips)
        if (young := self._first_young(camera, aged_us)) is not None:
            due = due.where(t.clips.c.sighting < young)
        return list(filter(None, self._values(due, SCAN_DEADLINE_S)))

    def drop_clips(self, of_sightings: list[str]) -> int:
        count = 0
        for batch in batches(of_sightings, CLIPS_AT_ONCE):
            with self._store.write():
                sightings = self._values(select(ROW.id).where(ROW.id.in_(batch), ~IN_A_CASE))
                kept = EVENT.sighting.in_(sightings) & (EVENT.type == e.ClipKept.type)
                self._store.blob_files.drop("key", self._values(select(JsonField(EVENT.data, "blob")).where(kept)))
                self._drop(t.events, kept)
                self._store.append(e.ClipDropped(sighting=sighting) for sighting in sightings)
                self._store.owe_wipe()
            count += len(sightings)
        return count

    def _first_young(self, camera: str, cut_us: int) -> int | None:
        is_live = select(FEED.id).where(FEED.id == ROW.feed, FEED.kind == "live").exists()
        if not self._value(select(FEED.id).where(FEED.expires, FEED.camera == camera, FEED.kind == "live").limit(1)):
            return None
        young = select(ROW.number).where(ROW.camera == camera, is_live, ROW.start_us >= cut_us)
        return self._value(young.order_by("start_us").limit(1))

    def _older(self, camera: str, cut_us: int) -> Condition:
        """A wrong clock makes nothing old: neither what arrived after a younger live sighting, nor a file from 2000."""
        stored_us = select(EVENT.recorded_us).where(EVENT.position == ROW.number).scalar_subquery()
        is_file = select(FEED.id).where(FEED.id == ROW.feed, FEED.kind != "live").exists()
        old = (ROW.start_us < cut_us) & (ROW.end_us < cut_us)
        old &= ~is_file | (stored_us < cut_us) | (stored_us < ROW.start_us + RESET_CLOCK_US)
        young = self._first_young(camera, cut_us)
        return old if young is None else old & (ROW.number < young)

    def _blank(self, camera: str, horizon_us: int) -> None:
        begun = select(FEED.id, FEED.start_us).where(FEED.expires, FEED.camera == camera, FEED.start_us < horizon_us)
        blanked = select(t.blanks.c.until_offset_us).filter_by(feed=FEED.id, since_offset_us=0, bars=NOBODY)
        with self._store.write():
            for name, start_us, *ends_us, blanked_us in self._rows(
                begun.add_columns(COVERED_UNTIL_US, MOVED_UNTIL_US, blanked.scalar_subquery())
            ):
                until_us = min(horizon_us, max(filter(None, ends_us), default=start_us)) - start_us
                if blanked_us is None or until_us > blanked_us:
                    span = {"since_offset_us": 0, "until_offset_us": until_us}
                    self._store.append([e.FeedBlanked(feed=name, bars=NOBODY, **span)])


def _expiring(camera: str) -> Condition:
    return (ROW.camera == camera) & select(FEED.id).where(FEED.id == ROW.feed, FEED.expires).exists()

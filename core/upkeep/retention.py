"""Erases what live cameras saw once it is too old, or takes too much of the disk. Imports and cases are kept."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from passerby.core.config import Retention, Terms
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.audit import audit
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.erased_spans import NOBODY
from passerby.core.store.feeds import COVERED_UNTIL_US
from passerby.core.store.packing import ALWAYS_US
from passerby.core.store.projections import drop
from passerby.core.store.store import Store, in_a_case
from passerby.core.upkeep.clock import DAY_US, RetentionClock
from passerby.core.upkeep.erasure import erase_in_batches
from passerby.core.upkeep.log_compaction import tidy_log

CLIPS_AT_ONCE = 20
NEVER_US = -ALWAYS_US


@dataclass
class Expired:
    sightings: int = 0
    clips: int = 0


def terms_in_words(settings: Retention) -> str:
    def kept(days: float) -> str:
        return f"for {days:g} day{'' if days == 1 else 's'}" if math.isfinite(days) else "until erased"

    def words(terms: Terms) -> str:
        budget = f", within {terms.camera_gb:g} GB" if terms.camera_gb else ""
        return f"{kept(terms.days)} and their clips {kept(min(terms.clip_days, terms.days))}{budget}"

    text = f"A live camera's sightings are kept {words(settings)}"
    text += "".join(f"; those of {camera} {words(settings.of(camera))}" for camera in settings.cameras)
    text += f"; all cameras' within {settings.total_gb:g} GB" if settings.total_gb else ""
    return f"{text}. Imports, and sightings in a case, are kept until erased. See [retention] in passerby.toml."


class Expiry:
    def __init__(self, store: Store, settings: Retention) -> None:
        self._store, self._settings, self._clock = store, settings, RetentionClock(store)

    def run(self, trust_clock: bool = False) -> Expired:
        store, expired, now_us = self._store, Expired(), self._clock.now_us(trust_clock)
        with store.read() as connection:
            cameras = connection.scalars(select(t.feeds.c.camera).filter_by(kind="live").distinct()).all()
        for camera in cameras:
            expired.clips += self._drop_clips(camera, now_us)
        shared_us = self._over_budget_us(cameras, self._settings.total_gb)
        horizons_us = {}
        for camera in cameras:
            terms = self._settings.of(camera)
            aged_us = _ago_us(now_us, terms.days)
            crowded_us = max(shared_us, self._over_budget_us([camera], terms.camera_gb))
            horizons_us[camera] = max(aged_us, crowded_us)
            self._blank(camera, horizons_us[camera])
            for due in (self._older(camera, aged_us), t.sightings.c.end_us < crowded_us):
                before = t.sightings.c.start_us < horizons_us[camera]
                expired.sightings += erase_in_batches(store, _expirable([camera]) & before & due, "expired")
        if expired != Expired():
            audit(store, "retention", "expire", f"sightings: {expired.sightings}, clips: {expired.clips}")
        tidy_log(store, horizons_us)
        store.wipe()
        return expired

    def _older(self, camera: str, cut_us: int) -> ColumnElement[bool]:
        """What arrived after a younger sighting is not old, whatever time a wrong clock gave it."""
        row = t.sightings.c
        younger = select(row.number).where(_live([camera]), row.start_us >= cut_us).order_by("start_us").limit(1)
        with self._store.read() as connection:
            first = connection.scalar(younger)
        old = (row.start_us < cut_us) & (row.end_us < cut_us)
        return old if first is None else old & (row.number < first)

    def _over_budget_us(self, cameras: Sequence[str], budget_gb: float | None) -> int:
        """What ended before this moment does not fit."""
        if budget_gb is None:
            return NEVER_US
        row, left_bytes = t.sightings.c, budget_gb * 1e9
        sizes = func.length(t.blobs.c.data), func.length(t.events.c.data), t.shelved.c.size_bytes
        blobs, events, shelved = (
            select(func.coalesce(func.sum(size), 0)).where(table.c.sighting == row.id).scalar_subquery()
            for size, table in zip(sizes, (t.blobs, t.events, t.shelved), strict=True)
        )
        newest_first = select(row.end_us, blobs + events + shelved).where(_expirable(cameras))
        newest_first = newest_first.order_by(row.end_us.desc()).execution_options(stream_results=True)
        with self._store.read(SCAN_DEADLINE_S) as connection, connection.execute(newest_first) as rows:
            for end_us, size_bytes in rows:
                if (left_bytes := left_bytes - size_bytes) < 0:
                    return int(end_us) + 1
        return NEVER_US

    def _blank(self, camera: str, horizon_us: int) -> None:
        feed = t.feeds.c
        begun = select(feed.id, feed.start_us).filter_by(camera=camera, kind="live").where(feed.start_us < horizon_us)
        blanked = select(t.blanks.c.until_offset_us).filter_by(feed=feed.id, since_offset_us=0, bars=NOBODY)
        with self._store.write() as writer:
            feeds = writer.connection.execute(begun.add_columns(COVERED_UNTIL_US, blanked.scalar_subquery())).all()
            for name, start_us, end_us, blanked_us in feeds:
                if (until_us := min(horizon_us, end_us or start_us) - start_us) > (blanked_us or 0):
                    writer.append([e.FeedBlanked(feed=name, since_offset_us=0, until_offset_us=until_us, bars=NOBODY)])

    def _drop_clips(self, camera: str, now_us: int) -> int:
        row, count = t.sightings.c, 0
        old = self._older(camera, _ago_us(now_us, self._settings.of(camera).clip_days))
        due = select(row.id).where(_expirable([camera]), old, row.number.in_(select(t.clips.c.sighting)))
        with self._store.read(SCAN_DEADLINE_S) as connection:
            found = connection.scalars(due).all()
        for first in range(0, len(found), CLIPS_AT_ONCE):
            batch = select(row.id).where(row.id.in_(found[first : first + CLIPS_AT_ONCE]), ~in_a_case())
            with self._store.write() as writer:
                sightings = writer.connection.scalars(batch).all()
                _delete_clips(writer.connection, sightings)
                writer.append(e.ClipDropped(sighting=sighting) for sighting in sightings)
                writer.owe_wipe()
            count += len(sightings)
        return count


def _delete_clips(connection: Connection, sightings: Sequence[str]) -> None:
    kept = t.events.delete().where(t.events.c.sighting.in_(sightings), t.events.c.type == e.ClipKept.type)
    keys = [e.ClipKept.model_validate_json(data).blob for data in connection.scalars(kept.returning(t.events.c.data))]
    drop(connection, t.blobs, t.blobs.c.key.in_(keys))


def _ago_us(now_us: int, days: float) -> int:
    return round(max(now_us - days * DAY_US, NEVER_US))


def _live(cameras: Sequence[str]) -> ColumnElement[bool]:
    is_live = select(t.feeds.c.id).where(t.feeds.c.id == t.sightings.c.feed, t.feeds.c.kind == "live").exists()
    return t.sightings.c.camera.in_(cameras) & is_live


def _expirable(cameras: Sequence[str]) -> ColumnElement[bool]:
    return _live(cameras) & ~in_a_case()

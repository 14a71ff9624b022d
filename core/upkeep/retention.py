"""Erases what live cameras saw once it is too old, or takes too much of the disk. Imports and cases are kept."""

import math
from dataclasses import dataclass

from passerby.core.config import Retention, Terms
from passerby.core.store.packing import ALWAYS_US
from passerby.core.store.store import Store
from passerby.core.upkeep.clock import DAY_US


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


def expire(store: Store, settings: Retention, now_us: int) -> Expired:
    expired, cameras, horizons_us = Expired(), store.feeds.cameras("live"), {}
    for camera in cameras:
        expired.clips += store.expiry.drop_clips(camera, _ago_us(now_us, settings.of(camera).clip_days))
    shared_us = store.expiry.over_budget_us(cameras, settings.total_gb)
    for camera in cameras:
        aged_us = _ago_us(now_us, settings.of(camera).days)
        crowded_us = max(shared_us, store.expiry.over_budget_us([camera], settings.of(camera).camera_gb))
        horizons_us[camera] = max(aged_us, crowded_us)
        expired.sightings += store.expiry.expire(camera, aged_us, crowded_us)
    if expired != Expired():
        store.audit.add("retention", "expire", f"sightings: {expired.sightings}, clips: {expired.clips}")
    store.log.compact(horizons_us)
    store.wipe()
    return expired


def _ago_us(now_us: int, days: float) -> int:
    return round(max(now_us - days * DAY_US, -ALWAYS_US))

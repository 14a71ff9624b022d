"""Which of a watch's false alerts teach it."""

from collections.abc import Sequence

from passerby.core.store.packing import ALWAYS_US, DAY_US, now_us
from passerby.core.store.queries.alerts import AlertScope
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store

MOST, DAYS = 20, 30
LIMITS = (
    "A false alert silences only those who look like it, on the same camera, and are where it was. If the watch has a "
    "description, look-alikes elsewhere in the picture are silenced too, unless they fit the description better. "
    f"The newest {MOST} count, each for {DAYS} days, until the watch's words change. Nothing else is affected."
)


def teaching(store: Store, watch: Record) -> Sequence[Record]:
    """The newest first."""
    since_us = max(watch.asked_us or watch.saved_us, now_us() - DAYS * DAY_US)
    return store.alerts.page(AlertScope(watch=[watch.name], state=["false"], span_us=(since_us, ALWAYS_US)), MOST)

"""The time by which retention goes. A clock that leaps ahead must not wipe the store."""

import time

from passerby.core.store.packing import DAY_US, now_us
from passerby.core.store.removals import CLOCK
from passerby.core.store.store import Store

BELIEVED_LEAP_US = DAY_US
CATCH_UP_PACE = 2
"""A longer leap may be a wrong clock or a long stop. Either way, retention follows it at this multiple of real time."""


def doubt(store: Store) -> str | None:
    lead_us = now_us() - (store.log.place(CLOCK) or now_us())
    if abs(lead_us) <= BELIEVED_LEAP_US:
        return None
    side, effect = ("ahead of", "retention catches up only slowly") if lead_us > 0 else ("behind", "nothing expires")
    return (
        f"The clock is {abs(lead_us) / DAY_US:,.1f} days {side} the last time that the store knows, so {effect}. "
        "Correct the clock, or if it is right, run `passerby expire --trust-clock`."
    )


class RetentionClock:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read_s = time.monotonic()

    def now_us(self, trust: bool) -> int:
        elapsed_us, self._read_s = round((time.monotonic() - self._read_s) * 1e6), time.monotonic()
        with self._store.write():
            wall_us = now_us()
            known_us = wall_us if trust else self._store.log.place(CLOCK) or wall_us
            if wall_us - known_us > BELIEVED_LEAP_US + elapsed_us:
                wall_us = known_us + CATCH_UP_PACE * elapsed_us
            self._store.followers.put(name=CLOCK, position=max(known_us, min(wall_us, now_us())))
        return min(wall_us, now_us())

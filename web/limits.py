"""How much a client may send, and how often."""

import time
from dataclasses import dataclass, field

from aiohttp import web

LARGEST_BODY_BYTES = 2**20
LONGEST_URL_BYTES = 32 * 2**10
LARGEST_UPLOAD_BYTES = 16 * 2**30
SPARE_DISK_BYTES = 2**30
"""Uploads leave this much free, so that the store can go on writing."""
MOST_WAITING_JOBS = 2000
STREAMS_PER_TOKEN = 64
WAITING_SEARCHES_PER_TOKEN, WAITING_SEARCHES = 32, 128


@dataclass
class Allowance:
    """A token bucket. The defaults are those of one API token."""

    burst: int = 20_000
    per_s: float = 1000
    _used: float = 0
    _at_s: float = field(default_factory=time.monotonic)

    def spend(self) -> None:
        now_s = time.monotonic()
        self._used, self._at_s = max(0, self._used - (now_s - self._at_s) * self.per_s), now_s
        if self._used + 1 > self.burst:
            raise too_many(f"Requests are limited to {self.per_s:g} a second, after a burst of {self.burst}.")
        self._used += 1


def too_many(cause: str) -> web.HTTPTooManyRequests:
    return web.HTTPTooManyRequests(text=f"{cause} Try again later.", headers={"Retry-After": "1"})

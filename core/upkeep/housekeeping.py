"""The upkeep that runs inside `serve`."""

import asyncio
import logging
import time
from contextlib import suppress

from passerby.core.config import Retention
from passerby.core.errors import DiskFullError
from passerby.core.ingest.writer import SightingWriter
from passerby.core.store.packing import DAY_US
from passerby.core.supervisor import Task
from passerby.core.upkeep.clock import RetentionClock, doubt
from passerby.core.upkeep.redescribing import Redescribing
from passerby.core.upkeep.retention import expire, terms_in_words

log = logging.getLogger(__name__)

POLL_S = 2
EXPIRE_EVERY_S = 60
EXPIRY_REST = 50
"""On a large store, retention rests this many times as long as it worked."""


class Housekeeping:
    def __init__(self, writer: SightingWriter, settings: Retention) -> None:
        self._store, self._settings, self._clock = writer.store, settings, RetentionClock(writer.store)
        self._redescribing, self._has_stated_terms = Redescribing(writer), False
        self._describing = Task("describing again", self._describe)
        self.tasks = [Task("retention", self._expire), self._describing, Task("moving pictures", self._move_pictures)]
        """Those that one node does for the whole site."""

    async def _expire(self) -> float:
        began_s = time.monotonic()
        if not self._has_stated_terms:
            await asyncio.to_thread(self._state_terms)
        await asyncio.to_thread(lambda: expire(self._store, self._settings, self._clock.now_us(trust=False)))
        every = [self._settings, *map(self._settings.of, self._settings.cameras)]
        shortest_s = min(min(terms.days, terms.clip_days) for terms in every) * DAY_US / 1e6
        usual_s = min(EXPIRE_EVERY_S, max(shortest_s / 10, POLL_S))
        return max(usual_s, min(EXPIRY_REST * (time.monotonic() - began_s), shortest_s / 10))

    def _state_terms(self) -> None:
        """At the first start, and whenever they have changed."""
        terms = terms_in_words(self._settings)
        if problem := doubt(self._store):
            log.warning("%s", problem)
        if [row.detail for row in self._store.audit.newest(1, action="retention")] != [terms]:
            log.warning("%s", terms)
            with suppress(DiskFullError):
                self._store.audit.note("retention", "retention", terms)
        self._has_stated_terms = True

    async def _describe(self) -> float:
        """It rests as long as it works, to leave the cameras their share."""
        if await asyncio.to_thread(self._redescribing.is_due):
            count, began_s = 0, time.monotonic()
            async for _ in self._redescribing.run():
                self._describing.works()
                await asyncio.sleep(min(time.monotonic() - began_s, POLL_S))
                count, began_s = count + 1, time.monotonic()
            await asyncio.to_thread(self._redescribing.note_done)
            log.log(logging.WARNING if count else logging.DEBUG, "Sightings described again: %d.", count)
        return POLL_S

    async def _move_pictures(self) -> float:
        with suppress(DiskFullError):  # They are safe where they are.
            if not self._store.disk_space.lack() and await asyncio.to_thread(self._store.blob_files.move):
                return 0
        return POLL_S

"""The upkeep that runs inside `serve`."""

import asyncio
import logging
import time
from contextlib import suppress

from sqlalchemy import select

from passerby.core.config import Retention
from passerby.core.errors import DiskFullError, PasserbyError
from passerby.core.ingest.describe import Describers
from passerby.core.store import tables as t
from passerby.core.store.audit import catch_up, note
from passerby.core.store.store import Store
from passerby.core.upkeep.clock import DAY_US, doubt
from passerby.core.upkeep.redescribing import Redescribing
from passerby.core.upkeep.retention import Expiry, terms_in_words

log = logging.getLogger(__name__)

POLL_S = 2
EXPIRE_EVERY_S = 60
EXPIRY_REST = 50
"""On a large store, retention rests this many times as long as it worked."""
RETRY_S = 60


class Housekeeping:
    def __init__(self, store: Store, settings: Retention, describers: Describers) -> None:
        self._store, self._settings = store, settings
        self._expiry, self._redescribing = Expiry(store, settings), Redescribing(store, describers)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for work in (self._expire(), self._describe(), self._audit(), self._shelve()):
                tasks.create_task(work)

    async def _expire(self) -> None:
        every = [self._settings, *map(self._settings.of, self._settings.cameras)]
        shortest_s = min(min(terms.days, terms.clip_days) for terms in every) * DAY_US / 1e6
        is_stated = False
        while True:
            began_s = time.monotonic()
            try:
                if not is_stated:
                    await asyncio.to_thread(self._state_terms)
                    is_stated = True
                await asyncio.to_thread(self._expiry.run)
            except PasserbyError as error:
                log.warning("Retention is tried again later: %s", error)
            except Exception:
                log.exception("Retention is tried again later.")
            usual_s = min(EXPIRE_EVERY_S, max(shortest_s / 10, POLL_S))
            await asyncio.sleep(max(usual_s, min(EXPIRY_REST * (time.monotonic() - began_s), shortest_s / 10)))

    def _state_terms(self) -> None:
        """At the first start, and whenever they have changed."""
        terms, row = terms_in_words(self._settings), t.audit.c
        with self._store.read() as connection:
            stated = connection.scalar(select(row.detail).filter_by(action="retention").order_by(row.id.desc()))
            if problem := doubt(connection):
                log.warning("%s", problem)
        if stated != terms:
            log.warning("%s", terms)
            with suppress(DiskFullError), self._store.write() as writer:
                note(writer, "retention", "retention", terms)

    async def _describe(self) -> None:
        """It rests as long as it works, to leave the cameras their share."""
        while True:
            try:
                if await asyncio.to_thread(self._redescribing.is_asked):
                    count, began_s = 0, time.monotonic()
                    async for _ in self._redescribing.run():
                        await asyncio.sleep(min(time.monotonic() - began_s, POLL_S))
                        count, began_s = count + 1, time.monotonic()
                    await asyncio.to_thread(self._redescribing.ask, False)
                    log.warning("Sightings described again: %d.", count)
            except PasserbyError as error:
                log.warning("Describing old sightings is tried again later: %s", error)
                await asyncio.sleep(RETRY_S)
            await asyncio.sleep(POLL_S)

    async def _shelve(self) -> None:
        while True:
            try:
                if not await asyncio.to_thread(self._store.database.shelve):
                    await asyncio.sleep(POLL_S)
            except PasserbyError as error:
                log.warning("Pictures stay in the database for now: %s", error)
                await asyncio.sleep(RETRY_S)

    async def _audit(self) -> None:
        while True:
            await asyncio.sleep(POLL_S)
            with suppress(PasserbyError):
                await asyncio.to_thread(catch_up, self._store)

"""Advisory locks. One session holds all those of a store, and the server ends it when it falls silent."""

import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psycopg

from passerby.core.errors import StoreError
from passerby.core.store.database import Lock

SILENCE_S = 10
"""A machine that loses power or freezes closes no connection, so this is how its locks come free."""
PULSE_S = 1


def key_of(kind: str, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"passerby {kind} {name}".encode()).digest()[:8]) >> 1


class Locks:
    def __init__(
        self, connect: Callable[[], psycopg.Connection[Any]], explained: Callable[[BaseException], StoreError]
    ) -> None:
        self._connect, self._explained = connect, explained
        self._session: psycopg.Connection[Any] | None = None
        self._holders: dict[int, Lock] = {}
        """The server would grant a session the same lock twice."""
        self._answered_s = 0.0
        self._turn = threading.RLock()

    def lock(self, kind: str, name: str) -> Lock:
        return _Advisory(self, key_of(kind, name))

    def take(self, key: int, holder: Lock) -> bool:
        with self._turn:
            self._confirm()
            if key not in self._holders and self._ask(f"SELECT pg_try_advisory_lock({key})"):
                self._holders[key] = holder
            return self._holders.get(key) is holder

    def holds(self, key: int, holder: Lock) -> bool:
        with self._turn:
            self._confirm()
            return self._holders.get(key) is holder

    def release(self, key: int, holder: Lock) -> None:
        with self._turn, suppress(StoreError):
            if self._holders.get(key) is holder:
                del self._holders[key]
                self._ask(f"SELECT pg_advisory_unlock({key})")

    def close(self) -> None:
        with self._turn:
            if self._session:
                self._session.close()
            self._session, self._holders = None, {}

    def _confirm(self) -> None:
        with suppress(StoreError):
            if self._session and time.monotonic() - self._answered_s >= PULSE_S:
                self._ask("SELECT true")

    def _ask(self, question: str) -> bool:
        try:
            if self._session is None:
                self._session = self._connect()
                self._session.execute(f"SET idle_session_timeout = '{SILENCE_S}s'")
                threading.Thread(target=self._pulse, args=(self._session,), daemon=True).start()
            asked_s = time.monotonic()
            answer = self._session.execute(question, prepare=False).fetchall()[0][0]
        except psycopg.Error as error:
            self.close()
            raise self._explained(error) from None
        self._answered_s = asked_s
        return bool(answer)

    def _pulse(self, session: psycopg.Connection[Any]) -> None:
        while not session.closed:
            time.sleep(PULSE_S)
            with self._turn:
                self._confirm()


@dataclass(eq=False)
class _Advisory(Lock):
    locks: Locks
    key: int

    def try_take(self) -> bool:
        return self.locks.take(self.key, self)

    def is_held(self) -> bool:
        return self.locks.holds(self.key, self)

    def release(self) -> None:
        self.locks.release(self.key, self)

"""Gives the tokens turns at searching, on threads that nothing else needs."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from passerby.core.workers.pool import cores
from passerby.web.limits import WAITING_SEARCHES, WAITING_SEARCHES_PER_TOKEN, too_many


class SearchQueue:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(max(cores() // 2, 2), "search")
        self._waiting: dict[str, deque[tuple[Future[Any], Callable[[], object]]]] = {}
        """By token, in the order of their turns."""
        self._lock = threading.Lock()

    async def run(self, token: str, search: Callable[[], object]) -> Any:
        with self._lock:
            counts = {name: sum(not each.cancelled() for each, _ in line) for name, line in self._waiting.items()}
            if counts.get(token, 0) >= WAITING_SEARCHES_PER_TOKEN:
                raise too_many(f"A token may have {WAITING_SEARCHES_PER_TOKEN} searches waiting.")
            if sum(counts.values()) >= WAITING_SEARCHES and counts.get(token):
                raise too_many(f"{WAITING_SEARCHES} searches are waiting, one of them yours.")
            self._waiting.setdefault(token, deque()).append((future := Future[Any](), search))
        self._threads.submit(self._run_next)
        return await asyncio.wrap_future(future)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _run_next(self) -> None:
        with self._lock:
            line = self._waiting.pop(token := next(iter(self._waiting)))
            future, search = line.popleft()
            if line:
                self._waiting[token] = line
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(search())
            except Exception as error:
                future.set_exception(error)

"""Shares worker processes between cameras, and moves a camera that harms its worker out of the others' way."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from passerby.core.config import Config
from passerby.core.errors import StalledError
from passerby.core.workers.pool import HangError, Worker, cores

FEWEST_TO_SHARE = 8
"""Another process costs its memory, so cameras spread over the cores only once each worker has this many."""


@dataclass(eq=False)
class _Group:
    kind: Hashable
    """Cameras share a worker only if they run the same plugins. None takes no newcomer."""
    worker: Worker


class SharedWorkers:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._rooms: dict[str, _Group] = {}
        self._users = Counter[Worker]()
        self._workers: set[Worker] = set()

    @asynccontextmanager
    async def worker(self, camera: str, kind: Hashable) -> AsyncIterator[Worker]:
        room = self._rooms[camera] = self._rooms.get(camera) or self._place(kind)
        if not room.worker.sound:
            room.worker = self._hire()
        worker = room.worker
        self._users[worker] += 1
        try:
            yield worker
        except (HangError, StalledError):
            # The others keep their connections. The process, with its stuck thread, ends when the last of them does.
            worker.sound = False
            self._rooms[camera] = _Group(None, self._hire())
            raise
        finally:
            if worker.has_died and room.worker is worker:
                self._split(room)
            self._users[worker] -= 1
            await self._tidy()

    async def release(self, camera: str) -> None:
        self._rooms.pop(camera, None)
        await self._tidy()

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._workers))

    def _place(self, kind: Hashable) -> _Group:
        sizes = Counter(room for room in self._rooms.values() if room.kind == kind)
        emptiest = min(sizes, key=sizes.__getitem__, default=None)
        if emptiest and (sizes[emptiest] < FEWEST_TO_SHARE or len(sizes) >= cores()):
            return emptiest
        return _Group(kind, self._hire())

    def _split(self, room: _Group) -> None:
        """A crash does not say whose it was. Halving the suspects each time leaves the culprit alone."""
        room.kind, room.worker = None, self._hire()
        other = _Group(None, self._hire())
        for camera in [camera for camera, home in self._rooms.items() if home is room][1::2]:
            self._rooms[camera] = other

    def _hire(self) -> Worker:
        self._workers.add(worker := Worker(self._config))
        return worker

    async def _tidy(self) -> None:
        self._users = +self._users
        needed = {room.worker for room in self._rooms.values() if room.worker.sound} | self._users.keys()
        spare, self._workers = self._workers - needed, self._workers & needed
        await asyncio.gather(*(worker.close() for worker in spare))

"""Decides what this `serve` process does: all of it alone, or its share among the nodes of a shared database."""

import asyncio
import hashlib
import math
import secrets
import socket
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from passerby.core.errors import PasserbyError, StoreError
from passerby.core.health import Health
from passerby.core.store.database import Lock
from passerby.core.store.store import Store

REPORT_EVERY_S = 2
REJOIN_S = 5
"""When the database restarts, every node loses its locks. None is taken for dead until it has had this long."""
POLL_S = 0.2

Work = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Share:
    cameras: Collection[str]
    orphans: Sequence[str] = ()
    """Live feeds that were left unfinished by a process that no longer has their camera."""


class SingleNode:
    """The only node of an SQLite store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = store.database.lock("serve")
        self._has_shared = False

    def join(self) -> None:
        if not self._lock.try_take():
            raise PasserbyError(f"{self._store.folder}: passerby is serving this store already. Stop that one first.")

    def share(self, cameras: Sequence[str], health: Callable[[], Health]) -> Share:
        orphans = [] if self._has_shared else list(_unfinished(self._store))
        self._has_shared = True
        return Share(cameras, orphans)

    async def when_leading(self, work: Work) -> None:
        await work()

    def with_others(self, own: Health) -> Health:
        return own

    def wind_down(self) -> None:
        pass

    def leave(self) -> None:
        self._lock.release()


class ClusterNode:
    """Every node works out the same plan from the table of nodes. Only a camera's lock lets it act on that plan.

    One node also leads: it does what is needed once for the whole site.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._name = store, f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._presence, self._lead = store.database.lock("node", self._name), store.database.lock("lead")
        self._locks: dict[str, Lock] = {}
        self._running: set[str] = set()
        self._offers: dict[str, list[str]] = {}
        self._owners: dict[str, str] = {}
        self._others: list[Health] = []
        self._joined_s = self._report_due_s = 0.0
        self._leads = self._is_leaving = False
        self._turn = threading.Lock()

    def join(self) -> None:
        """It joins with its first share, once it is ready for cameras."""

    def share(self, cameras: Sequence[str], health: Callable[[], Health]) -> Share:
        """Of the cameras whose URLs it knows. Those that the last share left out must have stopped by now."""
        with self._turn:
            if self._is_leaving:
                return Share(())
            for name in self._locks.keys() - self._running:
                self._locks.pop(name).release()
            offers = self._meet(sorted(cameras), health)
            owners = self._owners if offers == self._offers else assign(offers)
            mine = {name for name, owner in owners.items() if owner == self._name and _keep(self._camera_lock(name))}
            self._leads = _keep(self._lead)
            gained, orphans = mine - self._running, []
            tidies = self._name == min(offers) and offers != self._offers
            for feed, camera in _unfinished(self._store).items() if gained or tidies else ():
                is_unowned = tidies and camera not in owners
                if camera in gained or (is_unowned and self._store.database.lock("camera", camera).is_free()):
                    orphans.append(feed)
            self._offers, self._owners, self._running = offers, owners, mine
            return Share(mine, orphans)

    async def when_leading(self, work: Work) -> None:
        """The work is cancelled when the lead is lost, and begun anew when it returns."""
        while self._leads or not self._is_leaving:
            if not self._leads:
                await asyncio.sleep(POLL_S)
                continue
            task = asyncio.ensure_future(work())
            try:
                while self._leads:
                    if (await asyncio.wait([task], timeout=POLL_S))[0]:
                        task.result()
                        return
            finally:
                task.cancel()
                await asyncio.wait([task])

    def with_others(self, own: Health) -> Health:
        """So that any node can answer for the whole site."""
        reports = [*self._others, own]
        cameras = {camera.name: camera for report in reports for camera in report.cameras}
        every = sorted((task for report in reports for task in report.tasks), key=lambda task: bool(task.problem))
        tasks = {task.name: task for task in every}
        brokers = [report.broker for report in reports if report.broker]
        broker = max(brokers, key=lambda broker: (broker.connected, bool(broker.problem)), default=None)
        return Health(cameras=[cameras[name] for name in sorted(cameras)], broker=broker, tasks=[*tasks.values()])

    def wind_down(self) -> None:
        self._is_leaving = True

    def leave(self) -> None:
        self.wind_down()
        with self._turn:
            with suppress(StoreError):
                self._store.nodes.drop(name=self._name)
            for lock in (*self._locks.values(), self._lead, self._presence):
                lock.release()

    def _meet(self, cameras: list[str], health: Callable[[], Health]) -> dict[str, list[str]]:
        """Report to the others, and give the cameras that each living node offers to analyse."""
        if not self._presence.is_held():
            with suppress(StoreError):
                self._presence.try_take()
            self._joined_s, self._report_due_s = time.monotonic(), 0
        rows = [row for row in self._store.nodes.find() if row.name != self._name]
        is_settled = time.monotonic() - self._joined_s > REJOIN_S
        dead = [row.name for row in rows if is_settled and self._store.database.lock("node", row.name).is_free()]
        living = [row for row in rows if row.name not in dead]
        self._others = [Health.model_validate_json(row.health) for row in living]
        if dead or cameras != self._offers.get(self._name) or time.monotonic() >= self._report_due_s:
            report = health().model_dump_json()
            for name in dead:
                self._store.nodes.drop(name=name)
            self._store.nodes.put(name=self._name, cameras=cameras, health=report)
            self._report_due_s = time.monotonic() + REPORT_EVERY_S
        return {row.name: row.cameras for row in living} | {self._name: cameras}

    def _camera_lock(self, name: str) -> Lock:
        return self._locks.setdefault(name, self._store.database.lock("camera", name))


def assign(offers: Mapping[str, Collection[str]]) -> dict[str, str]:
    """Each camera's node, by rendezvous hashing with a cap: loads are even, and few cameras move when nodes change."""
    able: dict[str, list[str]] = {}
    for node, cameras in offers.items():
        for camera in cameras:
            able.setdefault(camera, []).append(node)
    most, loads, owners = math.ceil(len(able) / len(offers)), Counter[str](), {}
    for camera in sorted(able, key=lambda camera: (len(able[camera]), camera)):
        ranked = sorted((hashlib.sha256(f"{node} {camera}".encode()).digest(), node) for node in able[camera])
        owners[camera] = min((node for _, node in ranked), key=lambda node: max(loads[node] + 1, most))
        loads[owners[camera]] += 1
    return owners


def _keep(lock: Lock) -> bool:
    return lock.is_held() or lock.try_take()


def _unfinished(store: Store) -> dict[str, str]:
    """Live feeds, with their cameras."""
    return {row.id: row.camera for row in store.feeds.find(kind="live", finished=False)}

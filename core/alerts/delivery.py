"""Publishes the outbox. An alert leaves it only once the broker has acknowledged it."""

import asyncio
import hashlib
import logging
import socket
from contextlib import suppress
from functools import partial

import aiomqtt

from passerby.core.alerts import home_assistant
from passerby.core.alerts.models import Alert
from passerby.core.alerts.topics import MqttTopics
from passerby.core.alerts.wording import read_alert
from passerby.core.broker import Broker
from passerby.core.config import Config, Mqtt
from passerby.core.health import BrokerHealth
from passerby.core.store.queries.outbox import BROKER
from passerby.core.store.store import Store
from passerby.core.supervisor import Lane, Task

log = logging.getLogger(__name__)

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 5
REJOIN_S = 2
"""After an outage the backlog waits this long, for subscribers that are reconnecting too."""
POLL_S = 1
BATCH = 50


class Delivery:
    def __init__(self, store: Store, config: Config, settings: Mqtt, lane: Lane) -> None:
        self.task = Task("alert delivery", self._connect, LONGEST_WAIT_S)
        self._store, self._settings, self._config, self._lane = store, settings, config, lane
        self._broker, self._topics = Broker(settings), MqttTopics(settings.prefix)
        # The same after a restart, so that the broker sends the will of the dead session before this one starts.
        # Nodes that share a database take turns under one name.
        site = store.database.name if store.database.is_shared else f"{socket.gethostname()}{store.folder}"
        self._identifier = "passerby" + hashlib.sha256(site.encode()).hexdigest()[:15]
        self._is_connected, self._wait_s = False, FIRST_WAIT_S
        self._problem: str | None = None
        self._announced: dict[str, str] = {}

    def health(self) -> BrokerHealth:
        waiting = self._store.outbox.count(BROKER)
        return BrokerHealth(connected=self._is_connected, problem=self._problem, waiting=waiting)

    async def _connect(self) -> float | None:
        """A broker that is away is no fault of the task's. When that finishes, what is waiting is sent first."""
        try:
            await self._session()
        except* aiomqtt.MqttError as errors:
            if (problem := self._broker.failed(errors.exceptions[0])) != self._problem:
                log.warning("%s Alerts wait until it is back.", problem.rstrip(".") + ".")
            self._wait_s = FIRST_WAIT_S if self._is_connected else min(2 * self._wait_s, LONGEST_WAIT_S)
            self._problem = problem
        finally:
            self._is_connected = False
        return None if self.task.is_finishing else self._wait_s

    async def _session(self) -> None:
        status = self._topics.status
        async with self._broker.client(self._identifier, aiomqtt.Will(status, "offline", 1, retain=True)) as client:
            was_down, self._is_connected, self._problem, self._announced = self._problem, True, None, {}
            try:
                await client.publish(status, "online", 1, retain=True)
                async with asyncio.TaskGroup() as tasks:
                    listening = tasks.create_task(self._listen(client))
                    await asyncio.sleep(REJOIN_S if was_down else 0)
                    await self._send(client)
                    listening.cancel()
            finally:
                # Leaving `async with` is an orderly goodbye, after which the broker sends no will.
                with suppress(aiomqtt.MqttError):
                    await client.publish(status, "offline", 1, retain=True, timeout=1)

    async def _send(self, client: aiomqtt.Client) -> None:
        while True:
            is_last = self.task.is_finishing
            if self._settings.home_assistant:
                await self._announce(client)
            while waiting := await self._lane.run(self._waiting):
                for key, watch, alert, picture in waiting:
                    # The picture first, so that it is there when an automation reacts to the alert.
                    await client.publish(self._topics.pictures(watch), picture, 1)
                    await client.publish(self._topics.alerts(watch), alert.model_dump_json(), 1)
                    await self._lane.run(partial(self._store.outbox.drop, id=key))
            if is_last:
                return
            self.task.works()
            await self.task.rest(POLL_S)

    async def _listen(self, client: aiomqtt.Client) -> None:
        """It raises as soon as the connection breaks."""
        if self._settings.home_assistant:
            await client.subscribe([(home_assistant.STATUS, 1), (home_assistant.own_configs(self._topics), 1)])
        async for message in client.messages:
            if message.topic.value == home_assistant.STATUS:
                if message.payload == b"online":
                    self._announced = dict.fromkeys(self._announced, "")
            elif message.retain and message.payload:
                # Left by an earlier run, perhaps for a watch that has been removed since.
                self._announced.setdefault(message.topic.value, "")
            self.task.wake.set()

    async def _announce(self, client: aiomqtt.Client) -> None:
        wanted = home_assistant.configs(self._topics, [x.name for x in await self._lane.run(self._store.watches.find)])
        for topic in self._announced.keys() - wanted.keys():
            del self._announced[topic]
            await client.publish(topic, b"", 1, retain=True)
        for topic, payload in wanted.items():
            if self._announced.get(topic) != payload:
                self._announced[topic] = payload
                await client.publish(topic, payload, 1, retain=True)

    def _waiting(self) -> list[tuple[int, str, Alert, bytes | None]]:
        """The alert of an erased sighting is gone, and so is never sent."""
        with self._store.read():
            rows = {x.id: self._store.alerts.at(x.alert) for x in self._store.outbox.waiting(BROKER, BATCH)}
            return [
                (key, row.watch, read_alert(row, row.watch, self._config), self._store.sightings.blob(row.picture))
                for key, row in rows.items()
                if row
            ]

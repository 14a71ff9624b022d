"""Publishes the outbox. An alert leaves it only once the broker has acknowledged it."""

import asyncio
import hashlib
import logging
import socket
from contextlib import suppress

import aiomqtt
from sqlalchemy import func, select

from passerby.core.alerts import home_assistant
from passerby.core.alerts.models import Alert
from passerby.core.alerts.topics import MqttTopics
from passerby.core.alerts.watches import read_alert
from passerby.core.broker import Broker
from passerby.core.config import Mqtt
from passerby.core.errors import StoreError
from passerby.core.health import BrokerHealth
from passerby.core.store import tables as t
from passerby.core.store.store import Store

log = logging.getLogger(__name__)

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 5
REJOIN_S = 2
"""After an outage the backlog waits this long, for subscribers that are reconnecting too."""
POLL_S = 1
BATCH = 50


class Delivery:
    def __init__(self, store: Store, settings: Mqtt) -> None:
        self.wake = asyncio.Event()
        self._store, self._settings = store, settings
        self._broker, self._topics = Broker(settings), MqttTopics(settings.prefix)
        # The same after a restart, so that the broker sends the will of the dead session before this one starts.
        # Nodes that share a database take turns under one name.
        site = store.database.name if store.database.is_shared else f"{socket.gethostname()}{store.folder}"
        self._identifier = "passerby" + hashlib.sha256(site.encode()).hexdigest()[:15]
        self._is_connected = self._is_finishing = False
        self._problem: str | None = None
        self._announced: dict[str, str] = {}

    def health(self) -> BrokerHealth:
        waiting = select(func.count()).select_from(t.outbox).join(t.alerts, t.alerts.c.position == t.outbox.c.alert)
        with self._store.read() as connection:
            count = connection.execute(waiting).scalar_one()
        return BrokerHealth(connected=self._is_connected, problem=self._problem, waiting=count)

    def finish(self) -> None:
        """`run` returns once it has sent what is waiting, or has failed to."""
        self._is_finishing = True
        self.wake.set()

    async def run(self) -> None:
        wait_s = FIRST_WAIT_S
        while True:
            try:
                return await self._session()
            except* (aiomqtt.MqttError, StoreError) as errors:
                error = errors.exceptions[0]
                problem = str(error) if isinstance(error, StoreError) else self._broker.failed(error)
            if problem != self._problem:
                log.warning("%s Alerts wait until it is back.", problem.rstrip(".") + ".")
            wait_s = FIRST_WAIT_S if self._is_connected else min(2 * wait_s, LONGEST_WAIT_S)
            self._is_connected, self._problem = False, problem
            if self._is_finishing:
                return None
            await self._rest(wait_s)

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
            is_last = self._is_finishing
            if self._settings.home_assistant:
                await self._announce(client)
            while waiting := await asyncio.to_thread(self._waiting):
                for alert, picture in waiting:
                    # The picture first, so that it is there when an automation reacts to the alert.
                    await client.publish(self._topics.pictures(alert.watch), picture, 1)
                    await client.publish(self._topics.alerts(alert.watch), alert.model_dump_json(), 1)
                    await asyncio.to_thread(self._delivered, alert.position)
            if is_last:
                return
            await self._rest(POLL_S)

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
            self.wake.set()

    async def _announce(self, client: aiomqtt.Client) -> None:
        wanted = home_assistant.configs(self._topics, await asyncio.to_thread(self._watches))
        for topic in self._announced.keys() - wanted.keys():
            del self._announced[topic]
            await client.publish(topic, b"", 1, retain=True)
        for topic, payload in wanted.items():
            if self._announced.get(topic) != payload:
                self._announced[topic] = payload
                await client.publish(topic, payload, 1, retain=True)

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.wake.wait(), seconds)
        self.wake.clear()

    def _watches(self) -> list[str]:
        with self._store.read() as connection:
            return list(connection.scalars(select(t.watches.c.name)))

    def _waiting(self) -> list[tuple[Alert, bytes]]:
        """The alert of an erased sighting is gone, and so is never sent."""
        wanted = select(t.alerts, t.blobs.c.data).join(t.outbox, t.outbox.c.alert == t.alerts.c.position)
        wanted = wanted.join(t.blobs, t.blobs.c.key == t.alerts.c.picture).order_by(t.outbox.c.alert).limit(BATCH)
        with self._store.read() as connection:
            return [(read_alert(row), row.data) for row in connection.execute(wanted)]

    def _delivered(self, position: int) -> None:
        with self._store.write() as writer:
            writer.connection.execute(t.outbox.delete().where(t.outbox.c.alert <= position))

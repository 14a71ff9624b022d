"""Publishes alerts and the states of watches. An alert leaves the outbox only once the broker has acknowledged it."""

import asyncio
import hashlib
import json
import logging
import socket
from contextlib import suppress
from functools import partial

import aiomqtt

from passerby.core.alerts import home_assistant
from passerby.core.alerts.models import Alert
from passerby.core.alerts.topics import MqttTopics
from passerby.core.alerts.watches import SavedWatches
from passerby.core.alerts.wording import read_alert
from passerby.core.broker import Broker
from passerby.core.config import Config, Mqtt
from passerby.core.errors import NotFoundError
from passerby.core.health import BrokerHealth
from passerby.core.search.engine import Searcher
from passerby.core.search.thumbnails import brightened
from passerby.core.store.packing import now_us
from passerby.core.store.queries.outbox import BROKER
from passerby.core.store.store import Store
from passerby.core.supervisor import Lane, Task
from passerby.core.viewer import Viewer

log = logging.getLogger(__name__)

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 5
REJOIN_S = 2
"""After an outage the backlog waits this long, for subscribers that are reconnecting too."""
POLL_S = 1
SWITCHER = Viewer("mqtt", "operator", None, None)
"""For the audit trail."""


class Delivery:
    def __init__(self, store: Store, searcher: Searcher, config: Config, settings: Mqtt, lane: Lane) -> None:
        self.task = Task("alert delivery", self._connect, LONGEST_WAIT_S)
        self._store, self._settings, self._config, self._lane = store, settings, config, lane
        self._watches, self._presence = SavedWatches(store, searcher, config, SWITCHER), home_assistant.Presence()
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
            if was_down and self._settings.home_assistant:
                self._presence.broker_returned()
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
            await self._announce(client)
            while not self._presence.wait_s and (waiting := await self._lane.run(self._oldest)):
                key, watch, alert, picture = waiting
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
        topics = self._topics
        wanted = [home_assistant.STATUS, home_assistant.own_configs(topics), topics.switch()]
        await client.subscribe([(each, 1) for each in [topics.state(), *wanted * self._settings.home_assistant]])
        async for message in client.messages:
            topic = message.topic.value
            if topic == home_assistant.STATUS or message.topic.matches(topics.switch()):
                if not message.retain:  # One that is retained may be from long ago.
                    await self._obey(topic, message.payload)
            elif message.retain and message.payload:
                # Left by an earlier run, perhaps for a watch that has been removed since.
                self._announced.setdefault(topic, "")
            self.task.wake.set()

    async def _obey(self, topic: str, payload: bytes) -> None:
        if topic == home_assistant.STATUS:
            self._presence.hear(payload)
            if payload == b"online":
                self._announced = dict.fromkeys(self._announced, "")
        elif switch := {b"ON": self._watches.resume, b"OFF": self._watches.pause}.get(payload.upper()):
            for row in await self._lane.run(self._store.watches.find):
                if self._topics.switch(row.name) == topic:
                    with suppress(NotFoundError):
                        await self._lane.run(switch, row.name)

    async def _announce(self, client: aiomqtt.Client) -> None:
        wanted = await self._lane.run(self._retained)
        for topic in self._announced.keys() - wanted.keys():
            del self._announced[topic]
            await client.publish(topic, b"", 1, retain=True)
        for topic, payload in wanted.items():
            if self._announced.get(topic) != payload:
                self._announced[topic] = payload
                await client.publish(topic, payload, 1, retain=True)

    def _retained(self) -> dict[str, str]:
        """Payloads by topic: how each watch is doing, and discovery."""
        with self._store.read():
            names, paused = [row.name for row in self._store.watches.find()], self._store.watches.paused(now_us())
            troubles = {each.name: each.model_dump(exclude={"name"}) for each in self._watches.health()}
        states = {
            self._topics.state(name): json.dumps(
                {"state": "paused" if name in paused else "watching", "paused": name in paused, "problem": None}
                | troubles.get(name, {})
            )
            for name in names
        }
        return states | home_assistant.configs(self._topics, names if self._settings.home_assistant else ())

    def _oldest(self) -> tuple[int, str, Alert, bytes | None] | None:
        """The alert of an erased sighting is gone, and so is never sent."""
        with self._store.read():
            if not ((waiting := self._store.outbox.oldest(BROKER)) and (row := self._store.alerts.at(waiting.alert))):
                return None
            alert, picture = read_alert(row, row.watch, self._config), self._store.sightings.blob(row.picture)
            return waiting.id, row.watch, alert, picture and brightened(picture)

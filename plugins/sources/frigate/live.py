"""Follows the people whom Frigate announces on MQTT."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, ValidationError

from passerby.core.sdk import Broker, Idle, Item, SourceError, TrackedPerson
from passerby.core.sdk.arrays import Box
from passerby.plugins.sources.frigate.api import Api

TICK_S = 1
LATEST_EVERY_S = 10
FORGOTTEN_S = 300
"""Frigate speaks of each person at least once a minute. One that it does not was lost when it restarted."""


class Snapshot(BaseModel):
    frame_time: float
    box: Box


class State(BaseModel):
    """Only these fields are taken in. Among the others is `sub_label`, which can hold a person's name."""

    id: str
    camera: str
    label: str
    frame_time: float
    start_time: float
    box: Box
    snapshot: Snapshot | None = None
    false_positive: bool = False


class Message(BaseModel):
    type: Literal["new", "update", "end"]
    after: State


@dataclass
class Person:
    state: State
    heard_s: float
    fetched: Snapshot | None = None


def follow(api: Api, broker: Broker, prefix: str) -> Iterator[Item]:
    people, latest_due_s = People(api), 0.0
    with asyncio.Runner() as runner:
        batches = _listen(broker, prefix)

        async def next_batch() -> list[Message]:
            return await anext(batches)

        async def close() -> None:
            await batches.aclose()

        try:
            while True:
                batch, image = runner.run(next_batch()), None
                if time.monotonic() >= latest_due_s:
                    latest_due_s, image = time.monotonic() + LATEST_EVERY_S, api.latest()
                yield Idle(time.time_ns() // 1000, image)
                yield from people.hear(batch)
        finally:
            runner.run(close())


async def _listen(broker: Broker, prefix: str) -> AsyncGenerator[list[Message], None]:
    """All that has come since the last batch, at least once a tick."""
    import aiomqtt

    try:
        async with broker.client() as client:
            await client.subscribe([(f"{prefix}/events", 1), (f"{prefix}/available", 1)])
            while True:
                batch, wait_s = list[Message](), float(TICK_S)
                with suppress(TimeoutError):
                    while len(batch) < 1000:
                        message, wait_s = await asyncio.wait_for(anext(client.messages), wait_s), 0.01
                        if message.topic.value.endswith("/available") and message.payload != b"online":
                            raise SourceError("Frigate is offline.")
                        # A retained event is old, and would come again at every connection.
                        with suppress(ValidationError):
                            batch += [] if message.retain else [Message.model_validate_json(message.payload)]
                yield batch
    except aiomqtt.MqttError as error:
        raise SourceError(broker.failed(error)) from None


class People:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._open: dict[str, Person] = {}
        self._has_missed = False

    def hear(self, batch: list[Message]) -> Iterator[TrackedPerson]:
        """Frigate keeps only each person's newest snapshot, so pictures are fetched after all news is read."""
        ended = set()
        for message in batch:
            state = message.after
            if state.camera != self._api.camera or state.label != "person" or state.false_positive:
                continue
            if state.id not in self._open and message.type == "new":
                yield self._item(state, state.start_time, state.box)
            person = self._open.setdefault(state.id, Person(state, 0))
            person.state, person.heard_s = state, time.monotonic()
            ended |= {state.id} if message.type == "end" else set()
            yield self._item(state, state.frame_time, state.box)
        for person in list(self._open.values()):
            yield from self._look(person)
            if person.state.id in ended or time.monotonic() - person.heard_s > FORGOTTEN_S:
                state = self._open.pop(person.state.id).state
                self._has_missed |= person.fetched is None
                yield replace(self._item(state, state.frame_time, state.box), ended=True)
        if self._has_missed and not self._open:
            raise SourceError("Frigate gave no picture of a person. Turn snapshots on for this camera in Frigate.")

    def _look(self, person: Person) -> Iterator[TrackedPerson]:
        snapshot = person.state.snapshot
        if snapshot and snapshot != person.fetched:
            image = self._api.snapshot(person.state.id, snapshot.frame_time)
            if image is not None:
                person.fetched = snapshot
                yield replace(self._item(person.state, snapshot.frame_time, snapshot.box), image=image)

    def _item(self, state: State, at_s: float, box: Box) -> TrackedPerson:
        return TrackedPerson(round(at_s * 1e6), state.id, box, clip_url=self._api.clip_url(state.id))

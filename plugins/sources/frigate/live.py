"""Follows the people whom Frigate announces on MQTT."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, ValidationError

from passerby.core.sdk import Box, Broker, Idle, Item, SourceError, TrackedPerson

from .api import Api

TICK_S = 1
LATEST_EVERY_S = 10
GREETING_S = 3
"""How long the broker may take to give the status that Frigate left with it."""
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
                    people.size_hw = None if image is None else image.shape[:2]
                yield Idle(time.time_ns() // 1000, image)
                yield from people.hear(batch)
        finally:
            runner.run(close())


async def _listen(broker: Broker, prefix: str) -> AsyncGenerator[list[Message], None]:
    """All that has come since the last batch, at least once a tick."""
    import aiomqtt

    status, is_heard = f"{prefix}/available", False
    try:
        async with broker.client() as client:
            await client.subscribe([(f"{prefix}/events", 1), (status, 1)])
            # Never cancelled by a timeout: aiomqtt loses a message that arrives at that moment.
            coming = asyncio.ensure_future(anext(client.messages))
            try:
                while True:
                    batch, wait_s = list[Message](), float(TICK_S if is_heard else GREETING_S)
                    while len(batch) < 1000 and (await asyncio.wait([coming], timeout=wait_s))[0]:
                        message, wait_s, is_heard = coming.result(), 0.01, True
                        if message.topic.value == status and message.payload != b"online":
                            raise SourceError("Frigate is offline.")
                        coming = asyncio.ensure_future(anext(client.messages))
                        # A retained event is old, and would come again at every connection.
                        with suppress(ValidationError):
                            batch += [] if message.retain else [Message.model_validate_json(message.payload)]
                    if not is_heard:  # Silence would otherwise be recorded as a camera with nobody in view.
                        raise SourceError(
                            f"The broker has nothing on {status}. Check that Frigate uses this broker, that the user "
                            "may read its topics, and plugins.frigate.topic_prefix."
                        )
                    yield batch
            finally:
                coming.cancel()
    except aiomqtt.MqttError as error:
        raise SourceError(broker.failed(error)) from None


class People:
    def __init__(self, api: Api) -> None:
        self.size_hw: tuple[int, ...] | None = None
        """Of the picture in which Frigate detects."""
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
            yield from self._look(person, has_ended=person.state.id in ended)
            if person.state.id in ended or time.monotonic() - person.heard_s > FORGOTTEN_S:
                state = self._open.pop(person.state.id).state
                self._has_missed |= person.fetched is None
                yield replace(self._item(state, state.frame_time, state.box), ended=True)
        if self._has_missed and not self._open:
            raise SourceError("Frigate gave no picture of a person. Turn snapshots on for this camera in Frigate.")

    def _look(self, person: Person, *, has_ended: bool) -> Iterator[TrackedPerson]:
        snapshot = person.state.snapshot
        if snapshot and snapshot != person.fetched:
            # Until the end, the kept one may already be a later picture than the box's, and does not say so.
            image = self._api.kept_snapshot(person.state.id) if has_ended else None
            if image is None:
                image = self._api.snapshot(person.state.id, snapshot.frame_time, self.size_hw)
            if image is not None:
                person.fetched = snapshot
                yield replace(self._item(person.state, snapshot.frame_time, snapshot.box), image=image)

    def _item(self, state: State, at_s: float, box: Box) -> TrackedPerson:
        return TrackedPerson(round(at_s * 1e6), state.id, box, clip_url=self._api.clip_url(state.id))

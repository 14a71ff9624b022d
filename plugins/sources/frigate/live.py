"""Follows one of Frigate's cameras, for as long as Frigate looks for people on it."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress

from pydantic import ValidationError

from passerby.core.sdk import Broker, Idle, Item, SourceError

from .api import Api, Detect
from .people import Message, People

TICK_S = 1
PROBE_EVERY_S = 2
FROZEN_S = 5
LATEST_EVERY_S = 10
CONFIG_EVERY_S = 60
GREETING_S = 3
"""How long the broker may take to give the status that Frigate left with it."""

LOST = "Frigate has lost the camera."
DISABLED = "The camera is turned off in Frigate. Enable it there."
NOT_DETECTING = "Detection is off for this camera in Frigate, as it is by default. Set detect.enabled there."
STOPS = {
    ("enabled/state", b"OFF"): DISABLED,
    ("detect/state", b"OFF"): NOT_DETECTING,
    ("status/detect", b"disabled"): DISABLED,
    ("status/detect", b"offline"): LOST,
}


def follow(api: Api, broker: Broker, prefix: str) -> Iterator[Item]:
    people, pulse = People(api, _detecting(api)), Pulse(api)
    latest_due_s, config_due_s = 0.0, time.monotonic() + CONFIG_EVERY_S
    with asyncio.Runner() as runner:
        batches = _listen(broker, prefix, api.camera)

        async def next_batch() -> list[Message]:
            return await anext(batches)

        async def close() -> None:
            await batches.aclose()

        try:
            while True:
                yield from people.hear(runner.run(next_batch()))
                if time.monotonic() >= config_due_s:
                    config_due_s, people.detect = time.monotonic() + CONFIG_EVERY_S, _detecting(api)
                pulse.take()
                if pulse.alive_us is None:
                    continue
                image = None
                if pulse.is_beating:
                    yield from people.still_there()
                    if time.monotonic() >= latest_due_s:
                        latest_due_s, image = time.monotonic() + LATEST_EVERY_S, api.latest()
                yield Idle(pulse.alive_us, image, people.problem)
        finally:
            runner.run(close())


def _detecting(api: Api) -> Detect:
    camera = api.config()
    if not camera.enabled:
        raise SourceError(DISABLED)
    if not camera.detect.enabled:
        raise SourceError(NOT_DETECTING)
    if "person" not in camera.objects.track:
        raise SourceError("Frigate does not look for people on this camera. Add person to its objects.track.")
    return camera.detect


class Pulse:
    """Tells whether Frigate still analyses frames, from whether its newest one changes.

    Nothing else does so in every version. 0.16 has no status topic, later ones say `online` of an FFmpeg that has
    given nothing for 20 s, and Frigate's error picture comes with the status 200 and no header.
    """

    def __init__(self, api: Api) -> None:
        self.alive_us: int | None = None
        """Until when the camera is known to have been analysed."""
        self.is_beating = False
        """Whether the last probe showed a new frame."""
        self._api = api
        self._picture: bytes | None = None
        self._changed_us: int | None = None
        self._due_s, self._changed_s = 0.0, time.monotonic()

    def take(self) -> None:
        if (now_s := time.monotonic()) < self._due_s:
            return
        self._due_s, now_us = now_s + (PROBE_EVERY_S if self.alive_us else TICK_S), time.time_ns() // 1000
        picture, before = self._api.probe(), self._picture
        self._picture, self.is_beating = picture, picture != before
        if picture is None or (not self.is_beating and now_s - self._changed_s > FROZEN_S):
            raise SourceError(LOST)
        if self.is_beating:
            # One change may be that to the error picture, so only two in a row prove anything.
            self.alive_us, self._changed_s = self._changed_us or self.alive_us, now_s
        self._changed_us = now_us if self.is_beating and before else None


async def _listen(broker: Broker, prefix: str, camera: str) -> AsyncGenerator[list[Message], None]:
    """All that has come since the last batch, at least once a tick."""
    import aiomqtt

    status, is_heard = f"{prefix}/available", False
    stops = {(f"{prefix}/{camera}/{topic}", payload): cause for (topic, payload), cause in STOPS.items()}
    try:
        async with broker.client() as client:
            await client.subscribe([(topic, 1) for topic in {f"{prefix}/events", status, *(x for x, _ in stops)}])
            # Never cancelled by a timeout: aiomqtt loses a message that arrives at that moment.
            coming = asyncio.ensure_future(anext(client.messages))
            try:
                while True:
                    batch, wait_s = list[Message](), float(TICK_S if is_heard else GREETING_S)
                    while len(batch) < 1000 and (await asyncio.wait([coming], timeout=wait_s))[0]:
                        message, wait_s, is_heard = coming.result(), 0.01, True
                        if message.topic.value == status and message.payload != b"online":
                            raise SourceError("Frigate is offline.")
                        if cause := stops.get((message.topic.value, message.payload)):
                            raise SourceError(cause)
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

"""The people whom Frigate has already found: as they come, from MQTT, and past ones, from its API."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from passerby.core.sdk import Broker, Feed, Item, Provider, Source, SourceError, TrackedPerson, hookimpl

if TYPE_CHECKING:
    from .api import Api


class FrigateOptions(BaseModel):
    topic_prefix: str = "frigate"
    verify_tls: bool = True


@hookimpl
def register_sources() -> list[Provider[Source]]:
    return [Provider("frigate", Frigate, FrigateOptions)]


class Frigate:
    def __init__(self, options: FrigateOptions, timezone: ZoneInfo, broker: Broker | None) -> None:
        from .api import KeptLogins

        self._options, self._timezone, self._broker = options, timezone, broker
        self._tokens = KeptLogins()

    def find(self, location: str) -> Iterator[str]:
        """Each past event is a feed of its own, so that it is indexed once."""
        if not location.lower().startswith(("frigate://", "frigates://")):
            return
        api = self._api(location)
        if api.rest != ["events"]:
            yield location
            return
        if unknown := api.query.keys() - {"after", "before"}:
            raise SourceError(f"Frigate's events can be limited by `after` and `before`, not by {unknown.pop()!r}.")
        stem = location[: location.rindex("/events")]
        for event in api.events(self._moment_s(api.query.get("after")), self._moment_s(api.query.get("before"))):
            if event.end_time is not None:
                yield f"{stem}/events/{quote(event.id, safe='')}"

    def open(self, location: str) -> Feed:
        api = self._api(location)
        if not api.rest:
            return Feed(location, "live", camera=api.camera)
        event = api.event(api.rest[-1])
        start_us, end_us = round(event.start_time * 1e6), round((event.end_time or event.start_time) * 1e6)
        return Feed(
            location, "recording", api.clip_url(event.id), start_us, duration_us=end_us - start_us, camera=api.camera
        )

    def read(self, feed: Feed) -> Iterator[Item]:
        from .live import follow

        if feed.kind != "live":
            return self._past(feed)
        if self._broker is None:
            raise SourceError("Frigate's events come through MQTT. Set mqtt.url in passerby.toml to its broker.")
        return follow(self._api(feed.location), self._broker, self._options.topic_prefix)

    def _past(self, feed: Feed) -> Iterator[TrackedPerson]:
        api = self._api(feed.location)
        event = api.event(api.rest[-1])
        shown_s = event.data.snapshot_frame_time
        image = api.kept_snapshot(event.id)
        if image is None and shown_s:
            image = api.snapshot(event.id, shown_s)
        if image is None and shown_s:
            image = api.recorded(shown_s)
        if image is None or event.data.box is None:
            raise SourceError("Frigate has no picture of this event. Turn snapshots on for the camera in Frigate.")
        (height, width), (left, top, wide, high) = image.shape[:2], event.data.box
        box = left * width, top * height, (left + wide) * width, (top + high) * height
        shown_us = max(round(shown_s * 1e6) - feed.start_us, 0) if shown_s else 0
        yield TrackedPerson(0, event.id, box)
        yield TrackedPerson(shown_us, event.id, box, image)
        clip_url = feed.fingerprint if event.has_clip else None
        yield TrackedPerson(max(feed.duration_us or 0, shown_us), event.id, box, ended=True, clip_url=clip_url)

    def _api(self, location: str) -> "Api":
        from .api import Api

        return Api(location, self._options.verify_tls, self._tokens)

    def _moment_s(self, text: str | None) -> float | None:
        try:
            moment = datetime.fromisoformat(text) if text else None
        except ValueError:
            raise SourceError(f"{text!r} is not a time. Write it like 2026-12-26 or 2026-12-26T14:00.") from None
        return moment.replace(tzinfo=moment.tzinfo or self._timezone).timestamp() if moment else None

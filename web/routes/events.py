"""The log and its alerts as server-sent events."""

import asyncio
import json
import logging
import time
from contextlib import suppress

from aiohttp import web
from pydantic import Field, TypeAdapter, ValidationError

from passerby.core.errors import UsageError
from passerby.core.store.events import AlertRaised, event_types
from passerby.core.store.packing import from_us
from passerby.core.store.queries.base import Record
from passerby.core.store.queries.log import ENTRIES_AT_ONCE
from passerby.web.call import Call
from passerby.web.limits import STREAMS_PER_TOKEN, too_many
from passerby.web.route import Input, Position, route

log = logging.getLogger(__name__)
POLL_S = 0.2
"""Other processes write to the log too, so it is polled."""
HEARTBEAT_S = 10
TYPES = event_types()


class Following(Input):
    after: Position | None = None
    """The position to go on from; 0 replays the log. By default, its end. `Last-Event-ID` overrules it."""
    type: list[str] = Field(default=[])
    """Only events of these types, such as `alert.raised`."""


@route("GET", "/api/events", "viewer", gives="text/event-stream")
async def events(call: Call, query: Following) -> web.StreamResponse:
    """Follow the log and its alerts.

    Each event's `id` is its position and its `event` is its type. The `data` of `alert.raised` is an Alert.
    """
    known = {name for name, _ in TYPES}
    if unknown := set(query.type) - known:
        raise UsageError(f"There is no event type {min(unknown)!r}. Choose from: {', '.join(sorted(known))}.")
    position = await asyncio.to_thread(_first_position, call, query)
    streams, name = call.server.streams, call.viewer.name
    if streams[name] >= STREAMS_PER_TOKEN:
        raise too_many(f"A token may hold {STREAMS_PER_TOKEN} streams open.")
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
    streams[name] += 1
    try:
        with suppress(ConnectionError):
            await response.prepare(call.request)
            await _follow(call, response, position, query.type)
    except Exception:  # The answer has begun, so it can only be ended. The client then resumes.
        log.exception("An event stream failed.")
    finally:
        streams[name] -= 1
    return response


def _first_position(call: Call, query: Following) -> int:
    if last := call.request.headers.get("Last-Event-ID"):
        try:
            return TypeAdapter[int](Position).validate_python(last)
        except ValidationError:
            raise UsageError("Last-Event-ID must be the `id` of an event.") from None
    return call.site.store.position() if query.after is None else query.after


async def _follow(call: Call, response: web.StreamResponse, position: int, types: list[str]) -> None:
    # An id alone is no event, but gives a client that has had none a place to resume from.
    await response.write(f"retry: 1000\nid: {position}\n\n".encode())
    beat_s = time.monotonic()
    while not call.server.stopping.is_set() and call.request.transport:
        if (news := await asyncio.to_thread(_news, call, position, types)) is None:
            return
        text, reached = news
        if text or time.monotonic() - beat_s > HEARTBEAT_S:
            await response.write((text or f"id: {reached}\n\n").encode())
            beat_s = time.monotonic()
        if reached - position < ENTRIES_AT_ONCE:
            await asyncio.sleep(POLL_S)
        position = reached


def _news(call: Call, position: int, types: list[str]) -> tuple[str, int] | None:
    """None once the token is revoked. Its cameras are looked up afresh, too."""
    if (viewer := call.server.guard.identify(call.request)) is None:
        return None
    call.viewer, entries = viewer, call.site.store.log.entries(position)
    chosen = [entry for entry in entries if not types or entry.type in types]
    if viewer.is_limited:  # It gets the events of its cameras' feeds and sightings, less what others did with them.
        chosen = [x for x in chosen if viewer.sees(x.camera) and x.type.startswith(("feed.", "track.", "alert."))]
    return "".join(_message(call, entry) for entry in chosen), entries[-1].position if entries else position


def _message(call: Call, entry: Record) -> str:
    if entry.type == AlertRaised.type:
        alerts = call.watches.alerts(after=entry.position - 1, before=entry.position + 1)
        if not alerts:  # erased a moment ago
            return ""
        data = json.loads(call.viewer.json(alerts[0]))
    else:
        event = json.loads(call.viewer.json(TYPES[entry.type, entry.version].model_validate_json(entry.data)))
        if call.viewer.is_limited:  # The watch may be one that it does not see.
            event.pop("watch", None)
        about = {"position": entry.position, "type": entry.type, "version": entry.version, "camera": entry.camera}
        data = about | {"recorded": from_us(entry.recorded_us).isoformat(), "event": event}
    return f"id: {entry.position}\nevent: {entry.type}\ndata: {json.dumps(data)}\n\n"

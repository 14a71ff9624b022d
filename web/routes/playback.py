"""The footage of a sighting for the player: the whole pass, and what came before and after."""

import asyncio

from aiohttp import web

from passerby.core.errors import NotFoundError
from passerby.core.geometry import rounded
from passerby.core.media.playback import parts_of
from passerby.core.public import Public
from passerby.core.store.packing import from_us
from passerby.web.call import Call
from passerby.web.files import ranged
from passerby.web.route import Input, route
from passerby.web.routes.sightings import Clip, PathPoint, find


class ClipPart(Clip):
    length_s: float
    is_pass: bool
    """False for one that lies before or after the sighting."""
    path: list[PathPoint]


class ClipParts(Public):
    parts: list[ClipPart]


class PartChoice(Input):
    start_us: int | None = None
    """As a part's `url` has it. Without it, the first part of the pass is given."""


@route("GET", "/api/sightings/{sighting}/footage", "viewer")
def list_parts(call: Call, sighting: str) -> ClipParts:
    """List short clips that show the whole pass, and up to ten minutes before and after it."""
    return ClipParts(
        parts=[
            ClipPart(
                url=f"/api/sightings/{sighting}/footage/clip?start_us={part.start_us}",
                offset=part.cut.since_us / 1e6,
                start=from_us(part.start_us),
                length_s=(part.cut.until_us - part.cut.since_us) / 1e6,
                is_pass=part.is_pass,
                path=[PathPoint(offset=look.at_us / 1e6, box=rounded(look.box_xyxy)) for look in part.looks],
            )
            for part in parts_of(call.site.store, find(call, sighting))
        ]
    )


@route("GET", "/api/sightings/{sighting}/footage/clip", "viewer", embedded=True, gives="video/mp4", ranges=True)
async def part_clip(call: Call, sighting: str, query: PartChoice) -> web.Response:
    """Give one of those clips, as upright H.264 video."""
    footage = await asyncio.to_thread(find, call, sighting)
    for part in await asyncio.to_thread(parts_of, call.site.store, footage):
        if part.is_pass if query.start_us is None else part.start_us == query.start_us:
            return ranged(call.request, await call.server.library.part(footage, part), "video/mp4")
    raise NotFoundError(f"The sighting {sighting} has no footage that begins then. Open it again.")

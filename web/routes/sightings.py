"""One sighting: its evidence, path, pictures and marks."""

import asyncio
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from aiohttp import web
from pydantic import Field

from passerby.core.errors import UsageError
from passerby.core.geometry import rounded
from passerby.core.imports.manifest import past_us
from passerby.core.media.footage import PREVIEW, Footage
from passerby.core.media.picture_zip import MOST_PICTURES, Shown, write_picture_zip
from passerby.core.public import Public
from passerby.core.sdk import archives
from passerby.core.search.options import Search
from passerby.core.search.reports.description import DescribedResult
from passerby.core.search.thumbnails import brightened
from passerby.core.store.packing import from_us
from passerby.web.call import Call
from passerby.web.files import JPEG, ZIP, attachment, jpeg, ranged, zipped
from passerby.web.route import Input, route


class PathPoint(Public):
    offset: float
    """Seconds into the source. Less the clip's `offset`, it is the time in the clip."""
    box: tuple[float, float, float, float]


class Clip(Public):
    url: str
    offset: float
    """Seconds into the source at which the clip begins."""
    start: datetime


class Sighting(DescribedResult):
    recording: str | None
    """The id of its file among the recordings."""
    kind: Literal["recording", "photo", "live"]
    size: tuple[int, int]
    """Width and height of the upright source picture, in which the boxes lie. Frames and clips may be smaller."""
    path: list[PathPoint]
    frame: str | None
    clip: Clip | None
    original: str | None


class EvidenceQuery(Input):
    q: str = ""
    """The description to give evidence for."""


class Crop(Input):
    part: Literal["person", "face"] = "person"
    """Where no face was seen, `face` gives the person."""


class Selection(Input):
    sighting: Annotated[list[str], Field(min_length=1, max_length=MOST_PICTURES)]
    show: Shown = "people"


class FrameSize(Input):
    size: Annotated[int, Field(ge=16, le=8192)] = 1280
    """The most pixels along its longer side."""


class Mark(Input):
    search: Search
    right: bool | None
    """Null takes a mark back."""


class Moment(Input):
    start: Annotated[str, Field(max_length=200)]
    """Without an offset, it is read on the site's clock."""


def find(call: Call, sighting: str) -> Footage:
    return call.server.library.footage(sighting, call.viewer)


@route("GET", "/api/sightings/{sighting}", "viewer", searches=True)
def get_sighting(call: Call, sighting: str, query: EvidenceQuery) -> Sighting:
    """Give a sighting with its evidence, its full description, its path and where its pictures are."""
    footage, searcher, url = find(call, sighting), call.site.searcher, f"/api/sightings/{sighting}"
    result = searcher.sighting(sighting, call.viewer, searcher.read(Search(q=query.q), call.viewer).query)
    looks = call.site.store.sightings.looks(footage.number)
    feed, (since_us, _) = footage.feed, footage.span_us(PREVIEW)
    clip = Clip(url=f"{url}/clip", offset=since_us / 1e6, start=from_us(feed.start_us + since_us))
    return Sighting(
        **dict(result),
        **dict(searcher.description(sighting, call.viewer)),
        recording=None if feed.kind == "live" else footage.feed_id,
        kind=feed.kind,
        size=footage.size_wh,
        path=[PathPoint(offset=look.at_us / 1e6, box=rounded(look.box_xyxy)) for look in looks],
        frame=f"{url}/frame" if footage.has_frame else None,
        clip=clip if footage.has_video else None,
        original=f"{url}/original" if footage.has_original else None,
    )


@route("GET", "/api/sightings/{sighting}/thumbnail", "viewer", embedded=True, gives=JPEG)
def thumbnail(call: Call, sighting: str, query: Crop) -> web.Response:
    """Give the best view of the person, or of the face."""
    find(call, sighting)
    return jpeg(brightened(call.site.store.sightings.picture(sighting, face=query.part == "face")))


@route("GET", "/api/sightings/{sighting}/frame", "viewer", embedded=True, gives=JPEG)
async def frame(call: Call, sighting: str, query: FrameSize) -> web.Response:
    """Give the whole picture of the best view, upright."""
    return jpeg(await call.server.library.frame(await asyncio.to_thread(find, call, sighting), query.size))


@route("GET", "/api/sightings/{sighting}/clip", "viewer", embedded=True, gives="video/mp4", ranges=True)
async def clip(call: Call, sighting: str) -> web.Response:
    """Give upright H.264 video around the sighting.

    `X-Clip-Offset` says how many seconds into the source it begins.
    """
    footage = await asyncio.to_thread(find, call, sighting)
    response = ranged(call.request, await call.server.library.clip(footage, PREVIEW), "video/mp4")
    response.headers["X-Clip-Offset"] = str(footage.span_us(PREVIEW)[0] / 1e6)
    return response


@route("GET", "/api/sightings/{sighting}/original", "viewer", embedded=True, gives="application/octet-stream")
async def original(call: Call, sighting: str) -> web.Response:
    """Download the photo that the sighting is in."""
    path = await call.server.library.original(await asyncio.to_thread(find, call, sighting))
    await asyncio.to_thread(call.audit, "export", f"original: {sighting}")
    return web.Response(body=await asyncio.to_thread(archives.read_bytes, path), headers=attachment(path.name))


@route("GET", "/api/pictures", "operator", gives=ZIP)
async def download_pictures(call: Call, query: Selection) -> web.Response:
    """Download a zip of sightings as faces, people or whole pictures."""
    chosen = await asyncio.to_thread(lambda: [find(call, sighting) for sighting in dict.fromkeys(query.sighting)])
    await asyncio.to_thread(call.audit, "export", f"{query.show}: {', '.join(query.sighting)}")
    write = partial(write_picture_zip, call.site.store, call.server.library, chosen, query.show)
    return await zipped(call.site.store.folder, f"passerby-{query.show}.zip", write)


@route("PUT", "/api/sightings/{sighting}/start", "operator")
def set_time(call: Call, sighting: str, body: Moment) -> None:
    """Say when a sighting began, which moves its whole file, as changing the recording's start does."""
    footage = find(call, sighting)
    if footage.feed.kind == "live":
        raise UsageError("A live sighting has the server's own time, which cannot be changed.")
    lead = call.site.searcher.sighting(sighting, call.viewer).start - from_us(footage.feed.start_us)
    call.recordings.change(footage.feed_id, start=from_us(past_us(body.start, call.site.config.timezone)) - lead)


@route("PUT", "/api/sightings/{sighting}/mark", "operator")
def mark(call: Call, sighting: str, body: Mark) -> None:
    """Mark a result right or wrong, so that the same description re-ranks."""
    call.site.searcher.mark(body.search, sighting, body.right, call.viewer)

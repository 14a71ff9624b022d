"""A whole search at once: its counts, and its sightings or counts as a file."""

import asyncio
import logging
from collections.abc import Iterator
from functools import partial
from typing import Annotated, TypeVar

from aiohttp import web
from pydantic import Field

from passerby.core.config import checked
from passerby.core.errors import PasserbyError, UsageError
from passerby.core.search.options import Search
from passerby.core.search.reports.counts import CountedSearch, Counts, count
from passerby.core.search.reports.export import CountsExport, Format, SightingsExport, counts_text, sightings_text
from passerby.web.call import Call
from passerby.web.files import attachment
from passerby.web.route import route
from passerby.web.routes.search import SearchParameters

log = logging.getLogger(__name__)

S = TypeVar("S", bound=Search)
MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}


class InAddress(SearchParameters):
    circle: Annotated[str, Field(pattern=r"^-?[0-9.]+,-?[0-9.]+,[0-9.]+$")] | None = None
    """An area on the map: latitude, longitude and radius in metres."""

    def as_search(self, kind: type[S]) -> S:
        fields = self.model_dump(include=set(kind.model_fields), exclude_unset=True)
        if self.circle:
            if self.area:
                raise UsageError("Give `area` or `circle`, not both.")
            north, east, radius_m = self.circle.split(",")
            fields["area"] = {"center": (north, east), "radius_m": radius_m}
        return checked(kind, fields)


class Download(InAddress):
    bom: bool = False
    """Begin with a byte order mark, by which Excel knows that the text is UTF-8."""


class CountsParameters(InAddress, CountedSearch):
    pass


class CountsDownload(Download, CountsExport):
    pass


class SightingsDownload(Download, SightingsExport):
    pass


@route("GET", "/api/counts", "viewer", searches=True)
def counts(call: Call, query: CountsParameters) -> Counts:
    """Count a search's sightings by hour or day, and by camera, area or zone, with the time that was searched."""
    call.audit("search.counts", query.model_dump_json(exclude_defaults=True))
    return count(call.site.searcher, query.as_search(CountedSearch), call.viewer, call.config)


@route("GET", "/api/export/counts", "viewer", gives=tuple(MEDIA_TYPES.values()))
async def export_counts(call: Call, query: CountsDownload) -> web.StreamResponse:
    """Download the counts as CSV or JSON lines."""

    def text() -> Iterator[str]:
        yield from counts_text(counts.handler(call, query).counts, query.format, call.site.config.timezone)

    return await _send(call, text(), "counts", query.format, bom=query.bom)


@route("GET", "/api/export/sightings", "operator", gives=tuple(MEDIA_TYPES.values()))
async def export_sightings(call: Call, query: SightingsDownload) -> web.StreamResponse:
    """Download all of a search's sightings as CSV or JSON lines, in order of time.

    If it fails on the way, the connection is cut, so that the file does not pass for whole.
    """
    await asyncio.to_thread(call.audit, "export", f"sightings: {query.model_dump_json(exclude_defaults=True)}")
    text = sightings_text(call.site.searcher, query.as_search(SightingsExport), call.viewer, call.site.config.timezone)
    return await _send(call, text, "sightings", query.format, bom=query.bom)


async def _send(call: Call, text: Iterator[str], name: str, written_as: Format, *, bom: bool) -> web.StreamResponse:
    """Each piece waits its turn among the searches, and for the last to be taken."""
    following = partial(call.server.searches.run, call.viewer.name, partial(next, text, None))
    piece: str | None = "\ufeff" * bom + (await following() or "")
    response = web.StreamResponse(headers=attachment(f"passerby-{name}.{written_as}"))
    response.content_type, response.charset = MEDIA_TYPES[written_as], "utf-8"
    await response.prepare(call.request)
    try:
        while piece is not None:
            await response.write(piece.encode())
            if await asyncio.to_thread(call.server.guard.identify, call.request) is None:
                raise PasserbyError("Its token has ended.")
            piece = await following()
    except Exception as error:
        log.warning("An export of %s was cut short. %s", name, error)
        if transport := call.request.transport:
            transport.abort()
    return response

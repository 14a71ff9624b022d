"""A whole search at once: its counts, and its sightings or counts as a file."""

import asyncio
import logging
from functools import partial
from typing import Annotated, TypeVar

from aiohttp import web
from pydantic import Field

from passerby.core.config import checked
from passerby.core.errors import PasserbyError, UsageError
from passerby.core.search.options import Search
from passerby.core.search.reports.count_table import Counts, CountTable
from passerby.core.search.reports.counts import CountedSearch, tabulate
from passerby.core.search.reports.export import CountsExport, SightingsExport, counts_text, sightings_text
from passerby.web.call import Call
from passerby.web.files import attachment
from passerby.web.route import route
from passerby.web.routes.search import SearchParameters

log = logging.getLogger(__name__)

S = TypeVar("S", bound=Search)
BOM = "\ufeff"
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


@route("GET", "/api/counts", "viewer", searches=True, writes=Counts)
def counts(call: Call, query: CountsParameters) -> web.Response:
    """Count a search's sightings by hour or day, and by camera, area or zone, with the time that was searched."""
    return web.json_response(text=_count(call, query).as_json())


@route("GET", "/api/export/counts", "viewer", searches=True, gives=tuple(MEDIA_TYPES.values()))
def export_counts(call: Call, query: CountsDownload) -> web.Response:
    """Download the counts as CSV or JSON lines."""
    text = BOM * query.bom + counts_text(_count(call, query).counts().counts, query.format, call.site.config.timezone)
    name = f"passerby-counts.{query.format}"
    return web.Response(text=text, content_type=MEDIA_TYPES[query.format], headers=attachment(name))


@route("GET", "/api/export/sightings", "operator", gives=tuple(MEDIA_TYPES.values()))
async def export_sightings(call: Call, query: SightingsDownload) -> web.StreamResponse:
    """Download all of a search's sightings as CSV or JSON lines, in order of time.

    If it fails on the way, the connection is cut, so that the file does not pass for whole.
    """
    await asyncio.to_thread(call.audit, "export", f"sightings: {query.model_dump_json(exclude_defaults=True)}")
    text = sightings_text(call.site.searcher, query.as_search(SightingsExport), call.viewer, call.site.config.timezone)
    # Each piece waits its turn among the searches, and for the last to be taken.
    following = partial(call.server.searches.run, call.viewer.name, partial(next, text, None))
    piece: str | None = BOM * query.bom + (await following() or "")
    response = web.StreamResponse(headers=attachment(f"passerby-sightings.{query.format}"))
    response.content_type, response.charset = MEDIA_TYPES[query.format], "utf-8"
    await response.prepare(call.request)
    try:
        while piece is not None:
            await response.write(piece.encode())
            if await asyncio.to_thread(call.server.guard.identify, call.request) is None:
                raise PasserbyError("Its token has ended.")
            piece = await following()
    except Exception as error:
        log.warning("An export of sightings was cut short. %s", error)
        if transport := call.request.transport:
            transport.abort()
    return response


def _count(call: Call, query: InAddress) -> CountTable:
    call.audit("search.counts", query.model_dump_json(exclude_defaults=True))
    return tabulate(call.site.searcher, query.as_search(CountedSearch), call.viewer, call.config)

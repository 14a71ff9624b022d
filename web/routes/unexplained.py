"""Movement that was not recognised as a person."""

from aiohttp import web

from passerby.core.search.unexplained import UnexplainedPage
from passerby.web.call import Call
from passerby.web.files import JPEG, jpeg
from passerby.web.route import route
from passerby.web.routes.search import SearchParameters, StructuredSearch


@route("GET", "/api/unexplained", "viewer", searches=True)
def list_unexplained(call: Call, query: SearchParameters) -> UnexplainedPage:
    """List what moved through a search's time and place and was not recognised."""
    return call.site.unexplained_for(call.viewer).find(query)


@route("POST", "/api/search/unexplained", "viewer", searches=True)
def search_unexplained(call: Call, body: StructuredSearch) -> UnexplainedPage:
    """List the same for a search with an area on the map."""
    return call.site.unexplained_for(call.viewer).find(body)


@route("GET", "/api/unexplained/{movement}/picture", "viewer", embedded=True, gives=JPEG)
def unexplained_picture(call: Call, movement: str) -> web.Response:
    """Give the picture of an unexplained movement."""
    return jpeg(call.site.unexplained_for(call.viewer).picture(movement))

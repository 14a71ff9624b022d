"""From one sighting to others: its journey, its company, and a box drawn on its footage."""

from typing import Annotated

from pydantic import Field, FiniteFloat

from passerby.core.imports.manifest import start_us
from passerby.core.media.boxes import BoxReader
from passerby.core.public import Public
from passerby.core.search.follow.answer import Company, Journey
from passerby.core.search.follow.journeys import Follower
from passerby.web.call import Call
from passerby.web.route import Input, route


class Decision(Input):
    right: bool | None
    """Whether it is the same person. Null takes a decision back."""


class DrawnBox(Input):
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    """x1, y1, x2, y2, in pixels of the upright source picture."""
    at: Annotated[str, Field(max_length=200)] | None = None
    """The time of the frame, by default that of the sighting's best view. Without an offset, on the site's clock."""


class BoxName(Public):
    like: str
    """For a search's `like`, until the server restarts."""


def follower(call: Call) -> Follower:
    return Follower(call.site.store, call.site.searcher, call.viewer)


@route("GET", "/api/sightings/{sighting}/journey", "viewer", searches=True)
def journey(call: Call, sighting: str) -> Journey:
    """Give the sightings that are probably the same person, in order of time."""
    return follower(call).journey(sighting)


@route("PUT", "/api/sightings/{sighting}/journey/{step}", "operator")
def decide_step(call: Call, sighting: str, step: str, body: Decision) -> None:
    """Confirm or reject a step, which refines the rest of the journey."""
    follower(call).confirm(sighting, step, body.right)


@route("GET", "/api/sightings/{sighting}/company", "viewer")
def company(call: Call, sighting: str) -> Company:
    """List who else was in view."""
    return follower(call).company(sighting)


@route("POST", "/api/sightings/{sighting}/boxes", "viewer")
async def draw_box(call: Call, sighting: str, body: DrawnBox) -> BoxName:
    """Read the clothing in a box on a frame of the sighting's footage, for a search to start from."""
    site = call.site
    reader = BoxReader(site.store, call.server.library, site.writer.describers, site.searcher)
    at_us = start_us(body.at, site.config.timezone) if body.at else None
    async with call.server.reading_a_box:
        return BoxName(like=await reader.read(call.viewer, sighting, body.box, at_us))

"""Erasure on request."""

from typing import Annotated

from pydantic import Field

from passerby.core.upkeep import erasure
from passerby.core.upkeep.erasure import Erasure, read_selection
from passerby.web.call import Call
from passerby.web.route import Input, route

Text = Annotated[str, Field(max_length=200)]


class Erase(Input):
    """At least one of the first four. A sighting must meet all that are given."""

    sighting: Text | None = None
    camera: Text | None = None
    since: Text | None = None
    until: Text | None = None
    preview: bool = False
    """Only count what would go."""


@route("POST", "/api/erasures", "admin", whole_site=True)
def erase(call: Call, body: Erase) -> Erasure:
    """Erase sightings for good, with all that is stored about them."""
    selection = read_selection(call.site.config.timezone, body.sighting, body.camera, body.since, body.until)
    return erasure.erase(call.site.store, selection, call.viewer, preview=body.preview)

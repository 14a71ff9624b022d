"""What a user asks for, and how its options join the time and place given in its words."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from passerby.core.config import Camera, Config, MapArea
from passerby.core.errors import UsageError
from passerby.core.query.place.areas import area_names, cameras_in, region_of
from passerby.core.query.request import OF_LINES, OF_ZONES, MapRegion, Request
from passerby.core.query.time.ranges import parse_span
from passerby.core.sdk import Term

MOST_RESULTS, MOST_FOLDED = 2000, 500
MOST_TERMS = 64
MOST_RECORDINGS = 100
NAMES_IN_A_MESSAGE = 20
YEARS = range(1800, 2200)
EDGE = 0.01
NOT_DRAWN = "No camera in that place has all the zones and lines that are asked for. Name fewer, or another place."


class Search(BaseModel):
    """Where both the words and an option give a time or a place, a sighting must lie in both."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    q: str = ""
    """A description in plain English, with any time and place. With none, the newest sightings come first."""
    terms: Annotated[list[Term], Field(max_length=MOST_TERMS)] = []
    """More of the description, as a form gives it."""
    limit: Annotated[int, Field(ge=1, le=MOST_RESULTS)] = 20
    cursor: Annotated[str, Field(max_length=1000)] | None = None
    """The `next` of the answer before, with the rest of the search unchanged."""
    ranker: str | None = None
    camera: list[str] = []
    area: str | MapArea | None = None
    zone: list[str] = []
    recording: Annotated[list[str], Field(max_length=MOST_RECORDINGS)] = []
    """Only sightings in these recordings, by their ids or an upload's."""
    since: str | datetime | None = None
    """Text such as "yesterday 2pm" is read on the site's clock, and so is a time without an offset."""
    until: str | datetime | None = None
    like: str | None = None
    """The id of a sighting whose clothing to look for, or the name of a drawn box."""
    order: Literal["score", "time"] = "score"
    """`time` lists only the likely matches, the newest first."""
    fold: bool = False
    """Put each page's results that are probably one person under the first of them. `limit` counts them all."""


def narrow(request: Request, search: Search, cameras: Mapping[str, Camera], config: Config, now: datetime) -> Request:
    """Add the options' time and place to those of the words."""
    since, until = parse_span(search.since or None, search.until or None, config.timezone, now)
    for moment in filter(None, (since, until)):
        if moment.year not in YEARS:
            raise UsageError(f"{moment:%Y-%m-%d}: the year must lie between {YEARS[0]} and {YEARS[-1]}.")
    if since and until and until < since:
        raise UsageError("`until` lies before `since`. Swap them.")
    since = max(filter(None, (since, request.since)), default=None)
    until = min(filter(None, (until, request.until)), default=None)
    notes = list(request.notes)
    if since and until and until <= since:
        until = since
        notes.append("The times asked for have no moment in common.")

    regions = []
    if search.camera:
        regions.append(MapRegion(tuple(_known("camera", name, cameras) for name in search.camera)))
    if search.area:
        regions.append(region_of(search.area, cameras, config))
    regions = [*request.regions, *regions]
    names = tuple(sorted(cameras_in(regions, cameras, config))) if regions else None
    zones = request.zones
    if search.zone:
        drawn = {zone for camera in cameras.values() for zone in camera.zones}
        asked = tuple(dict.fromkeys(_known("zone", name, drawn) for name in search.zone))
        if zones and not set(zones) & set(asked):
            names, regions = (), [*regions, MapRegion()]
        zones = tuple(zone for zone in asked if not zones or zone in zones)
    if names == ():
        notes.append("No camera lies in the place asked for.")
    request = replace(request, regions=tuple(regions), since=since, until=until, cameras=names, zones=zones)
    return replace(request, notes=(*notes, *_drawing_notes(request, cameras)))


def _drawing_notes(request: Request, cameras: Mapping[str, Camera]) -> Iterator[str]:
    searched = searched_cameras(request, cameras)
    if not searched and request.cameras != () and not has_drawn(request, Camera()):
        yield NOT_DRAWN
    for move in (move for movement in request.required for move in movement.moves if move.kind in OF_ZONES):
        outlines = (camera.zones.get(move.place or "", ()) for camera in searched.values())
        if any(not EDGE < side < 1 - EDGE for outline in outlines for corner in outline for side in corner):
            yield (
                f'The zone "{move.place}" reaches the edge of the picture. Whoever comes or goes there is not seen '
                f'{move.kind} it. "In the {move.place}" finds them too.'
            )


def _known(kind: str, name: str, names: Collection[str]) -> str:
    if name in names:
        return name
    alike = [other for other in names if other.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    choice = f"Choose from: {', '.join(sorted(names)[:NAMES_IN_A_MESSAGE])}." if names else "There are none yet."
    raise UsageError(f"There is no {kind} named {name!r}. {choice}")


def renew(request: Request, cameras: Mapping[str, Camera], config: Config) -> Request:
    """One that was read earlier, with the cameras that its areas hold now. It raises if one of its places is gone."""
    moves = [move for movement in request.movement for move in movement.moves]
    zones, lines = ([move.place for move in moves if move.place and move.kind in x] for x in (OF_ZONES, OF_LINES))
    named = (
        ("camera", [name for region in request.regions for name in region.cameras], cameras.keys()),
        ("area", [name for region in request.regions for name in region.areas], area_names(cameras, config)),
        ("zone", [*request.zones, *zones], {zone for camera in cameras.values() for zone in camera.zones}),
        ("line", lines, {line for camera in cameras.values() for line in camera.lines}),
    )
    for kind, names, known in named:
        if gone := [name for name in names if name not in known]:
            raise UsageError(f"There is no {kind} named {gone[0]!r} any more.")
    return replace(
        request, cameras=tuple(sorted(cameras_in(request.regions, cameras, config))) if request.regions else None
    )


def searched_cameras(request: Request, cameras: Mapping[str, Camera]) -> dict[str, Camera]:
    return {
        name: camera
        for name, camera in cameras.items()
        if (request.cameras is None or name in request.cameras) and has_drawn(request, camera)
    }


def has_drawn(request: Request, camera: Camera) -> bool:
    """Whether the camera has the zones and lines that the request needs."""
    has_zone = not request.zones or not camera.zones.keys().isdisjoint(request.zones)
    return has_zone and all(any(move.can_be_seen_by(camera) for move in each.moves) for each in request.required)

"""Which cameras lie in an area, and which points in a polygon."""

import math
from collections.abc import Mapping, Sequence

from passerby.core.config import Camera, Config, MapArea, Place
from passerby.core.errors import UsageError
from passerby.core.geometry import inside
from passerby.core.query.request import MapRegion
from passerby.core.text.words import words_of

_EARTH_RADIUS_M = 6_371_000


def distance_m(a: Place, b: Place) -> float:
    north, east = math.radians(b[0] - a[0]), math.radians(b[1] - a[1])
    across = math.cos(math.radians(a[0])) * math.cos(math.radians(b[0]))
    return (
        2 * _EARTH_RADIUS_M * math.asin(min(1, math.sqrt(math.sin(north / 2) ** 2 + across * math.sin(east / 2) ** 2)))
    )


def key_of(name: str) -> tuple[str, ...]:
    """Names match whatever their case, and whether a space, hyphen or slash parts their words."""
    return tuple(word for word in words_of(name) if word not in ("/", "-"))


def area_names(cameras: Mapping[str, Camera], config: Config) -> list[str]:
    """Every area, with those that only hold others: "downtown" for "downtown/station"."""
    paths = [camera.area.strip("/").split("/") for camera in cameras.values() if camera.area]
    return sorted({*config.areas, *("/".join(path[: depth + 1]) for path in paths for depth in range(len(path)))})


def seen_from(config: Config, cameras: Mapping[str, Camera], limited: bool) -> Config:
    """Someone who is limited to these cameras learns only of the areas on the map that hold one of them."""
    if not limited:
        return config
    places = [camera.location for camera in cameras.values() if camera.location]
    areas = {name: area for name, area in config.areas.items() if any(_holds(area, place) for place in places)}
    return config.model_copy(update={"areas": areas})


def tails(area: str) -> list[str]:
    """An inner area also goes by the end of its path: "station" for "downtown/station"."""
    path = area.split("/")
    return ["/".join(path[depth:]) for depth in range(len(path))]


def cameras_in(regions: Sequence[MapRegion], cameras: Mapping[str, Camera], config: Config) -> tuple[str, ...]:
    """Those that lie in them all."""
    regions = [spelt_out(region, cameras, config) for region in regions]
    return tuple(name for name, camera in cameras.items() if all(lies_in(x, name, camera.location) for x in regions))


def spelt_out(region: MapRegion, cameras: Mapping[str, Camera], config: Config) -> MapRegion:
    """With the cameras and shapes that its areas hold now."""
    prefixes = tuple(f"{name}/" for name in region.areas)
    found = (name for name, camera in cameras.items() if f"{(camera.area or '').strip('/')}/".startswith(prefixes))
    drawn = (_drawn(shape) for name, shape in config.areas.items() if f"{name}/".startswith(prefixes))
    return MapRegion((*region.cameras, *found), (*region.shapes, *drawn), region.negated)


def lies_in(region: MapRegion, camera: str, place: Place | None) -> bool:
    """The region must be spelt out."""
    return region.negated != (
        camera in region.cameras or any(place and _holds(shape, place) for shape in region.shapes)
    )


def region_of(area: str | MapArea, cameras: Mapping[str, Camera], config: Config) -> MapRegion:
    if isinstance(area, MapArea):
        return MapRegion(shapes=(_drawn(area),))
    known = area_names(cameras, config)
    named = [name for name in known if key_of(name) == key_of(area)]
    named = named or [name for name in known if key_of(area) in map(key_of, tails(name))]
    if not named:
        advice = f"Choose from: {', '.join(known)}." if known else "Give cameras an `area` in passerby.toml."
        raise UsageError(f"There is no area named {area!r}. {advice}")
    return MapRegion(areas=tuple(named))


def _drawn(area: MapArea) -> MapArea:
    if not (area.polygon or (area.center and area.radius_m)):
        raise UsageError("An area on the map needs a polygon, or a center and a radius_m.")
    return area


def _holds(area: MapArea, place: Place) -> bool:
    if area.center and area.radius_m and distance_m(area.center, place) <= area.radius_m:
        return True
    if not area.polygon:
        return False
    # Longitudes are taken from the first corner's, so that a polygon may cross the 180th meridian.
    origin = area.polygon[0][1]
    point, *corners = ((north, (east - origin + 180) % 360 - 180) for north, east in (place, *area.polygon))
    return bool(inside(point, corners)[0])

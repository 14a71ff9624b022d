"""A search once its words have been read: who, when and where."""

from dataclasses import dataclass, field
from datetime import datetime, time

from passerby.core.config import MapArea
from passerby.core.sdk import Query


@dataclass(frozen=True)
class Weekly:
    """Hours that recur, on the site's clock: "weekdays 7-9am". An end at or before the start is on the next day."""

    weekdays: frozenset[int] = frozenset(range(7))
    """Monday is 0. These are the days on which the hours start."""
    start: time = time(0)
    end: time = time(0)


@dataclass(frozen=True)
class MapRegion:
    """A place as it was asked for: some cameras or areas by name, or anywhere in some shapes on the map."""

    cameras: tuple[str, ...] = ()
    shapes: tuple[MapArea, ...] = ()
    negated: bool = False
    areas: tuple[str, ...] = ()

    def __add__(self, other: "MapRegion") -> "MapRegion":
        return MapRegion(self.cameras + other.cameras, self.shapes + other.shapes, areas=self.areas + other.areas)


@dataclass(frozen=True)
class Wording:
    """The typed words, sorted by what they say. Joined with commas, they are read as before."""

    description: str = ""
    time: str = ""
    place: str = ""


@dataclass(frozen=True)
class Request:
    """Watches store it as JSON, so its fields and theirs may be added to, but not renamed."""

    query: Query = field(default_factory=Query)
    since: datetime | None = None
    until: datetime | None = None
    weekly: Weekly | None = None
    cameras: tuple[str, ...] | None = None
    """Areas are already turned into their cameras. None means every camera, and an empty tuple none."""
    zones: tuple[str, ...] = ()
    """The person must have stood in one of the zones with these names."""
    notes: tuple[str, ...] = ()
    """What the user should know about how the words were read, such as a likely typo."""
    regions: tuple[MapRegion, ...] = ()
    """What `cameras` was worked out from. A file that has a place of its own must lie in all of these instead."""
    words: Wording = field(default=Wording(), compare=False)
    unknown_places: tuple[str, ...] = field(default=(), compare=False)
    """Words such as "at the till" that name no place here, and were left out."""

"""A search once its words have been read: who, when, where and doing what."""

from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Literal, TypeAlias

from passerby.core.config import Camera, MapArea
from passerby.core.sdk import Query

MoveKind: TypeAlias = Literal[
    "entering", "leaving", "crossing", "crossing_in", "crossing_out",
    "left", "right", "towards", "away", "running", "standing",
    "staying", "brief", "loitering", "alone", "group",
]  # fmt: skip
OF_ZONES: tuple[MoveKind, ...] = ("entering", "leaving")
OF_LINES: tuple[MoveKind, ...] = ("crossing", "crossing_in", "crossing_out")
OF_TIME: tuple[MoveKind, ...] = ("staying", "brief", "loitering")


@dataclass(frozen=True)
class Move:
    """Something that a person's path shows."""

    kind: MoveKind
    place: str | None = None
    """The name of the zone or line."""
    seconds: float = 0
    """How long it must go on in all, or for `brief`, how long the person may not stay."""
    negated: bool = False

    @property
    def needs_the_end(self) -> bool:
        """Whether it is known only once the person has gone."""
        return self.negated or self.kind == "brief"

    @property
    def is_of_whole_path(self) -> bool:
        """Whether what the person does later can undo it."""
        return self.needs_the_end or (self.kind == "alone" and not self.seconds)

    def can_be_seen_by(self, camera: Camera) -> bool:
        return self.place is None or self.place in (camera.zones if self.kind in OF_ZONES else camera.lines)


@dataclass(frozen=True)
class Movement:
    """It holds when any of its moves does."""

    moves: tuple[Move, ...]
    implied: bool = False
    """Whether a witness only mentioned it. It is then shown, and rules nobody out."""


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
    movement: tuple[Movement, ...] = ()
    left_out: tuple[str, ...] = field(default=(), compare=False)
    """The words of the description that are not searched."""
    unread_movement: tuple[str, ...] = field(default=(), compare=False)
    """Those of them that tell what someone does."""

    @property
    def required(self) -> list[Movement]:
        return [movement for movement in self.movement if not movement.implied]

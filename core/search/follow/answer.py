"""What following someone answers."""

from datetime import datetime
from typing import Literal

from passerby.core.public import Public
from passerby.core.search.answer import Coverage, Result


class JourneyStep(Result):
    """Its `score` says how well it fits the rest of the journey, and its `mark` what a user decided about it."""

    link: Literal["start", "confirmed", "path", "clothing"] | None
    """Why it is in the journey. With `path`, it begins where another step ends, or ends where one begins."""
    place: tuple[float, float] | None
    """Latitude and longitude of the file, or else of its camera."""


class Journey(Public):
    since: datetime
    until: datetime
    """The day in which it was looked for."""
    results: list[JourneyStep]
    """The sightings that are probably the same person, in order of time. The one followed is among them."""
    possible: list[JourneyStep]
    """Others that may be, the most probable first."""
    rejected: list[JourneyStep]
    notes: list[str]
    coverage: list[Coverage]


class Company(Public):
    results: list[Result]
    """The others who were in the picture at the same time, in order of time."""

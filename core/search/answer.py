"""What a search answers. The command line, the Python API, HTTP and alerts all give these as they are."""

from datetime import datetime, time
from typing import Literal, TypeAlias

from pydantic import Field

from passerby.core.health import Blindness
from passerby.core.public import Public
from passerby.core.query.request import Move, Wording
from passerby.core.viewer import Location

Verdict: TypeAlias = Literal["fits", "fits_as_seen", "fails", "unseen"]
FREE_TEXT = "text"
"""Stands in a match's `attribute` when its `value` is a phrase that was searched as free text."""
MOVEMENT = "movement"
"""Stands there when its `value` is a kind of move. Its `probability` is then 1, 0 or null."""


class ReadTerm(Public):
    attribute: str
    value: str
    negated: bool
    shade: str | None
    group: int | None
    """Terms and phrases joined by "or" share a number."""
    words: str
    """The term in plain words."""
    implied: bool = False
    """Whether it was only inferred, or is what the example wears. It then rules nobody out."""


class ReadPhrase(Public):
    text: str
    negated: bool
    group: int | None


class ReadMovement(Public):
    moves: list[Move]
    """One of them must hold."""
    words: str
    implied: bool
    """Whether a witness only mentioned it. It then rules nobody out."""


class ReadWeekly(Public):
    """Hours that recur, on the site's clock. An end at or before the start is on the next day."""

    weekdays: list[int]
    """Monday is 0."""
    start: time
    end: time


class ReadQuery(Public):
    """How the words and options were understood."""

    terms: list[ReadTerm]
    text: str | None
    """The words that were searched as free text."""
    phrases: list[ReadPhrase]
    """The same words, phrase by phrase."""
    groups: dict[int, str] = Field(default={})
    """The words for each group of terms as a whole, such as "bag" for a backpack, a shoulder bag or a handbag."""
    movement: list[ReadMovement] = Field(default=[])
    """What the person's path must show."""
    like: str | None
    """The sighting whose clothing was searched for."""
    cameras: list[str] | None
    """Null means every camera."""
    zones: list[str]
    since: datetime | None
    until: datetime | None
    weekly: ReadWeekly | None
    timezone: str
    """The site's zone, in which times were read."""
    notes: list[str]
    """What to know about the reading, such as a likely typo."""
    words: Wording


class Match(ReadTerm):
    probability: float | None
    """That the term holds, with its negation. Null when it could not be seen."""
    at: datetime | None = None
    """When a movement came true."""


class Result(Public):
    id: str
    camera: str
    start: datetime
    end: datetime
    start_is_guess: bool
    """True when the source does not say when it was recorded."""
    score: float
    """From 0 to 1. Results are ordered by it."""
    likely: bool
    """Whether it probably matches, as far as could be seen."""
    verdict: Verdict | None = None
    """`fits` and `fits_as_seen` are likely. `unseen` shows too little to tell. Null in alerts of earlier releases."""
    failed: list[str] = Field(default=[])
    """The terms that rule it out, in plain words."""
    unconfirmed: list[str] = Field(default=[])
    """Those that could not be seen or are in doubt."""
    resemblance: float | None = None
    """The share of ordinary people who look less like the whole sentence, or the example. Null if not compared."""
    source: Location
    """The file or URL, or `camera://` and the name of a live camera."""
    page: str | None = None
    """The web page that a photo came from."""
    location: tuple[float, float] | None = None
    """Latitude and longitude, if the file says where it was made."""
    offset: float
    """Seconds into the source, of the best view."""
    box: tuple[int, int, int, int]
    """x1, y1, x2, y2 of the best view, in pixels of the upright source picture."""
    thumbnail: str
    clip_url: str | None
    """Where another system keeps the footage."""
    matches: list[Match]
    mark: bool | None
    """Whether it was marked right or wrong for this description."""
    folded: list["Result"] = Field(default=[])
    """With `fold`, the page's later results that are probably the same person."""


class Gap(Public):
    since: datetime
    until: datetime
    reason: Blindness | None = None
    """Given when there is footage, but nobody could have been seen in it."""


class Coverage(Public):
    """What was searched on one camera. Nobody found in a gap does not mean that nobody was there."""

    camera: str
    since: datetime | None
    """The first moment searched. Null when nothing of the camera lies in the asked time."""
    until: datetime | None
    searched_s: float
    """Seconds of video."""
    photos: int
    gaps: list[Gap]
    """The longest stretches of the asked time that were not analysed, in order of time."""
    gap_count: int
    """How many there are in all."""
    gap_s: float
    blind_s: float = 0
    """Of that, the seconds in which the camera was dark, covered or blinded."""
    unexplained: int = 0
    """How often something of a person's size moved through and was not recognised."""


class Obstacle(Public):
    """The term that kept most people from being likely."""

    words: str
    share: float
    """Of the sightings, those that it kept out."""
    unseen: bool
    """Whether that was mostly because it could not be seen."""


class Answer(Public):
    query: ReadQuery
    ranker: str
    total: int
    """The sightings inside the time and place, less those who did not move as asked. All can be paged through."""
    likely: int
    """How many of them probably match."""
    obstacle: Obstacle | None
    """Given when there are sightings, and none is likely."""
    exact: bool
    """False when there were too many to look at every picture or path. A match can be missed, and a note says so."""
    next: str | None
    """The cursor for the next page."""
    coverage: list[Coverage]
    results: list[Result]

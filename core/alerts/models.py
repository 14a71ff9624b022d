"""Watches and alerts, as the command line, the Python API, HTTP and MQTT give and take them."""

from datetime import datetime, time
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from passerby.core.config import TargetName
from passerby.core.health import WatchState
from passerby.core.public import Public
from passerby.core.search.answer import ReadQuery, Result
from passerby.core.search.options import Search
from passerby.core.store.events import AlertState
from passerby.core.text.names import LONGEST_NAME

Sensitivity = Literal["low", "normal", "high"]
Seconds = Annotated[float, Field(ge=0, le=7 * 86400)]
LogPosition = Annotated[int, Field(ge=0, lt=2**53)]


class Hours(BaseModel):
    """On the site's clock. An end at or before the start is on the next day."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    weekdays: Annotated[list[Annotated[int, Field(ge=0, le=6)]], Field(min_length=1)] = [0, 1, 2, 3, 4, 5, 6]
    """The days on which the hours start. Monday is 0."""
    start: time = time(0)
    end: time = time(0)


class Rule(BaseModel):
    """When to alert, and whom."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True)

    query: str | Search
    """Any search: its words alone, or with its options."""
    schedule: str | Hours | None = None
    """The hours in which it is on, such as "weekdays 10pm to 6am"."""
    zones: list[str] = []
    """The person must stand in one of these."""
    dwell_s: Seconds = 0
    """How long the person must have been in the zones, or in view if there are none."""
    cooldown_s: Seconds = 0
    """How long it stays quiet on a camera after an alert there."""
    sensitivity: Sensitivity = "normal"
    """`normal` alerts on likely matches if enough was seen, `low` only on clear ones, `high` on doubtful ones too."""
    visit_s: Annotated[float, Field(ge=0, le=600)] = 60
    """A visitor who is back on a camera within this time raises no new alert. With 0, every sighting does."""
    notify: Annotated[list[TargetName], Field(max_length=20)] = []
    """The names of the notification targets that it goes to."""

    @property
    def search(self) -> Search:
        return Search(q=self.query) if isinstance(self.query, str) else self.query


class Watch(Rule):
    name: str


class SavedWatch(Watch):
    saved: datetime
    topic: str | None
    """Where its alerts are published. Null for a token that is limited to areas."""
    allowed: list[str] | None
    """The cameras that its maker could see. Null means all."""
    reading: ReadQuery | None
    """How it is understood. Null when something that it names is gone, or its time is over."""
    state: WatchState
    """`impaired` can still alert, but not on every camera or to every target. `ended` is past its time."""
    problem: str | None
    """Why it is impaired, stopped or ended: its camera is down, say, or its zone is gone."""
    paused: bool
    paused_until: datetime | None
    """Null unless it resumes by itself."""
    false_alerts: int
    """How many teach it now."""


class Alert(Public):
    id: str
    """The same for every delivery of this alert."""
    watch: str | None
    """Null, and so without `matches`, for a token that may not see that watch."""
    sighting: Result
    """As it was known when the alert was raised."""
    at: datetime
    """The moment of the footage at which it matched."""
    position: int
    """Its place in the log. Later alerts have higher ones."""
    state: AlertState
    sentence: str
    """What happened, as plain text."""
    link: str | None
    """To the alert on the page. Null unless `public_url` is set."""
    picture: str
    """The person alone."""
    scene: str
    """The whole picture, with the person outlined."""
    repeats: int
    """Later sightings of the same visitor, which raised no alert."""
    silenced: int
    """Sightings that raised no alert because this one was marked false."""
    event_type: Literal["alert"] = "alert"
    """Home Assistant's events need it."""


class AlertFilter(BaseModel):
    """The alerts that meet all that is given."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    watch: str | None = None
    camera: Annotated[list[Annotated[str, Field(max_length=LONGEST_NAME)]], Field(max_length=20)] = []
    state: list[AlertState] = []
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    after: LogPosition | None = None
    """Those that follow this position, oldest first. Without it, the newest come first."""
    before: LogPosition | None = None


class AlertCounts(Public):
    new: int = 0
    seen: int = 0
    false: int = 0


class FalseAlerts(Public):
    """Those that teach a watch."""

    limits: str
    """What they can and cannot change, in plain words."""
    most: int
    days: int
    alerts: list[Alert]


class Trial(Public):
    """What a watch would have done over the stored footage."""

    reading: ReadQuery
    searched_s: float
    """Seconds of video within its hours, over all its cameras."""
    count: int
    per_day: float | None
    """The alerts to expect in a day, at the rate of that footage. Null when there is no video."""
    results: list[Result]
    """The newest of the sightings that would have raised one."""

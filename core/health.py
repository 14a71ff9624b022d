"""How a running service is doing."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from passerby.core.config import Turn
from passerby.core.public import Public
from passerby.core.viewer import Cause

CameraState = Literal["connecting", "live", "impaired", "down", "ended"]
Blindness = Literal["dark", "covered", "blinded"]
BLINDNESS: dict[Blindness, str] = {"dark": "too dark", "covered": "covered", "blinded": "blinded by light"}
"""What the camera then is."""
WatchState = Literal["watching", "paused", "impaired", "stopped", "ended"]


class CameraHealth(Public):
    name: str
    state: CameraState
    """`impaired` is connected, but blind, slowed or partly failing. `down` is retried. `ended` is a replay's end."""
    since: datetime
    """When it entered that state."""
    problem: Cause = None
    blind: Blindness | None = None
    """Why its picture can show nobody at present."""
    turn: Turn = 0
    """By how many degrees its picture is turned clockwise at present."""
    last_frame: datetime | None = None
    picture_at: datetime | None = None
    """When the camera's picture was taken."""
    frames: int = 0
    """Received since the service started."""
    dropped_frames: int = 0
    """Of those, how many were thrown away because analysis fell behind."""
    reconnects: int = 0


class BrokerHealth(Public):
    connected: bool
    problem: Cause
    waiting: int
    """Alerts that it has yet to acknowledge."""


class TargetHealth(Public):
    """Of a `[notify.NAME]`. Nothing here tells its URL."""

    name: str
    service: str | None
    """Such as "ntfy". Null if its URL cannot be read."""
    problem: str | None
    waiting: int
    """Notifications that it has yet to take."""


class WatchHealth(Public):
    name: str
    state: WatchState
    problem: str


class TaskHealth(Public):
    """Of something that `serve` does in the background."""

    name: str
    problem: Cause
    """Why its last attempt failed. It is tried again."""
    since: datetime
    failures: int
    """Since the service started."""


class Health(Public):
    cameras: list[CameraHealth]
    broker: BrokerHealth | None
    """Null when none is configured."""
    tasks: list[TaskHealth] = Field(default=[])
    targets: list[TargetHealth] = Field(default=[])
    watches: list[WatchHealth] = Field(default=[])
    """Those that are impaired or stopped."""

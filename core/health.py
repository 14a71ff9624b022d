"""How a running service is doing."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from passerby.core.public import Public
from passerby.core.viewer import Cause

CameraState = Literal["connecting", "live", "impaired", "down", "ended"]
Blindness = Literal["dark", "covered", "blinded"]
WatchState = Literal["watching", "paused", "impaired", "stopped", "ended"]


class CameraHealth(Public):
    name: str
    state: CameraState
    """`impaired` is connected, but slowed or with a failing part. `down` is retried. `ended` is a finished replay."""
    since: datetime
    """When it entered that state."""
    problem: Cause = None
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

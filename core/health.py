"""How a running service is doing."""

from datetime import datetime
from typing import Literal

from passerby.core.public import Public

CameraState = Literal["connecting", "live", "impaired", "down", "ended"]


class CameraHealth(Public):
    name: str
    state: CameraState
    """`impaired` is connected, but slowed or with a failing part. `down` is retried. `ended` is a finished replay."""
    since: datetime
    """When it entered that state."""
    problem: str | None = None
    last_frame: datetime | None = None
    frames: int = 0
    """Received since the service started."""
    dropped_frames: int = 0
    """Of those, how many were thrown away because analysis fell behind."""
    reconnects: int = 0


class BrokerHealth(Public):
    connected: bool
    problem: str | None
    waiting: int
    """Alerts that it has yet to acknowledge."""


class Health(Public):
    cameras: list[CameraHealth]
    broker: BrokerHealth | None
    """Null when none is configured."""

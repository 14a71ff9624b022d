"""What follows a camera's URL, and tells how that is going."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from passerby.core.config import Camera
from passerby.core.health import CameraHealth, CameraState

log = logging.getLogger(__name__)


class Runner:
    """Something that follows a camera's URL until `finish` is set."""

    def __init__(self, name: str, settings: Camera) -> None:
        self.name, self.settings = name, settings
        self.finish = asyncio.Event()
        self.snapshot: bytes | None = None
        self._url = settings.url.get_secret_value().strip() if settings.url else ""
        self._health = CameraHealth(name=name, state="connecting", since=datetime.now(UTC))

    @property
    def is_busy(self) -> bool:
        """Whether it needs time to finish. If not, it may be cancelled."""
        return False

    def health(self) -> CameraHealth:
        return self._health

    async def run(self) -> None:
        raise NotImplementedError

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.finish.wait(), seconds)

    def _update(self, **fields: Any) -> None:
        self._health = self._health.model_copy(update=fields)

    def _enter(self, state: CameraState, problem: str | None = None) -> None:
        if problem and problem != self._health.problem:
            log.warning("%s: %s", self.name, problem)
        elif state == "live" and self._health.state == "down":
            log.warning("%s: it is back.", self.name)
        self._update(
            state=state, problem=problem, **{"since": datetime.now(UTC)} if state != self._health.state else {}
        )

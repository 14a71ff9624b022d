"""What a handler is given."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from aiohttp import web

from passerby.core.alerts.models import Rule
from passerby.core.alerts.watches import SavedWatches
from passerby.core.cameras.settings import CameraSettings
from passerby.core.cases.cases import Case
from passerby.core.config import Camera, Config
from passerby.core.errors import NotFoundError
from passerby.core.imports.recordings import Recordings
from passerby.core.media.library import Library
from passerby.core.query.place.areas import seen_from
from passerby.core.service import Service
from passerby.core.site import Passerby
from passerby.core.viewer import Viewer
from passerby.web.edits import Edits
from passerby.web.guard import Guard
from passerby.web.search_queue import SearchQueue
from passerby.web.traffic import Traffic


@dataclass(frozen=True)
class Server:
    """The parts that all requests share."""

    site: Passerby
    service: Service
    guard: Guard
    library: Library
    searches: SearchQueue
    openapi: dict[str, Any]
    traffic: Traffic = field(default_factory=Traffic)
    streams: Counter[str] = field(default_factory=Counter)
    """How many event streams each token has open."""
    last_searches: dict[str, str] = field(default_factory=dict)
    """What each token last searched for, until it asks for a histogram."""
    cases: Edits = field(default_factory=lambda: Edits("case", Case))
    cameras: Edits = field(default_factory=lambda: Edits("camera", Camera))
    watches: Edits = field(default_factory=lambda: Edits("watch", Rule))
    tested_targets: set[str] = field(default_factory=set)
    """Those whose test is under way."""
    reading_a_box: asyncio.Lock = field(default_factory=asyncio.Lock)
    """One at a time, since live cameras need the same workers."""
    stopping: asyncio.Event = field(default_factory=asyncio.Event)


class Call:
    viewer = Viewer("", "viewer", (), frozenset())
    """It sees nothing until the guard has admitted a token."""

    def __init__(self, server: Server, request: web.Request) -> None:
        self.server = server
        self.site = server.site
        self.request = request
        self.headers: dict[str, str] = {}
        """To add to the response."""

    @property
    def watches(self) -> SavedWatches:
        return SavedWatches(self.site.store, self.site.searcher, self.site.config, self.viewer)

    @property
    def recordings(self) -> Recordings:
        return Recordings(self.site.importer, self.viewer)

    @property
    def camera_settings(self) -> CameraSettings:
        return CameraSettings(self.site.store, self.site.registry, self.viewer)

    @cached_property
    def config(self) -> Config:
        """Without the areas on the map that the token may not know of."""
        return seen_from(self.site.config, self.site.searcher.cameras(self.viewer), self.viewer.is_limited)

    def check_camera(self, name: str) -> None:
        """One in another area is answered like one that does not exist."""
        if name not in self.site.searcher.cameras(self.viewer):
            raise NotFoundError(
                f"There is no camera named {name!r}. It may have been removed, or lost its last recording."
            )

    def audit(self, action: str, detail: str) -> None:
        self.site.store.audit.add(self.viewer.name, action, detail)

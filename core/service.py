"""All that runs in the background of `passerby serve`: imports, cameras, watches and delivery."""

from collections.abc import Collection, Sequence
from typing import Self

from passerby.core.errors import NotFoundError
from passerby.core.live.health import Health
from passerby.core.pipeline.progress import Summary
from passerby.core.site import Passerby


class Service:
    def __init__(self, site: Passerby, locations: Sequence[str] = ()) -> None:
        self.progress = Summary()
        """Of indexing the paths among `locations`."""
        self.indexing = False
        """Whether that is still under way."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    def health(self, *, allowed: Collection[str] | None = None) -> Health:
        return Health(cameras=[], broker=None)

    def snapshot(self, camera: str) -> bytes:
        """A recent picture from a running camera, as a JPEG."""
        raise NotFoundError(f"There is no picture from a camera named {camera!r} yet.")

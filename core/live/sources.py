"""Finds the source that reads a camera's URL."""

from passerby.core.errors import SourceError
from passerby.core.passwords import mask
from passerby.core.registry import Registry

FOLDER = "folder://"
"""A folder whose files are imported as they appear."""


def source_for(registry: Registry, url: str) -> tuple[str, str] | None:
    """The source's name and the feed's location, or None for a watched folder."""
    if url.startswith(FOLDER):
        return None
    if "://" in url and url.isprintable():
        for name, source in registry.sources.items():
            for location in source.find(url):
                return name, location
        cause = f"no source reads {mask(url.partition('://')[0], url)}:// URLs"
    else:
        cause = "that is not a URL"
    raise SourceError(f"{cause}. Give one such as rtsp://user:password@host/stream.")

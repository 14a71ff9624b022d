"""Finds the source that reads a camera's URL."""

from collections.abc import Iterator

from passerby.core.errors import SourceError
from passerby.core.registry import Registry
from passerby.core.sdk import Item

FOLDER = "folder://"


def is_folder(url: str) -> bool:
    """A watched folder has no source of its own: its files are imported by whichever can read them."""
    return url.strip().lower().startswith(FOLDER)


def source_for(registry: Registry, url: str) -> tuple[str, str]:
    """The source's name and the feed's location."""
    scheme, mark, _ = url.strip().partition("://")
    if not mark or not scheme.replace("+", "").replace("-", "").isalnum() or not url.isprintable():
        raise SourceError("That is not a URL. Give one such as rtsp://user:password@host/stream.")
    for name, source in registry.sources.items():
        for location in source.find(url.strip()):
            return name, location
    raise SourceError(f"No source reads {scheme}:// URLs. `passerby plugins` lists the sources.")


def read_url(registry: Registry, url: str) -> Iterator[Item]:
    name, location = source_for(registry, url)
    source = registry.sources[name]
    return source.read(source.open(location))

"""Chooses the source that reads a path or URL. The choice stays with the feed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from passerby.core.errors import SourceError
from passerby.core.registry import Registry
from passerby.core.sdk import Feed, Item, Source, archives

FOLDER = "folder://"


def watched_folder(url: str) -> Path | None:
    """It has no source of its own: its files are imported by whichever can read them."""
    url = url.strip()
    return Path(url[len(FOLDER) :]).expanduser() if url.lower().startswith(FOLDER) else None


def find_feeds(registry: Registry, location: str, *, live: bool = False) -> tuple[dict[str, str], list[str]]:
    """Each feed's location with the name of its source, and why some may be missing.

    Another package's source comes before a built-in one. A photo's URL could be a stream's too, so `live` decides.
    """
    sources, found, problems = registry.sources, dict[str, str](), []

    def turn(name: str) -> tuple[bool, bool]:
        return sources.origins[name] in registry.built_in, (sources.providers[name].role == "web_photos") == live

    for name in sorted(sources, key=turn):
        try:
            for feed in sources[name].find(location):
                found.setdefault(feed, name)
        except (SourceError, OSError) as error:
            problems.append(str(error))
    # A file that is asked for by name is tried whatever its suffix.
    if not found and not problems and "://" not in location:
        path = Path(location).resolve()
        if archives.exists(path) and archives.on_disk(path).is_file() and not archives.is_zip(path):
            found[str(path)] = sources.name_for("default")
    return found, problems


def find_camera(registry: Registry, url: str) -> tuple[str, str]:
    """The feed's location and the source's name."""
    scheme, mark, _ = url.strip().partition("://")
    if not mark or not scheme.replace("+", "").replace("-", "").isalnum() or not url.isprintable():
        raise SourceError("That is not a URL. Give one such as rtsp://user:password@host/stream.")
    found, problems = find_feeds(registry, url.strip(), live=True)
    if not found:
        raise SourceError([*problems, f"No source reads {scheme}:// URLs. `passerby plugins` lists the sources."][0])
    return next(iter(found.items()))


def open_feed(registry: Registry, location: str, source: str) -> Feed:
    feed = registry.sources[source].open(location)
    return replace(feed, source=source, detector=feed.detector or registry.detectors.name_for("default"))


def source_of(registry: Registry, feed: Feed) -> Source:
    """A feed that was stored before its source was, gets the one that would be chosen now."""
    name = feed.source
    if name is None and feed.kind == "photo" and feed.location.lower().startswith("http"):
        name = registry.sources.name_for("web_photos")
    name = name or find_feeds(registry, feed.location)[0].get(feed.location)
    if name is None or name not in registry.sources:
        raise SourceError(f"{feed.location}: no installed source can read it. Install the plugin that indexed it.")
    return registry.sources[name]


def read_camera(registry: Registry, url: str) -> Iterator[Item]:
    feed = open_feed(registry, *find_camera(registry, url))
    return source_of(registry, feed).read(feed)

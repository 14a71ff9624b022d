"""Turns the paths, URLs and lists that a user gave into the feeds to read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from passerby.core.errors import InputFailure, SourceError, UsageError
from passerby.core.imports import manifest
from passerby.core.imports.manifest import Overrides
from passerby.core.passwords import path_of, shown
from passerby.core.registry import Registry
from passerby.core.sdk import archives, walk
from passerby.core.sdk.folders import size_in
from passerby.core.sources import find_feeds
from passerby.core.store.queries.base import Record


@dataclass(frozen=True)
class InputFile:
    source: str
    location: str
    camera: str
    """What to call its camera if neither the user nor the source says."""
    size_bytes: int
    """Stands for the work that it will take."""
    known: Overrides = field(default_factory=Overrides)
    """What its row in a list says."""
    alone: bool = False
    """Whether it was asked for by its own name, and not by its folder's."""


def find_inputs(
    registry: Registry,
    locations: Iterable[str],
    manifests: Iterable[Path] = (),
    passed_over: Counter[str] | None = None,
) -> tuple[list[InputFile], list[InputFailure]]:
    """A location that is a CSV or text file counts as a manifest. What a manifest says of a file comes first.

    It counts in `passed_over`, by kind, all else that the folders, zips and lists hold.
    """
    lists, found, left = list(manifests), list[InputFile | InputFailure](), _LeftOut()
    for location in locations:
        if Path(location).suffix.lower() in manifest.SUFFIXES and "://" not in location:
            lists.append(Path(location))
        else:
            found += _inputs_at(registry, location, Overrides(), left)
    listed = [item for path in lists for item in _listed(registry, path, left)]
    inputs: dict[str, InputFile] = {}
    for item in (*listed, *found):
        if isinstance(item, InputFile):
            inputs.setdefault(item.location, item)
    if passed_over is not None:
        passed_over.update(left.count({*inputs, *(str(path.resolve()) for path in lists)}))
    return list(inputs.values()), list(
        dict.fromkeys(item for item in (*listed, *found) if isinstance(item, InputFailure))
    )


def input_of(registry: Registry, row: Record, location: str) -> InputFile:
    """To read a feed's file again, which now lies at `location`."""
    if is_local := "://" not in location:
        location = str(path_of(location))
    elif "***" in location:
        raise UsageError(f"{location}: its password is not stored. Index it again by its whole URL.")
    is_web_photo = row.kind == "photo" and not is_local
    source = row.source or (registry.sources.name_for("web_photos") if is_web_photo else None)
    source = source or find_feeds(registry, location)[0].get(location) or registry.sources.name_for("default")
    return InputFile(source, location, row.camera, max(size_in(row.stamp), 1) if row.stamp else 1)


def is_gone(location: str) -> bool:
    """Of a stored location. A URL is not asked."""
    return "://" not in location and not archives.exists(path_of(location))


@dataclass
class _LeftOut:
    folders: set[Path] = field(default_factory=set)
    kinds: Counter[str] = field(default_factory=Counter)

    def count(self, read: set[str]) -> Counter[str]:
        for folder in (folder for folder in self.folders if self.folders.isdisjoint(folder.parents)):
            with suppress(SourceError):  # The sources have named it.
                for path in (path for path in walk(str(folder), self.kinds) if str(path) not in read):
                    is_suffix = re.fullmatch(r"\.(?!\d+$)[a-z\d_]{1,8}", suffix := path.suffix.lower())
                    self.kinds[suffix if is_suffix else "other file"] += 1
        return +self.kinds


def _listed(registry: Registry, path: Path, left: _LeftOut) -> Iterator[InputFile | InputFailure]:
    for location, known in manifest.read_manifest(path, registry.config.timezone, left.kinds):
        if manifest.WEB.match(location):
            yield InputFile(registry.sources.name_for("web_photos"), location, shown(path.stem), 1, known)
        else:
            yield from _inputs_at(registry, location, known, left)


def _inputs_at(registry: Registry, location: str, known: Overrides, left: _LeftOut) -> list[InputFile | InputFailure]:
    is_local = "://" not in location
    found: list[InputFile | InputFailure] = []
    try:
        if is_local and not archives.on_disk(Path(location)).exists():
            raise SourceError("there is no such file or folder")
        feeds, problems = find_feeds(registry, location)
        if in_folder := is_local and str(root := Path(location).resolve()) not in feeds:
            left.folders.add(root)
    except (SourceError, OSError) as error:
        feeds, problems = {}, [str(error)]
    for feed, source in feeds.items():
        path, size_bytes = Path(shown(feed)), 1
        with suppress(OSError):
            size_bytes = max(archives.size_of(Path(feed)), 1) if is_local else 1
        camera = (path.parent.name if in_folder else path.stem) or "camera"
        found.append(InputFile(source, feed, camera, size_bytes, known, alone=not in_folder))
    found += [InputFailure(shown(location), shown(problem)) for problem in problems]
    return found or [InputFailure(shown(location), "there is no video or photo there that passerby can read")]

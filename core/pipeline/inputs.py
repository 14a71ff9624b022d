"""Turns the paths, URLs and lists that a user gave into the feeds to read."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from passerby.core.errors import SourceError
from passerby.core.passwords import mask
from passerby.core.pipeline import manifest
from passerby.core.pipeline.manifest import Known
from passerby.core.registry import Registry

LISTED_URL_SOURCE = "web-photos"


@dataclass(frozen=True)
class Input:
    source: str
    location: str
    camera: str
    """What to call its camera if neither the user nor the source says."""
    size_bytes: int
    """Stands for the work that it will take."""
    known: Known = field(default_factory=Known)
    """What its row in a list says."""


@dataclass(frozen=True)
class Failure:
    location: str
    cause: str

    def __str__(self) -> str:
        return self.cause if self.location in self.cause else f"{self.location}: {self.cause}"


def shown(location: str) -> str:
    """Fit to store and print: no password, and none of the bytes of a file name that are not text."""
    return mask(location).encode(errors="backslashreplace").decode()


def path_of(location: str) -> Path:
    """The file that a stored location names, with the bytes that `shown` wrote as escapes."""
    return Path(re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda escape: chr(int(escape[1], 16)), location))


def find_inputs(
    registry: Registry, locations: Iterable[str], manifests: Iterable[Path] = ()
) -> tuple[list[Input], list[Failure]]:
    """A location that is a CSV or text file counts as a manifest. What a manifest says of a file comes first."""
    lists, found = list(manifests), list[Input | Failure]()
    for location in locations:
        if Path(location).suffix.lower() in manifest.SUFFIXES and "://" not in location:
            lists.append(Path(location))
        else:
            found += _inputs_at(registry, location, Known())
    listed = [item for path in lists for item in _listed(registry, path)]
    inputs: dict[str, Input] = {}
    for item in (*listed, *found):
        if isinstance(item, Input):
            inputs.setdefault(item.location, item)
    return list(inputs.values()), list(dict.fromkeys(item for item in (*listed, *found) if isinstance(item, Failure)))


def _listed(registry: Registry, path: Path) -> Iterator[Input | Failure]:
    for location, known in manifest.read_manifest(path, registry.config.timezone):
        if manifest.WEB.match(location):
            yield Input(LISTED_URL_SOURCE, location, shown(path.stem), 1, known)
        else:
            yield from _inputs_at(registry, location, known)


def _inputs_at(registry: Registry, location: str, known: Known) -> list[Input | Failure]:
    found: list[Input | Failure] = []
    is_local = "://" not in location
    # A photo's URL could be a stream's too, but a stream cannot be indexed.
    for name, source in sorted(registry.sources.items(), key=lambda each: each[0] != LISTED_URL_SOURCE):
        try:
            if is_local and not Path(location).exists():
                raise SourceError("there is no such file or folder")
            in_folder = is_local and Path(location).is_dir()
            for feed in source.find(location):
                path = Path(shown(feed))
                size_bytes = Path(feed).stat().st_size if is_local and Path(feed).is_file() else 0
                camera = path.parent.name if in_folder else path.stem
                found.append(Input(name, feed, camera or "camera", max(size_bytes, 1), known))
        except (SourceError, OSError) as error:
            found.append(Failure(shown(location), shown(str(error))))
    return found or [Failure(shown(location), "there is no video or photo there that passerby can read")]

"""Turns the paths, URLs and lists that a user gave into the feeds to read."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from passerby.core.errors import InputFailure, SourceError
from passerby.core.imports import manifest
from passerby.core.imports.manifest import Overrides
from passerby.core.passwords import shown
from passerby.core.registry import Registry
from passerby.core.sources import find_feeds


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


def find_inputs(
    registry: Registry, locations: Iterable[str], manifests: Iterable[Path] = ()
) -> tuple[list[InputFile], list[InputFailure]]:
    """A location that is a CSV or text file counts as a manifest. What a manifest says of a file comes first."""
    lists, found = list(manifests), list[InputFile | InputFailure]()
    for location in locations:
        if Path(location).suffix.lower() in manifest.SUFFIXES and "://" not in location:
            lists.append(Path(location))
        else:
            found += _inputs_at(registry, location, Overrides())
    listed = [item for path in lists for item in _listed(registry, path)]
    inputs: dict[str, InputFile] = {}
    for item in (*listed, *found):
        if isinstance(item, InputFile):
            inputs.setdefault(item.location, item)
    return list(inputs.values()), list(
        dict.fromkeys(item for item in (*listed, *found) if isinstance(item, InputFailure))
    )


def _listed(registry: Registry, path: Path) -> Iterator[InputFile | InputFailure]:
    for location, known in manifest.read_manifest(path, registry.config.timezone):
        if manifest.WEB.match(location):
            yield InputFile(registry.sources.name_for("web_photos"), location, shown(path.stem), 1, known)
        else:
            yield from _inputs_at(registry, location, known)


def _inputs_at(registry: Registry, location: str, known: Overrides) -> list[InputFile | InputFailure]:
    is_local = "://" not in location
    found: list[InputFile | InputFailure] = []
    try:
        if is_local and not Path(location).exists():
            raise SourceError("there is no such file or folder")
        in_folder = is_local and Path(location).is_dir()
        feeds, problems = find_feeds(registry, location)
    except (SourceError, OSError) as error:
        feeds, problems = {}, [str(error)]
    for feed, source in feeds.items():
        path, size_bytes = Path(shown(feed)), 1
        with suppress(OSError):
            size_bytes = max(Path(feed).stat().st_size, 1) if is_local else 1
        found.append(
            InputFile(source, feed, (path.parent.name if in_folder else path.stem) or "camera", size_bytes, known)
        )
    found += [InputFailure(shown(location), shown(problem)) for problem in problems]
    return found or [InputFailure(shown(location), "there is no video or photo there that passerby can read")]

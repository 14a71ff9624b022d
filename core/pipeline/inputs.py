"""Turns the paths and URLs that a user gave into the feeds to read."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from passerby.core.errors import SourceError
from passerby.core.passwords import mask
from passerby.core.registry import Registry


@dataclass(frozen=True)
class Input:
    source: str
    location: str
    camera: str
    """What to call its camera if neither the user nor the source says."""
    size_bytes: int
    """Stands for the work that it will take."""


@dataclass(frozen=True)
class Failure:
    location: str
    cause: str

    def __str__(self) -> str:
        return self.cause if self.location in self.cause else f"{self.location}: {self.cause}"


def shown(location: str) -> str:
    """Fit to store and print: no password, and none of the bytes of a file name that are not text."""
    return mask(location).encode(errors="backslashreplace").decode()


def find_inputs(registry: Registry, locations: Iterable[str]) -> tuple[list[Input], list[Failure]]:
    inputs: dict[str, Input] = {}
    failures = []
    for location in locations:
        try:
            for item in inputs_at(registry, location):
                inputs.setdefault(item.location, item)
        except (SourceError, OSError) as error:
            failures.append(Failure(shown(location), shown(str(error))))
    return list(inputs.values()), failures


def inputs_at(registry: Registry, location: str) -> list[Input]:
    if "://" not in location and not Path(location).exists():
        raise SourceError("there is no such file or folder")
    inputs = []
    for name, source in registry.sources.items():
        for found in source.find(location):
            path = Path(shown(found))
            camera = path.parent.name if Path(location).is_dir() else path.stem
            size_bytes = Path(found).stat().st_size if Path(found).is_file() else 0
            inputs.append(Input(name, found, camera or "camera", max(size_bytes, 1)))
    if not inputs:
        raise SourceError("there is no video or photo there that passerby can read")
    return inputs

"""The four hooks. They only register; the objects that they name do the work."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeAlias, TypeVar

import pluggy
from pydantic import BaseModel

from passerby.core.inference.download import Checkpoint
from passerby.core.sdk.attributes import Describer
from passerby.core.sdk.detectors import Detector
from passerby.core.sdk.rankers import Ranker
from passerby.core.sdk.sources import Source

hookspec = pluggy.HookspecMarker("passerby")
hookimpl = pluggy.HookimplMarker("passerby")

T_co = TypeVar("T_co", covariant=True)


Use: TypeAlias = Literal["default", "thorough", "photos", "web_photos", "person_crops", "face_crops"]
"""What the core takes a plugin for when the user names none. docs/plugins.md lists them for each kind."""


class InstalledPlugins(Protocol):
    """By name, for a plugin that builds on another. Each is made once in a process, and shared."""

    sources: Mapping[str, Source]
    detectors: Mapping[str, Detector]
    describers: Mapping[str, Describer]
    rankers: Mapping[str, Ranker]


class NoOptions(BaseModel):
    pass


@dataclass(frozen=True)
class Provider(Generic[T_co]):
    """A name and how to make the object behind it.

    The factory gets only the arguments that it names: `options`, an instance of the options model filled from
    `[plugins.<name>]` in the config file; `runtime`; the site's `timezone`; its MQTT `broker`, or None; and the
    other `plugins`. It runs in every process, so it must be quick: load models on first use.
    """

    name: str
    factory: Callable[..., T_co]
    options: type[BaseModel] = NoOptions
    opt_in: bool = False
    """An attribute plugin describes every sighting unless this is set; then the `attributes` setting must name it."""
    models: tuple[Checkpoint, ...] = ()
    """What it fetches, so that `passerby models` can get that ahead for an offline site."""
    role: Use | None = None
    """Of several that offer one role, the first that was registered gets it."""


@hookspec
def register_sources() -> list[Provider[Source]]:
    """Offer ways to read files, folders or URLs."""
    raise NotImplementedError


@hookspec
def register_detectors() -> list[Provider[Detector]]:
    """Offer ways to find people in pictures."""
    raise NotImplementedError


@hookspec
def register_attributes() -> list[Provider[Describer]]:
    """Offer attributes, and the means to read them from a view."""
    raise NotImplementedError


@hookspec
def register_rankers() -> list[Provider[Ranker]]:
    """Offer ways to order sightings for a query."""
    raise NotImplementedError

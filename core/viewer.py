"""Who is asking, what they may see, and what is taken out of the answers that they get."""

import getpass
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Self, TypeAlias, get_args

from pydantic import BaseModel, PlainSerializer, SerializationInfo

from passerby.core.config import Camera

Role: TypeAlias = Literal["viewer", "operator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""


@dataclass(frozen=True)
class Viewer:
    """Cameras that it may not see are treated as if they did not exist."""

    name: str
    """For the audit trail."""
    role: Role
    areas: tuple[str, ...] | None
    cameras: frozenset[str] | None
    """Those of its areas, and of the areas inside them. None, in both, means the whole site."""

    @classmethod
    def local(cls) -> Self:
        """The user of this process, who has the store's files anyway."""
        try:
            return cls(f"local:{getpass.getuser()}", "admin", None, None)
        except (KeyError, OSError):  # A container's user may have no name.
            return cls(f"local:{os.getuid()}", "admin", None, None)

    @classmethod
    def of_areas(cls, name: str, role: Role, areas: tuple[str, ...], configured: Mapping[str, Camera]) -> Self:
        """A camera with no area belongs to the whole site only."""
        inside = (each for each, camera in configured.items() if camera.area and _within(camera.area, areas))
        return cls(name, role, areas, frozenset(inside))

    @property
    def is_limited(self) -> bool:
        return self.cameras is not None

    def acts_as(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def sees(self, camera: str | None) -> bool:
        return self.cameras is None or camera in self.cameras

    def covers(self, areas: Iterable[str] | None) -> bool:
        """Whether all of these areas, where None is the whole site, lie within its own."""
        return self.areas is None or (areas is not None and all(_within(area, self.areas) for area in areas))

    def json(self, answer: BaseModel, indent: int | None = None) -> str:
        """All that is sent to it goes through here, which redacts the fields of the types below."""
        return answer.model_dump_json(context=self, indent=indent)

    def location(self, location: str) -> str:
        """Only an admin learns with which user name another system was asked."""
        return location if self.acts_as("admin") else re.sub(r"^(?!camera:)(\w+://)[^/]*@", r"\1", location)


def levels_of(area: str) -> list[str]:
    return [level.strip() for level in area.casefold().split("/") if level.strip()]


def _within(area: str, outer: Iterable[str]) -> bool:
    return any(levels_of(area)[: len(levels)] == levels for levels in map(levels_of, outer))


def _location(location: str, info: SerializationInfo[Viewer | None]) -> str:
    return info.context.location(location) if info.context else location


def _for_admins(instead: str | None) -> PlainSerializer:
    def shown(text: str | None, info: SerializationInfo[Viewer | None]) -> str | None:
        return instead if text and info.context and not info.context.acts_as("admin") else text

    return PlainSerializer(shown)


Location: TypeAlias = Annotated[str, PlainSerializer(_location)]
CameraUrl: TypeAlias = Annotated[str | None, _for_admins(None)]
Cause: TypeAlias = Annotated[str | None, _for_admins("An admin can see the cause.")]
"""It may name a camera's address or a path of the server."""

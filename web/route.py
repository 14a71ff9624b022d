"""Declares a route once. Its guard, the checking of its input and its part of the OpenAPI file all follow from that.

A handler takes a `Call`, the path's parameters by name, and pydantic models named `query` and `body`. It gives a
model, None or a response. A handler that is not a coroutine runs on a thread.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field

from passerby.core.viewer import Role

Position = Annotated[int, Field(ge=0, lt=2**53)]
"""A place in the log or another list that only grows."""


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True)


@dataclass(frozen=True)
class Route:
    handler: Callable[..., Any]
    method: str
    path: str
    role: Role | None
    """The least role that may call it. With None it needs no token."""
    whole_site: bool = False
    """Refused to a token that is limited to areas."""
    embedded: bool = False
    """For `img` and `video`, which send a cookie but no key. The path must hold an id that cannot be guessed."""
    searches: bool = False
    """It may rank many sightings or encode text, and so waits its turn."""
    status: int = 200
    takes: str | None = None
    """The media type of a body that the handler reads itself."""
    gives: str | tuple[str, ...] | None = None
    """The media type of a response that the handler makes itself, or those that it chooses from."""
    ranges: bool = False
    writes: type[BaseModel] | None = None
    """The model of JSON that the handler writes itself, for speed. It must hold nothing to redact."""

    @cached_property
    def models(self) -> dict[str, type[BaseModel]]:
        """Under `query`, `body` and `return`, for those that it has."""
        hints = (get_type_hints(self.handler) | ({"return": self.writes} if self.writes else {})).items()
        return {name: hint for name, hint in hints if isinstance(hint, type) and issubclass(hint, BaseModel)}


def route(method: str, path: str, role: Role | None, **traits: Any) -> Callable[[Callable[..., Any]], Route]:
    return lambda handler: Route(handler, method, path, role, **traits)

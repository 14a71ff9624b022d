"""Find people in camera footage and photos by description."""

from typing import TYPE_CHECKING

from passerby.core.errors import NotFoundError, PasserbyError, RefusedError, UsageError

if TYPE_CHECKING:
    from passerby.core.site import Passerby

__all__ = ["NotFoundError", "Passerby", "PasserbyError", "RefusedError", "UsageError"]


def __getattr__(name: str) -> object:
    # On first use, so that `passerby --help` and the workers do not pay for the whole core.
    if name == "Passerby":
        from passerby.core.site import Passerby

        return Passerby
    raise AttributeError(f"module 'passerby' has no attribute {name!r}")

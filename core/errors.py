"""Errors meant for users. Each message names the thing, the cause and the next step."""

from dataclasses import dataclass


class PasserbyError(Exception):
    """Shown as it is, with no traceback."""


class UsageError(PasserbyError):
    """The request itself is wrong: an unknown name, a bad setting, a query that cannot be read."""


class RefusedError(UsageError):
    """The request asks for something that passerby will not do."""

    def __init__(self, message: str, words: str = "") -> None:
        super().__init__(message)
        self.words = words
        """Those that were refused."""
        self.without: str | None = None
        """For a typed query: the same less all refused words, if something is left to search for."""


class SourceError(PasserbyError):
    """One file or camera cannot be read. The others go on."""


class PasswordError(SourceError):
    """A camera refused the user or password. It is then tried less often, lest it lock the account."""


class NotFoundError(UsageError):
    """The request names something that does not exist, or that the user may not see."""


class ForbiddenError(UsageError):
    """The user may see the thing, but not do this with it."""


class ConflictError(UsageError):
    """Someone else has changed what the request would overwrite."""


class PluginError(PasserbyError):
    """A plugin raised, hung or took its worker down."""


class StoreError(PasserbyError):
    """The database cannot be read or written."""


class DiskFullError(StoreError):
    """Nothing was written. The same write may be tried again."""


class StalledError(SourceError):
    """The source neither yields nor raises. Its thread is lost until the process ends."""


@dataclass(frozen=True)
class InputFailure:
    location: str
    cause: str

    def __str__(self) -> str:
        return self.cause if self.location in self.cause else f"{self.location}: {self.cause}"

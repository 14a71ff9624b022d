"""Who may use the API, in what role and for which areas. Only the hashes of secrets are stored."""

import difflib
import hashlib
import secrets
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime

from passerby.core.config import Camera
from passerby.core.errors import NotFoundError, UsageError
from passerby.core.public import Public
from passerby.core.store.packing import from_us, now_us
from passerby.core.store.queries.base import Record
from passerby.core.store.removals import Removal
from passerby.core.store.store import Store
from passerby.core.text.names import check_name
from passerby.core.viewer import ROLES, Role, Viewer, levels_of

DEFAULT_ROLE: Role = "operator"


class Token(Public):
    name: str
    role: Role
    areas: tuple[str, ...] | None
    """It sees the cameras of these areas and of the areas inside them. Null means the whole site."""
    created: datetime

    def viewer(self, configured: Callable[[], Mapping[str, Camera]]) -> Viewer:
        if self.areas is None:
            return Viewer(self.name, self.role, None, None)
        return Viewer.of_areas(self.name, self.role, self.areas, configured())


def grant_in_words(name: str, role: Role, areas: Iterable[str] | None) -> str:
    """For the audit trail."""
    return f"{name} ({role}, {'whole site' if areas is None else 'only in ' + ', '.join(areas)})"


def new_secret() -> str:
    # The prefix lets secret scanners know it, and keeps a leading dash from being read as an option.
    return f"pby_{secrets.token_urlsafe(32)}"


def hashed(secret: str) -> str:
    """Secrets are 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(row: Record) -> Token:
    return Token(name=row.name, role=row.role, areas=row.areas, created=from_us(row.created_us))


class ApiTokens:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, name: str, role: Role = DEFAULT_ROLE, areas: Iterable[str] | None = None) -> str:
        """Gives the secret, which cannot be had again."""
        check_name("token", name)
        if role not in ROLES:
            raise UsageError(f"There is no role named {role!r}. Choose from: {', '.join(ROLES)}.")
        if areas is not None:
            areas = [areas] if isinstance(areas, str) else list(areas)
            if not areas or not all(levels_of(area) and area.isprintable() for area in areas):
                raise UsageError("Name each area as in a camera's `area`, or give none for the whole site.")
            self._check_areas(areas)
        secret = new_secret()
        with self._store.write():
            if self.named(name):
                raise UsageError(f"There is a token named {name!r} already. Revoke it, or choose another name.")
            self._store.tokens.put(name=name, hash=hashed(secret), role=role, areas=areas, created_us=now_us())
        return secret

    def all(self) -> list[Token]:
        return sorted(map(_token, self._store.tokens.find()), key=lambda token: token.name)

    def named(self, name: str) -> Token | None:
        return next(map(_token, self._store.tokens.find(name=name)), None)

    def find(self, secret: str) -> Token | None:
        return next(map(_token, self._store.tokens.find(hash=hashed(secret))), None)

    def revoke(self, name: str) -> None:
        """It stops working at once, and so do its browsers and links."""
        with self._store.write():
            if (row := self._store.tokens.get(name=name)) is None:
                raise NotFoundError(f"There is no token named {name!r}. `passerby token list` shows them.")
            self._store.tokens.drop(name=name)
            self._store.sessions.drop(token=name)
            self._store.removals.add([Removal(token_hash=row.hash)])

    def areas(self) -> list[str]:
        """Those that hold a camera, directly or in an area inside them. The store knows configured cameras' too."""
        paths = (levels_of(row.settings.get("area") or "") for row in self._store.cameras.find())
        return sorted({"/".join(path[: depth + 1]) for path in paths for depth in range(len(path))})

    def _check_areas(self, areas: Iterable[str]) -> None:
        known = self.areas()
        for area in areas:
            if (path := "/".join(levels_of(area))) not in known:
                close = [each for each in known if each.endswith(f"/{path}")] or difflib.get_close_matches(path, known)
                advice = (
                    f"Choose from: {', '.join(close or known)}." if known else "Give its cameras that `area` first."
                )
                raise UsageError(f"No camera lies in an area named {area!r}, so the token would see nothing. {advice}")

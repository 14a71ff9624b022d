"""Who may use the API, in what role and for which areas. Only the hashes of secrets are stored."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, TypeAlias, get_args

from sqlalchemy import Row, select

from passerby.core.config import Camera
from passerby.core.errors import NotFoundError, UsageError
from passerby.core.public import Public
from passerby.core.store import tables as t
from passerby.core.store.packing import from_us
from passerby.core.store.store import Store, now_us
from passerby.core.text.names import check_name

Role: TypeAlias = Literal["viewer", "operator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""
DEFAULT_ROLE: Role = "operator"


class Token(Public):
    name: str
    role: Role
    areas: tuple[str, ...] | None
    """It sees the cameras of these areas and of the areas inside them. Null means the whole site."""
    created: datetime

    def acts_as(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def covers(self, areas: Iterable[str] | None) -> bool:
        """Whether all of these areas, where None is the whole site, lie within its own."""
        if self.areas is None or areas is None:
            return self.areas is None
        own = [_levels(area) for area in self.areas]
        return all(any(_levels(area)[: len(outer)] == outer for outer in own) for area in areas)

    def cameras(self, configured: Mapping[str, Camera]) -> frozenset[str] | None:
        """Those that it may see, or None for all. A camera with no area belongs to the whole site only."""
        if self.areas is None:
            return None
        return frozenset(name for name, camera in configured.items() if camera.area and self.covers([camera.area]))


def _levels(area: str) -> list[str]:
    return [level.strip() for level in area.casefold().split("/") if level.strip()]


def new_secret() -> str:
    # The prefix lets secret scanners know it, and keeps a leading dash from being read as an option.
    return f"pby_{secrets.token_urlsafe(32)}"


def hashed(secret: str) -> str:
    """Secrets are 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def token_of(row: Row[Any]) -> Token:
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
            if not areas or not all(_levels(area) and area.isprintable() for area in areas):
                raise UsageError("Name each area as in a camera's `area`, or give none for the whole site.")
        secret = new_secret()
        row = {"name": name, "hash": hashed(secret), "role": role, "areas": areas, "created_us": now_us()}
        with self._store.write() as writer:
            if writer.connection.scalar(select(t.tokens.c.name).filter_by(name=name)):
                raise UsageError(f"There is a token named {name!r} already. Revoke it, or choose another name.")
            writer.connection.execute(t.tokens.insert(), row)
        return secret

    def all(self) -> list[Token]:
        with self._store.read() as connection:
            return [token_of(row) for row in connection.execute(select(t.tokens).order_by("name"))]

    def find(self, secret: str) -> Token | None:
        with self._store.read() as connection:
            row = connection.execute(select(t.tokens).where(t.tokens.c.hash == hashed(secret))).first()
        return None if row is None else token_of(row)

    def revoke(self, name: str) -> None:
        """It stops working at once, and so do its browsers and links."""
        with self._store.write() as writer:
            if not writer.connection.execute(t.tokens.delete().where(t.tokens.c.name == name)).rowcount:
                raise NotFoundError(f"There is no token named {name!r}. `passerby token list` shows them.")
            writer.connection.execute(t.sessions.delete().where(t.sessions.c.token == name))

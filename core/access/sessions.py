"""Signed-in browsers and sign-in links. Each stands for a token, whose own secret it never holds."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from passerby.core.access.tokens import ApiTokens, Token, hashed, new_secret, token_of
from passerby.core.errors import NotFoundError
from passerby.core.store import tables as t
from passerby.core.store.store import Store, now_us

LINK_LIFE_S = 3600
SESSION_LIFE_S = 30 * 86400
OWNER = "owner"
"""The admin token that sign-in links stand for unless they name another."""


@dataclass(frozen=True)
class Session:
    """Browsers send a cookie to every port of a host, so the page also holds a key, which only its origin can read."""

    cookie: str
    key: str


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._tokens = ApiTokens(store)

    def link(self, name: str = OWNER) -> str:
        """A code that signs one browser in, once. The owner's token is made if there is none."""
        if all(token.name != name for token in self._tokens.all()):
            if name != OWNER:
                raise NotFoundError(f"There is no token named {name!r}. Make it with `passerby token add`.")
            self._tokens.add(OWNER, "admin")
        code = new_secret()
        self._add(name, code, None, LINK_LIFE_S)
        return code

    def first_link(self) -> str | None:
        """A link for the owner, while the site has no other admin and the owner's browser is not signed in."""
        if any(token.role == "admin" and token.name != OWNER for token in self._tokens.all()):
            return None
        with self._store.read() as connection:
            signed_in = _token(connection, t.sessions.c.token == OWNER, t.sessions.c.key_hash.is_not(None))
        return None if signed_in else self.link()

    def redeem(self, code: str) -> Token | None:
        unused = t.sessions.c.hash == hashed(code), t.sessions.c.key_hash.is_(None)
        with self._store.write() as writer:
            token = _token(writer.connection, *unused)
            writer.connection.execute(t.sessions.delete().where(*unused))
        return token

    def begin(self, token: Token) -> Session:
        session = Session(new_secret(), new_secret())
        self._add(token.name, session.cookie, hashed(session.key), SESSION_LIFE_S)
        return session

    def find(self, cookie: str, key: str | None) -> Token | None:
        """With a key of None, the cookie alone is enough."""
        keyed = t.sessions.c.key_hash.is_not(None) if key is None else t.sessions.c.key_hash == hashed(key)
        with self._store.read() as connection:
            return _token(connection, t.sessions.c.hash == hashed(cookie), keyed)

    def end(self, cookie: str) -> None:
        with self._store.write() as writer:
            writer.connection.execute(t.sessions.delete().where(t.sessions.c.hash == hashed(cookie)))

    def _add(self, name: str, secret: str, key_hash: str | None, life_s: int) -> None:
        row = {"hash": hashed(secret), "key_hash": key_hash, "token": name, "expires_us": now_us() + life_s * 10**6}
        with self._store.write() as writer:
            writer.connection.execute(t.sessions.delete().where(t.sessions.c.expires_us < now_us()))
            writer.connection.execute(t.sessions.insert(), row)


def _token(connection: Connection, *conditions: ColumnElement[bool]) -> Token | None:
    tokens = select(t.tokens).join(t.sessions, t.sessions.c.token == t.tokens.c.name)
    row = connection.execute(tokens.where(t.sessions.c.expires_us > now_us(), *conditions)).first()
    return None if row is None else token_of(row)

"""Signed-in browsers and sign-in links. Each stands for a token, whose own secret it never holds."""

from dataclasses import dataclass

from passerby.core.access.tokens import ApiTokens, Token, hashed, new_secret
from passerby.core.errors import NotFoundError
from passerby.core.store.packing import now_us
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store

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
        if not self._tokens.named(name):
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
        return None if any(row.key_hash for row in self._valid(token=OWNER)) else self.link()

    def redeem(self, code: str) -> Token | None:
        with self._store.write():
            unused = self._valid(hash=hashed(code), key_hash=None)
            self._store.sessions.drop(hash=hashed(code), key_hash=None)
            return self._tokens.named(unused[0].token) if unused else None

    def begin(self, token: Token) -> Session:
        session = Session(new_secret(), new_secret())
        self._add(token.name, session.cookie, hashed(session.key), SESSION_LIFE_S)
        return session

    def find(self, cookie: str, key: str | None) -> Token | None:
        """With a key of None, the cookie alone is enough."""
        for row in self._valid(hash=hashed(cookie)):
            if row.key_hash and (key is None or row.key_hash == hashed(key)):
                return self._tokens.named(row.token)
        return None

    def end(self, cookie: str) -> None:
        self._store.sessions.drop(hash=hashed(cookie))

    def _valid(self, **equal: object) -> list[Record]:
        return [row for row in self._store.sessions.find(**equal) if row.expires_us > now_us()]

    def _add(self, name: str, secret: str, key_hash: str | None, life_s: int) -> None:
        sessions = self._store.sessions
        with self._store.write():
            sessions.drop_below(expires_us=now_us())
            sessions.put(hash=hashed(secret), key_hash=key_hash, token=name, expires_us=now_us() + life_s * 10**6)

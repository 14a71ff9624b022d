"""Decides who is calling, and whether they may."""

import asyncio
from collections import defaultdict
from typing import NoReturn

from aiohttp import web

from passerby.core.access.sessions import Sessions
from passerby.core.access.tokens import Token, hashed
from passerby.core.site import Passerby
from passerby.core.viewer import Viewer
from passerby.web.limits import Allowance
from passerby.web.route import Route

KEY_HEADER = "X-Passerby-Key"
KEY_PARAMETER = "key"


class Guard:
    def __init__(self, site: Passerby) -> None:
        self.sessions = Sessions(site.store)
        # Named after the store, so that two servers on one host do not overwrite each other's cookie.
        self.cookie = f"passerby-{hashed(str(site.store.folder))[:8]}"
        self.allowances: defaultdict[str, Allowance] = defaultdict(Allowance)
        self._strangers = Allowance(burst=2000, per_s=20)
        self._tokens, self._cameras = site.tokens, site.cameras

    async def admit(self, request: web.Request, route: Route) -> Viewer:
        assert route.role
        viewer = await asyncio.to_thread(self.identify, request, route.embedded)
        if viewer is None:
            self.turn_away("Send `Authorization: Bearer TOKEN`, or sign in. `passerby token add NAME` makes a token.")
        self.allowances[viewer.name].spend()
        if not viewer.acts_as(route.role):
            raise web.HTTPForbidden(text=f"This needs the role {route.role}, and yours is {viewer.role}. Ask an admin.")
        if route.whole_site:
            require_whole_site(viewer)
        return viewer

    def identify(self, request: web.Request, embedded: bool = False) -> Viewer | None:
        token = self._token(request, embedded)
        return token.viewer(self._cameras) if token else None

    def _token(self, request: web.Request, embedded: bool) -> Token | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._tokens.find(secret.strip())
        if self.cookie not in request.cookies or is_foreign(request):
            return None
        key = None if embedded else request.headers.get(KEY_HEADER, request.query.get(KEY_PARAMETER, ""))
        return self.sessions.find(request.cookies[self.cookie], key)

    def turn_away(self, message: str) -> NoReturn:
        """Only failures count against strangers, so they cannot lock anyone out."""
        self._strangers.spend()
        raise web.HTTPUnauthorized(text=message, headers={"WWW-Authenticate": "Bearer"})


def is_foreign(request: web.Request) -> bool:
    """Whether a browser says that a page of another origin sent it. To `SameSite`, all ports are one site."""
    return request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")


def require_whole_site(viewer: Viewer) -> None:
    if viewer.is_limited:
        raise web.HTTPForbidden(text="This needs a token for the whole site, and yours is limited to areas.")

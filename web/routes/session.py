"""Signing the page in and out."""

from aiohttp import web

from passerby.core.access.sessions import SESSION_LIFE_S
from passerby.core.access.tokens import Token
from passerby.core.public import Public
from passerby.web.call import Call
from passerby.web.guard import is_foreign
from passerby.web.route import Input, route


class Credential(Input):
    secret: str
    """A token, or the code that follows `#code=` in a sign-in link."""


class SignedIn(Public):
    token: Token
    key: str
    """Keep it in `localStorage`. Send it with the cookie as `X-Passerby-Key` or, failing that, as `?key=`."""


@route("POST", "/api/session", None)
def sign_in(call: Call, body: Credential) -> SignedIn:
    """Trade a token or a sign-in code for a cookie and a key."""
    guard, request, secret = call.server.guard, call.request, body.secret.strip()
    # Another origin cannot send JSON's content type without a permission that is never given.
    if is_foreign(request) or request.content_type != "application/json":
        raise web.HTTPForbidden(text="Sign in from passerby's own page, with `Content-Type: application/json`.")
    token = call.site.tokens.find(secret) or guard.sessions.redeem(secret)
    if token is None:
        guard.turn_away("That token or link is wrong, used or expired. `passerby token link` prints a new link.")
    call.viewer, session = token.viewer(call.site.cameras), guard.sessions.begin(token)
    call.audit("sign-in", "")
    _set_cookie(call, session.cookie, SESSION_LIFE_S)
    return SignedIn(token=token, key=session.key)


@route("GET", "/api/session", "viewer")
def whoami(call: Call) -> Token:
    """Give the caller's name, role and areas."""
    return call.site.tokens.named(call.viewer.name) or call.server.guard.turn_away("This token has been revoked.")


@route("DELETE", "/api/session", "viewer")
def sign_out(call: Call) -> None:
    """End the browser's session."""
    guard = call.server.guard
    guard.sessions.end(call.request.cookies.get(guard.cookie, ""))
    _set_cookie(call, "", 0)


def _set_cookie(call: Call, value: str, life_s: int) -> None:
    # With no Path, the browser takes this route's folder, which is right under any sub-path.
    secure = "; Secure" if call.request.headers.get("Origin", "").startswith("https://") else ""
    cookie = f"{call.server.guard.cookie}={value}; Max-Age={life_s}; HttpOnly; SameSite=Strict{secure}"
    call.headers["Set-Cookie"] = cookie

"""API tokens."""

from passerby.core.access.tokens import DEFAULT_ROLE, Token, grant_in_words
from passerby.core.public import Public
from passerby.core.viewer import Role
from passerby.web.call import Call
from passerby.web.route import Input, route


class NewToken(Input):
    name: str
    role: Role = DEFAULT_ROLE
    areas: list[str] | None = None


class Secret(Public):
    secret: str
    """It cannot be had again."""


class Tokens(Public):
    tokens: list[Token]
    areas: list[str]
    """Those to which a token can be limited."""


@route("GET", "/api/tokens", "admin", whole_site=True)
def list_tokens(call: Call) -> Tokens:
    """List the tokens."""
    return Tokens(tokens=call.site.tokens.all(), areas=call.site.tokens.areas())


@route("POST", "/api/tokens", "admin", whole_site=True, status=201)
def add_token(call: Call, body: NewToken) -> Secret:
    """Make a token."""
    secret = call.site.tokens.add(body.name, body.role, body.areas)
    call.audit("token.add", grant_in_words(body.name, body.role, body.areas))
    return Secret(secret=secret)


@route("DELETE", "/api/tokens/{token}", "admin", whole_site=True)
def revoke_token(call: Call, token: str) -> None:
    """End a token, with its browsers and streams."""
    call.site.tokens.revoke(token)
    call.audit("token.revoke", token)

"""`passerby token`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands
from passerby.cli.serve import USUAL_URL, sign_in_link
from passerby.cli.terminal import say, table

if TYPE_CHECKING:
    from passerby.core.site import Passerby


def declare(commands: Commands) -> None:
    tokens = commands.group("token", "Manage who may use the page and the API.")
    parser = tokens.add("add", add)
    parser.add_argument("name", metavar="NAME", help="who it is for, as the audit trail will say")
    parser.add_argument("--role", default="operator", metavar="ROLE", help="viewer, operator (the default) or admin")
    parser.add_argument("--area", action="append", metavar="NAME", help="only this area's cameras; may be repeated")
    tokens.add("list", show)
    tokens.add("revoke", revoke).add_argument("name", metavar="NAME")
    parser = tokens.add("link", link)
    parser.add_argument("name", nargs="?", default="owner", metavar="NAME", help="default: the admin %(default)s")
    parser.add_argument("--url", default=USUAL_URL, help="the page's address (default: %(default)s)")


def add(site: Passerby, arguments: Namespace) -> int:
    """Make a token and print it. It cannot be shown again."""
    from passerby.core.access.tokens import grant_in_words

    secret = site.tokens.add(arguments.name, arguments.role, arguments.area)
    site.audit("token.add", grant_in_words(arguments.name, arguments.role, arguments.area))
    print(secret)
    return DONE


def show(site: Passerby, arguments: Namespace) -> int:
    """List the tokens."""
    rows = (
        (token.name, token.role, ", ".join(token.areas or ["(all)"]), f"{token.created:%Y-%m-%d}")
        for token in site.tokens.all()
    )
    table(("name", "role", "areas", "created"), rows)
    return DONE


def revoke(site: Passerby, arguments: Namespace) -> int:
    """End a token, and sign its browsers out."""
    site.tokens.revoke(arguments.name)
    site.audit("token.revoke", arguments.name)
    return DONE


def link(site: Passerby, arguments: Namespace) -> int:
    """Print a link that signs one browser in, within an hour."""
    from passerby.core.access.sessions import Sessions

    code = Sessions(site.store).link(arguments.name)
    site.audit("token.link", arguments.name)
    say(sign_in_link(arguments.url, code))
    return DONE

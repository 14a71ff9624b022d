"""Watches."""

from typing import Annotated

from pydantic import Field

from passerby.core.alerts.models import Rule, SavedWatch, Trial, Watch
from passerby.core.config import checked
from passerby.core.public import Public
from passerby.web.call import Call
from passerby.web.edits import Edit
from passerby.web.route import Input, route


class Watches(Public):
    watches: list[SavedWatch]


class RuleChange(Rule, Edit):
    pass


def shown(call: Call, watch: SavedWatch) -> SavedWatch:
    call.server.watches.shown(call.viewer.name, watch.name, watch)
    return watch


class Pause(Input):
    until: Annotated[str, Field(max_length=100)] | None = None
    """Such as "2 hours", "7am" or an ISO time. Without it, the pause lasts until the watch is resumed."""


@route("GET", "/api/watches", "viewer")
def list_watches(call: Call) -> Watches:
    """List the watches."""
    return Watches(watches=[shown(call, watch) for watch in call.watches.list()])


@route("POST", "/api/watches", "operator", status=201)
def add_watch(call: Call, body: Watch) -> SavedWatch:
    """Alert from now on when someone matches."""
    return shown(call, call.watches.save(body))


@route("GET", "/api/watches/{watch}", "viewer")
def get_watch(call: Call, watch: str) -> SavedWatch:
    """Give one watch."""
    return shown(call, call.watches.get(watch))


@route("PUT", "/api/watches/{watch}", "operator")
def replace_watch(call: Call, watch: str, body: RuleChange) -> SavedWatch:
    """Replace a watch's rule."""
    wanted = body.model_dump(mode="json", exclude={"was"})
    rule = call.server.watches.settle(call.viewer.name, watch, wanted, body.was, call.watches.get(watch))
    return shown(call, call.watches.save(checked(Watch, rule | {"name": watch}), replace=True))


@route("DELETE", "/api/watches/{watch}", "operator")
def remove_watch(call: Call, watch: str) -> None:
    """Remove a watch. Its alerts stay."""
    call.watches.remove(watch)


@route("POST", "/api/watches/{watch}/pause", "operator")
def pause_watch(call: Call, watch: str, body: Pause) -> SavedWatch:
    """Raise no alert for now."""
    return call.watches.pause(watch, body.until)


@route("POST", "/api/watches/{watch}/resume", "operator")
def resume_watch(call: Call, watch: str) -> SavedWatch:
    """End a pause."""
    return call.watches.resume(watch)


@route("POST", "/api/trials", "viewer", searches=True)
def try_watch(call: Call, body: Rule) -> Trial:
    """Say what a watch would have done over the stored footage. It raises no alert."""
    return call.watches.test(body)

"""The audit trail."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from passerby.core.imports.manifest import start_us
from passerby.core.public import Public
from passerby.core.store.packing import from_us
from passerby.web.call import Call
from passerby.web.route import Input, Position, route

Words = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class AuditPage(Input):
    actor: str | None = None
    action: Words | None = None
    """Such as `export`."""
    without: list[Words] = Field(default=[], max_length=100)
    """All but these actions, such as `watch.test`."""
    text: Words | None = None
    """Only entries whose detail holds this."""
    since: Words | None = None
    """Without an offset, it is read on the site's clock."""
    until: Words | None = None
    before: Position | None = None
    """The `id` of the last entry of the page before."""
    limit: Annotated[int, Field(ge=1, le=2000)] = 100


class AuditEntry(Public):
    id: int
    at: datetime
    actor: str
    """A token's name, or `local:` and a user of the command line."""
    action: str
    detail: str


class AuditTrail(Public):
    entries: list[AuditEntry]
    actors: list[str]
    """All that the trail holds, whatever the filters."""
    actions: list[str]


@route("GET", "/api/audit", "admin", whole_site=True)
def audit_trail(call: Call, query: AuditPage) -> AuditTrail:
    """List who searched, exported, watched or changed what, newest first."""
    audit, zone = call.site.store.audit, call.site.config.timezone
    since_us, until_us = (start_us(moment, zone) if moment else None for moment in (query.since, query.until))
    equal = query.model_dump(include={"actor", "action"}, exclude_none=True)
    rows = audit.newest(
        query.limit, query.before, without=query.without, text=query.text, span_us=(since_us, until_us), **equal
    )
    entries = [AuditEntry(**row._asdict(), at=from_us(row.at_us)) for row in rows]
    actors, actions = audit.actors_and_actions()
    return AuditTrail(entries=entries, actors=actors, actions=actions)

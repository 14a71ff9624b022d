"""The audit trail."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from passerby.core.public import Public
from passerby.core.store.packing import from_us
from passerby.web.call import Call
from passerby.web.route import Input, Position, route


class AuditPage(Input):
    actor: str | None = None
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


@route("GET", "/api/audit", "admin", whole_site=True)
def audit_trail(call: Call, query: AuditPage) -> AuditTrail:
    """List who searched, exported, watched or changed what, newest first."""
    rows = call.site.store.audit.newest(
        query.limit, query.before, **query.model_dump(include={"actor"}, exclude_none=True)
    )
    return AuditTrail(entries=[AuditEntry(**row._asdict(), at=from_us(row.at_us)) for row in rows])

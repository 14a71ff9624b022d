"""The record of who searched, exported or watched for what."""

from passerby.core.store import tables as t
from passerby.core.store.store import Store, now_us


def audit(store: Store, actor: str, action: str, detail: str) -> None:
    with store.write() as writer:
        writer.connection.execute(t.audit.insert().values(at_us=now_us(), actor=actor, action=action, detail=detail))

"""Erases what a user asks to have forgotten."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from passerby.core.errors import NotFoundError, UsageError
from passerby.core.public import Public
from passerby.core.query.time.ranges import parse_span
from passerby.core.sdk.folders import content_of
from passerby.core.store.queries.erasure import ErasureScope
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer


class Erasure(Public):
    sightings: int
    in_cases: int
    """How many of them are in a case, from which they go too."""
    uploads_removed: tuple[str, ...] = ()
    uploads_kept: tuple[str, ...] = ()
    """Uploaded files that still show someone erased. Each goes with its last sighting."""


def read_selection(
    zone: ZoneInfo, sighting: str | None, camera: str | None, since: datetime | str | None, until: datetime | str | None
) -> ErasureScope:
    first, last = parse_span(since, until, zone, datetime.now(UTC))
    chosen = ErasureScope(sighting=sighting, camera=camera, since=first, until=last)
    if chosen == ErasureScope():
        raise UsageError("Say what to erase: a sighting, a camera, or a time with since or until.")
    if chosen.since and chosen.until and chosen.since >= chosen.until:
        raise UsageError("Nothing lies in that time, because since is not before until.")
    return chosen


def erase(store: Store, scope: ErasureScope, viewer: Viewer, *, preview: bool) -> Erasure:
    """With `preview`, only count. If it is interrupted, the same call finishes it."""
    if scope.sighting is not None and not store.sightings.get(id=scope.sighting):
        raise NotFoundError(f"There is no sighting {scope.sighting!r}. It may have been erased already.")
    if scope.camera is not None and not store.feeds.get(camera=scope.camera):
        raise NotFoundError(f"Nothing is stored for a camera named {scope.camera!r}. See `passerby camera list`.")
    sightings, in_cases = store.erasure.count(scope)
    if preview:
        return Erasure(sightings=sightings, in_cases=in_cases)
    store.audit.add(viewer.name, "erase", f"{scope.model_dump_json(exclude_none=True)}: {sightings}")
    removed, kept = _drop_uploads(store, *store.erasure.erase_scope(scope))
    store.wipe()
    return Erasure(sightings=sightings, in_cases=in_cases, uploads_removed=tuple(removed), uploads_kept=tuple(kept))


def _drop_uploads(store: Store, touched: set[str], emptied: set[str]) -> tuple[list[str], list[str]]:
    """Only files that passerby itself was sent. Users' own are never touched."""
    removed, kept, uploads = [], [], store.uploads.resolve()
    for feed in store.feeds.inside(uploads):
        path = Path(feed.location)
        if (feed.id not in touched and feed.id not in emptied) or path.parent.parent != uploads or not path.exists():
            continue
        # A file that is cut short is never finished.
        is_read = feed.finished or store.database.lock("file", content_of(feed.fingerprint) or "").is_free()
        if feed.id in emptied or (is_read and not store.sightings.get(feed=feed.id)):
            shutil.rmtree(path.parent)
            removed.append(feed.location)
        else:
            kept.append(feed.location)
    return removed, kept

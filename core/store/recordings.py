"""Lists the files that the site holds, and takes them off it. Connections to cameras are not among them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Table, and_, func, or_, select, tuple_

from passerby.core.errors import NotFoundError
from passerby.core.sdk.arrays import Numbers
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.functions import joined, unlisted
from passerby.core.store.packing import ALWAYS_US
from passerby.core.store.queries.base import FEED, ROW, Condition, Queries, Record, Wanted
from passerby.core.store.queries.erased_spans import concealed, tombstone_of
from passerby.core.store.queries.feeds import COVERED_UNTIL_US
from passerby.core.store.queries.sightings import WHOLE
from passerby.core.store.uploads import UPLOADS
from passerby.core.viewer import Viewer

IS_FILE = FEED.kind != "live"
VIEWED = ROW.view_offset_us.is_not(None)
LAST_US = func.coalesce(COVERED_UNTIL_US, FEED.start_us).label("last_us")
DETAILED = select(
    t.feeds,
    LAST_US,
    select(func.count(WHOLE.distinct())).where(ROW.feed == FEED.id, VIEWED).scalar_subquery().label("sightings"),
)


@dataclass(frozen=True)
class RecordingScope:
    """The files that meet all that is given."""

    cameras: Collection[str] | None = None
    text: str | None = None
    """A part of the location."""
    kind: str | None = None
    finished: bool | None = None
    span_us: tuple[int, int] = (-ALWAYS_US, ALWAYS_US)
    """In which it begins."""

    def condition(self, viewer: Viewer) -> Condition:
        conditions = [
            FEED.camera.in_(viewer.cameras) if viewer.cameras is not None else None,
            FEED.camera.in_(self.cameras) if self.cameras else None,
            FEED.location.icontains(self.text, autoescape=True) if self.text else None,
            # A match would tell the user name in a URL, which is redacted.
            FEED.location.not_like("%://%@%") if self.text and not viewer.acts_as("admin") else None,
            FEED.kind == self.kind if self.kind else None,
            FEED.finished == self.finished if self.finished is not None else None,
            FEED.start_us >= self.span_us[0] if self.span_us[0] > -ALWAYS_US else None,
            FEED.start_us < self.span_us[1] if self.span_us[1] < ALWAYS_US else None,
        ]
        return and_(IS_FILE, *(each for each in conditions if each is not None))


class RecordingRows(Queries):
    """Each row of `feeds` also has `last_us`, up to which it was analysed, and its number of `sightings`."""

    def require(self, ids: Collection[str], viewer: Viewer) -> Sequence[Record]:
        """One that the viewer may not see is answered like one that does not exist."""
        rows = self._rows(DETAILED.where(FEED.id.in_(ids), IS_FILE))
        if missing := set(ids) - {row.id for row in rows if viewer.sees(row.camera)}:
            raise _no_recording(min(missing))
        return rows

    def page(
        self, scope: RecordingScope, viewer: Viewer, limit: int, before: tuple[int, str] | None
    ) -> Sequence[Record]:
        """The latest first. `before` is the start and id of the last one of the page before."""
        order = FEED.start_us.desc(), FEED.id.desc()
        chosen = select(FEED.id).where(scope.condition(viewer)).order_by(*order).limit(limit)
        if before:
            chosen = chosen.where(tuple_(FEED.start_us, FEED.id) < before)
        # In two steps, or the sightings of every file that fits would be counted before the sort.
        with self._store.read():
            return self._rows(DETAILED.where(FEED.id.in_(self._values(chosen))).order_by(*order))

    def count(self, scope: RecordingScope, viewer: Viewer) -> int:
        return self._value(select(func.count()).where(scope.condition(viewer))) or 0

    def named(self, ids: Collection[str], viewer: Viewer) -> Wanted:
        """Selects them. The id of an upload stands for all of its recordings, of which a zip may hold thousands."""
        visible, uploads = RecordingScope().condition(viewer), []
        for name in sorted(set(ids) - set(self._values(select(FEED.id).where(visible, FEED.id.in_(ids))))):
            uploads.append(FEED.location.contains(f"/{UPLOADS}/{name}/", autoescape=True))
            if not self._value(select(FEED.id).where(visible, uploads[-1]).limit(1)):
                raise _no_recording(name)
        return select(FEED.id).where(visible, or_(FEED.id.in_(ids), *uploads))

    def sightings(self, feeds: Wanted) -> Numbers:
        """As a search shows them, and so in another file if the best view of someone who crosses into it is there."""
        return np.unique(unlisted(self._value(select(joined(WHOLE)).where(ROW.feed.in_(feeds)))))

    def extent(self, feeds: Wanted) -> tuple[list[str], int, int]:
        """Their cameras, and the since and until of a time that holds them all."""
        rows = self._rows(select(FEED.camera, FEED.start_us, LAST_US).where(FEED.id.in_(feeds)))
        since_us, until_us = min(row.start_us for row in rows), max(max(row.last_us, row.start_us + 1) for row in rows)
        return sorted({row.camera for row in rows}), since_us, until_us

    def count_uses(self, ids: Collection[str]) -> dict[str, int]:
        """How many of their sightings are `in_cases`, `labelled` and `alerted`."""

        def count(table: Table) -> int:
            used = select(func.count(ROW.number.distinct())).where(table.c.sighting == ROW.number, ROW.feed.in_(ids))
            return self._value(used) or 0

        return {"in_cases": count(t.case_items), "labelled": count(t.labels), "alerted": count(t.alerts)}

    def is_being_read(self, row: Record) -> bool:
        """An import holds this lock for as long as it reads the file, in whichever process."""
        return not row.finished and not self._store.database.lock("file", row.head or row.fingerprint).is_free()

    def is_removed(self, fingerprint: str) -> bool:
        """Whether a user removed the file, and nobody has indexed it since."""
        removed = self._value(select(t.removed_files).filter_by(fingerprint=concealed(fingerprint)))
        return removed is not None and not self._store.feeds.get(fingerprint=fingerprint)

    def remove(self, rows: Sequence[Record], uploads: Collection[str]) -> None:
        """`uploads` are to be deleted with them. If it is interrupted, they are left unfinished and unsearched."""
        store, ids = self._store, [row.id for row in rows]
        with store.write():
            for row in rows:
                store.joins.part(row.id)  # Erasing a piece would take the pieces in other files with it.
            store.append(e.FeedStarted.model_validate(row._asdict() | {"feed": row.id}) for row in rows)
        store.erasure.erase_in_batches(ROW.feed.in_(ids), "removed")
        with store.write():
            # Whoever was erased from a file stays so if it is indexed again.
            barred = [row for row in rows if store.erased_spans.barring(row.id)]
            store.append(filter(None, (tombstone_of(row, None) for row in barred)))
            for row in rows:
                upload = upload if (upload := store.uploads.id_of(row.location)) in uploads else None
                store.append([e.FileRemoved(feed=row.id, fingerprint=concealed(row.fingerprint), upload=upload)])
            for table in (t.supports, t.examples):
                self._drop(table, table.c.fingerprint.in_([row.fingerprint for row in rows]))
        for some, but_blanks in ((barred, True), ([row for row in rows if row not in barred], False)):
            if some:
                store.log.forget([row.id for row in some], but_blanks=but_blanks)
        store.owe_wipe()


def _no_recording(name: str) -> NotFoundError:
    return NotFoundError(f"There is no recording {name!r}. It may have been removed; list them again.")

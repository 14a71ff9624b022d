"""Taught models, and what they make of each sighting."""

from collections.abc import Mapping, Sequence

from sqlalchemy import func, select

from passerby.core.sdk.arrays import Numbers
from passerby.core.store import tables as t
from passerby.core.store.functions import listed
from passerby.core.store.queries.base import ROW, OwnRows, Record

ABOUT = select(t.lessons.c.about).order_by(t.lessons.c.attribute)
SHEET = "lesson "
"""With its id, the name of a lesson's part of the search index's snapshot."""


class LessonRows(OwnRows):
    def about(self) -> list[str]:
        """Without their models, which may be large."""
        return self._values(ABOUT)

    def count_supports(self, lesson: str) -> int:
        return self._value(select(func.count()).where(t.supports.c.lesson == lesson)) or 0

    def count_judged(self, lesson: str) -> int:
        return self._value(select(func.count()).where(t.taught.c.lesson == lesson)) or 0

    def label_counts(self) -> Sequence[Record]:
        """Rows of an attribute, a value and a number."""
        return self._rows(select(t.labels.c.attribute, t.labels.c.value, func.count()).group_by("attribute", "value"))

    def labels(self, attribute: str, value: str | None, before: int | None, limit: int) -> Sequence[Record]:
        """With each sighting's id, camera and start, the last to arrive first."""
        label = t.labels.c
        wanted = select(label.value, ROW.number, ROW.id, ROW.camera, ROW.start_us).where(label.sighting == ROW.number)
        wanted = wanted.where(label.attribute == attribute, ROW.number < (before or 2**62))
        wanted = wanted if value is None else wanted.where(label.value == value)
        return self._rows(wanted.order_by(ROW.number.desc()).limit(limit))

    def keep_readings(self, lesson: str, numbers: Numbers, packed: Mapping[int, bytes]) -> None:
        """In place of those that these sightings had. One that was erased a moment ago gets none."""
        with self._store.write() as connection:
            self._drop(t.taught, t.taught.c.lesson == lesson, t.taught.c.sighting.in_(listed(numbers)))
            alive = packed.keys() & self._values(select(ROW.number).where(ROW.number.in_(listed(numbers))))
            if rows := [{"sighting": each, "lesson": lesson, "probabilities": packed[each]} for each in sorted(alive)]:
                connection.execute(t.taught.insert(), rows)

    def sweep(self) -> None:
        """Delete what belongs to lessons that were replaced, removed or interrupted."""
        sheet = t.snapshots.c.sheet
        self._drop(t.snapshots, sheet.startswith(SHEET), sheet.not_in(select(SHEET + t.lessons.c.id)))
        for table in (t.taught, t.supports):
            if self._drop(table, table.c.lesson.not_in(select(t.lessons.c.id))):
                self._store.owe_wipe()

"""What is in a case."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import func, select

from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.events import CaseRemoved, Collected
from passerby.core.store.functions import JsonField, listed
from passerby.core.store.queries.base import EVENT, ROW, Record, Rows
from passerby.core.store.queries.sightings import PIECE


class CaseRows(Rows):
    def items(self, case: str, among: Sequence[int] | None = None) -> Sequence[Record]:
        """In order of time. One may since have become a piece of a longer pass, whose `id` it then has."""
        held = select(t.case_items, ROW.id, ROW.camera).where(t.case_items.c.case == case)
        held = held.where(
            PIECE.number == t.case_items.c.sighting, ROW.number == func.coalesce(PIECE.whole, PIECE.number)
        )
        return self._rows((held if among is None else held.where(PIECE.number.in_(among))).order_by(ROW.start_us))

    def last_collected(self, case: str, sightings: Sequence[str]) -> Collected | None:
        """How one of these last stood in the case, though it may have been taken out since."""
        wanted = select(EVENT.data).where(EVENT.sighting.in_(sightings), EVENT.type == Collected.type)
        newest_first = map(Collected.model_validate_json, self._values(wanted.order_by(EVENT.position.desc())))
        return next((event for event in newest_first if event.case == case), None)

    def remove(self, case: str) -> None:
        """Its name and notes leave the log too."""
        its = EVENT.type.startswith("case.") & (JsonField(EVENT.data, "case") == case)
        with self._store.read(SCAN_DEADLINE_S):
            opened = self._value(select(func.min(EVENT.position)).where(EVENT.sighting.is_(None), its)) or 0
            newest, positions = (
                self._store.position(),
                self._values(select(EVENT.position).where(EVENT.position >= opened, its)),
            )
        with self._store.write():
            self._drop(t.events, EVENT.position > newest, its)
            self._drop(t.events, EVENT.position.in_(listed(np.array(positions, np.int64))))
            self._store.append([CaseRemoved(case=case)])
            self._store.owe_wipe()

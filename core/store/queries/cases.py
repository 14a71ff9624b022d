"""What is in a case."""

from collections.abc import Sequence

from sqlalchemy import func, select

from passerby.core.store import tables as t
from passerby.core.store.queries.base import ROW, Record, Rows
from passerby.core.store.queries.sightings import PIECE


class CaseRows(Rows):
    def items(self, case: str) -> Sequence[Record]:
        """In order of time. One may since have become a piece of a longer pass, whose `id` it then has."""
        held = select(t.case_items, ROW.id, ROW.camera).where(t.case_items.c.case == case)
        held = held.where(
            PIECE.number == t.case_items.c.sighting, ROW.number == func.coalesce(PIECE.whole, PIECE.number)
        )
        return self._rows(held.order_by(ROW.start_us))

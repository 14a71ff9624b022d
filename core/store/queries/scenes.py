"""Keeps a picture of each live sighting's surroundings, until it is known whether the sighting alerts."""

from collections.abc import Mapping

from sqlalchemy import select

from passerby.core.store import tables as t
from passerby.core.store.queries.base import ROW, OwnRows


class Scenes(OwnRows):
    def keep(self, jpegs: Mapping[str, bytes]) -> None:
        """By sighting. Each replaces the one before."""
        if jpegs and self._store.watches.get():
            for sighting, number in self._rows(select(ROW.id, ROW.number).where(ROW.id.in_(jpegs))):
                self.put(sighting=number, jpeg=jpegs[sighting])

    def drop_judged(self, position: int) -> None:
        """Those of the sightings that had ended by that place in the log."""
        judged = select(ROW.id).where(ROW.number == t.scenes.c.sighting, ROW.ended, ROW.changed <= position)
        self._drop(t.scenes, judged.exists())

"""What outlives a new analysis of a file: the sightings that users have worked on, and those beside an erased one."""

from collections.abc import Sequence

from sqlalchemy import or_, select, true

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.queries.base import FEED, ROW, Queries, Record
from passerby.core.store.queries.erased_spans import BARS_SOMEONE, BLANK, EVERYONE

WORKED_ON = or_(
    *(
        select(x.c.sighting).filter_by(sighting=ROW.number).exists()
        for x in (t.marks, t.labels, t.case_items, t.supports, t.alerts)
    )
)
BESIDE_ERASED = (
    select(BLANK.feed)
    .where(BLANK.feed == ROW.feed, FEED.id == BLANK.feed, BARS_SOMEONE, BLANK.bars != EVERYONE)
    .where(ROW.start_us <= FEED.start_us + BLANK.until_offset_us, ROW.end_us >= FEED.start_us + BLANK.since_offset_us)
    .exists()
)
"""Another analysis may be unable to tell these from the erased person, and then records none of them."""


class Reanalysis(Queries):
    def clear(self, feed: str, since_us: int | None) -> Sequence[Record]:
        """Erase what is about to be found again, from a checkpoint or the start. Gives the sightings that stay."""
        store, begun = self._store, (ROW.feed == feed) & (true() if since_us is None else ROW.start_us >= since_us)
        searches = (watch.settings["query"] for watch in store.watches.find())
        examples = [search["like"] for search in searches if isinstance(search, dict) and search.get("like")]
        stays = (WORKED_ON | BESIDE_ERASED | ROW.id.in_(examples)) & ROW.thumbnail.is_not(None)
        # Erasing a piece would take the pieces in other files with it.
        if self._value(select(ROW.id).where(begun, ROW.whole.is_not(None))):
            store.joins.part(feed)
        store.erasure.erase(begun & ~stays, "replaced" if since_us is None else "resumed")
        store.unexplained.erase_feeds([feed], since_us)
        kept = self._rows(select(t.sightings).where(begun))
        store.append(e.TrackEnded(sighting=row.id) for row in kept if not row.ended)
        return kept

    def replace(self, old: Record, heir: str) -> None:
        """By a sighting of the same person, which gets all that users made of it."""
        with self._store.write() as connection:
            self.hand_over(old, heir)
            number = select(ROW.number).filter_by(id=heir).scalar_subquery()
            connection.execute(t.supports.update().filter_by(sighting=old.number).values(sighting=number))
            items = self._rows(select(t.case_items).filter_by(sighting=old.number))
            self._store.append(e.Collected.model_validate(item._asdict() | {"sighting": heir}) for item in items)
            alerts = [
                (x, self._store.outbox.find(alert=x.position)) for x in self._store.alerts.find(sighting=old.number)
            ]
            self._store.erasure.erase(ROW.number == old.number, "replaced")
            for alert, waiting in alerts:
                self._raise_again(alert, heir, [each.target for each in waiting])

    def _raise_again(self, alert: Record, heir: str, targets: list[str]) -> None:
        """Under its own id, so that its link holds and nobody is notified twice."""
        (row,) = self._store.sightings.find(id=heir)
        result = alert.result | {"id": heir, "thumbnail": alert.result["thumbnail"].replace(alert.result["id"], heir)}
        fields = {"alert": alert.id, "sighting": heir, "picture": row.thumbnail, "scene": None, "result": result}
        self._store.alerts.add(e.AlertRaised.model_validate(alert._asdict() | fields), targets)
        if alert.state != "new":
            self._store.append([e.AlertMarked(alert=alert.id, sighting=heir, state=alert.state)])

    def hand_over(self, old: Record, heir: str) -> None:
        """Move its marks and labels to the sighting that a search shows in its place."""
        store = self._store
        for search, _, right in store.marks.find(sighting=old.number):
            store.append(e.Marked(sighting=who, search=search, right=x) for who, x in ((old.id, None), (heir, right)))
        for name, _, value in store.labels.find(sighting=old.number):
            store.append(
                e.Labelled(sighting=who, attribute=name, value=x) for who, x in ((old.id, None), (heir, value))
            )

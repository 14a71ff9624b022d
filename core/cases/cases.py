"""Opens cases and collects sightings in them. A token sees the cases opened for its own areas, or for fewer."""

import secrets
from datetime import datetime

from passerby.core.errors import NotFoundError, UsageError
from passerby.core.public import Public
from passerby.core.search.answer import Match, ReadQuery, Result
from passerby.core.search.engine import Searcher
from passerby.core.search.options import Search
from passerby.core.store import events as e
from passerby.core.store.packing import from_us, now_us
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.text.names import check_name
from passerby.core.viewer import Viewer

MOST_ITEMS = 500
MOST_NOTE_CHARACTERS = 100_000


class Finding(Public):
    """How a sighting was found, as it stood when it was collected."""

    search: Search
    reading: ReadQuery
    matches: list[Match]
    models: dict[str, str]
    """The detector, and the model of each attribute plugin that described it."""


class CaseItem(Public):
    sighting: Result
    note: str
    author: str
    finding: Finding


class Case(Public):
    id: str
    name: str
    note: str
    author: str
    opened: datetime
    count: int


class FullCase(Case):
    items: list[CaseItem]
    """In order of time."""


class CaseFiles:
    """As one viewer sees them."""

    def __init__(self, store: Store, searcher: Searcher, viewer: Viewer) -> None:
        self._store, self._searcher, self._viewer = store, searcher, viewer

    def open(self, name: str, note: str) -> FullCase:
        case, name, viewer = secrets.token_hex(8), check_name("case", name), self._viewer
        saved = e.CaseSaved(case=case, name=name, note=note, opened_us=now_us(), author=viewer.name, areas=viewer.areas)
        self._store.append([saved])
        return self.get(case)

    def heading(self, case: str) -> Case:
        return _case(self._row(case), len(self._items(case)))

    def change(self, case: str, name: str, note: str | None = None) -> None:
        with self._store.write():
            fields = self._row(case)._asdict() | {"case": case, "name": check_name("case", name)}
            self._store.append([e.CaseSaved.model_validate(fields | ({} if note is None else {"note": note}))])

    def remove(self, case: str) -> None:
        self._store.cases.remove(self._row(case).id)

    def all(self) -> list[Case]:
        """The newest first."""
        with self._store.read():
            rows = sorted(self._store.cases.find(), key=lambda row: -row.opened_us)
            return [_case(row, len(self._items(row.id))) for row in rows if self._viewer.covers(row.areas)]

    def get(self, case: str) -> FullCase:
        row = self._row(case)
        items = [
            CaseItem(
                sighting=self._searcher.sighting(item.id, self._viewer),
                note=item.note,
                author=item.author,
                finding=Finding.model_validate_json(item.finding),
            )
            for item in self._items(case)
        ]
        return FullCase(**dict(_case(row, len(items))), items=items)

    def collect(self, case: str, sighting: str, search: Search, note: str) -> None:
        """Collecting it again only adds to its note. Who found it first, and how, stays on record."""
        store, search = self._store, search.model_copy(update={"cursor": None})
        request = self._searcher.read(search, self._viewer)
        reading = self._searcher.explain(request, search.like)
        matches = self._searcher.sighting(sighting, self._viewer, request.query, request).matches
        with store.write():
            held, row = store.cases.items(self._row(case).id), store.sightings.require(sighting, self._viewer)
            if old := next((item for item in held if item.id == sighting or item.sighting == row.number), None):
                self._add_note(old, note)
                return
            if len(held) >= MOST_ITEMS:
                raise UsageError(f"A case holds at most {MOST_ITEMS} sightings. Open another.")
            models = {"detector": store.feeds.find(id=row.feed)[0].detector}
            models |= {layout.plugin: layout.model for layout in store.sightings.layouts(row.number)}
            finding = Finding(search=search, reading=reading, matches=matches, models=models).model_dump_json()
            store.append(
                [e.Collected(case=case, sighting=sighting, note=note, author=self._viewer.name, finding=finding)]
            )

    def discard(self, case: str, sighting: str) -> None:
        with self._store.write():
            self._row(case)
            pieces = self._store.sightings.pieces(self._store.sightings.require(sighting, self._viewer).number)
            self._store.append(e.Discarded(case=case, sighting=piece.id) for piece in pieces)

    def _add_note(self, item: Record, note: str) -> None:
        signed = note if item.author == self._viewer.name else f"{self._viewer.name}: {note}"
        if note.strip() and not any(f"\n{text}\n" in f"\n{item.note}\n" for text in (note, signed)):
            if len(longer := f"{item.note}\n{signed}".lstrip("\n")) > MOST_NOTE_CHARACTERS:
                raise UsageError(f"A sighting's notes hold {MOST_NOTE_CHARACTERS:,} characters. Use the case's note.")
            piece = self._store.sightings.find(number=item.sighting)[0].id
            self._store.append([e.Collected.model_validate(item._asdict() | {"sighting": piece, "note": longer})])

    def _row(self, case: str) -> Record:
        row = self._store.cases.get(id=case)
        if row is None or not self._viewer.covers(row.areas):
            raise NotFoundError(f"There is no case {case!r}. It may have been removed.")
        return row

    def _items(self, case: str) -> list[Record]:
        return [row for row in self._store.cases.items(case) if self._viewer.sees(row.camera)]


def _case(row: Record, count: int) -> Case:
    return Case(id=row.id, name=row.name, note=row.note, author=row.author, opened=from_us(row.opened_us), count=count)

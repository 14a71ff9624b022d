"""Opens cases and collects sightings in them. A token sees the cases opened for its own areas, or for fewer."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import datetime

from passerby.core.errors import ConflictError, NotFoundError, UsageError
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
NO_SEARCH = Search()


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

    def open(self, name: str, note: str = "") -> FullCase:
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
        self._store.audit.add(self._viewer.name, "case.remove", case)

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

    def held(self, case: str) -> list[str]:
        """The ids of its sightings."""
        return [item.id for item in self._items(self._row(case).id)]

    def collect(self, case: str, sightings: str | Iterable[str], search: Search = NO_SEARCH, note: str = "") -> None:
        """All of them or none. Collecting one again only adds to its note: who found it first, and how, stays."""
        chosen = [sightings] if isinstance(sightings, str) else list(dict.fromkeys(sightings))
        self._row(case)
        _check_room(len(chosen))
        search = search.model_copy(update={"cursor": None})
        request = self._searcher.read(search, self._viewer)
        reading = self._searcher.explain(request, search.like)
        matches = {each: self._searcher.sighting(each, self._viewer, request.query, request).matches for each in chosen}
        with self._store.write():
            for sighting in chosen:
                if old := self._item(case, sighting):
                    self._add_note(old, note)
                    continue
                found = Finding(
                    search=search, reading=reading, matches=matches[sighting], models=self._models(sighting)
                )
                fields = {"note": _checked(note), "author": self._viewer.name, "finding": found.model_dump_json()}
                self._store.append([e.Collected(case=case, sighting=sighting, **fields)])
            _check_room(len(self._store.cases.items(case)))

    def set_note(self, case: str, sighting: str, note: str, was: str | None = None) -> None:
        """`was` is the note as it was last read. If someone has changed it since, nothing is saved."""
        with self._store.write():
            if (item := self._item(case, sighting)) is None:
                raise NotFoundError(f"The sighting {sighting} is not in this case. It may have been taken out.")
            if was is not None and item.note not in (was, note):
                raise ConflictError(
                    f"Someone else has changed this note meanwhile. It is now “{item.note}”. "
                    "Nothing was saved. Save again to replace that."
                )
            self._save_note(item, note)
            self._audit("case.note", case, sighting)

    def discard(self, case: str, sighting: str) -> None:
        """Take it out. `put_back` undoes that."""
        with self._store.write():
            if self._item(case, sighting):
                self._store.append(e.Discarded(case=case, sighting=piece.id) for piece in self._pieces(sighting))
                self._audit("case.take_out", case, sighting)

    def put_back(self, case: str, sighting: str) -> None:
        """With the note, the author and the search that it had when it was taken out."""
        with self._store.write():
            if self._item(case, sighting):
                return
            last = self._store.cases.last_collected(case, [piece.id for piece in self._pieces(sighting)])
            if last is None:
                raise NotFoundError(f"The sighting {sighting} has never been in this case. Add it from a search.")
            self._store.append([last])
            _check_room(len(self._store.cases.items(case)))
            self._audit("case.put_back", case, sighting)

    def _add_note(self, item: Record, note: str) -> None:
        signed = note if item.author == self._viewer.name else f"{self._viewer.name}: {note}"
        if note.strip() and not any(f"\n{text}\n" in f"\n{item.note}\n" for text in (note, signed)):
            self._save_note(item, f"{item.note}\n{signed}".lstrip("\n"))

    def _save_note(self, item: Record, note: str) -> None:
        piece = self._store.sightings.find(number=item.sighting)[0].id
        self._store.append([e.Collected.model_validate(item._asdict() | {"sighting": piece, "note": _checked(note)})])

    def _models(self, sighting: str) -> dict[str, str]:
        row = self._store.sightings.require(sighting, self._viewer)
        described = {layout.plugin: layout.model for layout in self._store.sightings.layouts(row.number)}
        return {"detector": self._store.feeds.find(id=row.feed)[0].detector} | described

    def _audit(self, action: str, case: str, sighting: str) -> None:
        self._store.audit.note(self._viewer.name, action, f"case {case}: {sighting}")

    def _pieces(self, sighting: str) -> Sequence[Record]:
        return self._store.sightings.pieces(self._store.sightings.require(sighting, self._viewer).number)

    def _item(self, case: str, sighting: str) -> Record | None:
        """Any piece of a pass stands for the whole."""
        self._row(case)
        return next(iter(self._store.cases.items(case, [piece.number for piece in self._pieces(sighting)])), None)

    def _row(self, case: str) -> Record:
        row = self._store.cases.get(id=case)
        if row is None or not self._viewer.covers(row.areas):
            raise NotFoundError(f"There is no case {case!r}. It may have been removed.")
        return row

    def _items(self, case: str) -> list[Record]:
        return [row for row in self._store.cases.items(case) if self._viewer.sees(row.camera)]


def _case(row: Record, count: int) -> Case:
    return Case(id=row.id, name=row.name, note=row.note, author=row.author, opened=from_us(row.opened_us), count=count)


def _check_room(count: int) -> None:
    if count > MOST_ITEMS:
        raise UsageError(f"A case holds at most {MOST_ITEMS} sightings. Open another.")


def _checked(note: str) -> str:
    if len(note) > MOST_NOTE_CHARACTERS:
        raise UsageError(f"A sighting's notes hold {MOST_NOTE_CHARACTERS:,} characters. Use the case's note.")
    return note

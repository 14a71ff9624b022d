"""Opens cases and collects sightings in them. A token sees the cases opened for its own areas, or for fewer."""

import secrets
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, func, select

from passerby.core.access.tokens import Token
from passerby.core.errors import NotFoundError, UsageError
from passerby.core.media.footage import read_footage, read_pieces
from passerby.core.public import Public
from passerby.core.search.answer import Match, ReadQuery, Result
from passerby.core.search.engine import Searcher
from passerby.core.search.options import Search
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.packing import from_us
from passerby.core.store.store import Store, now_us
from passerby.core.text.names import check_name

MOST_ITEMS = 500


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
    """As one token sees it, where `allowed` holds that token's cameras."""

    def __init__(self, store: Store, searcher: Searcher, token: Token, allowed: frozenset[str] | None) -> None:
        self._store, self._searcher, self._token, self._allowed = store, searcher, token, allowed

    def open(self, name: str, note: str) -> FullCase:
        case, name, token = secrets.token_hex(8), check_name("case", name), self._token
        saved = e.CaseSaved(case=case, name=name, note=note, opened_us=now_us(), author=token.name, areas=token.areas)
        self._store.append([saved])
        return self.get(case)

    def change(self, case: str, name: str, note: str) -> FullCase:
        with self._store.write() as writer:
            fields = self._row(writer.connection, case)._asdict() | {"name": check_name("case", name), "note": note}
            writer.append([e.CaseSaved.model_validate(fields | {"case": case})])
        return self.get(case)

    def remove(self, case: str) -> None:
        with self._store.write() as writer:
            self._row(writer.connection, case)
            writer.append([e.CaseRemoved(case=case)])

    def all(self) -> list[Case]:
        """The newest first."""
        with self._store.read() as connection:
            rows = connection.execute(select(t.cases).order_by(t.cases.c.opened_us.desc())).all()
            return [_case(row, len(self._items(connection, row.id))) for row in rows if self._token.covers(row.areas)]

    def get(self, case: str) -> FullCase:
        with self._store.read() as connection:
            row, held = self._row(connection, case), self._items(connection, case)
        items = [
            CaseItem(
                sighting=self._searcher.sighting(item.id),
                note=item.note,
                author=item.author,
                finding=Finding.model_validate_json(item.finding),
            )
            for item in held
        ]
        return FullCase(**dict(_case(row, len(items))), items=items)

    def collect(self, case: str, sighting: str, search: Search, note: str) -> None:
        """Collecting it again replaces its note and search."""
        search = search.model_copy(update={"cursor": None})
        reading = self._searcher.reading(search, allowed=self._allowed)
        query = self._searcher.read(search, allowed=self._allowed).query
        matches = self._searcher.sighting(sighting, query, allowed=self._allowed).matches
        with self._store.write() as writer:
            connection = writer.connection
            self._row(connection, case)
            number = read_footage(connection, sighting, self._allowed).number
            others = select(func.count()).where(t.case_items.c.case == case, t.case_items.c.sighting != number)
            if connection.execute(others).scalar_one() >= MOST_ITEMS:
                raise UsageError(f"A case holds at most {MOST_ITEMS} sightings. Open another.")
            finding = Finding(search=search, reading=reading, matches=matches, models=_models(connection, number))
            fields = {"note": note, "author": self._token.name, "finding": finding.model_dump_json()}
            writer.append([e.Collected(case=case, sighting=sighting, **fields)])

    def discard(self, case: str, sighting: str) -> None:
        with self._store.write() as writer:
            self._row(writer.connection, case)
            read_footage(writer.connection, sighting, self._allowed)
            pieces = read_pieces(writer.connection, sighting)
            writer.append(e.Discarded(case=case, sighting=piece.sighting) for piece in pieces)

    def _row(self, connection: Connection, case: str) -> Row[Any]:
        row = connection.execute(select(t.cases).where(t.cases.c.id == case)).first()
        if row is None or not self._token.covers(row.areas):
            raise NotFoundError(f"There is no case {case!r}. It may have been removed.")
        return row

    def _items(self, connection: Connection, case: str) -> list[Row[Any]]:
        """What was collected may since have become a piece of a longer pass, which then stands for it."""
        piece, shown = t.sightings.alias(), t.sightings.c
        held = select(t.case_items, shown.id, shown.camera).where(t.case_items.c.case == case)
        held = held.join_from(t.case_items, piece, piece.c.number == t.case_items.c.sighting)
        held = held.join(t.sightings, shown.number == func.coalesce(piece.c.whole, piece.c.number))
        rows = connection.execute(held.order_by(shown.start_us))
        return [row for row in rows if self._allowed is None or row.camera in self._allowed]


def _case(row: Row[Any], count: int) -> Case:
    return Case(id=row.id, name=row.name, note=row.note, author=row.author, opened=from_us(row.opened_us), count=count)


def _models(connection: Connection, number: int) -> dict[str, str]:
    feed = select(t.sightings.c.feed).where(t.sightings.c.number == number).scalar_subquery()
    detector = connection.execute(select(t.feeds.c.detector).where(t.feeds.c.id == feed)).scalar_one()
    layouts = select(t.descriptions.c.layout).where(t.descriptions.c.sighting == number)
    described = connection.execute(select(t.layouts).where(t.layouts.c.id.in_(layouts)))
    return {"detector": detector} | {row.plugin: row.model for row in described}

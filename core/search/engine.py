"""Answers searches: reads the words, filters, ranks and explains."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from sqlalchemy import select

from passerby.core.config import Camera
from passerby.core.errors import NotFoundError
from passerby.core.query.parser import Parser
from passerby.core.query.place.areas import seen_from
from passerby.core.query.request import MapRegion, Request
from passerby.core.registry import Registry
from passerby.core.sdk import Attribute, Query, Term
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.sdk.schema_rules import is_turned_on
from passerby.core.search.answer import Answer, ReadQuery, Result
from passerby.core.search.candidates import IndexedCandidates, SearchData
from passerby.core.search.coverage import read_coverage
from passerby.core.search.feedback import POOL, description_key, read_marks, rerank
from passerby.core.search.filters import Filters
from passerby.core.search.histogram import Histogram, count
from passerby.core.search.index.table import Index, Table, locate
from passerby.core.search.lessons import Lesson, read_lessons, with_lessons
from passerby.core.search.options import Search, narrow
from passerby.core.search.paging import Cursor, Pages, digest
from passerby.core.search.results import Ranking, read_query, read_results
from passerby.core.search.shortlist import ByRanker, Order, shortlist
from passerby.core.search.similar import Likeness, clothing_terms
from passerby.core.search.vectors import Vectors
from passerby.core.store import tables
from passerby.core.store.events import Marked
from passerby.core.store.feeds import camera_names
from passerby.core.store.store import Store

__all__ = ["Search", "Searcher"]

ANYONE = Query()


class Searcher:
    """Threads may share it. Wherever `allowed` names cameras, the others are treated as if they did not exist."""

    def __init__(self, store: Store, registry: Registry, cameras: Callable[[], Mapping[str, Camera]]) -> None:
        self._store = store
        self._registry = registry
        self._configured = cameras
        self._zone = registry.config.timezone
        columns = [column for attribute in registry.attributes.values() for column in attribute.columns]
        self._index = Index(store, list(registry.active_describers), columns)
        self._catalogue = SearchData(registry.attributes, self._index, Vectors(store, registry.active_describers))
        self._filters = Filters(store, self._index, self._zone)
        self._pages = Pages()
        self._lessons: list[Lesson] | None = None
        self._learning = threading.Lock()
        self._follow_lessons()

    @property
    def parser(self) -> Parser:
        self._follow_lessons()
        return self._parser

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        """All that can be searched for: the plugins' attributes, and those taught until now by any process."""
        self._follow_lessons()
        return self._catalogue.attributes

    def prepare(self) -> Iterator[None]:
        """Bring the snapshot up to date and load the index, in small steps. Searches do what they need of it anyway."""
        yield from self._index.prepare()
        yield from self._catalogue.vectors.prepare()

    def cameras(self, allowed: Collection[str] | None = None) -> dict[str, Camera]:
        """The configured cameras and those that were only indexed."""
        with self._store.read() as connection:
            indexed = camera_names(connection)
        every = dict.fromkeys(indexed, Camera()) | dict(self._configured())
        return {name: camera for name, camera in every.items() if allowed is None or name in allowed}

    def read(self, search: Search, now: datetime | None = None, *, allowed: Collection[str] | None = None) -> Request:
        """Who, when and where the words and options ask for."""
        return self._read(search, now or datetime.now(UTC), self.cameras(allowed), allowed)

    def search(self, search: Search, *, allowed: Collection[str] | None = None) -> Answer:
        now, cameras, ranker = datetime.now(UTC), self.cameras(allowed), search.ranker or self._registry.ranker
        request = self._read(search, now, cameras, allowed)
        table = self._index.current()
        name = digest(search.model_dump_json(exclude={"limit", "cursor"}).encode())
        if search.cursor:
            cursor = Cursor.decode(search.cursor, name)
            request = replace(request, since=cursor.since, until=cursor.until)
        else:
            cursor = Cursor(search=name, newest=0, since=request.since, until=request.until)

        rows = self._rows(request, table, cameras, allowed)
        if search.cursor:
            rows = rows[: np.searchsorted(rows, np.searchsorted(table.number, cursor.newest, side="right"))]
        elif len(rows):
            cursor = cursor.model_copy(update={"newest": int(table.number[rows[-1]])})

        depth = cursor.count + search.limit + 1
        ranking, likely, marks = self._ranked(search, request, table, rows, depth, now, cameras, allowed)
        places, following = self._pages.turn(cursor, ranking.scores, ranking.candidates, search.limit)
        with self._store.read() as connection:
            return Answer(
                query=read_query(request, search.like, self._zone, self._say),
                ranker=ranker,
                total=len(rows),
                likely=int(np.count_nonzero(likely)),
                next=following.encode() if following else None,
                coverage=read_coverage(connection, request, _searched(request, cameras), self._zone, now),
                results=read_results(connection, ranking, places, marks, self._say),
            )

    def reading(self, search: Search, *, allowed: Collection[str] | None = None) -> ReadQuery:
        """The `query` that the search would answer with."""
        return read_query(self.read(search, allowed=allowed), search.like, self._zone, self._say)

    def histogram(self, search: Search, *, allowed: Collection[str] | None = None) -> Histogram:
        now, cameras = datetime.now(UTC), self.cameras(allowed)
        request, table = self._read(search, now, cameras, allowed), self._index.current()
        rows = self._rows(request, table, cameras, allowed)
        _, likely, _ = self._ranked(search, request, table, rows, 1, now, cameras, allowed)
        with self._store.read() as connection:
            coverage = read_coverage(connection, request, _searched(request, cameras), self._zone, now)
        return count(table.start_us[rows], likely, request, coverage, self._zone)

    def mark(
        self, search: Search, sighting_id: str, right: bool | None, *, allowed: Collection[str] | None = None
    ) -> None:
        """Say that a sighting is right or wrong for a description, or with None take that back."""
        said = self._describe(search, datetime.now(UTC), self.cameras(allowed), allowed is not None).query
        self._row(sighting_id, allowed)
        self._store.append([Marked(sighting=sighting_id, search=description_key(said, search.like), right=right)])

    def sighting(self, sighting_id: str, query: Query = ANYONE, *, allowed: Collection[str] | None = None) -> Result:
        result = self._result(query, *self._row(sighting_id, allowed))
        if result is None:
            raise _no_sighting(sighting_id)
        return result

    def judge(self, request: Request, sighting_id: str) -> Result | None:
        """How one sighting fits a request. None if it lies outside the time or place, or has no view or is gone."""
        try:
            table, rows = self._row(sighting_id, None)
        except NotFoundError:
            return None
        inside = self._filters.rows(request, table, self._configured(), only=int(rows[0]))
        return self._result(request.query, table, rows) if len(inside) else None

    def rank_all(self, request: Request) -> Ranking:
        """All inside the time and place, as a watch judges them."""
        table = self._index.current()
        rows = self._filters.rows(request, table, self._configured())
        return self._rank(request.query, IndexedCandidates(self._catalogue, table, rows))

    def results(self, ranking: Ranking, places: Numbers) -> list[Result]:
        with self._store.read() as connection:
            return read_results(connection, ranking, places, {}, self._say)

    def _follow_lessons(self) -> None:
        with self._learning, self._store.read() as connection:
            if (lessons := read_lessons(connection)) != self._lessons:
                taught = with_lessons(self._registry.attributes, lessons).items()
                on = {name: each for name, each in taught if is_turned_on(each, self._registry.config)}
                self._catalogue = replace(self._catalogue, attributes=on)
                self._parser = Parser(self._catalogue.attributes, self._registry.config)
                self._say, self._lessons = lru_cache(1024)(self._parser.say), lessons

    def _read(
        self, search: Search, now: datetime, cameras: Mapping[str, Camera], allowed: Collection[str] | None
    ) -> Request:
        limited = allowed is not None
        config = seen_from(self._registry.config, cameras, limited)
        request = narrow(self._describe(search, now, cameras, limited), search, cameras, config, now)
        if allowed is not None:
            request = replace(request, regions=(*request.regions, MapRegion(tuple(cameras))))
        if not search.like:
            return request
        # What the user says of an attribute overrules what the example shows.
        said = {term.attribute for term in request.query.terms}
        worn = [term for term in clothing_terms(self._one(search.like, allowed)) if term.attribute not in said]
        return replace(request, query=self._extend(request.query, worn))

    def _describe(self, search: Search, now: datetime, cameras: Mapping[str, Camera], limited: bool) -> Request:
        request = self.parser.parse(search.q, now, cameras, limited=limited)
        self._parser.check(Query(tuple(search.terms)))
        return replace(request, query=self._extend(request.query, search.terms))

    def _extend(self, query: Query, terms: list[Term]) -> Query:
        """Add terms, whose groups are their own."""
        first = 1 + max((member.group or 0 for clause in query.clauses for member in clause), default=0)
        groups = dict.fromkeys(term.group for term in terms if term.group is not None)
        taken = any(member.group in groups for clause in query.clauses for member in clause)
        numbers = {group: number for number, group in enumerate(groups, first)} if taken else {}
        added = [replace(term, group=numbers[term.group]) if term.group in numbers else term for term in terms]
        sentence = ", ".join(filter(None, [query.sentence, *map(self._say, added)]))
        return Query(tuple(dict.fromkeys([*query.terms, *added])), query.phrases, sentence)

    def _rows(
        self, request: Request, table: Table, cameras: Mapping[str, Camera], allowed: Collection[str] | None
    ) -> Numbers:
        chosen = request.cameras if request.cameras is not None or allowed is None else tuple(cameras)
        return self._filters.rows(replace(request, cameras=chosen), table, cameras)

    def _ranked(
        self,
        search: Search,
        request: Request,
        table: Table,
        rows: Numbers,
        depth: int,
        now: datetime,
        cameras: Mapping[str, Camera],
        allowed: Collection[str] | None,
    ) -> tuple[Ranking, Mask, dict[int, bool]]:
        """A ranking that holds the best `depth`, which of all rows are likely, and the marks that moved both."""
        query, name = request.query, search.ranker or self._registry.ranker
        order: Order = ByRanker(self._registry.rankers[name], name, query)
        said = query
        everyone = IndexedCandidates(self._catalogue, table, rows, may_estimate=True)
        if search.like:
            said = self._describe(search, now, cameras, allowed is not None).query
            order = Likeness(self._one(search.like, allowed), said, everyone)
        with self._store.read() as connection:
            marks = read_marks(connection, description_key(said, search.like))
        marked = locate(table.number, list(marks))
        if allowed is not None:
            marked = marked[self._index.on_cameras(table.camera[marked], list(cameras))]

        depth += POOL + len(marked) if len(marked) else 0
        places, ranking = shortlist(everyone, query, order, depth, locate(rows, marked))
        if len(marked) and len(rows):
            ranking = rerank(ranking, IndexedCandidates(self._catalogue, table, marked), marks)
        likely = everyone.likely(query)
        likely[places] = ranking.likely
        return ranking, likely, marks

    def _rank(self, query: Query, candidates: IndexedCandidates) -> Ranking:
        name = self._registry.rankers.name_for("default")
        order = ByRanker(self._registry.rankers[name], name, query)
        return Ranking(query, candidates, order.score(candidates), candidates.likely(query))

    def _result(self, query: Query, table: Table, rows: Numbers) -> Result | None:
        ranking = self._rank(query, IndexedCandidates(self._catalogue, table, rows))
        with self._store.read() as connection:
            marks = read_marks(connection, description_key(query, None))
            return next(iter(read_results(connection, ranking, np.arange(1), marks, self._say)), None)

    def _one(self, sighting_id: str, allowed: Collection[str] | None) -> IndexedCandidates:
        return IndexedCandidates(self._catalogue, *self._row(sighting_id, allowed))

    def _row(self, sighting_id: str, allowed: Collection[str] | None) -> tuple[Table, Numbers]:
        sighting = tables.sightings.c
        with self._store.read() as connection:
            found = connection.execute(select(sighting.number, sighting.camera).where(sighting.id == sighting_id)).all()
        table = self._index.current()
        rows = locate(table.number, [number for number, camera in found if allowed is None or camera in allowed])
        if not table.present[rows].any():
            raise _no_sighting(sighting_id)
        return table, rows


def _searched(request: Request, cameras: Mapping[str, Camera]) -> dict[str, Camera]:
    return {
        name: camera
        for name, camera in cameras.items()
        if (request.cameras is None or name in request.cameras)
        and (not request.zones or camera.zones.keys() & request.zones)
    }


def _no_sighting(sighting_id: str) -> NotFoundError:
    return NotFoundError(f"There is no sighting {sighting_id!r}. It may have been erased; search again.")

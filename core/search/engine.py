"""Answers searches: reads the words, filters, ranks and explains."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

import numpy as np

from passerby.core.config import Camera
from passerby.core.errors import UsageError
from passerby.core.query.movement.saying import say_movement
from passerby.core.query.parser import Parser
from passerby.core.query.place.areas import seen_from
from passerby.core.query.request import Request
from passerby.core.registry import Registry
from passerby.core.sdk import Attribute, Query
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.answer import Answer, Coverage, ReadQuery, Result
from passerby.core.search.coverage import SearchedTime, in_recordings, read_coverage, searched_time, summarise
from passerby.core.search.deadline import Deadline
from passerby.core.search.filters import Filters
from passerby.core.search.follow.folding import fold
from passerby.core.search.follow.footfall import Footfall
from passerby.core.search.histogram import Histogram, make_histogram
from passerby.core.search.index.index import Index
from passerby.core.search.index.table import Table, locate
from passerby.core.search.index.vectors import Vectors
from passerby.core.search.language import Language
from passerby.core.search.lessons import read_lessons
from passerby.core.search.movement.evidence import read_evidence
from passerby.core.search.movement.narrowing import (
    Narrowed,
    SeenFirst,
    is_described,
    narrow_by_movement,
    sampling_stride,
)
from passerby.core.search.movement.verdicts import PathVerdicts
from passerby.core.search.options import MOST_FOLDED, Search, narrow, renew
from passerby.core.search.paging import Cursor, Pages, best, digest
from passerby.core.search.ranking.candidates import MOST_COMPARED, IndexedCandidates, SearchData
from passerby.core.search.ranking.crowding import REORDERED, Crowd
from passerby.core.search.ranking.examples import IN_A_BOX, DrawnBoxes, Outfit
from passerby.core.search.ranking.feedback import POOL, description_key, rerank
from passerby.core.search.ranking.likely import Criteria
from passerby.core.search.ranking.shortlist import ByRanker, shortlist
from passerby.core.search.ranking.similar import Likeness, clothing_terms
from passerby.core.search.reports.description import FullDescription, describe
from passerby.core.search.reports.matched import Matched
from passerby.core.search.results import Ranking, read_obstacle, read_query, read_results
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.events import Marked
from passerby.core.store.queries.sightings import no_sighting
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

__all__ = ["Search", "Searcher"]
T = TypeVar("T")
ANYONE, ANYHOW = Query(), Request()
SLOWEST_RANKED_PER_S = 20_000
RESULTS_AT_ONCE = 1000
OTHER_MODEL = "Sightings that another model described could not be compared. Run `passerby describe` to include them."
ONLY_LIKELY = "In order of time, only likely matches are listed. Order by score to see the other {:,} too."
ESTIMATED = (
    f"With over {MOST_COMPARED:,} sightings, only the most promising pictures were compared exactly. A match can be "
    "missed, and the number of likely ones is an estimate. Narrow the time or place for an exact answer."
)


@dataclass(frozen=True)
class _Asked:
    search: Search
    viewer: Viewer
    now: datetime
    cameras: Mapping[str, Camera]
    said: Query
    """The description, less what `like` adds to it."""
    request: Request


def _marks_key(query: Query, like: str | None, moving: Request) -> str:
    """Someone who is wrong for "red jacket, running" may be right for "red jacket"."""
    return "; ".join([description_key(query, like), *sorted(map(say_movement, moving.required))])


class Searcher:
    """Threads may share it."""

    def __init__(self, store: Store, registry: Registry, cameras: Callable[[], Mapping[str, Camera]]) -> None:
        self.configured = cameras
        self._store, self._registry, self._zone = store, registry, registry.config.timezone
        self._index, self._vectors = Index(store, registry), Vectors(store, registry)
        self._watch_vectors, self._paths = Vectors(store, registry), PathVerdicts(store, self._index.camera_names)
        self.boxes, self._crowd = DrawnBoxes(), Crowd(self._vectors)
        self._deadlines = dict[str, Deadline]()
        self._filters, self._pages = Filters(store, self._index, registry.config), Pages()
        self._language, self._learning = Language(registry, read_lessons(store), self._vectors), threading.Lock()

    @property
    def parser(self) -> Parser:
        return self._follow_lessons().parser

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        """All that can be searched for: the plugins' attributes, and those taught until now by any process."""
        return self._follow_lessons().data.attributes

    def prepare(self) -> Iterator[None]:
        """Bring the snapshot up to date and load the index, in small steps. Searches do what they need of it anyway."""
        yield from self._index.prepare()
        yield from self._paths.prepare()
        yield from self._vectors.prepare()

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """Meanwhile, searches fail at their next text to encode."""
        self._vectors.is_closed = True
        try:
            yield
        finally:
            self._vectors.is_closed = False

    def cameras(self, viewer: Viewer) -> dict[str, Camera]:
        """The configured cameras and those that were only indexed."""
        every = dict.fromkeys(self._store.feeds.cameras(), Camera()) | dict(self.configured())
        return {name: camera for name, camera in every.items() if viewer.sees(name)}

    def read(self, search: Search, viewer: Viewer, now: datetime | None = None) -> Request:
        """Who, when and where the words and options ask for."""
        return self._ask(search, viewer, now).request

    def renew(self, request: Request, viewer: Viewer) -> Request:
        """One that was read earlier, for the site as it is now. It raises if anything that it names is gone."""
        self.parser.check(replace(request.query, sentence=""))
        for phrase in request.query.phrases:
            self._vectors.text_encoder(phrase.text)
        cameras = self.cameras(viewer)
        request = renew(request, cameras, self._registry.config)
        return replace(request, cameras=tuple(cameras)) if viewer.is_limited and not request.regions else request

    def explain(self, request: Request, like: str | None) -> ReadQuery:
        return read_query(request, like, self._zone, self._language.say)

    def search(self, search: Search, viewer: Viewer) -> Answer:
        if search.fold and search.limit > MOST_FOLDED:
            raise UsageError(
                f"At most {MOST_FOLDED} results can be folded at once. Lower the limit, and ask for pages."
            )
        asked, table = self._ask(search, viewer), self._index.current()
        name, request = digest(search.model_dump_json(exclude={"limit", "cursor"}).encode()), asked.request
        if search.cursor:
            cursor = Cursor.decode(search.cursor, name)
            request = replace(request, since=cursor.since, until=cursor.until)
        else:
            cursor = Cursor(search=name, newest=0, since=request.since, until=request.until)
        rows = self._rows(replace(asked, request=request), table)
        if search.cursor:
            rows = rows[: np.searchsorted(rows, np.searchsorted(table.number, cursor.newest, side="right"))]
        elif len(rows):
            cursor = cursor.model_copy(update={"newest": int(table.number[rows[-1]])})
        moved = self._moving(asked, table, rows, depth := cursor.count + search.limit + 1)
        rows, request = moved.rows, moved.with_pictures(request)
        everyone = IndexedCandidates(self._language.data, table, rows, may_estimate=True)
        ranking, likely, marks = self._ranked(replace(asked, request=request), table, everyone, depth, moved)
        count_likely = int(np.count_nonzero(likely))
        obstacle = (
            read_obstacle(ranking.criteria, everyone, self._language.say) if len(rows) and not count_likely else None
        )
        obstacle = obstacle or (None if count_likely else moved.obstacle(request))
        notes = self._notes(everyone, moved, request)
        if search.order == "time":
            notes += [ONLY_LIKELY.format(len(rows) - count_likely)] * (count_likely < len(rows))
            listed = everyone.subset(np.flatnonzero(likely))
            page, following = self._pages.turn(cursor, listed.start_us(slice(None)), listed, search.limit)
            shown = listed.subset(np.sort(page), exact=True)
            ranking, _, _ = self._ranked(replace(asked, request=request), table, shown, search.limit, moved)
            places = locate(ranking.candidates.numbers, listed.numbers[page])
        else:
            places, following = self._pages.turn(cursor, ranking.scores, ranking.candidates, search.limit)
        results = self._results(ranking, places, marks, request)
        if search.fold and results:
            since, until = min(x.start for x in results), max(x.end for x in results) + timedelta(seconds=1)
            span = Request(since=since, until=until)
            results = fold(self._store, self.footfall(span, viewer), ranking.candidates.numbers[places], results)
        return Answer(
            query=self.explain(replace(request, notes=(*request.notes, *notes)), search.like),
            ranker=search.ranker or self._registry.ranker,
            total=len(rows),
            likely=count_likely,
            obstacle=obstacle,
            exact=not (everyone.is_estimated or moved.unread),
            next=following.encode() if following else None,
            coverage=list(map(summarise, self._searched(asked, request))),
            results=results,
        )

    def histogram(self, search: Search, viewer: Viewer) -> Histogram:
        return make_histogram(self.matching(search, viewer, may_sample=True), self._zone)

    def matching(self, search: Search, viewer: Viewer, *, may_sample: bool = False) -> Matched:
        """For counting. With `may_sample`, a sample stands for paths that are too many to read."""
        asked, table = self._ask(search, viewer), self._index.current()
        rows, is_sampled = self._rows(asked, table), may_sample and asked.request.required
        stride = sampling_stride(self._paths.screen(asked.request, asked.cameras, table, rows)[1]) if is_sampled else 1
        moved = self._moving(asked, table, rows[::stride], len(rows))
        rows, request = moved.rows, moved.with_pictures(asked.request)
        everyone = IndexedCandidates(self._language.data, table, rows, may_estimate=True)
        _, likely, _ = self._ranked(replace(asked, request=request), table, everyone, 1, moved)
        return Matched(
            replace(request, notes=(*request.notes, *self._notes(everyone, moved, request))),
            self._searched(asked, request),
            start_us=table.start_us[rows],
            end_us=table.end_us[rows],
            likely=likely,
            camera=table.camera[rows],
            camera_names=self._index.camera_names(),
            weight=stride,
            is_exact=not (everyone.is_estimated or moved.unread) and stride == 1,
        )

    def each(
        self, search: Search, viewer: Viewer, *, only_likely: bool = False
    ) -> Iterator[tuple[list[Result], IndexedCandidates]]:
        """All of a search's results in order of time, a few at once. None is estimated, and memory stays constant."""
        asked = self._ask(search, viewer)
        for table in self._tables(asked):
            rows = self._rows(asked, table)
            moved = self._moving(asked, table, rows, len(rows))
            request, everyone = (
                moved.with_pictures(asked.request),
                IndexedCandidates(self._language.data, table, moved.rows),
            )
            ranking, _, marks = self._ranked(replace(asked, request=request), table, everyone, len(rows) + 1, moved)
            places = np.argsort(ranking.candidates.start_us(slice(None)), kind="stable")
            places = places[ranking.likely[places]] if only_likely else places
            for some in np.array_split(places, len(places) // RESULTS_AT_ONCE + 1):
                with self._store.read(SCAN_DEADLINE_S):
                    results, sightings = self._results(ranking, some, marks, request), ranking.candidates.subset(some)
                    if len(results) < len(some):  # Some were erased meanwhile.
                        left = list(self._store.sightings.passes(sightings.numbers))
                        sightings = sightings.subset(np.flatnonzero(np.isin(sightings.numbers, left)))
                yield results, sightings

    def description(self, sighting: str, viewer: Viewer) -> FullDescription:
        return describe(self._one(sighting, viewer))[0]

    def footfall(self, request: Request, viewer: Viewer) -> Footfall:
        """All whom the viewer may see inside the time and place."""
        table, cameras = self._index.current(), self.cameras(viewer)
        rows = self._filters.rows(request, table, cameras, viewer)
        everyone = IndexedCandidates(self._language.data, table, rows, may_estimate=True)
        settings = [cameras.get(name) or Camera() for name in self._index.camera_names()]
        return Footfall(everyone, table.start_us[rows], table.end_us[rows], table.camera[rows], settings)

    def coverage(self, request: Request, viewer: Viewer) -> list[Coverage]:
        return read_coverage(self._store, request, self.cameras(viewer), self._zone, datetime.now(UTC))

    def mark(self, search: Search, sighting: str, right: bool | None, viewer: Viewer) -> None:
        """Say that a sighting is right or wrong for a description, or with None take that back."""
        asked = self._ask(search, viewer)
        key = _marks_key(asked.said, search.like, asked.request)
        self._one(sighting, viewer)
        self._store.append([Marked(sighting=sighting, search=key, right=right)])

    def sighting(self, sighting: str, viewer: Viewer, query: Query = ANYONE, moving: Request = ANYHOW) -> Result:
        for result in self.results(self._rank(query, self._one(sighting, viewer)), np.arange(1), moving):
            return result
        raise no_sighting(sighting)

    def judge(self, query: Query, numbers: Numbers, example: int | None = None) -> Ranking:
        """For watches. It waits neither for the index nor for other searches' texts."""
        return self._rank(query, self._apart(numbers), example)

    def rank_all(self, request: Request, viewer: Viewer, example: int | None = None) -> Ranking:
        """All inside the time and place who may fit, as a watch judges them. It reads no path."""
        table, cameras = self._index.current(), self.cameras(viewer)
        rows = self._filters.rows(request, table, cameras, viewer)
        everyone = IndexedCandidates(
            self._language.data, table, rows[self._paths.screen(request, cameras, table, rows)[0] != 0]
        )
        return self._rank(
            request.query, everyone.subset(Criteria(request.query, everyone).plausible(everyone)), example
        )

    def results(self, ranking: Ranking, places: Numbers, moving: Request = ANYHOW) -> list[Result]:
        """With the evidence for the movement that `moving` asks for."""
        return self._results(ranking, places, self._marks(ranking.criteria.query, None, moving), moving)

    def _rows(self, asked: _Asked, table: Table) -> Numbers:
        rows = self._filters.rows(asked.request, table, asked.cameras, asked.viewer)
        if ids := asked.search.recording:
            recordings = self._store.recordings
            return rows[np.isin(table.number[rows], recordings.sightings(recordings.named(ids, asked.viewer)))]
        return rows

    def _notes(self, ranked: IndexedCandidates, moved: Narrowed, request: Request) -> list[str]:
        """Why a match may have been missed."""
        is_uncompared = ranked.lacks_vectors and self._store.bulk.other_layouts(self._vectors.encoder)
        return [ESTIMATED] * ranked.is_estimated + moved.notes(request) + [OTHER_MODEL] * bool(is_uncompared)

    def _searched(self, asked: _Asked, request: Request) -> list[SearchedTime]:
        request, feeds = in_recordings(self._store, request, asked.search.recording, asked.viewer)
        return list(searched_time(self._store, request, asked.cameras, self._zone, asked.now, feeds))

    def _tables(self, asked: _Asked) -> Iterator[Table]:
        """In order of time. A large store's index stays unloaded, so its values count as common as their base rates."""
        if self._store.bulk.count() <= MOST_COMPARED:
            yield self._index.current()
            return
        request = asked.request
        # A file may lie in an area that its camera does not.
        is_by_name = request.cameras is not None and not any(each.areas or each.shapes for each in request.regions)
        cameras = [name for name in asked.cameras if not is_by_name or name in (request.cameras or ())]
        for numbers in self._store.sightings.in_order(cameras, request.since, request.until, MOST_COMPARED):
            yield self._index.apart(numbers, self._follow_lessons().lessons)

    def _results(self, ranking: Ranking, places: Numbers, marks: Mapping[int, bool], moving: Request) -> list[Result]:
        cameras = self.configured() if moving.movement else {}
        moved = read_evidence(self._store, ranking.candidates.numbers[places], moving, cameras)
        return read_results(self._store, ranking, places, marks, self._language.say, moved)

    def _moving(self, asked: _Asked, table: Table, rows: Numbers, wanted: int) -> Narrowed:
        def first(among: Numbers, depth: int) -> Numbers:
            everyone = IndexedCandidates(self._language.data, table, among, may_estimate=True)
            order = self._order_of(asked, everyone)

            def rank() -> Numbers:
                places = np.arange(len(everyone))[order.contenders(everyone, depth)]
                some = everyone.subset(places)
                return places[best(order.score(some), depth, some.start_us)]

            return self._in_time(order, everyone, rank)

        screened = partial(self._paths.screen, asked.request, asked.cameras, table)
        verdicts = partial(self._paths.follow, asked.request, asked.cameras)
        return narrow_by_movement(table, rows, asked.request, screened, verdicts, first, wanted)

    def _follow_lessons(self) -> Language:
        with self._learning:
            if (lessons := read_lessons(self._store)) != self._language.lessons:
                self._language = Language(self._registry, lessons, self._vectors)
            return self._language

    def _ask(self, search: Search, viewer: Viewer, now: datetime | None = None) -> _Asked:
        now, cameras, language = now or datetime.now(UTC), self.cameras(viewer), self._follow_lessons()
        request = language.parser.parse(search.q, now, cameras, limited=viewer.is_limited)
        language.parser.check(Query(tuple(search.terms)))
        said = query = language.extend(request.query, search.terms)
        request = narrow(request, search, cameras, seen_from(self._registry.config, cameras, viewer.is_limited), now)
        if search.like:
            # What the user says of an attribute overrules what the example shows.
            named, worn = {term.attribute for term in said.terms}, clothing_terms(self._example(search.like, viewer))
            query = language.extend(said, [term for term in worn if term.attribute not in named])
        return _Asked(search, viewer, now, cameras, said, replace(request, query=query))

    def _ranked(
        self, asked: _Asked, table: Table, everyone: IndexedCandidates, depth: int, moved: Narrowed
    ) -> tuple[Ranking, Mask, dict[int, bool]]:
        """A ranking that holds the best `depth`, which of all are likely, and the marks that moved both."""
        order, marks = self._order_of(asked, everyone), self._marks(asked.said, asked.search.like, asked.request)
        is_mixed = len(moved.unseen) and not (moved.is_blind and is_described(order.criteria))
        marked = locate(table.number, sorted(marks))
        if asked.viewer.is_limited:
            marked = marked[self._index.on_cameras(table.camera[marked], list(asked.cameras))]
        likeness = order if isinstance(order, Likeness) and depth > 1 and not is_mixed else None
        depth = max(depth, REORDERED if likeness else 0) + (POOL + len(marked) if len(marked) else 0)
        rank = partial(
            shortlist,
            everyone,
            SeenFirst(order, moved.unseen) if is_mixed else order,
            depth,
            locate(everyone.rows, marked),
        )
        places, ranking = self._in_time(order, everyone, rank)
        ranking = self._crowd.reorder(ranking, likeness, table) if likeness else ranking
        likely = order.criteria.likely(everyone)
        if is_mixed and not is_described(order.criteria):
            likely[locate(everyone.numbers, moved.unseen)] = False
            ranking = replace(ranking, likely=likely[places])
        if len(marked) and len(everyone):
            ranking = rerank(ranking, IndexedCandidates(self._language.data, table, marked), marks)
        likely[places] = ranking.likely
        return ranking, likely, marks

    def _rank(self, query: Query, candidates: IndexedCandidates, example: int | None = None) -> Ranking:
        worn = None if example is None else self._apart(np.array([example]))
        if worn is not None and not len(worn):
            raise UsageError("The sighting that it takes for an example is gone.")
        order = self._order(
            query, candidates, Outfit.of(worn) if worn else None, self._registry.rankers.name_for("default")
        )
        scores = self._in_time(order, candidates, partial(order.score, candidates))
        return Ranking(order.criteria, candidates, scores, order.criteria.likely(candidates))

    def _order_of(self, asked: _Asked, candidates: IndexedCandidates) -> ByRanker | Likeness:
        example = self._example(like, asked.viewer) if (like := asked.search.like) else None
        return self._order(asked.request.query, candidates, example, asked.search.ranker or self._registry.ranker)

    def _order(
        self, query: Query, candidates: IndexedCandidates, example: Outfit | None, ranker: str
    ) -> ByRanker | Likeness:
        by_ranker = ByRanker(self._registry.rankers[ranker], ranker, Criteria(query, candidates))
        return by_ranker if example is None else Likeness(example, query)

    def _in_time(self, order: ByRanker | Likeness, candidates: IndexedCandidates, rank: Callable[[], T]) -> T:
        """Encoding words is not the ranker's work, and the text encoder has a deadline of its own."""
        if isinstance(order, Likeness):
            return rank()
        vectors = candidates.data.vectors
        if len(candidates):
            candidates.encode(order.query)
        deadline = self._deadlines.setdefault(order.name, Deadline(f"ranker {order.name}"))
        return deadline.call(
            rank,
            len(candidates) * (1 + len(order.query.phrases)) / SLOWEST_RANKED_PER_S,
            lambda: vectors.is_busy() or self._index.is_loading(),
        )

    def _apart(self, numbers: Numbers) -> IndexedCandidates:
        table = self._index.apart(numbers, self._follow_lessons().lessons)
        data = SearchData(self._language.data.attributes, self._watch_vectors)
        return IndexedCandidates(data, table, np.flatnonzero(table.present))

    def _marks(self, query: Query, like: str | None, moving: Request) -> dict[int, bool]:
        return {row.sighting: row.right for row in self._store.marks.find(search=_marks_key(query, like, moving))}

    def _example(self, like: str, viewer: Viewer) -> Outfit:
        """A box is for those who may see the sighting on whose footage it was drawn, and goes with it."""
        sighting, is_box, _ = like.partition(IN_A_BOX)
        one = self._one(sighting, viewer)
        return self.boxes.example(like, self._language.data) if is_box else Outfit.of(one)

    def _one(self, sighting: str, viewer: Viewer) -> IndexedCandidates:
        number, table = self._store.sightings.require(sighting, viewer).number, self._index.current()
        rows = locate(table.number, [number])
        if not table.present[rows].any():
            raise no_sighting(sighting)
        return IndexedCandidates(self._language.data, table, rows)

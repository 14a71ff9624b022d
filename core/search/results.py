"""Puts ranked sightings, and the reading of their query, into the form that users get."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.query.request import Request
from passerby.core.sdk import Floats, Phrase, Query, Term
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.answer import FREE_TEXT, Match, ReadPhrase, ReadQuery, ReadTerm, ReadWeekly, Result
from passerby.core.search.ranking.candidates import IndexedCandidates
from passerby.core.store.packing import from_us
from passerby.core.store.store import Store


@dataclass(frozen=True)
class Ranking:
    query: Query
    candidates: IndexedCandidates
    scores: Floats
    likely: Mask


def read_query(request: Request, like: str | None, zone: ZoneInfo, say: Callable[[Term], str]) -> ReadQuery:
    query, weekly = request.query, request.weekly
    return ReadQuery(
        terms=[_read(term, say) for term in query.terms],
        text=", ".join(_read(phrase, say).words for phrase in query.phrases) or None,
        phrases=[ReadPhrase(text=phrase.text, negated=phrase.negated, group=phrase.group) for phrase in query.phrases],
        like=like,
        cameras=None if request.cameras is None else list(request.cameras),
        zones=list(request.zones),
        since=request.since and request.since.astimezone(UTC),
        until=request.until and request.until.astimezone(UTC),
        weekly=ReadWeekly(weekdays=sorted(weekly.weekdays), start=weekly.start, end=weekly.end) if weekly else None,
        timezone=str(zone),
        notes=list(request.notes),
        words=request.words,
    )


def _read(member: Term | Phrase, say: Callable[[Term], str]) -> ReadTerm:
    if isinstance(member, Term):
        return ReadTerm(**vars(member), words=say(member))
    words = f"not {member.text}" if member.negated else member.text
    return ReadTerm(
        attribute=FREE_TEXT, value=member.text, negated=member.negated, shade=None, group=member.group, words=words
    )


def read_results(
    store: Store, ranking: Ranking, places: Numbers, marks: Mapping[int, bool], say: Callable[[Term], str]
) -> list[Result]:
    """The candidates at these places, in this order, less any that were erased a moment ago."""
    ascending = np.sort(places)
    shown = ranking.candidates.subset(ascending)
    members: tuple[Term | Phrase, ...] = (*ranking.query.terms, *ranking.query.phrases)
    evidence = [_matches(_read(member, say), shown.observed(member)) for member in members]

    rows = store.sightings.passes(shown.numbers)
    return [
        Result(
            id=row.id,
            camera=row.camera,
            start=from_us(row.first_us),
            end=from_us(row.last_us),
            start_is_guess=row.start_is_guess,
            score=float(f"{ranking.scores[place]:.6g}"),
            likely=bool(ranking.likely[place]),
            source=row.location,
            page=row.page,
            location=None if row.latitude is None else (row.latitude, row.longitude),
            offset=row.view_offset_us / 1e6,
            box=tuple(round(edge) for edge in row.view_box),
            thumbnail=f"/api/sightings/{row.id}/thumbnail",
            clip_url=row.clip_url,
            matches=[matches[at] for matches in evidence],
            mark=marks.get(row.number),
        )
        for place, at in zip(places, np.searchsorted(ascending, places), strict=True)
        if (row := rows.get(int(shown.numbers[at])))
    ]


def _matches(term: ReadTerm, probabilities: Floats) -> list[Match]:
    """Probabilities are stored as bytes, so a long page shares a few matches."""
    distinct, which = np.unique(probabilities, return_inverse=True)
    fields = term.model_dump()
    matches = [Match(**fields, probability=None if np.isnan(p) else round(p, 4)) for p in distinct.tolist()]
    return [matches[index] for index in which.tolist()]

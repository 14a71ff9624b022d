"""Puts ranked sightings, and the reading of their query, into the form that users get."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC
from itertools import compress
from statistics import NormalDist
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.query.movement.saying import say_movement
from passerby.core.query.request import Request
from passerby.core.sdk import Floats, Phrase, Term
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.answer import (
    FREE_TEXT,
    Match,
    Obstacle,
    ReadMovement,
    ReadPhrase,
    ReadQuery,
    ReadTerm,
    ReadWeekly,
    Result,
)
from passerby.core.search.movement.evidence import with_evidence
from passerby.core.search.ranking.candidates import SAMPLE, IndexedCandidates
from passerby.core.search.ranking.likely import Criteria
from passerby.core.store.packing import from_us
from passerby.core.store.store import Store

Say: TypeAlias = Callable[[*tuple[Term, ...]], str]
"""Gives the plain words for alternatives."""
LIKENESS = "dressed like the example"


@dataclass(frozen=True)
class Ranking:
    criteria: Criteria
    candidates: IndexedCandidates
    scores: Floats
    likely: Mask


def read_query(request: Request, like: str | None, zone: ZoneInfo, say: Say) -> ReadQuery:
    query, weekly = request.query, request.weekly
    groups = {term.group for term in query.terms if term.group is not None} - {each.group for each in query.phrases}
    return ReadQuery(
        terms=[_read(term, say) for term in query.terms],
        text=", ".join(_read(phrase, say).words for phrase in query.phrases) or None,
        phrases=[ReadPhrase(text=phrase.text, negated=phrase.negated, group=phrase.group) for phrase in query.phrases],
        groups={group: say(*(term for term in query.terms if term.group == group)) for group in sorted(groups)},
        movement=[
            ReadMovement(moves=list(x.moves), words=say_movement(x), implied=x.implied) for x in request.movement
        ],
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


def _read(member: Term | Phrase, say: Say) -> ReadTerm:
    if isinstance(member, Term):
        return ReadTerm(**vars(member), words=say(member))
    words = f"not {member.text}" if member.negated else member.text
    return ReadTerm(
        attribute=FREE_TEXT, value=member.text, negated=member.negated, shade=None, group=member.group, words=words
    )


def read_results(
    store: Store,
    ranking: Ranking,
    places: Numbers,
    marks: Mapping[int, bool],
    say: Say,
    moved: Mapping[int, list[Match]],
) -> list[Result]:
    """The candidates at these places, in this order, less any that were erased a moment ago."""
    ascending = np.sort(places)
    shown = ranking.candidates.subset(ascending)
    members: tuple[Term | Phrase, ...] = (*ranking.criteria.query.terms, *ranking.criteria.query.phrases)
    reasons = _reasons(ranking.criteria, shown, ranking.likely[ascending], say)
    evidence = [_matches(_read(member, say), shown.observed(member)) for member in members]

    rows = store.sightings.passes(shown.numbers)
    return [
        with_evidence(
            Result(
                id=row.id,
                camera=row.camera,
                start=from_us(row.first_us),
                end=from_us(row.last_us),
                start_is_guess=row.start_is_guess,
                score=float(f"{ranking.scores[place]:.6g}"),
                **reasons[at],
                source=store.uploads.current(row.location),
                page=row.page,
                location=None if row.latitude is None else (row.latitude, row.longitude),
                offset=row.view_offset_us / 1e6,
                box=tuple(round(edge) for edge in row.view_box),
                thumbnail=f"/api/sightings/{row.id}/thumbnail",
                clip_url=row.clip_url,
                matches=[matches[at] for matches in evidence],
                mark=marks.get(row.number),
            ),
            moved.get(row.number, []),
        )
        for place, at in zip(places, np.searchsorted(ascending, places), strict=True)
        if (row := rows.get(int(shown.numbers[at])))
    ]


def read_obstacle(criteria: Criteria, everyone: IndexedCandidates, say: Say) -> Obstacle | None:
    sample = everyone.subset(slice(None, None, 1 + len(everyone) // SAMPLE))
    findings = criteria.findings(sample)
    failed, unseen = findings.failed.sum(axis=1), (findings.unconfirmed & ~findings.failed.any(axis=0)).sum(axis=1)
    if criteria.likely(sample).all():  # All were marked wrong.
        return None
    row = int((failed + unseen).argmax())
    share = round(float(failed[row] + unseen[row]) / len(sample), 3)
    return Obstacle(words=_names(criteria, say)[row], share=share, unseen=bool(unseen[row] > failed[row]))


def _names(criteria: Criteria, say: Say) -> list[str]:
    names = []
    for clause in criteria.clauses:
        terms = [member for member in clause.members if isinstance(member, Term)]
        phrases = [_read(member, say).words for member in clause.members if isinstance(member, Phrase)]
        names.append(" or ".join([say(*terms), *phrases] if terms else phrases))
    return names + [LIKENESS] * bool(criteria.likeness)


def _reasons(criteria: Criteria, shown: IndexedCandidates, likely: Mask, say: Say) -> list[dict[str, Any]]:
    """The fields of each result that explain it. `likely` takes marks into account."""
    names, findings, reasons = _names(criteria, say), criteria.findings(shown), []
    deviations = criteria.likeness.looks(shown) if criteria.likeness else shown.agreement(criteria.query, np.nan)
    deviations = np.full(len(shown), np.nan) if deviations is None else deviations
    columns = (likely, criteria.likely(shown), findings.failed.T, findings.unconfirmed.T, deviations)
    for is_likely, would_be, fails, doubts, above in zip(*(column.tolist() for column in columns), strict=True):
        failed = [] if is_likely else list(compress(names, fails))
        unconfirmed = list(compress(names, doubts))
        verdicts = ("fits_as_seen" if unconfirmed else "fits", "fails" if failed or would_be else "unseen")
        reasons.append(
            {"likely": is_likely, "verdict": verdicts[not is_likely], "failed": failed, "unconfirmed": unconfirmed}
            | {"resemblance": round(NormalDist().cdf(above), 4) if above == above else None}
        )
    return reasons


def _matches(term: ReadTerm, probabilities: Floats) -> list[Match]:
    """Probabilities are stored as bytes, so a long page shares a few matches."""
    distinct, which = np.unique(probabilities, return_inverse=True)
    fields = term.model_dump()
    matches = [Match(**fields, probability=None if np.isnan(p) else round(p, 4)) for p in distinct.tolist()]
    return [matches[index] for index in which.tolist()]

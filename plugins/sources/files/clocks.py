"""Settles when a video or photo began, from all that its path, tags, sidecars and own clock say."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

YEARS = range(1981, 2100)
"""A device with no clock counts from 1904, 1970 or 1980."""
AGREE_S = 120
"""Recorders name a file for the alarm, and begin it a little earlier."""
AHEAD_S = 2 * 366 * 86400
"""A time further ahead than this is no slip of a zone or a month, but a clock that was never set right."""
ZONE_STEP_S, ZONES_APART_S = 900, 14 * 3600


@dataclass(frozen=True)
class Claim:
    """What one thing says of the start. A time without a zone is on the site's clock."""

    readings: tuple[datetime, ...]
    """The likeliest first. There are several where, say, day and month could be swapped."""
    is_sure: bool = True
    """If not, it needs something else to agree."""
    slips: tuple[datetime, ...] = ()
    """What it means if its writer made a known slip, such as local time marked as UTC. Each counts for half."""
    knows_zone: bool = False
    """Its offset can be trusted, even against a time without one that was written in another zone."""
    is_summer: bool | None = None
    may_be_export: bool = False


@dataclass(frozen=True)
class Hint:
    """A stretch in which the file began, such as a day. It only ever gives a guess."""

    since: datetime
    span_s: int = 0
    may_be_later: bool = False
    """It may be when the file was copied or sent."""
    is_loose: bool = False
    """It may have nothing to do with the file, and disputes nothing."""


def settle(
    said: Sequence[Claim | Hint | None], modified_s: float, duration_s: float, zone: ZoneInfo
) -> tuple[int, bool]:
    """Microseconds since 1970, and whether that is a guess. Where nothing decides, the first that was `said` counts."""
    claims, hints = [one for one in said if isinstance(one, Claim)], [one for one in said if isinstance(one, Hint)]
    # A recorder closes a file as it ends.
    closed_s = modified_s - duration_s if datetime(YEARS.start, 1, 1, tzinfo=UTC).timestamp() <= modified_s else None
    closed_s = closed_s if closed_s and closed_s < time.time() + AHEAD_S else None
    if not claims:
        return round(_guess_s(hints, closed_s, zone) * 1e6), True
    start_s, votes, is_settled = _vote(claims, closed_s, zone)
    is_export = all(claim.may_be_export for claim in claims)
    if votes < 2 and (against := [hint for hint in hints if _disputes(hint, start_s, is_export, zone)]):
        start_s, is_settled = _guess_s(against, closed_s, zone) if is_export else start_s, False
    is_unset = start_s > time.time() + AHEAD_S or f"{datetime.fromtimestamp(start_s, zone):%F}" == "2000-01-01"
    return round(start_s * 1e6), is_unset or not is_settled


def _vote(claims: list[Claim], closed_s: float | None, zone: ZoneInfo) -> tuple[float, float, bool]:
    """The reading that most agree with, their number, and whether it is beyond doubt."""
    ballots = []
    for claim in claims:
        for at_s in _seconds((*claim.readings, *claim.slips), claim, zone):
            support = [_support(other, at_s, claim.knows_zone, zone) for other in claims]
            # An export sets both the tag and the modification time, so that those two prove nothing together.
            is_closed = bool(support[0] and closed_s and abs(closed_s - at_s) <= AGREE_S)
            sure = [other for other, share in zip(claims, support, strict=True) if share == 1 and other.is_sure]
            has_zone = any(other.readings[0].tzinfo for other in sure)
            ballots.append(((sum(support) + is_closed, bool(support[0]), has_zone), at_s, bool(sure)))
    (votes, _, _), start_s, is_sure = max(ballots, key=lambda ballot: ballot[0])
    rival = max((rank[0] for rank, at_s, _ in ballots if abs(at_s - start_s) > AGREE_S), default=0)
    return start_s, votes, votes > rival and (is_sure or votes >= 2)


def _support(claim: Claim, at_s: float, knows_zone: bool, zone: ZoneInfo) -> float:
    apart_s = [abs(reading_s - at_s) for reading_s in _seconds(claim.readings, claim, zone)]
    if min(apart_s) <= AGREE_S:
        return 1
    is_abroad = any(gap_s < ZONES_APART_S + 30 and (gap_s + 30) % ZONE_STEP_S <= 60 for gap_s in apart_s)
    if knows_zone and is_abroad and not claim.readings[0].tzinfo:
        return 1
    return any(abs(slip_s - at_s) <= AGREE_S for slip_s in _seconds(claim.slips, claim, zone)) / 2


def _seconds(readings: Sequence[datetime], claim: Claim, zone: ZoneInfo) -> list[float]:
    """Where summer time ends, an hour comes twice."""
    folds = (0, 1) if claim.is_summer is None else (int(not claim.is_summer),)
    return [one.replace(tzinfo=one.tzinfo or zone, fold=fold).timestamp() for one in readings for fold in folds]


def _edges_s(hint: Hint, zone: ZoneInfo) -> tuple[float, float]:
    since = hint.since.replace(tzinfo=hint.since.tzinfo or zone)
    return since.timestamp(), (since + timedelta(seconds=hint.span_s)).timestamp()


def _disputes(hint: Hint, start_s: float, is_export: bool, zone: ZoneInfo) -> bool:
    (since_s, until_s), slack_s = _edges_s(hint, zone), AGREE_S if is_export else ZONES_APART_S
    is_early = start_s < since_s - slack_s and not hint.may_be_later
    return not hint.is_loose and (is_early or start_s > until_s + slack_s)


def _guess_s(hints: list[Hint], closed_s: float | None, zone: ZoneInfo) -> float:
    """The modification time, if it lies in the stretches that are hinted at."""
    guess_s = closed_s or time.time()
    for hint in reversed(hints):
        since_s, until_s = _edges_s(hint, zone)
        if guess_s >= until_s or (guess_s < since_s and not (hint.is_loose and hint.may_be_later)):
            guess_s = (since_s + until_s) / 2 if hint.span_s > 3600 else since_s
    return guess_s

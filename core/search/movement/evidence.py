"""What a result says of the movement that was asked for."""

from collections.abc import Mapping
from math import isnan

from passerby.core.config import Camera
from passerby.core.query.movement.saying import say_movement
from passerby.core.query.request import Movement, Request
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.answer import MOVEMENT, Match, Result
from passerby.core.search.movement.judging import judges
from passerby.core.store.packing import from_us
from passerby.core.store.store import Store


def read_evidence(
    store: Store, numbers: Numbers, request: Request, cameras: Mapping[str, Camera]
) -> dict[int, list[Match]]:
    """By sighting. It is empty if no movement was asked for."""
    found: dict[int, list[Match]] = {}
    for judge in judges(store, numbers, request, cameras) if request.movement else ():
        for movement in request.movement:
            verdicts, at_us = judge.verdicts(movement)
            for number, *finding in zip(judge.numbers.tolist(), verdicts.tolist(), at_us.tolist(), strict=True):
                found.setdefault(number, []).append(_match(movement, *finding))
    return found


def with_evidence(result: Result, evidence: list[Match]) -> Result:
    if not evidence:
        return result
    unseen = [match.words for match in evidence if match.probability is None and not match.implied]
    verdict = result.verdict
    if unseen and not result.failed and result.mark is not False:
        verdict = "fits_as_seen" if result.likely else "unseen"
    told = {"matches": [*result.matches, *evidence], "unconfirmed": [*result.unconfirmed, *unseen], "verdict": verdict}
    return result.model_copy(update=told)


def _match(movement: Movement, verdict: float, at_us: int) -> Match:
    return Match(
        attribute=MOVEMENT,
        value=movement.moves[0].kind,
        negated=movement.moves[0].negated,
        shade=None,
        group=None,
        words=say_movement(movement),
        implied=movement.implied,
        probability=None if isnan(verdict) else verdict,
        at=from_us(at_us) if verdict == 1 else None,
    )

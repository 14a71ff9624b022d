"""Refuses a watch that would not do what its words say, and tells what to type instead."""

from collections.abc import Mapping

from passerby.core.alerts.models import Rule
from passerby.core.config import Camera
from passerby.core.errors import UsageError
from passerby.core.query.movement.patterns import JUST_PASSING, STORY
from passerby.core.query.movement.saying import say_move
from passerby.core.query.request import OF_ZONES, Move, Request
from passerby.core.search.options import NOT_DRAWN
from passerby.core.search.ranking.examples import IN_A_BOX

EXAMPLES = 6


def check_wording(rule: Rule, request: Request, cameras: Mapping[str, Camera]) -> None:
    search = rule.search
    is_described = bool(request.query.clauses or search.like)
    if not (is_described or any(map(str.isalnum, search.q))):
        raise UsageError('The watch has no description. Say whom it is for, as in "red jacket", or type "anyone".')
    if search.recording:
        raise UsageError("A watch is for footage still to come, so it cannot keep to a recording. Leave that out.")
    if IN_A_BOX in (search.like or ""):
        raise UsageError(
            "A drawn box is not kept, so it cannot be watched for. Take one of the sightings that it finds."
        )
    if NOT_DRAWN in request.notes:
        raise UsageError(f"The watch cannot alert. {NOT_DRAWN}")
    unread = [words for words in request.unread_movement if not JUST_PASSING.match(words)]
    # A story about a person is searched for the person, whatever they did then.
    if unread and not (is_described and STORY.search(search.q)):
        why = next((note for note in request.notes if note.startswith(f'"{unread[0]}" was left out.')), "")
        advice = why.partition(" was left out. ")[2] or _movement_to_type(cameras)
        raise UsageError(f'"{unread[0]}" cannot be watched for, so the watch would alert for others too. {advice}')
    lost = [words for words in request.left_out if not JUST_PASSING.match(words)]
    if lost and not (is_described or request.required):
        raise UsageError(
            f'"{lost[0]}" cannot be watched for, so the watch would alert for everyone. Describe clothes or movement, '
            'as in "red jacket" or "loitering". Quotes compare words with the picture, and "anyone" asks for everyone.'
        )
    brief = [move for each in request.required for move in each.moves if move.kind == "brief" and len(each.moves) == 1]
    if any(move.seconds <= rule.dwell_s for move in brief):
        raise UsageError(f'Nobody both dwells for {rule.dwell_s:g} s and is "{say_move(brief[0])}". Keep one of them.')


def _movement_to_type(cameras: Mapping[str, Camera]) -> str:
    moves = [Move("crossing", line) for camera in cameras.values() for line in camera.lines]
    moves += [Move(kind, zone) for camera in cameras.values() for zone in camera.zones for kind in OF_ZONES]
    examples = ", ".join(f'"{say_move(move)}"' for move in [*list(dict.fromkeys(moves))[:EXAMPLES], Move("left")])
    drawing = "" if moves else " To watch an entrance, draw a zone or a line on the camera's page and name it."
    return f'Type a movement such as {examples} or "loitering", or leave those words out.{drawing}'

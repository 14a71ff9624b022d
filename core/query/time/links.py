"""Keeps the pieces that really are times, each with the small word that links it to the others."""

import re
from datetime import datetime
from typing import NamedTuple

from passerby.core.query.english import PLACE_NOUNS
from passerby.core.query.time.words import Clock, DayPart, Meaning, Piece, Stretch, find_pieces

_OPENS = {"from": "from", "between": "between", "since": "since", "starting": "since", "after": "after"}
_CLOSES = dict.fromkeys(("to", "until", "till", "til", "through", "thru", "-", "/", ".."), "to")
_LINKS = _OPENS | _CLOSES | {"before": "before", "by": "before", "and": "and", "or": "or"}
_BOUNDS = frozenset({"after", "before", "since", "until"})
_LABELS = (*(f"{noun} " for noun in (*PLACE_NOUNS, "camera", "cam", "number", "size")), "#")
_PERSON = re.compile(r"\b(?:(?:wo)?m[ae]n|(?:fe)?male|guy|lady|boy|girl|person|suspect|aged?:?),? $")
_LEAD = re.compile(
    r"(?:(?:\b(?:from|between|since|starting|after|up to|to|until|till?|through|thru|before|by|and|or|at|on|in|of|the"
    r"|during|within|over|for|around|about|approx|approximately|roughly|sometime|early|late)\b"
    r"|(?<=\d)t|\.\.|[-/@~]) *)*$"
)


class Said(NamedTuple):
    link: str
    """One of from, between, since, after, to, before, and, or; or nothing."""
    meaning: Meaning


class _Placed(NamedTuple):
    piece: Piece
    lead: list[str]
    """The small words just before it."""
    start: int
    """Where those begin."""
    follows: bool
    """Whether only they part it from the piece before."""


def gather(text: str, now: datetime) -> tuple[list[Said], list[tuple[int, int]]]:
    """Also gives where in the text each was said."""
    text = "".join(char.lower() if char.isascii() else "x" if char.isalnum() else char for char in text)
    pieces = [piece for piece in find_pieces(text, now) if not (_is_label(text, piece) or _is_compared(text, piece))]
    while True:
        placed = _place(text, pieces)
        any_sure = not all(piece.weak for piece in pieces)
        pieces = [one.piece for at, one in enumerate(placed) if not one.piece.weak or _is_time(placed, at, any_sure)]
        if len(pieces) == len(placed):
            break
    said: list[Said] = []
    for one in placed:
        link = next((_LINKS[word] for word in reversed(one.lead) if word in _LINKS), "")
        if link == "and" and any(other.link == "between" for other in said):
            link = "to"
        elif not one.follows and (link in ("and", "or") or one.lead in (["-"], ["/"])):
            link = ""
        said.append(Said(link, one.piece.meaning))
    return said, [(one.start, one.piece.end) for one in placed if one.start < one.piece.end]


def _is_label(text: str, piece: Piece) -> bool:
    """Whether a bare number names something, as in "gate 3", or is an age, as in "male 18-20"."""
    before, rest = text[: piece.start], text[piece.start :]
    if not (piece.weak and rest[0].isdigit()) or re.match(r"\d\d?-\d[\d:]* ?[ap]m", rest):
        return False
    return before.endswith(_LABELS) or bool(_PERSON.search(before) and re.match(r"(?:1[3-9]|2\d)\b(?!\.\d)", rest))


def _is_compared(text: str, piece: Piece) -> bool:
    """Whether it is the time of another sighting, as in "the same coat as last week"."""
    return bool(re.search(r"\bsame [^,.;]*\bas (?:on )?$", text[: piece.start]))


def _place(text: str, pieces: list[Piece]) -> list[_Placed]:
    placed = []
    for after, piece in zip((0, *(piece.end for piece in pieces)), pieces, strict=False):
        match = _LEAD.search(text, max(after, piece.start - 40), piece.start)
        start = match.start() if match else piece.start
        lead = re.findall(r"\w+|\.\.|\S", text[start : piece.start])
        placed.append(_Placed(piece, lead, start, after > 0 and not text[after:start].strip(", ")))
    return placed


def _is_time(placed: list[_Placed], at: int, any_sure: bool) -> bool:
    """Whether a doubtful piece is a time: "at night" and "2 to 4pm" are, "evening dress" and "gate 3" are not."""
    one = placed[at]
    lead = set(one.lead)
    before = placed[at - 1] if one.follows else None
    after = next((other for other in placed[at + 1 : at + 2] if other.follows), None)
    if isinstance(one.piece.meaning, Stretch):
        return bool(before and lead & {*_CLOSES, "and"})
    if not isinstance(one.piece.meaning, Clock):
        sure = any(other and not other.piece.weak for other in (before, after))
        listed = before and isinstance(before.piece.meaning, DayPart) and lead & {"and", "or"}
        return sure or bool(listed) or bool(lead & {"at", "on", "in", "during", "from", "to", *_BOUNDS})
    in_part = bool(after and after.lead[:1] in (["in"], ["at"]) and isinstance(after.piece.meaning, DayPart))
    closers = {*_CLOSES, "and"} if "between" in lead else set(_CLOSES)
    ranged = bool(after and isinstance(after.piece.meaning, Clock) and closers & set(after.lead))
    # A bare range needs a time beside it: in "slim, 18-20, red top, yesterday" it is an age.
    openers = {"from", "between"}
    beside = [other for other in (before, after) if other and not other.piece.weak]
    beyond = any(other.follows for other in placed[at + 2 : at + 3])
    ranged = ranged and bool(lead & openers or beside or (any_sure and (before or beyond)))
    if not any_sure:
        before = before if before and openers & set(before.lead) else None
    is_exact = bool(beside) and one.piece.end - one.piece.start > 2  # "Yesterday 1430".
    return ranged or in_part or is_exact or bool(before and lead) or bool(lead & {"at", *_BOUNDS})

"""Finds the stretches of a query that tell of movement, each by itself."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from passerby.core.config import Camera
from passerby.core.query.description.lexer import EDGE, Word
from passerby.core.query.english import NUMBERS
from passerby.core.query.movement import patterns as english
from passerby.core.query.movement.patterns import pattern
from passerby.core.query.place.places import called, spelling
from passerby.core.query.request import OF_LINES, Move, MoveKind


@dataclass
class Mention:
    start: int
    end: int
    choices: list[list[Move]]
    """All must hold, each by one of its moves. There are none if it asks for a line or zone where none is drawn."""
    is_verb: bool = True
    """Whether the description's reader can take it for an action. Otherwise it must be kept from the other readers."""


class MentionFinder:
    def __init__(self, cameras: Mapping[str, Camera]) -> None:
        zones = sorted({zone for camera in cameras.values() for zone in camera.zones})
        lines = sorted({line for camera in cameras.values() for line in camera.lines})
        # Where a zone and a line share a name, the zone is the one that is entered.
        self._drawn = (
            _Drawn(zones, english.TO_ZONES, english.ANY_ZONE, ""),
            _Drawn(lines, english.TO_LINES, english.ANY_LINE, english.LINE_WAY),
        )

    def find(self, text: str, words: Sequence[Word]) -> list[Mention]:
        found: list[Mention] = []
        for start in re.finditer(r"(?<![\w'])[\w<>]", text):
            at = start.start()
            if found and at < found[-1].end:
                continue
            follows = bool(found and re.fullmatch(r",? (?:(?:and then|and|or|nor|then) )?", text[found[-1].end : at]))
            at_places = (mention for drawn in self._drawn for mention in drawn.mentions(text, at))
            mentions = (*at_places, *_durations(text, at), *_actions(text, at, follows))
            if free := [mention for mention in mentions if _is_free(mention, text, words)]:
                found.append(max(free, key=lambda mention: mention.end))
        return found


class _Drawn:
    """A site's zones, or its lines. `noun` stands for any of them, and `way` may follow a name."""

    def __init__(self, names: list[str], verbs: Mapping[MoveKind, str], noun: str, way: str) -> None:
        self._names = names
        self._name = "|".join(filter(None, map(spelling, sorted(names, key=len, reverse=True)))) or "(?!)"
        one = rf"(?:the |a |any |my |our )?(?:{noun} )??\"?(?:{self._name}){english.NO_NUMBER}\"?(?: {noun})?"
        places = rf"(?:(?P<names>{one}(?:,? (?:or|and) {one})*)|(?:the|an?|any|my|our) {noun}){way}"
        both = tuple(kind for kind in verbs if kind != "crossing")
        ways = (*(((kind,), verb) for kind, verb in verbs.items()), (both, english.BOTH_WAYS))
        self._wordings = [(kinds, pattern(rf"(?:{verb}) {places}")) for kinds, verb in ways]

    def mentions(self, text: str, at: int) -> Iterator[Mention]:
        for kinds, wording in self._wordings:
            if match := wording.match(text, at):
                typed = re.findall(rf"(?<!\w)(?:{self._name})(?!\w)", match["names"] or "", re.IGNORECASE)
                named = [name for words in typed for name in called(words, self._names)] or self._names
                yield Mention(*match.span(), _at(match, kinds, named), is_verb=False)


def _at(match: re.Match[str], kinds: tuple[MoveKind, ...], names: list[str]) -> list[list[Move]]:
    said = match.groupdict()
    ways: dict[str, MoveKind] = dict(zip(("either", "inward", "outward"), OF_LINES, strict=True))
    kinds = next(((kind,) for way, kind in ways.items() if said.get(way)), kinds)
    needs_kinds = (said.get("link") or said.get("link_back") or "").lower() == "and"
    needs_names = " and " in (said["names"] or "").lower()
    return [
        [Move(kind, name) for kind in some_kinds for name in some_names]
        for some_kinds in ([(kind,) for kind in kinds] if needs_kinds else [kinds])
        for some_names in ([[name] for name in names] if needs_names else [names])
        if some_names
    ]


def _durations(text: str, at: int) -> Iterator[Mention]:
    if match := english.A_WHILE.match(text, at):
        yield Mention(*match.span(), [[Move("staying", seconds=english.LOITERING_S)]], is_verb=False)
    if not (match := english.DURATION.match(text, at)):
        return
    is_compared = any(match[name] for name in ("more", "less", "between", "plus", "or_more", "or_less"))
    is_age = match["unit"].lower() == "s" and match["count"] + match["unit"] in match[0]  # "Over 30s".
    is_a_time = re.search(r"\b(?:last|past|next|within|in|ago) $", text[:at], re.IGNORECASE)
    if not match["lead"] and (is_age or is_a_time or not is_compared):
        return
    if seconds := _seconds(match["count"], match["unit"]):
        is_brief = bool(match["low"]) or bool(match["less"] or match["or_less"]) != bool(match["no"])
        moves = [Move("staying", seconds=least)] if (least := _seconds(match["low"] or "0", match["unit"])) else []
        moves.append(Move("brief" if is_brief else "staying", seconds=seconds))
        yield Mention(*match.span(), [[move] for move in moves], is_verb=False)


def _seconds(count: str, unit: str) -> float:
    counted: Mapping[str, float] = NUMBERS | english.VAGUE
    return (counted.get(count.casefold()) or float(count)) * english.UNITS_S[unit.casefold()[0]]


def _actions(text: str, at: int, follows: bool) -> Iterator[Mention]:
    """A bare "left" counts only when it `follows` other movement: "running left", "moving left or right"."""
    ways = english.WAYS if follows else english.PLAIN_WAYS
    for kind, wording in (*english.GOING_WAYS.items(), *ways.items(), *english.STATES.items()):
        if match := wording.match(text, at):
            if wording in english.PLAIN_WAYS.values() and english.FACING.search(text[:at]):
                continue
            move = Move(kind, seconds=english.LOITERING_S * (kind == "loitering"))
            leads_to_people = match[0].lower().startswith(("lone", "group of", "a group of", "groups of"))
            yield Mention(*match.span(), [[move]], is_verb=not leads_to_people)


def _is_free(mention: Mention, text: str, words: Sequence[Word]) -> bool:
    """It is not in quotes, a schema's or a lesson's word, "running shoes" or "a stripe running down the side"."""
    own = [word for word in words if word.start < mention.end and mention.start < word.end]
    if not own or (own[0].is_quoted and own[0].start < mention.start):
        return False
    if not mention.is_verb:
        return True
    before = next((word for word in reversed(words) if word.end <= mention.start), EDGE)
    after = next((word for word in words if word.start >= mention.end), EDGE)
    is_taken = any(word.entry.states or word.entry.describes or word.entry.binds for word in own)
    if is_taken or own[0].start < mention.start or text[mention.start - 1 : mention.start] == "-":
        return text[: mention.start].lower().endswith("non-") and not is_taken
    is_worn = (before.entry.thing or before.refers_back) and english.ON_A_GARMENT.match(text, mention.end)
    is_of_detail = before.entry.detail and after.text.startswith(("down", "up", "across", "along", "around", "through"))
    is_a_kind = after.entry.thing and len(own) == 1 and own[0].text.endswith("ing")
    return not (english.ON_THE_BODY.match(text, mention.end) or is_worn or is_of_detail or is_a_kind)

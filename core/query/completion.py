"""Suggests how to finish a query that is being typed."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypeAlias

from passerby.core.config import Camera, Config
from passerby.core.public import Public
from passerby.core.query.movement.saying import WORDS, say_move
from passerby.core.query.place.areas import area_names
from passerby.core.query.request import OF_LINES, OF_ZONES, Move
from passerby.core.sdk import Attribute
from passerby.core.text.words import listed, words_of

Kind: TypeAlias = Literal["attribute", "camera", "area", "zone", "time", "movement"]
TIMES = ("today", "yesterday", "last hour", "last night", "last 24 hours", "last 7 days", "this morning", "this week")
MARKERS = listed("at on from in near by of the or and to not but except")
LONGEST_START_WORDS = 4
MOST_SUGGESTIONS = 10


class Suggestion(Public):
    words: str
    kind: Kind
    text: str
    """The whole query, with its end replaced by the words."""


def complete(
    text: str, attributes: Mapping[str, Attribute], cameras: Mapping[str, Camera], config: Config
) -> list[Suggestion]:
    """Those that continue more of the typed words come first: after "red ja", "red jacket" is before "jacket"."""
    phrases = list(_phrases(attributes, cameras, config))
    starts = [at for at in range(len(text)) if text[at] not in " ," and (at == 0 or text[at - 1] in " ,")]
    found: dict[str, Suggestion] = {}
    for start in starts[-LONGEST_START_WORDS:]:
        typed = text[start:].casefold()
        for words, kind in phrases:
            if words.casefold().startswith(typed) and words.casefold() != typed:
                whole = text[:start] + _marker(text[:start], words, kind) + words
                found.setdefault(whole.casefold(), Suggestion(words=words, kind=kind, text=whole))
                if len(found) == MOST_SUGGESTIONS:
                    return list(found.values())
    return list(found.values())


def _marker(before: str, words: str, kind: Kind) -> str:
    """A place needs "at" before it, or one that is named like a word would be read as a part of the description."""
    last = (",", *words_of(before))[-1]
    if kind in ("attribute", "time", "movement") or last in ("camera", "cam", "area", "zone"):
        return ""
    return f"{kind} " if words.isdigit() else "" if last in MARKERS else "at "


def _moves(cameras: Mapping[str, Camera]) -> Iterator[Move]:
    for camera in cameras.values():
        yield from (Move(kind, zone) for zone in camera.zones for kind in OF_ZONES)
        yield from (Move(kind, line) for line in camera.lines for kind in OF_LINES)
    yield from (Move(kind) for kind in WORDS if kind not in (*OF_ZONES, *OF_LINES, "staying", "brief"))
    yield Move("staying", seconds=10)


def _phrases(
    attributes: Mapping[str, Attribute], cameras: Mapping[str, Camera], config: Config
) -> Iterator[tuple[str, Kind]]:
    """The site's own names, then single words in the schemas' order, then adjectives with their nouns."""
    yield from ((name, "camera") for name in sorted(cameras))
    yield from ((name, "area") for name in area_names(cameras, config))
    yield from ((zone, "zone") for camera in cameras.values() for zone in camera.zones)
    values = [(attribute, value) for attribute in attributes.values() for value in attribute.values]
    yield from ((word, "attribute") for _, value in values for word in value.words[:1])
    yield from ((words, "time") for words in TIMES)
    yield from ((say_move(move), "movement") for move in _moves(cameras))
    yield from ((noun, "attribute") for attribute in attributes.values() for noun in attribute.nouns)
    for _, value in values:
        yield from ((word, "attribute") for word in (*value.words[1:], *value.shaded_words, *value.lone_words))
    for rank in range(max((len(attribute.nouns) for attribute in attributes.values()), default=0)):
        for attribute, value in values:
            for noun in attribute.nouns[rank : rank + 1]:
                yield from ((f"{word} {noun}", "attribute") for word in value.words[:1])

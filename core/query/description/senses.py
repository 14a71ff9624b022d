"""Settles the words whose sense depends on their neighbours."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from passerby.core.query.description.lexer import EDGE, VERBS, Word, free, head_of
from passerby.core.query.description.vocabulary import Entry, Lexicon
from passerby.core.query.english import HANDLING, LEGWEAR, MARKINGS, QUALIFIERS, THINGS, TRIMMED, Role
from passerby.core.query.unsearched import is_statement

_VAGUE = ("something", "some thing", "anything")
_THINGS = frozenset(noun for nouns in THINGS.values() for noun in nouns)


def settle(text: str, words: Sequence[Word], vocabulary: Lexicon) -> list[Word]:
    settled: list[Word] = []
    is_told = is_statement(text)
    for at, word in enumerate(words):
        if settled and word.start < settled[-1].end:
            continue
        before, after = settled[-1] if settled else EDGE, words[at + 1] if at + 1 < len(words) else EDGE
        verb = next((other for other in reversed(settled) if other.role is not Role.ARTICLE), EDGE)
        start, end = word.start, word.end
        if word.text in _VAGUE and (last := _end_of_something(words[at:], before)):
            start, end = settled.pop().start if before.role is Role.CARRY else start, last.end
            entry = Entry(telling=True, thing=True)
        elif word.entry.describes and after.text in TRIMMED:  # "White-soled shoes" are not white.
            end, entry = after.end, Entry(Role.STYLE)
        elif word.role is Role.WHERE and _is_a_half(word, before, settled, vocabulary):
            entry = vocabulary.get(word.text.split()[-1]) or word.entry
        elif word.entry.detail:
            entry = _detail(word, before, words[at + 1 : at + 3], verb, vocabulary)
        elif word.text in ("short", "jean", "slack") and _lacks_its_s(settled, after, words):
            entry = vocabulary.get(f"{word.text}s") or word.entry
        elif word.text == "inside" and is_told and before.entry.thing:  # "With a white shirt inside".
            entry = Entry(Role.PREPOSITION)
        elif word.text in ("except", "apart from", "other than") and _is_all_one_colour(settled):
            entry = Entry(Role.WITH)  # "All in black except for white shoes".
        elif is_told and word.entry.describes and word.entry.states and after.entry.thing and not after.takes(word):
            entry = Entry(Role.STYLE)  # "A ginger beard" says nothing of the hair.
        elif _only_qualifies(words[at:], verb, is_told):
            entry = Entry(Role.STYLE)
        else:
            entry = _sense(word, before, after)
        settled.append(
            replace(word, entry=entry) if end == word.end and start == word.start else free(text, start, end, entry)
        )
    return settled


def _end_of_something(rest: Sequence[Word], before: Word) -> Word | None:
    """It is a thing in "carrying something" and "something gold on her wrist", and not in "in something red"."""
    count = 1 + len(list(takewhile(lambda word: word.entry.describes, rest[1:])))
    if any(word.role is Role.WHERE for word in rest[count : count + 1]):
        return rest[count]
    return rest[count - 1] if before.role in (Role.CARRY, Role.WITH) or before.text in HANDLING else None


def _is_a_half(word: Word, before: Word, settled: Sequence[Word], vocabulary: Lexicon) -> bool:
    """Reads "red on top and blue on the bottom", unless that is said of a thing."""
    noun = vocabulary.get(word.text.split()[-1])
    is_half = word.text.endswith(("top", "bottom")) and bool(noun and noun.binds and before.entry.describes)
    return is_half and not any(other.entry.thing and not other.text.startswith("on ") for other in settled[-6:])


def _is_all_one_colour(settled: Sequence[Word]) -> bool:
    said = [word for word in settled[-5:] if word.role is not Role.WEAR]
    return any(word.role is Role.ALL_OVER and after.is_modifier for word, after in pairwise(said))


def _lacks_its_s(settled: Sequence[Word], after: Word, words: Sequence[Word]) -> bool:
    """Reads "a white shirt and blue short", and not "her hair is black, short" or "a pink short and blue pants"."""
    link = next((word for word in reversed(settled) if not word.is_modifier), EDGE)
    is_last = after.ends_sentence or after.role in (Role.WITH, Role.AND) or after.text == ","
    is_led = link.role in (Role.WITH, Role.WEAR, Role.AND) or link.text.endswith("pair of")
    is_said = any(word.text.endswith(tuple(LEGWEAR)) for word in words)
    is_worn = any(word.role is Role.WEAR for word in settled)
    return is_last and is_led and is_worn and not is_said and bool(settled[-1].entry.describes)


def _detail(word: Word, before: Word, rest: Sequence[Word], verb: Word, vocabulary: Lexicon) -> Entry:
    """A detail is a noun in "with white stripes", and not in "stripe shirt" or "a picture of a man"."""
    after, beyond = (*rest, EDGE, EDGE)[:2]
    adjective = vocabulary.get(MARKINGS.get(word.text, word.text)) or word.entry
    noun = Entry(telling=True, thing=True, detail=True, marks=adjective.describes)
    if word.role is Role.FILLER:
        is_shown = before.is_modifier or (verb.role is Role.WITH and before.text != "the")
        return noun if is_shown and after.text != "by" else word.entry
    leads_on = bool(after.entry.thing or after.entry.describes) or after.entry.detail or after.role is Role.STYLE
    leads_on |= after.entry.free and beyond.entry.thing
    if leads_on and not word.text.endswith("s"):
        return word.entry if word.entry.describes else Entry(Role.STYLE)
    if word.entry.describes and before.role in (Role.IS, Role.WEAR):
        return word.entry
    return noun


def _only_qualifies(rest: Sequence[Word], verb: Word, is_told: bool) -> bool:
    """Whether a noun only describes the next: "laptop bag", "dress socks", "wearing a ladies shirt"."""
    word, after = (*rest[:2], EDGE)[:2]
    if word.entry.personal:
        head = head_of(rest, 1, across_commas=False) if after.role is not Role.ARTICLE else None
        is_adjective = word.text in ("old", "older", "mens", "womens", "ladies") or word.text.endswith("'s")
        is_worn = verb.role in (Role.WEAR, Role.CARRY) or (is_adjective and (verb.role in VERBS or verb.is_modifier))
        return is_worn and head is not None and rest[head].entry.thing
    if word.text in ("sleeve", "bottom") and (after.entry.detail or (after.entry.thing and word.text == "bottom")):
        return is_told  # "Yellow sleeve trim".
    is_same_garment = bool(word.entry.binds) and word.entry.binds <= after.entry.binds
    if not (word.entry.thing and after.entry.thing) or is_same_garment:
        return False
    is_kind = word.text in QUALIFIERS or (word.text in _THINGS and (is_told or bool(after.entry.any_of)))
    return is_kind and (word.text.endswith("ss") or not word.text.endswith("s"))


def _sense(word: Word, before: Word, after: Word) -> Entry:
    if word.text == "missing" and (after.entry.free or after.text in ("his", "her", "their", "a", "an", "one")):
        return Entry(Role.STYLE if after.entry.free else Role.NOT)
    if word.text == "can" and (before.is_modifier or before.text == "a") and after.text not in ("be", "see", "not"):
        return Entry(telling=True, thing=True)
    if word.text == "on" and before.entry.thing and after.role not in (None, Role.STYLE, Role.ARTICLE):
        return Entry(Role.FILLER)  # "He had a coat on, which was red."
    if word.text in ("inside", "outside") and (after.role is Role.ARTICLE or after.text == "it"):
        return Entry(Role.PREPOSITION)
    is_coloured = bool(before.entry.describes) and not before.entry.shade and before.end + 1 == word.start
    if word.text == "khaki" and is_coloured and before.text not in ("long", "short", "plain", "solid"):
        return Entry(Role.STYLE)
    is_quoting = word.text in ("says", "said") and (before.entry.thing or before.text in ("that", "which"))
    return Entry() if is_quoting and after.entry.free else word.entry

"""A description's text to words with their senses."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from passerby.core.errors import UsageError
from passerby.core.query.description.vocabulary import Entry, Lexicon
from passerby.core.query.english import DECADES, NUMBERS, Role
from passerby.core.query.unsearched import WHERE, Unsearched
from passerby.core.sdk import Attribute, Term
from passerby.core.text.words import Lexeme, listed, tokenize, words_of

JOINERS = frozenset({Role.AND, Role.OR, Role.COMMA})
NEGATIONS = frozenset({Role.NO, Role.NOT})
VERBS = frozenset({Role.WITH, Role.WEAR, Role.CARRY})
LEADS = frozenset({Role.ARTICLE, Role.PREPOSITION, Role.IS, Role.FILLER, *VERBS})
"""What may stand between a "not" and the words that it rules out."""

QUOTED = re.compile(r'(?<!\w)"[^"]*[^"\s][^"]*"')
_WHERE = re.compile(rf"{WHERE}\b(?![-'])", re.IGNORECASE)
_WAYS = listed("at down up away back around ahead forward to toward towards over left right the through")
_COMPOUND = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)+")
_EXPLICIT = re.compile(r"([\w-]+)=([\w-]+)(?::(\w+))?")
_NUMBER = rf"(?:\d{{1,3}}|(?a:{'|'.join(NUMBERS)}))"
_AMOUNT = (
    rf"(?:(?:between|around) )?(?P<side>over |under )?(?P<low>{_NUMBER})(?: ?(?:-|to|or|and) ?(?P<high>{_NUMBER}))?"
)
_DECADE = rf"(?:(?:early|mid|late)[ -])?(?:[1-9]0'?s|{'|'.join(DECADES)})\b"
_DECADES = re.compile(rf"(?:in (?:his |her |their )?)?{_DECADE}(?: ?(?:-|/|to|or) ?{_DECADE})?", re.IGNORECASE)
_AGED = re.compile(rf"aged?:? (?:about )?{_AMOUNT}(?:[ -](?:years?|yrs?)(?: old)?)?\b", re.IGNORECASE)
_BEFORE_AGE = "|".join(f"(?<={word} )" for word in (",", "'s", "about", "maybe", "probably", "he was", "he is"))
_BARE_AGE = re.compile(rf"(?:{_BEFORE_AGE}|(?=over |under ))(?=(?:[a-z]+ )?\d){_AMOUNT}(?=[,;]|\.(?!\d)|$)", re.I)
_AGE_OF_PERSON = re.compile(rf"(?=\d\d\b){_AMOUNT}(?![\w'%]|[.:]\d| (?:met|yard|feet|ft|k?m\b))", re.IGNORECASE)
_WEIGHT = re.compile(r"(?:weight:? |weighing )?\d\d\d?(?: ?- ?\d\d\d?)? ?(?:lbs?|pounds|kgs?|kilos|stone)\b", re.I)
_HEIGHT = re.compile(
    r"(?:height:? )?(?:around )?(?:(?:[4-7]|five|1\d\d) ?(?:-|to|or|and) ?)?"
    r"""(?:(?:[4-7]|five|six)[ -]?(?:ft\b|ft(?=\d)|foot|feet|')(?: ?\d\d?(?:"|''| ?in\b(?! [a-z])| ?inches)?)?"""
    r"|[12]\d\d ?cm\b|[12][.,]\d\d? ?m(?:et(?:er|re)s?)?\b)(?: tall)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Word:
    text: str
    """As typed, in lower case."""
    start: int
    end: int
    entry: Entry
    left_out: Unsearched | None = None
    is_quoted: bool = False

    @property
    def role(self) -> Role | None:
        return self.entry.role

    @property
    def is_modifier(self) -> bool:
        return self.role is Role.STYLE or (self.role is None and not self.entry.noun)

    @property
    def is_person(self) -> bool:
        return self.entry.personal or self.role is Role.PERSON

    @property
    def refers_back(self) -> bool:
        return self.text in ("it", "it's", "its", "they", "they're", "that", "that's", "which")

    def takes(self, adjective: "Word") -> bool:
        return any(term.attribute in self.entry.binds for term in adjective.entry.describes)

    @property
    def ends_sentence(self) -> bool:
        return self.text in (".", "!", "?", ";", "。") and self.role is Role.COMMA


EDGE = Word(".", 0, 0, Entry(Role.COMMA))
"""What stands before the first word and after the last."""


def free(text: str, start: int, end: int, entry: Entry | None = None) -> Word:
    """A stretch of the text as one word, by default of free text."""
    return Word(text[start:end].lower().replace('"', ""), start, end, entry or Entry())


def head_of(words: Sequence[Word], at: int, *, across_commas: bool = True) -> int | None:
    """The noun of the noun phrase that starts here. Where there is none, its last unknown word or adjective."""
    head = None
    while at < len(words) and words[at].role is Role.ARTICLE:
        at += 1
    for index, word in enumerate(words[at:], at):
        if word.entry.noun or word.role is Role.PERSON:
            return index
        is_listed = head == index - 1 and not words[index - 1].entry.free
        if word.is_modifier:
            head = index
        elif not (is_listed and (word.role in (Role.AND, Role.OR) or (across_commas and word.text == ","))):
            break
    return head


def lex(text: str, vocabulary: Lexicon) -> list[Word]:
    words = list(_scan(text, vocabulary))
    kept: list[Word] = []
    for index, word in reversed(list(enumerate(words))):
        describes = bool(kept and kept[-1].entry.describes)
        if word.role is Role.INTENSITY:
            if not describes:
                kept.append(replace(word, entry=Entry(Role.STYLE)))
        elif word.role is Role.MAYBE:
            if describes and index > 1 and words[index - 1].text == ",":
                stands_alone = len(kept) == 1 or kept[-2].role is Role.COMMA
                if stands_alone or words[index - 2].entry.describes:
                    kept.append(replace(word, text="or", entry=Entry(Role.OR)))
        elif word.text in ("looks", "looked", "faces") and kept and kept[-1].text.split()[0] in _WAYS:
            kept.append(replace(word, entry=Entry()))
        elif word.role is not Role.HEDGE and not (word.text == "pair of" and index and words[index - 1].is_modifier):
            kept.append(word)
    return kept[::-1]


def _scan(text: str, vocabulary: Lexicon) -> Iterator[Word]:
    tokens = tokenize(text)
    spelt = [token.word for token in tokens]
    quotes = [match.span() for match in QUOTED.finditer(text)]
    read_to = 0
    for index, token in enumerate(tokens):
        if token.start < read_to:
            continue
        if quote := next((span for span in quotes if span[0] < token.start < span[1]), None):
            read_to = quote[1]
            yield Word(text[quote[0] + 1 : read_to - 1].strip().lower(), *quote, Entry(), is_quoted=True)
            continue
        stop = min((start for start, _ in quotes if start > token.start), default=len(text))
        ahead = [other for other in tokens[index : index + 12] if other.start < stop]
        count, entry = vocabulary.longest(spelt[index : index + len(ahead)])
        read_to, left_out = tokens[index + count - 1].end, None
        if size := _HEIGHT.match(text, token.start) or _WEIGHT.match(text, token.start):
            read_to, entry, left_out = size.end(), Entry(Role.COMMA), Unsearched.BUILD
        elif count_of_people := _count(spelt[index : index + 6], vocabulary):
            read_to, entry, left_out = tokens[index + count_of_people - 1].end, Entry(Role.FILLER), Unsearched.OTHER
        elif found := _explicit(text, token.start, vocabulary) or _amount(text, token.start, vocabulary):
            read_to, entry = found
        elif token.word in ("-", "!") and re.match(r"\W.[^\W\d]", f" {text}"[token.start :]):
            read_to, entry = token.end, Entry(Role.NO)
        elif (where := _where(text, ahead, vocabulary)) and where > read_to:
            read_to, entry = where, Entry(Role.WHERE)
        elif (joined := _COMPOUND.match(text, token.start)) and joined.end() > read_to:
            parts = [vocabulary.get(part) or Entry() for part in words_of(joined[0])]
            if not any(part.noun or part.describes or part.role in (*NEGATIONS, *VERBS) for part in parts):
                read_to, entry = joined.end(), Entry()  # "Off-the-rack" holds no grammar.
        yield Word(text[token.start : read_to].lower(), token.start, read_to, entry, left_out)


def _where(text: str, tokens: Sequence[Lexeme], vocabulary: Lexicon) -> int | None:
    """The end of a place on the body. There is none in "with a shoulder bag", "in ankle boots" or "in a top"."""
    if not (match := _WHERE.match(text, tokens[0].start)):
        return None
    words, count = [token.word for token in tokens], len(words_of(match[0]))
    size, last = vocabulary.longest(words[count - 1 :])
    is_owned = not {"his", "her", "their", "the", "it", "them", "one", "both"}.isdisjoint(words[:count])
    follows = vocabulary.longest(words[count:])[1]
    if size > 1 and last.role is not Role.PREPOSITION:
        return None
    if words[0] == "with":
        return match.end() if is_owned and re.search(r"(?:hand|arm)s?$", match[0]) and follows.role else None
    is_garment = (
        last.thing and words[count - 1] != "hair" and (words[0] == "in" or (words[0] == "over" and not last.detail))
    )
    return (
        None
        if is_garment or (not is_owned and (follows.thing or (follows.free and count < len(words))))
        else match.end()
    )


def _count(words: list[str], vocabulary: Lexicon) -> int:
    """How many of the words only count people, as in "two men" and "group of teenagers"."""
    size = (
        2 if words[:2] in (["group", "of"], ["couple", "of"]) else int(words[0] in (*NUMBERS, *"23456789", "several"))
    )
    if size and words[size : size + 2] == ["of", "them"]:
        return size + 2
    counted = vocabulary.longest(words[size:])[1] if size else Entry()
    return size if counted.personal or counted.role is Role.PERSON else 0


def _explicit(text: str, at: int, vocabulary: Lexicon) -> tuple[int, Entry] | None:
    """`attribute=value`, which reaches a value that has no words."""
    match = _EXPLICIT.match(text, at)
    named = {name.lower(): attribute for name, attribute in vocabulary.attributes.items()}
    if not match or not (attribute := named.get(match[1].lower())):
        return None
    values = {name.lower(): name for name in (*(value.name for value in attribute.values), *attribute.shades)}
    term = Term(attribute.name, values.get(match[2].lower(), match[2]), shade=match[3] and match[3].lower())
    check_term(term, attribute)
    return match.end(), Entry(states=[term])


def check_term(term: Term, attribute: Attribute) -> None:
    values = [value.name for value in attribute.values]
    if term.value not in (*values, *attribute.shades):
        raise UsageError(f"{attribute.name} has no value {term.value!r}. Choose from: {', '.join(values)}.")
    if term.shade is not None and (term.shade not in attribute.shades or term.value not in values):
        shades = ", ".join(attribute.shades) if term.value in values else ""
        advice = f"Choose from: {shades}." if shades else "Leave it out."
        raise UsageError(f"{attribute.name}={term.value} has no shade {term.shade!r}. {advice}")


def _amount(text: str, at: int, vocabulary: Lexicon) -> tuple[int, Entry] | None:
    """A number with an attribute's unit, and the ways in which English gives an age without one."""
    age = vocabulary.age
    if age and (match := _DECADES.match(text, at)):
        names = re.findall(rf"\d+|{'|'.join(DECADES)}", match[0].casefold())
        decades = [DECADES.get(name) or int(name) for name in names] or [0]
        return _covering(age, min(decades), max(decades) + 9, match)
    if age and (match := _AGED.match(text, at) or _BARE_AGE.match(text, at)):
        return _covering(age, *_bounds(match), match)
    for attribute in vocabulary.attributes.values():
        if attribute.units:
            units = "|".join("[ -]".join(map(re.escape, unit.split())) for unit in attribute.units)
            if match := re.compile(rf"{_AMOUNT}[ -]?(?:{units})s?(?!\w)", re.IGNORECASE).match(text, at):
                return _covering(attribute, *_bounds(match), match)
    if age and (match := _AGE_OF_PERSON.match(text, at)):  # "Male 25-30 red top".
        before = vocabulary.get(([word for word in words_of(text[:at]) if word not in ",/"] or [","])[-1])
        if before and (before.personal or before.role is Role.PERSON):
            return _covering(age, *_bounds(match), match)
    return None


def _number(text: str) -> int:
    return NUMBERS.get(text.casefold()) or int(text)


def _bounds(match: re.Match[str]) -> tuple[float, float]:
    low, high = sorted((_number(match["low"]), _number(match["high"] or match["low"])))
    return {"over ": (low, math.inf), "under ": (0, high - 1)}.get((match["side"] or "").lower(), (low, high))


def _covering(attribute: Attribute, low: float, high: float, match: re.Match[str]) -> tuple[int, Entry] | None:
    values = [value for value in attribute.values if value.span and value.span[0] <= high and low < value.span[1]]
    return (match.end(), Entry(states=[Term(attribute.name, value.name) for value in values])) if values else None

"""A description's text to words with their senses."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from passerby.core.errors import UsageError
from passerby.core.query.description.vocabulary import Entry, Lexicon
from passerby.core.query.english import DECADES, NUMBERS, Role
from passerby.core.sdk import Attribute, Term
from passerby.core.text.words import tokenize, words_of

QUOTED = re.compile(r'(?<!\w)"[^"]*[^"\s][^"]*"')
_EXPLICIT = re.compile(r"([\w-]+)=([\w-]+)(?::(\w+))?")
_NUMBER = rf"(?:\d{{1,3}}|(?a:{'|'.join(NUMBERS)}))"
_AMOUNT = (
    rf"(?:(?:between|around) )?(?P<side>over |under )?(?P<low>{_NUMBER})(?: ?(?:-|to|or|and) ?(?P<high>{_NUMBER}))?"
)
_DECADE = rf"(?:(?:early|mid|late)[ -])?(?:[1-9]0'?s|{'|'.join(DECADES)})\b"
_DECADES = re.compile(rf"(?:in (?:his |her |their )?)?{_DECADE}(?: ?(?:-|/|to|or) ?{_DECADE})?", re.IGNORECASE)
_AGED = re.compile(rf"aged?:? (?:about )?{_AMOUNT}(?:[ -](?:years?|yrs?)(?: old)?)?\b", re.IGNORECASE)
_BARE_AGE = re.compile(
    rf"(?:(?<=, )|(?<='s )|(?<=about )|(?=over |under ))(?=(?:[a-z]+ )?\d){_AMOUNT}(?=[,;]|\.?$)", re.IGNORECASE
)
_AGE_OF_PERSON = re.compile(rf"(?=\d\d\b){_AMOUNT}(?![\w'%]|[.:]\d| (?:met|yard|feet|ft|k?m\b))", re.IGNORECASE)
_WEIGHT = re.compile(r"(?:weight:? |weighing )?\d\d\d?(?: ?- ?\d\d\d?)? ?(?:lbs?|pounds|kgs?|kilos|stone)\b", re.I)
_HEIGHT = re.compile(
    r"""(?:height:? )?(?:around )?(?:(?:[4-7]|five|six)[ -]?(?:ft\b|ft(?=\d)|foot|feet|')(?: ?\d\d?(?:"|''| ?in\b| """
    r"""?inches)?)?|[12]\d\d ?cm\b|[12][.,]\d\d? ?m\b)(?: tall)?""",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Word:
    text: str
    """As typed, in lower case."""
    start: int
    end: int
    entry: Entry

    @property
    def role(self) -> Role | None:
        return self.entry.role


def lex(text: str, vocabulary: Lexicon, notes: list[str]) -> list[Word]:
    words = list(_scan(text, vocabulary, notes))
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
        elif word.role is not Role.HEDGE:
            kept.append(word)
    return kept[::-1]


def _scan(text: str, vocabulary: Lexicon, notes: list[str]) -> Iterator[Word]:
    tokens = tokenize(text)
    spelt = [token.word for token in tokens]
    quotes = [match.span() for match in QUOTED.finditer(text)]
    read_to = 0
    for index, token in enumerate(tokens):
        if token.start < read_to:
            continue
        if quote := next((span for span in quotes if span[0] < token.start < span[1]), None):
            read_to = quote[1]
            yield Word(text[quote[0] + 1 : read_to - 1].strip().lower(), *quote, Entry())
            continue
        if size := _HEIGHT.match(text, token.start) or _WEIGHT.match(text, token.start):
            kind = "Height" if size.re is _HEIGHT else "Weight"
            notes.append(f'{kind} is not measured, so "{size[0]}" was left out.')
            read_to, entry = size.end(), Entry(Role.COMMA)
        elif count_of_people := _count(spelt[index : index + 6], vocabulary):
            read_to, entry = tokens[index + count_of_people - 1].end, Entry(Role.FILLER)
            notes.append(f'People are found one at a time, so "{text[token.start : read_to]}" was left out.')
        elif found := _explicit(text, token.start, vocabulary) or _amount(text, token.start, vocabulary):
            read_to, entry = found
        elif token.word in ("-", "!") and re.match(r"\W.[^\W\d]", f" {text}"[token.start :]):
            read_to, entry = token.end, Entry(Role.NO)
        else:
            stop = min((start for start, _ in quotes if start > token.start), default=len(text))
            count, entry = vocabulary.longest(spelt[index : sum(other.start < stop for other in tokens)])
            read_to = tokens[index + count - 1].end
        yield Word(text[token.start : read_to].lower(), token.start, read_to, entry)


def _count(words: list[str], vocabulary: Lexicon) -> int:
    """How many of the words only count people, as in "two men" and "group of teenagers"."""
    size = (
        2 if words[:2] in (["group", "of"], ["couple", "of"]) else int(words[0] in (*NUMBERS, *"23456789", "several"))
    )
    counted = vocabulary.longest(words[size:])[1]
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

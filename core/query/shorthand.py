"""Writes out the shorthand of reports and radio logs, so that the rest of the parser sees plain English."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import TypeAlias

from passerby.core.query.english import NUMBERS
from passerby.core.text.words import listed

Rule: TypeAlias = tuple[str, str | Callable[[re.Match[str]], str]]

_ABBREVIATIONS = {
    "black": "blk",
    "white": "wht whi",
    "gray": "gry",
    "blue": "blu",
    "brown": "brn brwn",
    "green": "grn",
    "yellow": "yel ylw yllw",
    "orange": "orng",
    "pink": "pnk",
    "purple": "prpl",
    "blond": "bln blnd",
    "dark": "dk drk darkish",
    "light": "lt lightish",
    "medium": "med",
    "jacket": "jkt",
    "backpack": "bkpk bpack",
    "hi-vis": "hivis hiviz",
    "wearing": "lsw",
    "without": "wo",
    "unknown": "unk",
    "suspect": "susp subj",
    "approx": "approx appx",
    "yesterday": "yday yest",
    "tonight": "tonite",
    "night": "nite",
    "every night": "nightly",
    "weekday nights": "weeknights",
    "christmas": "xmas",
    "weeks": "wk wks",
}
_WORDS = {short: word for word, shorts in _ABBREVIATIONS.items() for short in shorts.split()}
_TEENS = dict(zip(listed("thirteen fourteen fifteen sixteen seventeen eighteen nineteen"), range(13, 20), strict=True))
_TENS = dict(zip(listed("twenty thirty forty fifty sixty seventy eighty ninety"), range(20, 100, 10), strict=True))
_CLOCK = r"\d\d?(?::\d\d)?"


def write_out(text: str, names: Iterable[str], vocabulary: Container[str]) -> str:
    """Quotes, the names of places and words that a plugin or lesson has given a meaning stay as typed."""
    words = "|".join(word for word in _WORDS if word not in vocabulary)
    abbreviated = rf"\b({words})\b(?:(?<=dk|lt|ox)\.)?", lambda match: _WORDS.get(match[1].lower(), match[0])
    return _rewrite(text, names, [abbreviated, *_rules()])


def correct(text: str, names: Iterable[str], typos: Mapping[str, str]) -> str:
    return _rewrite(text, names, [(rf"\b{re.escape(typo)}\b", word) for typo, word in typos.items()])


def _rewrite(text: str, names: Iterable[str], rules: Iterable[Rule]) -> str:
    typed = text.lower()
    present = sorted((name for name in names if name.lower() in typed), key=len, reverse=True)
    kept = re.compile("|".join([r'(?<!\w)"[^"]*"', *(rf"(?<!\w){re.escape(name)}(?!\w)" for name in present)]), re.I)
    for pattern, meaning in rules:
        for match in reversed(list(re.finditer(pattern, text, re.IGNORECASE))):
            if not any(span.start() <= match.start() and match.end() <= span.end() for span in kept.finditer(text)):
                words = match.expand(meaning) if isinstance(meaning, str) else meaning(match)
                text = text[: match.start()] + words + text[match.end() :]
    return text


def _rules() -> Iterator[Rule]:
    units = "|".join(list(NUMBERS)[:9])
    yield rf"\b(?a:({'|'.join(_TENS)})(?:[ -]({units}))?|({'|'.join(_TEENS)}))\b", _digits
    yield r"\b(\d\d?)-?ish\b", r"about \1"
    yield r"(?<=\w)-ish\b", ""
    yield r"(?<=\d) ?(?:y/o\b|y\.o\b\.?)", " yo"
    yield r"\b(?:early|mid)(?: to | ?[-/] ?)(mid|late)\b", r"\1"
    yield r"\bmid[ -]teens\b", "teens"
    for letter, word in (("m", "male"), ("f", "female")):
        yield rf"(?:^|(?<=, )|(?<=sex: )|(?<=gender: )|(?<=suspect: )){letter}(?=[,;]|$|[ /]\d| age)", word
    yield r"(?<![/&] )(?<!\S)w(?= (?!(?:fe)?male|[mf]\b)[a-z])", "with"
    yield r"\bb/w(?= \d)", "between"
    yield r"\bb ?[/&] ?w\b", "black and white"
    yield r"\bs/s\b", "short-sleeved"
    yield r"\bl/s\b", "long-sleeved"
    yield r"\b(?:with no|without|no)[ -]sleeve[sd]?\b", "sleeveless"
    yield r"\bhood (?:(?:is|was|pulled|turned) )+(up|down)\b", r"hood \1"
    yield r"\bhigh[ -]viz\b", "hi-vis"
    sized = "length|sleeve|zip|coat|jacket|top|pants|trousers|shorts|jeans|leggings|skirt|profile|view|turn|angle|of "
    yield rf"\b3/4(?=[ -](?:{sized}))", "three-quarter"
    yield r"\bany colou?r (?:but|except|other than)\b", "not"
    yield r"(?:\b(?:\w+n'?t|not) carrying anything|\bcarrying:? nothing|\bempty[ -]handed)\b", "no bag"
    yield r"(?<!\S)@ ?(?=[a-z])", "at "
    yield r"\bcam(?:era)?s (\d+(?:(?:,|,? and|,? or) \d+\b(?! ?(?:[ap]m|to\b|[-:])))+)", _each_camera

    yield rf"\b({_CLOCK}[ap])( ?(?:-|to) ?{_CLOCK}[ap])\b", r"\1m\2m"
    yield rf"\b({_CLOCK}p)\b", r"\1m"
    yield r"\b(\w+day|night|week)'s\b", r"\1"
    for half, hours in (("am", "midnight to noon"), ("pm", "noon to midnight")):
        yield rf"\bthis {half}\b", f"today {hours}"
        yield rf"(?<=day ){half}\b", hours
    yield r"\b(last|past) (\d+)m\b", r"\1 \2 minutes"
    yield r"\b(\d\d?)h ?(\d\d?)m(?:ins?)?\b", lambda match: f"{60 * int(match[1]) + int(match[2])} minutes"
    yield r"\b(?:an? )?hour and a half\b", "90 minutes"
    yield r"\bnights ago\b", "days ago at night"
    yield r"\b((?:last|past) \w+) nights\b", r"\1 days at night"


def _digits(match: re.Match[str]) -> str:
    return str(sum((_TENS | _TEENS | NUMBERS)[word.lower()] for word in match.groups() if word))


def _each_camera(match: re.Match[str]) -> str:
    return " or ".join(f"camera {number}" for number in re.findall(r"\d+", match[1]))

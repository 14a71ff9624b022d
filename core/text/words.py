"""Typed text to words, the same way for queries, schemas and refusals."""

import re
import unicodedata
from functools import cache
from importlib.resources import files
from typing import NamedTuple

WRAPPED = 60
_MARKS = r",;.:/&+|()\[\]{}!?=。、"
_LETTER = rf"""[^\s\-_"'*{_MARKS}]"""
_TOKEN = re.compile(
    rf"""
    \d+\.\d+
    | w/o\b | w/
    | {_LETTER}+ (?:'{_LETTER}+)*
    | [{_MARKS}]
    | (?<!\S) -  # A hyphen inside a word only separates. One that starts a word, or stands alone, means something.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN = str.maketrans(
    dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')
    | dict.fromkeys("\u2018\u2019\u02bc`", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {"\u2014": " - "}
)


class Lexeme(NamedTuple):
    word: str
    """In lower case, without apostrophes."""
    start: int
    end: int


def tidy(text: str) -> str:
    """One line, with plain quotes and dashes and nothing invisible."""
    *lines, last = unicodedata.normalize("NFKC", text).translate(_PLAIN).strip().splitlines() or [""]
    # A short line is an item of a list. A long one was only wrapped.
    text = "".join(line + (" " if len(line) > WRAPPED or line.endswith(".") else ", ") for line in lines) + last
    visible = (char for char in text if char.isspace() or unicodedata.category(char) not in ("Cc", "Cf", "Cs"))
    return " ".join("".join(visible).split())


def tokenize(text: str) -> list[Lexeme]:
    return [Lexeme(match[0].casefold().replace("'", ""), *match.span()) for match in _TOKEN.finditer(text)]


def words_of(text: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokenize(text))


def forms(word: str) -> list[str]:
    """The word, and what its singular would be if it is a plural."""
    if word.endswith("ies"):
        return [word, word[:-1], f"{word[:-3]}y"]
    if word.endswith(("ses", "xes", "ches", "shes")):
        return [word, word[:-1], word[:-2]]
    return [word, word[:-1]] if word.endswith("s") and not word.endswith("ss") else [word]


def listed(text: str) -> tuple[str, ...]:
    """The entries of a list written as words between spaces, with hyphens inside an entry of several words."""
    return tuple(entry.replace("-", " ") for entry in text.split())


@cache
def shipped(name: str) -> frozenset[str]:
    """One of the long lists in the folder `lists`, which are written in the same way."""
    return frozenset(listed(files("passerby.core.text").joinpath("lists", f"{name}.txt").read_text("utf-8")))


def blank(text: str, start: int, end: int) -> str:
    """Puts a comma where something was read, keeping every other character in its place."""
    return text[:start] + ",".ljust(end - start) + text[end:]

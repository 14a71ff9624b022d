"""A statement's words, as they are read from left to right."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from passerby.core.query.description.lexer import EDGE, JOINERS, LEADS, NEGATIONS, Word, head_of
from passerby.core.query.description.vocabulary import Lexicon
from passerby.core.query.english import PRONOUNS, Role
from passerby.core.query.unsearched import Unsearched, is_statement
from passerby.core.sdk import Term

Found: TypeAlias = tuple[int, int, Unsearched] | None
"""The first word of a stretch, the word after its last, and why it is left out."""

OWNERS = ("his", "her", "their")
BREAKS = (Role.COMMA, Role.AND, Role.OR, Role.BUT, Role.PRONOUN)


class Omission(NamedTuple):
    start: int
    end: int
    """Both in characters."""
    reason: Unsearched


class Statement:
    def __init__(self, text: str, words: Sequence[Word], vocabulary: Lexicon) -> None:
        self.text, self.words, self.vocabulary = text, words, vocabulary
        self.is_told = is_statement(text)
        self.reasons = [word.left_out for word in words]
        self.has_subject = self.has_other = False
        self.gender: list[Term] = []
        """That of the subject, who is the first person to be described."""

    def __getitem__(self, at: int | None) -> Word:
        return self.words[at] if at is not None and 0 <= at < len(self.words) else EDGE

    def meet(self, word: Word) -> None:
        if word.is_person or word.role is Role.PRONOUN:
            self.has_subject, self.gender = True, self.gender or self.gender_of(word)

    def gender_of(self, word: Word) -> list[Term]:
        noun = self.vocabulary.get(PRONOUNS[word.text]) if word.text in PRONOUNS else word.entry
        return noun.genders if noun else []

    def mark(self, start: int, end: int, reason: Unsearched) -> None:
        """A stretch takes along the "not" before it, and the "and" between it and one of its own kind."""
        start = self.back(start, lambda word: word.role in LEADS) - 1 if self.is_negated(start) else start
        lead = self.back(start, lambda word: word.role in (*JOINERS, Role.ARTICLE) and not word.ends_sentence)
        if lead and self.reasons[lead - 1] is reason:
            start = lead
        self.reasons[start:end] = [reason] * (end - start)

    def is_negated(self, at: int) -> bool:
        return self[self.back(at, lambda word: word.role in LEADS) - 1].role in NEGATIONS

    def head(self, at: int, *, across_commas: bool = True) -> int | None:
        return head_of(self.words, at, across_commas=across_commas)

    def until(self, at: int, stops: Callable[[int], bool]) -> int:
        return next((end for end in range(at, len(self.words)) if stops(end)), len(self.words))

    def over(self, at: int, belongs: Callable[[Word], bool]) -> int:
        """The end of the run of such words that starts here."""
        return self.until(at, lambda end: not belongs(self[end]))

    def back(self, at: int, belongs: Callable[[Word], bool]) -> int:
        """The start of the run of such words that ends here, and is not left out already."""
        while at > 0 and belongs(self[at - 1]) and not self.reasons[at - 1]:
            at -= 1
        return at

    def past(self, at: int, pattern: re.Pattern[str]) -> int | None:
        """The word after those that the pattern matches from here. A hedge before this word may begin the match."""
        gap = self[at - 1].end
        starts = (gap + one.start() for one in re.finditer(r"\b\w", self.text[gap : self[at].start + 1]))
        match = next(filter(None, (pattern.match(self.text, start) for start in starts)), None)
        is_open = not (self[at].is_quoted or self[at].entry.states)  # A schema's or a lesson's words win.
        return self.until(at, lambda end: self[end].start >= match.end()) if match and is_open else None

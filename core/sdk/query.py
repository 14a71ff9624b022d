"""What a query asks of a person's looks. Time and place are applied before a ranker sees it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    attribute: str
    value: str
    negated: bool = False
    shade: str | None = None
    group: int | None = None
    """Terms and phrases joined by "or" share a number."""


@dataclass(frozen=True)
class Phrase:
    """Words that no attribute covers, searched as free text."""

    text: str
    negated: bool = False
    group: int | None = None


@dataclass(frozen=True)
class Query:
    terms: tuple[Term, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    sentence: str = ""
    """The description as it was typed, less its time and place."""

    @property
    def clauses(self) -> list[tuple[Term | Phrase, ...]]:
        """Every clause must hold, and a clause holds when any of its members does."""
        members: tuple[Term | Phrase, ...] = (*self.terms, *self.phrases)
        groups = dict.fromkeys(member.group for member in members if member.group is not None)
        alone = [(member,) for member in members if member.group is None]
        return [*alone, *(tuple(member for member in members if member.group == group) for group in groups)]

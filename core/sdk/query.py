"""What a query asks of a person's looks. Time and place are applied before a ranker sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from passerby.core.sdk.attributes import Part


@dataclass(frozen=True)
class Term:
    attribute: str
    value: str
    negated: bool = False
    shade: str | None = None
    group: int | None = None
    """Terms and phrases joined by "or" share a number."""
    implied: bool = field(default=False, compare=False)
    """Whether it was only inferred, as short sleeves are from "t-shirt". It should rule nobody out."""


@dataclass(frozen=True)
class Phrase:
    """Words that no attribute covers, searched as free text."""

    text: str
    negated: bool = False
    group: int | None = None
    part: Part = "person"
    """The part of the body that it describes: `legs` for "ripped jeans", and `person` for whatever is carried."""


@dataclass(frozen=True)
class Query:
    terms: tuple[Term, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    sentence: str = ""
    """The description as it was typed, less its time, its place and whatever a note says was left out."""
    affirmed: str = ""
    """The sentence less what it rules out, since a text encoder takes "no hat" for a hat. It may be empty."""

    @property
    def clauses(self) -> list[tuple[Term | Phrase, ...]]:
        """Every clause must hold, and a clause holds when any of its members does."""
        members: tuple[Term | Phrase, ...] = (*self.terms, *self.phrases)
        groups = dict.fromkeys(member.group for member in members if member.group is not None)
        alone = [(member,) for member in members if member.group is None]
        return [*alone, *(tuple(member for member in members if member.group == group) for group in groups)]


def count_sharing(
    clauses: Sequence[tuple[Term | Phrase, ...]], may_share: Callable[[tuple[Term | Phrase, ...]], bool] = bool
) -> list[int]:
    """For each clause, how many ask for a value of its attribute, as 2 do in a "red and white shirt".

    A clause goes by its first member. A denial, free text, and one that `may_share` rules out, stand alone.
    """
    attributes = [
        first.attribute if isinstance(first := clause[0], Term) and not first.negated and may_share(clause) else None
        for clause in clauses
    ]
    return [attributes.count(attribute) if attribute else 1 for attribute in attributes]

"""What a query asks of a person's looks. Time and place are applied before a ranker sees it."""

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

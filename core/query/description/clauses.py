"""And, or and not, kept in the form that a query has: clauses that must all hold, each of alternatives."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

from passerby.core.errors import UsageError
from passerby.core.sdk import Phrase, Query, Term

MAX_CLAUSES = 64
"""Of alternatives multiplied out. Plain conditions have no limit but the length of the text."""

Clause: TypeAlias = tuple[Term | Phrase, ...]
Formula: TypeAlias = list[Clause]


class TooManyError(UsageError):
    def __init__(self) -> None:
        super().__init__(f"The alternatives make more than {MAX_CLAUSES} conditions. Search for each by itself.")


def all_of(formulas: Iterable[Formula]) -> Formula:
    """Leaves out each clause that another implies, so that nothing counts twice. What was said outweighs a hint."""
    distinct: dict[frozenset[Term | Phrase], Clause] = {}
    for clause in (clause for formula in formulas for clause in formula):
        if frozenset(clause) not in distinct or not is_hint(clause):
            distinct[frozenset(clause)] = tuple(dict.fromkeys(clause))
    said = [members for members, clause in distinct.items() if not is_hint(clause)]
    return [
        clause
        for members, clause in distinct.items()
        if len(members) == 1 or not any(other < members for other in (distinct if is_hint(clause) else said))
    ]


def is_hint(clause: Clause) -> bool:
    return any(isinstance(member, Term) and member.implied for member in clause)


def any_of(formulas: Iterable[Formula]) -> Formula:
    result: Formula = [()]
    for formula in formulas:
        if result != [()] and len(result) * len(formula) > 4 * MAX_CLAUSES:
            raise TooManyError
        is_first, result = result == [()], all_of([[left + right for left in result for right in formula]])
        if not is_first and len(result) > MAX_CLAUSES:
            raise TooManyError
    return result


def negation(formula: Formula) -> Formula:
    return any_of([(replace(member, negated=not member.negated),) for member in clause] for clause in formula)


def to_query(formula: Formula, sentence: str, affirmed: str) -> Query:
    members: list[Term | Phrase] = []
    groups = 0
    for clause in formula:
        groups += len(clause) > 1
        members += [replace(member, group=groups if len(clause) > 1 else None) for member in clause]
    terms = tuple(member for member in members if isinstance(member, Term))
    return Query(terms, tuple(member for member in members if isinstance(member, Phrase)), sentence, affirmed)

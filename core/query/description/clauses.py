"""And, or and not, kept in the form that a query has: clauses that must all hold, each of alternatives."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

from passerby.core.errors import UsageError
from passerby.core.sdk import Phrase, Query, Term

MAX_CLAUSES = 64

Clause: TypeAlias = tuple[Term | Phrase, ...]
Formula: TypeAlias = list[Clause]


def all_of(formulas: Iterable[Formula]) -> Formula:
    """Leaves out each clause that another implies, so that nothing counts twice."""
    distinct = {frozenset(clause): tuple(dict.fromkeys(clause)) for formula in formulas for clause in formula}
    kept = [clause for members, clause in distinct.items() if not any(other < members for other in distinct)]
    if len(kept) > MAX_CLAUSES:
        raise UsageError(f"The description makes more than {MAX_CLAUSES} conditions. Split it into several searches.")
    return kept


def any_of(formulas: Iterable[Formula]) -> Formula:
    result: Formula = [()]
    for formula in formulas:
        result = all_of([[left + right for left in result for right in formula]])
    return result


def negation(formula: Formula) -> Formula:
    return any_of([(replace(member, negated=not member.negated),) for member in clause] for clause in formula)


def to_query(formula: Formula, sentence: str) -> Query:
    members: list[Term | Phrase] = []
    groups = 0
    for clause in formula:
        groups += len(clause) > 1
        members += [replace(member, group=groups if len(clause) > 1 else None) for member in clause]
    terms = tuple(member for member in members if isinstance(member, Term))
    return Query(terms, tuple(member for member in members if isinstance(member, Phrase)), sentence)

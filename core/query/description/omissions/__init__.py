"""Finds the stretches of a statement that do not say what the person looked like."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from passerby.core.query.description.lexer import Word
from passerby.core.query.description.omissions import actions, build, doubts, people
from passerby.core.query.description.omissions.statement import Omission, Statement
from passerby.core.query.description.vocabulary import Entry, Lexicon
from passerby.core.query.english import Role

__all__ = ["Omission", "leave_out"]

_RULES = (
    doubts.not_seen,
    doubts.taken_back,
    actions.idiom,
    people.witness,
    people.someone_else,
    build.unmeasured_noun,
    build.size,
    actions.verb,
    actions.pose,
    actions.scenery,
    people.printed_name,
)
"""At each word, the first that finds a stretch takes it."""


def leave_out(
    text: str, words: Sequence[Word], vocabulary: Lexicon, moved: Sequence[tuple[int, int]] = ()
) -> tuple[list[Word], list[Omission]]:
    """The words that are left, with a break where each stretch stood, and the stretches.

    `moved` are the spans that have been read as movement. They go like any other action.
    """
    statement, rules = Statement(text, words, vocabulary), (partial(actions.movement, moved), *_RULES)
    at = 0
    while at < len(words):
        reason = statement.reasons[at]
        found = (at, at + 1, reason) if reason else next(filter(None, (rule(statement, at) for rule in rules)), None)
        if found:
            statement.mark(*found)
        else:
            statement.meet(words[at])
        at = max(at + 1, found[1] if found else 0)
    kept: list[Word] = []
    omissions: list[Omission] = []
    for reason, run in groupby(zip(statement.reasons, words, strict=True), key=lambda pair: pair[0]):
        stretch = [word for _, word in run]
        # An "or" beside a stretch would join what stands on either side of it.
        if reason:
            omissions.append(Omission(stretch[0].start, stretch[-1].end, reason))
            kept = kept[:-1] if kept and kept[-1].role is Role.OR else kept
            kept.append(Word("", stretch[0].start, stretch[-1].end, Entry(Role.COMMA)))
        else:
            kept += stretch[1:] if kept and stretch[0].role is Role.OR else stretch
    return kept, omissions

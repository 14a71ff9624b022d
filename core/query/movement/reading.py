"""Puts the mentions of movement in a query together: not, or, and for how long."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from passerby.core.config import Camera
from passerby.core.errors import UsageError
from passerby.core.query.description.lexer import NEGATIONS, Word, lex
from passerby.core.query.description.omissions import Omission, leave_out
from passerby.core.query.description.vocabulary import Lexicon
from passerby.core.query.english import Role
from passerby.core.query.movement import patterns as english
from passerby.core.query.movement.finding import Mention, MentionFinder
from passerby.core.query.movement.saying import say_move, say_movement
from passerby.core.query.request import OF_TIME, Move, MoveKind, Movement
from passerby.core.query.unsearched import Unsearched

MOST_MOVES = 32
_OPPOSITES: dict[MoveKind, MoveKind] = {"staying": "brief", "brief": "staying", "alone": "group", "group": "alone"}
_LASTING = ("running", "standing", "loitering", "alone", "group")
_OF_OTHERS = (Unsearched.WITNESS, Unsearched.OTHER, Unsearched.DOUBT)
HOW_TO_DRAW = "Draw one on the camera's page, or set `{0}s.NAME` for it in passerby.toml."


class MovementReading:
    """Of one query. What cannot be read for sure is left out with a note, and never guessed."""

    def __init__(self, text: str, cameras: Mapping[str, Camera], vocabulary: Lexicon, notes: list[str]) -> None:
        self.movement: list[Movement] = []
        self.unread: list[str] = []
        self._text, self._notes, self._is_story = text, notes, bool(english.STORY.search(text))
        self._words = lex(text, vocabulary)
        self.mentions = MentionFinder(cameras).find(text, self._words)
        if self.mentions:
            others = [x for x in leave_out(text, self._words, vocabulary)[1] if x.reason in _OF_OTHERS]
            foreign = [
                x for x in self.mentions if _is_within(x, others) and not text[: x.start].lower().endswith("not seen ")
            ]
            self.mentions = [mention for mention in self.mentions if mention not in foreign]
            self.unread += [text[mention.start : mention.end] for mention in foreign]
        for run in self._runs():
            self._read(run)
        if sum(len(movement.moves) for movement in self.movement) > MOST_MOVES:
            raise UsageError(f"The query asks for more than {MOST_MOVES} movements. Split it into several searches.")

    def spans_to_leave_out(self) -> list[tuple[int, int]]:
        """Of the description. A story's "running" stays in it, since a picture can show that and it only helps."""
        is_pictured = self._is_story and not self.unread
        kept = ("running", "jogging") if is_pictured else ()
        return [
            (x.start, x.end) for x in self.mentions if x.is_verb and self._text[x.start : x.end].lower() not in kept
        ]

    def settle(self, has_description: bool) -> tuple[Movement, ...]:
        """In a story, what names no place only hints: "he went left" is told from where the witness stood."""
        is_hint = self._is_story and has_description
        movement = tuple(replace(x, implied=is_hint and not x.moves[0].place) for x in dict.fromkeys(self.movement))
        if hints := [f'"{say_movement(each)}"' for each in movement if each.implied]:
            self._notes.append(
                f"A camera need not see what a witness did, so {' and '.join(hints)} rules nobody out. "
                "To require movement, list it after the description, without sentences."
            )
        _check_possible([each.moves[0] for each in movement if len(each.moves) == 1 and not each.implied])
        return movement

    def _runs(self) -> list[list[Mention]]:
        """Mentions that only "or" or a space parts. A duration joins the one that it tells of."""
        runs: list[list[Mention]] = []
        for mention in list(self.mentions):
            last = runs[-1][-1] if runs else None
            gap = self._text[last.end : mention.start] if last else ","
            if last and _lasts(last, mention, self._text):
                last.choices = [[replace(last.choices[0][0], seconds=mention.choices[0][0].seconds)]]
                last.end = mention.end if gap.isspace() else last.end
            elif gap.isspace() or re.fullmatch(rf"{english.CHOICE.pattern}(?:not )?", gap, re.IGNORECASE):
                runs[-1].append(mention)
            else:
                runs.append([mention])
        return runs

    def _read(self, run: list[Mention]) -> None:
        text, first = self._text, run[0]
        gaps = [text[one.end : other.start] for one, other in pairwise(run)]
        is_choice = any(not gap.isspace() for gap in gaps)
        if denial := english.NEGATION.search(text[: first.start]):
            first.start = denial.start()
        if problem := self._problem(run, gaps, denial):
            self.unread.append(typed := text[first.start : run[-1].end])
            self._notes.append(f'"{typed}" was left out. {problem}')
        elif denial:
            moves = (move for mention in run for choice in mention.choices for move in choice)
            self.movement += [Movement((_opposite(move),)) for move in moves]
        elif is_choice:
            denied = [False, *("not" in gap.lower() for gap in gaps)]
            moves = (
                _opposite(x) if no else x for mention, no in zip(run, denied, strict=True) for x in mention.choices[0]
            )
            self.movement.append(Movement(tuple(dict.fromkeys(moves))))
        else:
            self.movement += [Movement(tuple(choice)) for mention in run for choice in mention.choices]
        for one, other, gap in zip(run, run[1:], gaps, strict=False):
            other.start = one.end if not gap.isspace() else other.start

    def _problem(self, run: list[Mention], gaps: list[str], denial: re.Match[str] | None) -> str | None:
        if undrawn := [self._text[mention.start : mention.end] for mention in run if not mention.choices]:
            kind = "zone" if undrawn[0].lower().endswith("zone") else "line"
            advice = f"No {kind} is drawn. {HOW_TO_DRAW.format(kind)}"
            if not self._is_story:
                raise UsageError(f'"{undrawn[0]}" cannot be searched for. {advice}')
            return advice
        is_compound = any(gap.isspace() for gap in gaps) or any(len(mention.choices) > 1 for mention in run)
        is_choice = any(not gap.isspace() for gap in gaps)
        is_twice_denied = any("not" in gap.lower() for gap in gaps) or (
            denial and english.NEGATION.search(self._text[: denial.start()])
        )
        if denial and denial["nobody"]:
            return "Only people who were seen can be found. Ask for those who did it."
        if (denial and (is_compound or is_twice_denied)) or (not denial and self._may_be_denied(run[0])):
            return (
                'It is not clear what is denied. Put "not" right before one movement, as in "running, not moving left".'
            )
        if (is_choice and is_compound) or self._is_one_of_other_choices(run):
            return '"Or" can join only single movements, as in "running or loitering". Search for each by itself.'
        return None

    def _may_be_denied(self, mention: Mention) -> bool:
        """Whether a "not" earlier in the clause has met nothing to deny, as in "does not look like he is running"."""
        for word in reversed([word for word in self._words if word.end <= mention.start]):
            is_taken = any(other.start <= word.start < other.end for other in self.mentions)
            if is_taken or word.role in (Role.COMMA, Role.BUT) or word.entry.thing or word.entry.describes:
                return False
            if word.role in NEGATIONS or word.text == "nobody":
                return True
        return False

    def _is_one_of_other_choices(self, run: list[Mention]) -> bool:
        """As in "sitting or standing" and "a hat or running"."""
        before: Sequence[Word] = [word for word in self._words if word.end <= run[0].start][-1:]
        after = [word for word in self._words if word.start >= run[-1].end][:1]
        return any(word.role is Role.OR or word.text == "nor" for word in (*before, *after))


def _is_within(mention: Mention, omissions: list[Omission]) -> bool:
    """The "group of" in "a group of men" and "with others" are left out themselves, and are about the subject."""
    is_company = any(move.kind == "group" for choice in mention.choices for move in choice)
    return any(
        start <= mention.start < end and not (is_company and reason is Unsearched.OTHER)
        for start, end, reason in omissions
    )


def _lasts(state: Mention, duration: Mention, text: str) -> bool:
    """As in "standing at the till for a minute", and not "standing, in view for a minute"."""
    gap, said = text[state.end : duration.start].lower(), text[duration.start : duration.end].lower()
    is_apart = re.search(r"[.;/]|\b(?:and|or|but|then|not)\b", gap) or ("," in gap and re.match(english.STAY, said))
    if len(state.choices) != 1 or len(duration.choices) != 1 or is_apart:
        return False
    return state.choices[0][0].kind in _LASTING and duration.choices[0][0].kind == "staying"


def _opposite(move: Move) -> Move:
    if move.kind in OF_TIME[:2] or (move.kind in _OPPOSITES and not move.seconds):
        return replace(move, kind=_OPPOSITES[move.kind])
    return replace(move, negated=not move.negated)


def _check_possible(moves: list[Move]) -> None:
    for one in moves:
        for other in moves:
            is_too_long = one.kind == "brief" and other.kind != "brief" and not other.negated
            if other == _opposite(one) or (is_too_long and other.seconds >= one.seconds):
                raise UsageError(f'Nobody is both "{say_move(one)}" and "{say_move(other)}". Join them with "or".')

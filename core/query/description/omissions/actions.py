"""What the person did, how they stood, and where."""

from collections.abc import Sequence

from passerby.core.query import unsearched
from passerby.core.query.description.lexer import NEGATIONS, VERBS
from passerby.core.query.description.omissions.people import is_somebody
from passerby.core.query.description.omissions.statement import BREAKS, OWNERS, Found, Statement
from passerby.core.query.english import HANDLING, Role
from passerby.core.query.unsearched import BODY_PARTS, PARTICIPLES, SCENERY, Unsearched


def movement(spans: Sequence[tuple[int, int]], words: Statement, at: int) -> Found:
    for start, end in spans:
        if start < words[at].end and words[at].start < end:
            after = at + sum(word.start < end for word in words.words[at:])
            return at, _end_of_action(words, after), Unsearched.ACTION
    return None


def idiom(words: Statement, at: int) -> Found:
    for reason, pattern in unsearched.IDIOMS.items():
        if (end := words.past(at, pattern)) and end > at and not words[end].entry.thing:
            is_own = reason is not Unsearched.MANNER or words[at].entry.free
            return (at, end if reason is Unsearched.BUILD else _end_of_action(words, end), reason) if is_own else None
    return None


def verb(words: Statement, at: int) -> Found:
    if not words[at].entry.free or words[at].is_quoted or not _is_verb(words, at):
        return None
    if words.is_negated(at):  # "He wasn't walking with a cane" does not ask for one.
        return at, words.over(at, lambda word: word.role not in BREAKS or word.role is Role.OR), Unsearched.ACTION
    has_adverb = words[at - 1].entry.free and words[at - 1].text.endswith("ly")
    return at - has_adverb, _end_of_action(words, at + 1), Unsearched.ACTION


def _is_verb(words: Statement, at: int) -> bool:
    """It is none in "walking stick", "left hand" or "a gold cross", nor the person's in "a dress that goes"."""
    word, before, after = words[at].text, words[at - 1], words[at + 1]
    if (before.text in ("that", "which") and words[at - 2].entry.thing) or (word == "saying" and before.entry.thing):
        return False
    if word in HANDLING and after.text in ("on", "into"):
        return False
    if word == "left" and (before.role is Role.ARTICLE or after.text in BODY_PARTS):
        return False
    if word in PARTICIPLES:
        return not (after.entry.thing or (before.text in ("a", "an", "the") and after.entry.free))
    if word in unsearched.VERBS_WITH_S:
        return before.role not in (Role.ARTICLE, Role.STYLE, *VERBS)
    is_led = before.is_person or before.role in (Role.PRONOUN, Role.FILLER, Role.NOT) or before.text == "to"
    return is_led and word in unsearched.PLAIN_VERBS and not after.entry.thing


def _end_of_action(words: Statement, at: int) -> int:
    """Where the statement comes back to looks, as "walking down the street in a red coat" does at "in"."""

    def stops(end: int) -> bool:
        word, before = words[end], words[end - 1]
        if word.text == "in":
            return _is_with_them(words, end + 1, is_worn=True)
        if word.role in (*BREAKS, *NEGATIONS, *VERBS, Role.IS, Role.ALL_OVER):
            return True
        if word.text in HANDLING or (word.entry.noun and not word.entry.thing):
            return True
        is_within = end > at and (before.role is Role.ARTICLE or before.is_modifier) and word.role is not Role.ARTICLE
        is_run_on = before.entry.free and word.is_modifier and words[words.head(end)].entry.thing
        return (not is_within or is_run_on) and _is_with_them(words, end, is_worn=False)

    return words.until(at, stops)


def _is_with_them(words: Statement, at: int, *, is_worn: bool) -> bool:
    """Whether the noun phrase is "a dog" or "her phone", and not "the street", "my bag" or "at a red dress"."""
    head, article = words.head(at), words[at].text
    noun = words[head]
    if head is None or noun.text in SCENERY or noun.text in unsearched.NOUNS or article in ("my", "our"):
        return False
    if is_somebody(noun) or (noun.entry.thing and not noun.entry.detail):
        is_elsewhere = words[at - 1].role is Role.PREPOSITION and article not in OWNERS
        return not (is_elsewhere and (noun.entry.binds or noun.text == "camera"))
    return is_worn and article != "the"


def pose(words: Statement, at: int) -> Found:
    """Reads "his arms are crossed" and "hands in her pockets", and not "his arm was bandaged" or "bare feet"."""
    if words[at].text not in BODY_PARTS:
        return None
    start = words.back(at, lambda word: word.text in (*OWNERS, "left", "right", "both", "one"))
    is_described = words[start - 1].is_modifier and not words[start - 1].entry.describes
    how = words.over(at + 1, lambda word: word.role is Role.IS or word.text == "side")
    is_held = words[how].text in unsearched.POSES | PARTICIPLES or words[how].role in (Role.WHERE, Role.PREPOSITION)
    if is_held and not is_described and (words[at].entry.free or start < at):
        return start, _end_of_action(words, how + 1), Unsearched.ACTION
    return None


def scenery(words: Statement, at: int) -> Found:
    """Reads "against a green wall". "Next to a white van" is what is asked for, and so is "lying on the ground"."""
    if words[at].role is not Role.PREPOSITION and words[at].text != "in":
        return None
    head, is_activity = words.head(at + 1), words[at - 1].entry.free and not words.reasons[at - 1]
    if head and words[head].entry.free and words[head].text in SCENERY and not is_activity:
        return at, head + 1, Unsearched.SCENE
    return None

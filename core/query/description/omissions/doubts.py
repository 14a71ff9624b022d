"""What a witness did not see, or saw change. It is neither asked for nor ruled out."""

from passerby.core.query.description.lexer import LEADS, NEGATIONS
from passerby.core.query.description.omissions.statement import BREAKS, Found, Statement
from passerby.core.query.english import Role
from passerby.core.query.unsearched import DOUBTS, TAKEN_BACK, UNSEEN, Unsearched


def not_seen(words: Statement, at: int) -> Found:
    """Reads "I didn't see his shoes" and "his face was hidden"."""
    if end := words.past(at, UNSEEN):
        return words.back(at, lambda word: word.role not in BREAKS), end, Unsearched.DOUBT
    if end := words.past(at, DOUBTS):
        return at, words.over(end, lambda word: word.role not in (Role.COMMA, Role.BUT, Role.AND)), Unsearched.DOUBT
    return None


def taken_back(words: Statement, at: int) -> Found:
    """Reads "he had a hat but took it off", and a "not" with nothing after it: "but he wasn't wearing it"."""
    end, is_answer = words.past(at, TAKEN_BACK), words[at - 1].text == ":" or words[at - 1].entry.noun
    if words[at].role in NEGATIONS and words.is_told and not is_answer:
        last = words.over(at + 1, lambda word: word.role in (*LEADS, Role.EITHER))
        end = last if words[last].role is Role.COMMA and not words[last].left_out else None
    if not end:
        return None
    thing = words.back(at, lambda word: bool(word.role) and word.text not in (".", "!")) - 1
    is_meant = words[thing].entry.thing and not words.reasons[thing]
    return words.back(thing, lambda word: word.is_modifier) if is_meant else at, end, Unsearched.DOUBT

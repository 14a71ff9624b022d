"""Height and build, and the nouns for what else is not measured: a limp, a voice."""

from passerby.core.query.description.lexer import VERBS, Word
from passerby.core.query.description.omissions.statement import Found, Statement
from passerby.core.query.english import Role
from passerby.core.query.unsearched import BUILDS, NOUNS, PARTICIPLES, PLAIN_VERBS, SIZES, Unsearched


def unmeasured_noun(words: Statement, at: int) -> Found:
    """Reads "of medium build" and "with a limp", and not "glasses with a black frame" or "I saw him walk"."""
    word = words[at]
    if word.text not in NOUNS or word.is_quoted or words[at + 1].entry.thing:
        return None
    start = words.back(at, _may_describe_it)
    is_verb = word.text in PLAIN_VERBS and start == at and words[at - 1].role is not Role.ARTICLE
    if is_verb or not (word.entry.free or words[at - 1].text in SIZES | BUILDS):
        return None
    start = words.back(start, lambda word: word.role in (Role.ARTICLE, Role.WITH) or word.text == "of")
    end = words.over(at + 2, _may_describe_it) if words[at + 1].role is Role.IS else at + 1  # "Build: slim".
    return start, end, NOUNS[word.text]


def _may_describe_it(word: Word) -> bool:
    return word.is_modifier and (not word.entry.describes or bool(word.entry.shade) or word.text in ("short", "solid"))


def size(words: Statement, at: int) -> Found:
    """Reads "short man" and "he was thin", and not "short, dark hair", "slim jeans" or "her skirt was short"."""
    word = words[at]
    if word.text not in BUILDS | SIZES or word.entry.noun or word.is_quoted:
        return None
    is_plain = word.text in BUILDS
    start = words.back(at, lambda word: word.is_modifier or word.role is Role.AND or word.text == ",")
    is_opened = words[start - 1].role in (Role.ARTICLE, *VERBS)
    head = words.head(at, across_commas=is_opened or not is_plain) or at
    noun = words[head]
    if noun.entry.thing:
        is_near = head == at + 1 or not (is_plain or any(each.text == "," for each in words.words[at:head]))
        is_of_a_thing = is_opened or is_near or noun.takes(word)
    elif noun.entry.free and noun.text not in BUILDS | SIZES:
        is_of_a_thing = noun.text in NOUNS or not (is_plain or noun.text in PARTICIPLES)
    else:
        is_of_a_thing = not (noun.is_person or is_plain) and _follows_a_thing(words, start, at)
    return None if is_of_a_thing else (at, at + 1, Unsearched.BUILD)


def _follows_a_thing(words: Statement, start: int, at: int) -> bool:
    """Whether the adjectives from `start` follow "her coat was", "a coat that is", "it was" or "hair"."""
    lead = words.back(start, lambda word: word.role in (Role.IS, Role.FILLER, Role.NOT))
    noun = words[lead - 1]
    if any(word.refers_back for word in words.words[lead:start]):
        return True
    if lead == start:
        return noun.takes(words[at]) or (start == at and noun.entry.thing) or words[at - 1].entry.free
    owner = words.back(lead, lambda word: word.is_modifier or word.entry.thing or word.role is Role.ARTICLE)
    return noun.entry.thing and words[owner - 1].role not in VERBS

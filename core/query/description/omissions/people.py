"""Everyone in a statement but the one who is described: the witness, companions, and a name on a shirt."""

from passerby.core.query.description.lexer import VERBS, Word
from passerby.core.query.description.omissions.statement import OWNERS, Found, Statement
from passerby.core.query.english import DECADES, HANDLING, Role
from passerby.core.query.unsearched import PARTICIPLES, RELATIONS, SMALL_CHILDREN, Unsearched
from passerby.core.text.person_names import find_name
from passerby.core.text.words import listed

_REPORTING = listed("saw noticed observed reported reports said says stated states described")
_OBJECT_LINKS = (Role.WITH, Role.CARRY, Role.PREPOSITION)


def is_somebody(word: Word) -> bool:
    is_adjective = word.text in ("missing", "wanted", "unknown")
    return (word.is_person and not is_adjective) or (word.entry.free and word.text in RELATIONS)


def witness(words: Statement, at: int) -> Found:
    """Reads "I was waiting in my red coat when" and "took my bag", and not "I saw" or "wearing my coat"."""
    if words[at].text in ("my", "our") and words[at - 1].role not in VERBS and words.has_subject:
        head = words.head(at)
        return (at, head + 1, Unsearched.WITNESS) if head and not words[head].is_person else None
    if not words.has_subject and (named := _person_at(words, at)):  # "A woman reported that a man".
        verb = at + len(named)
        told = verb + 1 + (words[verb + 1].text == "that")
        if words[verb].text in _REPORTING and words[told].role is Role.ARTICLE and _person_at(words, told):
            return at, told, Unsearched.WITNESS
    if words[at].text not in ("i", "we", "i'm", "im") or words[at].is_quoted:
        return None
    verb = words.over(at + 1, lambda word: word.role is Role.IS)
    acts = words[verb].entry.free or words[verb].role in (*VERBS, Role.PREPOSITION, Role.COMMA)

    def stops(end: int) -> bool:
        word = words[end]
        is_met = word.role is Role.ARTICLE and word.text not in ("my", "our") and words[words.head(end)].is_person
        is_turn = word.role in (Role.PRONOUN, Role.BUT) or word.text in ("when", "saw", "noticed", "someone")
        return word.ends_sentence or is_turn or is_met

    return (at, words.until(verb, stops), Unsearched.WITNESS) if acts and words[verb].text != "have" else None


def someone_else(words: Statement, at: int) -> Found:
    """Reads "with a woman in red" and "the second one had a hat", and then "she" where the subject is a man."""
    word, link = words[at], words[at - 1]
    if word.role is Role.PRONOUN:
        is_other = words.has_other and words.gender and words.gender_of(word) not in ([], words.gender)
        return (at, _end_of_description(words, at + 1, is_subject=True), Unsearched.OTHER) if is_other else None
    named = _person_at(words, at)
    said = {each.text for each in named}
    if not named or not (words.has_subject or "second" in said or (link.text == "with" and words[at - 2].entry.free)):
        return None
    genders = [term for each in named for term in each.entry.genders][:1]
    differs = bool(genders and words.gender and genders != words.gender)
    is_small = not said.isdisjoint(SMALL_CHILDREN)
    is_object = link.role in _OBJECT_LINKS or link.text in HANDLING
    is_object |= link.text == "for" and words[at - 2].role in (None, Role.STYLE)
    is_object |= at > 0 and words.reasons[at - 1] is Unsearched.ACTION
    is_set_apart = word.text in OWNERS or link.text == "whose" or not said.isdisjoint({"another", "other", "second"})
    is_subject_again = word.text in ("the", "this", "that") and not differs and not is_small
    is_new_topic = differs and (link.ends_sentence or link.text in ("see", "saw"))
    if not (is_set_apart or is_new_topic or (is_object and not is_subject_again)):
        return None
    words.has_other = True
    after = at + len(named)
    end = _end_of_description(words, after, is_subject=not is_object)
    if named[-1].entry.personal and (link.role is Role.CARRY or (is_small and link.role is Role.WITH)):
        words.reasons[after:end] = [Unsearched.OTHER] * (end - after)  # "With a baby" shows in the picture, and stays.
        return None
    return words.back(at, lambda word: word.role in _OBJECT_LINKS), end, Unsearched.OTHER


def _person_at(words: Statement, at: int) -> list[Word]:
    """The words for a person that start here. Those of "a man of about 30" are only an age."""
    first, follows = words[at], words[at + 2]
    stands_alone = follows.role in (*VERBS, Role.IS) or follows.text == "one"
    if first.text == "the" and words[at + 1].text in ("other", "second") and stands_alone:
        return [first, words[at + 1]]
    head = words.head(at)
    if head is None or not is_somebody(words[head]) or words[at - 1].role is Role.ARTICLE:
        return []
    named = list(words.words[at : words.over(head + 1, lambda word: word.is_person)])
    last = named[-1]
    is_plural = last.text.isalpha() and last.text.endswith("s") and last.text not in DECADES
    is_counted = first.text in ("a", "an", "the", "another") or is_plural or last.text in SMALL_CHILDREN
    return named if is_counted or not last.entry.personal or any(word.entry.genders for word in named) else []


def _end_of_description(words: Statement, at: int, *, is_subject: bool) -> int:
    """In "a man with a woman in red is wearing blue", what is said of her ends at "is"."""
    first = at + (words[at].text == "," and words[at + 1].text in ("who", "whose"))
    word, worn = words[first], words[words.head(first + 1)].entry
    is_subject |= word.text in ("who", "whose", "who's", "that")
    is_dressed = word.text in ("with", "dressed") or (word.text == "in" and bool(worn.binds or worn.describes))
    acts = word.text.endswith("ing") and word.role in (None, Role.WEAR, Role.CARRY)

    def stops(end: int) -> bool:
        word = words[end]
        is_finite = word.role is Role.IS or word.text in ("has", "had", "wears", "wore", "carries", "has on")
        is_finite |= words[end - 1].role is Role.AND and word.text in PARTICIPLES and not word.text.endswith("ing")
        is_back = word.role is Role.PRONOUN and not (is_subject and words.gender_of(word) != words.gender)
        return word.ends_sentence or is_back or (is_finite and not is_subject)

    return words.until(first, stops) if is_subject or is_dressed or acts else at


def printed_name(words: Statement, at: int) -> Found:
    """A name on a garment is not the wearer's: "a Taylor Swift T-shirt", "a shirt that says Thomas"."""
    if not words[at].entry.free or (words[at - 1].entry.free and words[at - 1].text not in ("says", "saying", "reads")):
        return None
    end = words.over(at, lambda word: word.entry.free)
    article = words.back(at, lambda word: word.is_modifier or word.entry.thing) - 1
    is_shown = words[at - 1].text in ("says", "saying", "reads", "word", "words") or words[end].text == "on it"
    is_brand = words[article].text in ("a", "an") and (words[end].entry.thing or words[article - 1].role is Role.WEAR)
    if not (is_shown or is_brand) or words[end - 1].text.endswith("'s"):
        return None
    said = words.text[words[at].start : words[end if words[end].entry.thing else end - 1].end]
    start = words.back(at, lambda word: word.text in ("says", "saying", "reads", "that", "which"))
    return (start, end, Unsearched.NAME) if find_name(f"a {said}", words.vocabulary.words) else None

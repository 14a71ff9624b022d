"""What a description's items mean together: which colour is whose, and how far "not" and "or" reach."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from passerby.core.query.description.clauses import Formula, TooManyError, all_of, any_of, is_hint, negation
from passerby.core.query.description.details import settle_where
from passerby.core.query.description.lexer import JOINERS, NEGATIONS, VERBS, Word, free
from passerby.core.query.description.noun_groups import NounGroup
from passerby.core.query.description.omissions import Omission
from passerby.core.query.description.vocabulary import Entry, Lexicon, plain_form
from passerby.core.query.english import ALL_OVER_NOUN, DEFAULT_NOUN, LAYERS, Role
from passerby.core.query.unsearched import Unsearched, is_statement
from passerby.core.sdk import Part, Phrase, Term
from passerby.core.text.words import forms, words_of

_EITHER = "People are found one at a time, so either of those described will match."


@dataclass
class Reading:
    """A description, and what is learnt of it along the way."""

    text: str
    vocabulary: Lexicon
    omissions: list[Omission]
    notes: list[str] = field(default_factory=list)
    denied: list[tuple[int, int]] = field(default_factory=list)
    """The stretches that rule something out."""

    def leave_out(self, words: list[Word], reason: Unsearched) -> None:
        self.omissions.append(Omission(min(word.start for word in words), max(word.end for word in words), reason))


def interpret(items: list[NounGroup], reading: Reading) -> Formula:
    kept = []
    for item in items:
        if re.search(r"\) or|or \(", " ".join(link.text for link in item.links)):
            reading.notes.append('Brackets do not group: "or" joins only the things next to it.')
        if Role.WHETHER in item.roles:
            reading.leave_out([item.links[item.roles.index(Role.WHETHER)], *item.words], Unsearched.DOUBT)
            continue
        settle_where(reading.text, item, reading.vocabulary)
        kept.append(item)
        for place in filter(None, (item.where, *item.links)):
            if place.role is Role.WHERE and re.search(r"\b(?:left|right)\b", place.text):
                reading.leave_out([place], Unsearched.SIDE)
    _, *others = people = _alternative_people(kept, reading.notes)
    formulas = [_Person(person, reading).formula() for person in people]
    try:
        return any_of(formulas)
    except TooManyError:
        if not others or any(Role.OR in person[0].roles for person in others):
            raise
    reading.notes.remove(_EITHER)
    reading.leave_out([word for person in others for item in person for word in item.words], Unsearched.OTHER)
    return formulas[0]


def _alternative_people(items: list[NounGroup], notes: list[str]) -> list[list[NounGroup]]:
    """Splits "man in red or woman in blue", and not "young man or woman in red"."""
    people = [items[:1]]
    for before, item in pairwise(items):
        anew = (item.personal or Role.PERSON in item.roles) and not before.stated & item.stated
        if Role.OR in item.roles and anew and (len(people[-1]) > 1 or not before.personal):
            people.append([])
        elif anew and item.personal and people[-1][0].personal and _is_another(item, people[-1]):
            notes += [_EITHER] * (_EITHER not in notes)
            people.append([])
        people[-1].append(item)
    return people


def _is_another(item: NounGroup, person: list[NounGroup]) -> bool:
    """Whether it starts a second person: "and a boy", or the woman of "man in red, woman in blue"."""
    first, second = ({term for noun in each.nouns for term in noun.entry.genders} for each in (person[0], item))
    differs = bool(first and second and first != second) and not NEGATIONS & set(item.roles)
    return differs or (item.roles[-2:] == [Role.AND, Role.ARTICLE] and item.links[-1].text != "the")


def _text(words: list[Word]) -> str:
    return " ".join(word.text for word in words if word.role is not Role.COMMA)


def _terms(terms: Iterable[Term]) -> Formula:
    """A word's terms: all of its attributes, and any of its values in each."""
    by_attribute: dict[str, list[Term]] = {}
    for term in terms:
        by_attribute.setdefault(term.attribute, []).append(plain_form(term))
    return [tuple(alternatives) for alternatives in by_attribute.values()]


class _Person:
    def __init__(self, items: list[NounGroup], reading: Reading) -> None:
        self.reading, self.vocabulary, self.notes = reading, reading.vocabulary, reading.notes
        self.items = []
        for item in items:
            if item.headless and item.modifiers[-1].role is Role.STYLE and is_statement(reading.text):
                item.modifiers = [free(reading.text, item.words[0].start, item.words[-1].end)]  # "Wearing blue denim".
            if self._is_stray(item, items):
                reading.leave_out(item.words, Unsearched.UNCLEAR)
            else:
                self.items.append(item)

    def _is_stray(self, item: NounGroup, items: list[NounGroup]) -> bool:
        """Whether a colour without a noun would wrongly be given to the top: "two bags, one blue"."""
        if not item.headless or any(word.entry.states for word in item.modifiers):
            return False
        roles = [role for role in item.roles if role not in (Role.ARTICLE, Role.FILLER, *NEGATIONS)]
        if Role.CARRY in roles[-1:] or any(link.text.endswith("pair of") for link in item.links[-1:]):
            return True
        is_worn = not {Role.WEAR, Role.ALL_OVER}.isdisjoint(roles[-1:]) and Role.ARTICLE not in item.roles[-1:]
        top = NounGroup(nouns=[Word("", 0, 0, self.vocabulary.get(DEFAULT_NOUN) or Entry())])
        has_top = any(other.binds & top.binds and any(map(top.takes, other.modifiers)) for other in items)
        return not is_worn and Role.OR not in roles and (has_top or is_statement(self.reading.text))

    def formula(self) -> Formula:
        groups: list[list[Formula]] = []
        scope: Role | None = None
        listing = False
        for index, item in enumerate(self.items):
            negations = [role for role in item.roles if role in NEGATIONS]
            if negations:
                scope = negations[-1] if len(negations) % 2 else None
            elif scope and not self._negation_reaches(index, scope):
                scope = None
            listing = listing and item.roles[:1] == [Role.COMMA] and Role.OR not in item.roles
            alternative = (Role.OR in item.roles or listing) and (bool(negations) or not scope)
            if not (alternative and groups):
                groups.append([])
                opens_list = bool({Role.EITHER, *VERBS} & set(item.roles)) and not item.modifiers
                listing = opens_list and self._list_ends_in_or(index + 1)
            groups[-1].append(self._denied(item) if scope else self._affirmed(item))
            if scope or any(term.value == "no" for noun in item.nouns for term in noun.entry.states):
                nots = [link for link in item.links if link.role in NEGATIONS]
                # In "the hat is not red", the hat is still wanted.
                start = min(nots[0].start, item.words[-1].start) if nots else item.words[0].start
                self.reading.denied.append((start, max(word.end for word in nots + item.words)))
        return self._reconcile(all_of(map(any_of, groups)))

    def _negation_reaches(self, index: int, scope: Role) -> bool:
        item = self.items[index]
        roles, before = set(item.roles) - {Role.ARTICLE}, self.items[index - 1]
        if Role.OR in roles:
            narrower = item.binds & before.binds and item.adjectives and not before.adjectives  # "No hat or red hat".
            return not (narrower or roles & {Role.WITH, Role.PERSON})
        if roles == {Role.AND} and not item.modifiers and not item.personal:
            reading = "ruled out too" if scope is Role.NOT else "wanted"
            self.notes.append(f'"{_text(item.nouns)}" was read as {reading}. Put "with" or "no" before it to be sure.')
            return scope is Role.NOT
        # A list goes on in "no hat, glasses or mask", but not in "no hat, man or woman" or past a semicolon.
        goes_on = roles == {Role.COMMA} and item.links[0].text == "," and item.personal == before.personal
        return goes_on and self._list_ends_in_or(index)

    def _list_ends_in_or(self, index: int) -> bool:
        def links(item: NounGroup) -> set[Role | None]:
            return set(item.roles) - {Role.ARTICLE}

        rest = self.items[index:]
        middle = list(takewhile(lambda item: links(item) == {Role.COMMA} and not item.adjectives, rest))
        return any(links(item) - {Role.COMMA} == {Role.OR} for item in rest[len(middle) : len(middle) + 1])

    def _affirmed(self, item: NounGroup) -> Formula:
        bound, stated, phrase = self._parts(item)
        outer = [other for other in self._wanted(item) if _is_over(other, item)] if self._is_plain(item) else []
        if not outer:
            return all_of([bound, stated, phrase, self._marks(item)])
        # What lies under a jacket may hardly show, and is not the kind of top that shows.
        hidden = {name for other in outer for name in other.stated}
        shown = [clause for clause in stated if not any(isinstance(t, Term) and t.attribute in hidden for t in clause)]
        if len(shown) < len(stated) and not phrase:
            phrase = [(Phrase(_text(item.nouns), part=self._part(item)),)]
        covered = {self.vocabulary.attributes[name].part for other in outer for name in other.binds}

        def weaken(member: Term | Phrase) -> Term | Phrase:
            is_covered = isinstance(member, Term) and self.vocabulary.attributes[member.attribute].part in covered
            return replace(member, implied=True) if isinstance(member, Term) and is_covered else member

        terms = [tuple(map(weaken, clause)) for clause in bound + shown]
        return all_of([terms, phrase])

    def _is_plain(self, item: NounGroup) -> bool:
        """Whether it is no alternative."""
        after = next((other for before, other in pairwise(self.items) if before is item), item)
        return Role.OR not in item.roles + after.roles

    def _marks(self, item: NounGroup) -> Formula:
        """A pattern is hinted at by "with white stripes", and not by "with a stripe" or "stripes down the arms"."""
        places = [word.text for word in item.details if word.role is Role.WHERE]
        marks = [term for word in item.details for term in word.entry.marks if word.text != "stripe"]
        if not marks or not all(place.endswith((" it", "front", "chest", "back")) for place in places):
            return []
        # In "with a red floral pattern" the colour is the pattern's own, and "floral" is the garment's.
        attributes = self.vocabulary.attributes
        said = (term for word in item.details for term in word.entry.describes)
        finer = [term for term in said if term.attribute in item.binds and not attributes[term.attribute].shades]
        return _terms(replace(term, implied=True) for term in finer or marks if term.attribute in item.binds)

    def _denied(self, item: NounGroup) -> Formula:
        absent = [term for noun in item.nouns for term in noun.entry.absent if not item.modifiers]
        if absent and not any(term.attribute in other.stated for term in absent for other in self._wanted(item)):
            return _terms(absent)
        bound, stated, phrase = self._parts(item)
        if not (bound or stated or phrase):
            phrase = [(Phrase(_text(item.nouns), part=self._part(item)),)]
        stated = stated if item.personal else [each for each in stated if not is_hint(each)] or stated
        # A loose word such as "jacket" neither weakens "no red jacket", nor rules out the hoodie that is asked for.
        wanted = {term for other in self._wanted(item) for noun in other.nouns for term in noun.entry.states}
        loose = [tuple(term for term in each if term not in wanted) or each for each in stated if len(each) > 1]
        stated = [each for each in stated if len(each) == 1] + ([] if bound else loose)
        # "No red backpack" has nothing against backpacks, and the phrase already holds the noun.
        return negation(all_of([bound, phrase or stated]))

    def _wanted(self, but: NounGroup) -> list[NounGroup]:
        """The other items that are plainly asked for."""
        others = (item for item in self.items if item is not but)
        return [item for item in others if not {Role.OR, *NEGATIONS} & set(item.roles)]

    def _parts(self, item: NounGroup) -> tuple[Formula, Formula, Formula]:
        """What its adjectives say, what its nouns say, and what is left for free text."""
        bound, left = self._bind(item)
        nouns = [noun.entry for noun in item.nouns]
        terms = [term for entry in nouns for term in entry.states]
        for word in list(left):
            # "Long black sleeves" holds "long sleeves", and "blonde" needs no noun.
            whole = self.vocabulary.get(*words_of(f"{word.text} {_text(item.nouns)}")) if item.nouns else None
            if states := word.entry.states or (whole and whole.states):
                terms += states
                left.remove(word)
        terms += self._hints(item, {term.attribute for term in terms})
        stated = _terms(terms)
        if not any(word.entry.free for word in left):
            stated += [tuple(entry.any_of) for entry in nouns if entry.any_of]
        implied = {clause for each in bound for term in each for clause in self.vocabulary.implied_by(term)}
        stated = [clause for clause in stated if frozenset(clause) not in implied]
        if all(word.role in JOINERS for word in left):
            left = []
        # A garment that is only named is worth searching for, unless another item describes it.
        named = not (bound or stated or any(item.binds & other.binds and not other.unknown for other in self.items))
        if not (left or named or item.details or any(entry.telling for entry in nouns)):
            return bound, stated, []
        while left and left[0].role in JOINERS:
            left.pop(0)
        while left and left[-1].role in JOINERS:
            left.pop()
        said = [word for word in item.details if word.text != ":"]
        details = [free(self.reading.text, said[0].start, said[-1].end)] if said else []
        return bound, stated, [(Phrase(_text(left + item.nouns + details), part=self._part(item)),)]

    def _part(self, item: NounGroup) -> Part:
        parts = {self.vocabulary.attributes[name].part for name in item.binds | item.stated}
        parts |= {noun.entry.part for noun in item.nouns if noun.entry.part}
        return parts.pop() if len(parts) == 1 else "person"

    def _hints(self, item: NounGroup, stated: set[str]) -> list[Term]:
        if item.stated and not item.personal and not self._is_plain(item):
            return []  # Each hint would double the conditions of "t-shirt or hoodie".
        others = self._wanted(item) if Role.OR not in item.roles else []
        if any(other.binds & item.binds for other in others):
            return []  # A t-shirt under a jacket shows no short sleeves.
        stated = stated.union(*(other.stated for other in others))
        hints = (term for noun in item.nouns for term in noun.entry.hints)
        return [replace(term, implied=True) for term in hints if term.attribute not in stated]

    def _bind(self, item: NounGroup) -> tuple[Formula, list[Word]]:
        """The terms of the adjectives that its noun takes, and the modifiers that are left."""
        binds = item.binds
        if item.headless:
            since_person = takewhile(lambda role: role is not Role.PERSON, reversed(item.roles))
            noun = self.vocabulary.get(ALL_OVER_NOUN if Role.ALL_OVER in since_person else DEFAULT_NOUN)
            binds = noun.binds if noun else set()
        elif item.stated:  # Under a black coat, a red dress is red only below.
            over = (other for other in self._wanted(item) if other.adjectives or len(other.nouns) > 1)
            binds = binds - next((other.binds for other in over if _covers_part(other, item)), set())
        groups: list[list[Formula]] = []
        left: list[Word] = []
        shade: Word | None = None
        either = False
        for index, word in enumerate(item.modifiers):
            terms = [term for term in word.entry.describes if term.attribute in binds]
            later = item.modifiers[index + 1 :]
            if not terms:
                left.append(word)
                joiners = [other.role for other in (word, *later) if other.role in (Role.AND, Role.OR)]
                either = word.role in JOINERS and joiners[:1] == [Role.OR]
            elif word.entry.shade and not shade and later and _qualifies(terms, later[0]):
                shade = word
            else:
                if not (either and groups):
                    groups.append([])
                groups[-1].append(_terms(self._shaded(term, shade, word) for term in terms))
                # "Grayish blue", "blue-gray" and "teal blue" are one colour. "Red white and blue" are three.
                is_pair = bool(later) and _qualifies(terms, later[0]) and later[0].start == word.end + 1
                is_pair &= not any(other.role is Role.AND or _qualifies(terms, other) for other in later[1:2])
                is_pair &= not (index and _qualifies(terms, item.modifiers[index - 1]))
                shade, either = None, word.text.endswith("ish") or is_pair
        return all_of(map(any_of, groups)), left

    def _shaded(self, term: Term, shade: Word | None, word: Word) -> Term:
        shades = self.vocabulary.attributes[term.attribute].shades
        if shade and shade.entry.shade in shades:
            return replace(term, shade=shade.entry.shade)
        if shade:
            self.notes.append(f'{term.attribute} has no shades, so "{shade.text} {word.text}" means "{word.text}".')
        return term

    def _reconcile(self, formula: Formula) -> Formula:
        """Values that exclude each other would match nobody, so "man and woman" finds either."""
        for name, attribute in self.vocabulary.attributes.items():
            own = [
                clause
                for clause in formula
                if all(isinstance(term, Term) and term.attribute == name and not term.negated for term in clause)
            ]
            if attribute.exclusive and len(own) > 1:
                said = [clause for clause in own if not is_hint(clause)] or own
                common = tuple(term for term in said[0] if all(term in clause for clause in said))
                if not common:
                    self.notes.append(f"One person has one {name}, so any of those given will match.")
                merged = [[common]] if common else [any_of([clause] for clause in said)]
                formula = all_of([[clause for clause in formula if clause not in own], *merged])
        return formula


def _is_over(other: NounGroup, item: NounGroup) -> bool:
    def layer(group: NounGroup) -> int:
        words = {form for noun in group.nouns for form in forms(noun.text.split()[-1])}
        return max((depth for depth, nouns in enumerate(LAYERS, 1) if words.intersection(nouns)), default=0)

    is_part = any("sleeve" in noun.text for noun in item.nouns[-1:])
    return bool(item.binds & other.binds) and layer(other) > layer(item) and not is_part


def _covers_part(other: NounGroup, item: NounGroup) -> bool:
    return set() < other.binds < item.binds and not other.stated & item.stated and not _is_over(item, other)


def _qualifies(shade_terms: list[Term], word: Word) -> bool:
    attributes = {term.attribute for term in shade_terms}
    return not word.entry.shade and any(term.attribute in attributes for term in word.entry.describes)

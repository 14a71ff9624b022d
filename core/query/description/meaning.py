"""What a description's items mean together: which colour is whose, and how far "not" and "or" reach."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise, takewhile

from passerby.core.query.description.clauses import Formula, all_of, any_of, negation
from passerby.core.query.description.grammar import JOINERS, NEGATIONS, VERBS, NounGroup
from passerby.core.query.description.lexer import Word
from passerby.core.query.description.vocabulary import Lexicon, plain_form
from passerby.core.query.english import ALL_OVER_NOUN, DEFAULT_NOUN, Role
from passerby.core.sdk import Part, Phrase, Term
from passerby.core.text.words import words_of


def interpret(items: list[NounGroup], vocabulary: Lexicon, notes: list[str]) -> Formula:
    for item in items:
        if Role.WHETHER in item.roles:
            doubt = item.links[item.roles.index(Role.WHETHER)].text.capitalize()
            notes.append(f'"{doubt}" asks nothing, so "{_text(item.modifiers + item.nouns)}" was left out.')
        if re.search(r"\) or|or \(", " ".join(link.text for link in item.links)):
            notes.append('Brackets do not group: "or" joins only the things next to it.')
    items = [item for item in items if Role.WHETHER not in item.roles]
    return any_of(_Person(part, vocabulary, notes).formula() for part in _alternative_people(items, notes))


def _alternative_people(items: list[NounGroup], notes: list[str]) -> list[list[NounGroup]]:
    """Splits "man in red or woman in blue", and not "young man or woman in red"."""
    people = [items[:1]]
    for before, item in pairwise(items):
        anew = (item.personal or Role.PERSON in item.roles) and not _stated(before) & _stated(item)
        if Role.OR in item.roles and anew and (len(people[-1]) > 1 or not before.personal):
            people.append([])
        elif anew and item.personal and people[-1][0].personal and _is_another(item, people[-1]):
            notes.append("People are found one at a time, so either of those described will match.")
            people.append([])
        people[-1].append(item)
    return people


def _is_another(item: NounGroup, person: list[NounGroup]) -> bool:
    """Whether it starts a second person: "and a boy", or the woman of "man in red, woman in blue"."""
    first, second = ({term for noun in each.nouns for term in noun.entry.genders} for each in (person[0], item))
    differs = bool(first and second and first != second) and not NEGATIONS & set(item.roles)
    return differs or {Role.AND, Role.ARTICLE} <= set(item.roles)


def _stated(item: NounGroup) -> set[str]:
    return {term.attribute for noun in item.nouns for term in noun.entry.states}


def _text(words: list[Word]) -> str:
    return " ".join(word.text for word in words if word.role is not Role.COMMA)


def _terms(terms: Iterable[Term]) -> Formula:
    """A word's terms: all of its attributes, and any of its values in each."""
    by_attribute: dict[str, list[Term]] = {}
    for term in terms:
        by_attribute.setdefault(term.attribute, []).append(plain_form(term))
    return [tuple(alternatives) for alternatives in by_attribute.values()]


class _Person:
    def __init__(self, items: list[NounGroup], vocabulary: Lexicon, notes: list[str]) -> None:
        self.items = items
        self.vocabulary = vocabulary
        self.notes = notes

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
        return all_of([bound, stated, phrase])

    def _denied(self, item: NounGroup) -> Formula:
        absent = [term for noun in item.nouns for term in noun.entry.absent if not item.modifiers]
        if absent and not any(term.attribute in _stated(other) for term in absent for other in self._wanted(item)):
            return _terms(absent)
        bound, stated, phrase = self._parts(item)
        if not (bound or stated or phrase):
            phrase = [(Phrase(_text(item.nouns), part=self._part(item)),)]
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
        if bound and any(self.vocabulary.attributes[name].implies_noun for name in item.binds):
            stated = []
        if all(word.role in JOINERS for word in left):
            left = []
        # A garment that is only named is worth searching for, unless another item describes it.
        named = not (bound or stated or any(item.binds & other.binds and not other.unknown for other in self.items))
        if not (left or named or any(entry.telling for entry in nouns)):
            return bound, stated, []
        while left and left[0].role in JOINERS:
            left.pop(0)
        while left and left[-1].role in JOINERS:
            left.pop()
        return bound, stated, [(Phrase(_text(left + item.nouns), part=self._part(item)),)]

    def _part(self, item: NounGroup) -> Part:
        parts = {self.vocabulary.attributes[name].part for name in item.binds | _stated(item)}
        return parts.pop() if len(parts) == 1 else "person"

    def _hints(self, item: NounGroup, stated: set[str]) -> list[Term]:
        others = self._wanted(item) if Role.OR not in item.roles else []
        if any(other.binds & item.binds for other in others):
            return []  # A t-shirt under a jacket shows no short sleeves.
        stated = stated.union(*map(_stated, others))
        hints = (term for noun in item.nouns for term in noun.entry.hints)
        return [replace(term, implied=True) for term in hints if term.attribute not in stated]

    def _bind(self, item: NounGroup) -> tuple[Formula, list[Word]]:
        """The terms of the adjectives that its noun takes, and the modifiers that are left."""
        binds = item.binds
        if item.headless:
            since_person = takewhile(lambda role: role is not Role.PERSON, reversed(item.roles))
            noun = self.vocabulary.get(ALL_OVER_NOUN if Role.ALL_OVER in since_person else DEFAULT_NOUN)
            binds = noun.binds if noun else set()
        elif _stated(item):  # Under a black coat, a red dress is red only below.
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
                shade, either = None, word.text.endswith("ish")  # "Grayish blue" is one colour.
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
                common = tuple(term for term in own[0] if all(term in clause for clause in own))
                if not common:
                    self.notes.append(f"One person has one {name}, so any of those given will match.")
                merged = [[common]] if common else [any_of([clause] for clause in own)]
                formula = all_of([[clause for clause in formula if clause not in own], *merged])
        return formula


def _covers_part(other: NounGroup, item: NounGroup) -> bool:
    return set() < other.binds < item.binds and not _stated(other) & _stated(item)


def _qualifies(shade_terms: list[Term], word: Word) -> bool:
    attributes = {term.attribute for term in shade_terms}
    return not word.entry.shade and any(term.attribute in attributes for term in word.entry.describes)

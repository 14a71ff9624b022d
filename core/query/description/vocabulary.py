"""What each word means, gathered from the attributes' schemas."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from passerby.core.query.english import DETAILS, ROLES, SYNONYMS, THINGS, Role
from passerby.core.sdk import Attribute, Part, Phrase, Term
from passerby.core.sdk.schema_rules import switches_of
from passerby.core.text.refusals import AGE, GENDER
from passerby.core.text.words import forms, words_of


@dataclass
class Entry:
    """The senses of a word. An entry with none is a word that is searched as free text."""

    role: Role | None = None
    describes: list[Term] = field(default_factory=list)
    """As an adjective: the terms that it gives next to a noun of their attribute."""
    shade: str | None = None
    binds: set[str] = field(default_factory=set)
    """As a noun: the attributes whose adjectives it takes."""
    states: list[Term] = field(default_factory=list)
    """What it says by itself."""
    hints: list[Term] = field(default_factory=list)
    any_of: list[Term] = field(default_factory=list)
    absent: list[Term] = field(default_factory=list)
    telling: bool = False
    thing: bool = False
    """Whether the words before it describe it, as they do "backpack" and do not "outdoors"."""
    personal: bool = False
    """Whether it says who someone is ("woman", "child") and so can stand for a second person."""
    genders: list[Term] = field(default_factory=list)
    part: Part | None = None
    """Where a thing that no attribute covers is worn."""
    detail: bool = False
    """Whether it is a part or marking of another thing: "logo", "soles"."""
    marks: list[Term] = field(default_factory=list)
    """What a detail says of the thing that has it: "with stripes" is "striped"."""

    @property
    def noun(self) -> bool:
        return not self.describes and bool(self.thing or self.states or self.hints)

    @property
    def free(self) -> bool:
        return self.role is None and not self.describes and not self.noun


def plain_form(term: Term) -> Term:
    """Writes `no` as a negated `yes`, so that "hatless" and "no hat" are one query."""
    return replace(term, value="yes", negated=not term.negated) if term.value == "no" else term


class Lexicon:
    def __init__(self, attributes: Mapping[str, Attribute]) -> None:
        self.attributes = attributes
        entries: defaultdict[tuple[str, ...], Entry] = defaultdict(Entry)
        for attribute in attributes.values():
            _learn(attribute, entries)
        switches = {name: switches_of(attribute) for name, attribute in attributes.items()}
        self.age = next((attributes[name] for name in attributes if AGE in switches[name]), None)
        for entry in entries.values():
            entry.personal = any(switches[term.attribute] for term in entry.states)
            entry.genders = [term for term in entry.states if GENDER in switches[term.attribute]]
        self._entries = dict(entries)
        for role, texts in ROLES.items():
            for text in texts:
                self._entries.setdefault(words_of(text), Entry(role))
        for name in attributes:  # The label of a line copied from a form: "Gender: male".
            if words_of(name) not in entries:
                self._entries.setdefault((*words_of(name), ":"), Entry(Role.FILLER))
        for word, meaning in SYNONYMS.items():
            if words_of(meaning) in entries:
                self._entries.setdefault(words_of(word), entries[words_of(meaning)])
        for part, texts in THINGS.items():
            for text in texts:
                if not self.get(*words_of(text)):
                    self._entries[words_of(text)] = Entry(telling=True, thing=True, part=part)
        for text in DETAILS:
            entry = self._entries.setdefault(words_of(text), Entry())
            entry.detail = not entry.noun
        self._longest = max(map(len, self._entries))
        self.words = frozenset(word for key in self._entries for word in key)
        """Every word that is an entry or a part of one."""

    def implied_by(self, member: Term | Phrase) -> set[frozenset[Term]]:
        """The clauses that need not be said beside it: a "white hat" is a hat, and a "red bag" some kind of bag."""
        attribute = self.attributes[member.attribute] if isinstance(member, Term) else None
        if not (attribute and attribute.implies_noun and attribute.nouns):
            return set()
        general = self._entries[words_of(attribute.nouns[0])]
        return {frozenset(general.any_of), *(frozenset({term}) for term in general.states)}

    def get(self, *words: str) -> Entry | None:
        """The last word may be a plural."""
        for form in forms(words[-1]):
            entry = self._entries.get((*words[:-1], form))
            if entry and (form == words[-1] or entry.role is None):
                return entry
        return None

    def longest(self, words: Sequence[str]) -> tuple[int, Entry]:
        """The entry that covers the most of these words from the first, and how many it covers."""
        for count in range(min(self._longest, len(words)), 0, -1):
            if entry := self.get(*words[:count]):
                return count, entry
        return 1, Entry()


def _learn(attribute: Attribute, entries: defaultdict[tuple[str, ...], Entry]) -> None:
    def under(*texts: str) -> list[Entry]:
        return [entries[key] for key in dict.fromkeys(map(words_of, texts)) if key]

    for entry in under(*attribute.nouns, *attribute.telling_nouns):
        entry.binds.add(attribute.name)
        entry.thing = True
    for entry in under(*attribute.telling_nouns):
        entry.telling = True
    for name in attribute.shades:
        for entry in under(name):
            entry.shade = name
            entry.describes.append(Term(attribute.name, name))
    for value in attribute.values:
        term = Term(attribute.name, value.name)
        for text, shade in (dict.fromkeys(value.words) | dict(value.shaded_words)).items():
            for entry in under(text):
                shaded = Term(attribute.name, value.name, shade=shade)
                (entry.describes if attribute.nouns else entry.states).append(shaded)
                entry.thing |= not attribute.nouns and value.name != "no" and _names_a_thing(attribute, text)
        for entry in under(*value.lone_words):
            entry.states.append(term)
        for entry in under(*value.hint_words):
            entry.hints.append(term)
        for entry in under(*value.broad_words):
            entry.any_of.append(term)
            entry.thing = True
        for entry in under(*value.absent_words):
            entry.absent.append(term)
            entry.thing = True


def _names_a_thing(attribute: Attribute, text: str) -> bool:
    return not switches_of(attribute) and attribute.part != "scene" and not text.endswith("ing")

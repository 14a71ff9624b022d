"""Groups a description's words into items: each a noun with the words that describe it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from passerby.core.errors import UsageError
from passerby.core.query.description.lexer import Word
from passerby.core.query.description.vocabulary import Entry
from passerby.core.query.english import Role

JOINERS = frozenset({Role.AND, Role.OR, Role.COMMA})
NEGATIONS = frozenset({Role.NO, Role.NOT})
VERBS = frozenset({Role.WITH, Role.WEAR, Role.CARRY})


@dataclass
class NounGroup:
    links: list[Word] = field(default_factory=list)
    """The connectives and filler between it and the item before."""
    modifiers: list[Word] = field(default_factory=list)
    """Adjectives with the "and" or "or" between them, and unknown words."""
    nouns: list[Word] = field(default_factory=list)
    """Several for "short sleeve shirt", and none for "in red" or "running"."""

    @property
    def roles(self) -> list[Role | None]:
        return [link.role for link in self.links]

    @property
    def adjectives(self) -> list[Word]:
        return [word for word in self.modifiers if word.entry.describes]

    @property
    def binds(self) -> set[str]:
        return self.nouns[-1].entry.binds if self.nouns else set()

    @property
    def personal(self) -> bool:
        return any(noun.entry.personal for noun in self.nouns)

    @property
    def headless(self) -> bool:
        """Whether it is adjectives that still need a noun."""
        return not self.nouns and bool(self.adjectives) and not any(word.entry.free for word in self.modifiers)

    @property
    def unknown(self) -> bool:
        """Whether no attribute has anything to say about it."""
        stated = any(word.entry.states or word.entry.hints or word.entry.any_of for word in self.nouns + self.modifiers)
        return not (stated or self.headless or any(map(self.takes, self.modifiers)))

    def takes(self, adjective: Word) -> bool:
        return any(term.attribute in self.binds for term in adjective.entry.describes)


def group(text: str, words: Sequence[Word], *, adjectives_follow: bool) -> list[NounGroup]:
    rest = list(words)
    items: list[NounGroup] = []
    links: list[Word] = []
    while rest:
        if rest[0].role in (None, Role.STYLE):
            items.append(_take_item(links, rest))
            links = []
        else:
            links.append(rest.pop(0))
    items.append(NounGroup(links))
    _settle_loose_negations(items)
    _settle_unknowns(items)
    items = _attach_late_adjectives(items[:-1], adjectives_follow)
    return _join_unknown(text, _set_aside_others(text, items))


def _take_item(links: list[Word], rest: list[Word]) -> NounGroup:
    item = NounGroup(links)
    worn = bool(links) and links[-1].role in (Role.WEAR, Role.ALL_OVER)
    while rest:
        word, last = rest[0], item.modifiers[-1] if item.modifiers else None
        if word.entry.noun:
            if word.entry.thing or not last:
                item.nouns.append(rest.pop(0))
                while rest and rest[0].entry.noun and rest[0].entry.binds & item.binds:
                    item.nouns.append(rest.pop(0))
            break
        if word.entry.describes or word.role is Role.STYLE:
            fits = not (last and last.entry.free)
        elif word.entry.free:
            fits = not (last and last.entry.describes) or _continues_noun(rest, worn)
        else:
            fits = bool(last and not last.entry.free) and _joins_adjectives(item, rest, worn)
        if not fits:
            break
        item.modifiers.append(rest.pop(0))
    return item


def _continues_noun(rest: list[Word], worn: bool) -> bool:
    """Whether unknown words take the colour before them, as in "red kite" and not in "in red ran off"."""
    run = list(takewhile(lambda word: word.entry.free, rest))
    if any(word.entry.thing for word in rest[len(run) : len(run) + 1]):
        return True
    if worn:
        return len(run) == 1 and run[0].text.endswith("s")
    return not (len(run) == 1 and run[0].text.endswith("ing"))


def _joins_adjectives(item: NounGroup, rest: list[Word], worn: bool) -> bool:
    run = list(takewhile(lambda word: word.role in (*JOINERS, Role.STYLE) or word.entry.describes, rest))
    while run and run[-1].role in JOINERS:
        run.pop()
    if not run or any(word.role is Role.COMMA and word.text != "," for word in run[:1]):
        return False
    if run[0].role is not Role.COMMA or any(word.role in (Role.AND, Role.OR) for word in run):
        return True
    # A bare comma joins "long, dark hair", and not "in red, blue jeans" or "short, black jacket".
    noun = NounGroup(nouns=rest[len(run) : len(run) + 1])
    return not worn and all(map(noun.takes, item.adjectives))


def _settle_loose_negations(items: list[NounGroup]) -> None:
    """Reads the "no" of "hat: no". Any other negation with nothing after it would be lost, so it is an error."""
    for index, item in enumerate(items):
        for link in list(item.links):
            at = item.links.index(link)
            after = item.roles[at + 1 :]
            if link.role in NEGATIONS and (Role.COMMA in after or item is items[-1]):
                if index == 0 or link.role is not Role.NO or item.roles[:at] not in ([], [Role.IS]):
                    raise UsageError(f'It is not clear what "{link.text}" rules out. Put it before a word for looks.')
                items[index - 1].links.append(item.links.pop(at))


def _settle_unknowns(items: list[NounGroup]) -> None:
    """Reads "hat: unknown", which neither asks for a hat nor rules one out."""
    for before, item in pairwise(items):
        said = [link for link in item.links if link.role is not Role.IS]
        ends = said[1].role is Role.COMMA if said[1:] else item is items[-1]
        is_bare = not before.modifiers and any(noun.entry.thing for noun in before.nouns)
        if said and said[0].text == "unknown" and ends and is_bare:
            before.links.append(replace(said[0], entry=Entry(Role.WHETHER)))


def _attach_late_adjectives(items: list[NounGroup], adjectives_follow: bool) -> list[NounGroup]:
    """Reads "shirt is red", "hat: white" and "jacket red, trousers blue"."""
    kept: list[NounGroup] = []
    for index, item in enumerate(items):
        before = kept[-1] if kept else NounGroup()
        roles = set(item.roles) - {Role.FILLER}
        direct, bare = roles <= {Role.IS}, not before.adjectives
        described = any(noun.entry.thing for noun in before.nouns) or (before.unknown and before.modifiers and direct)
        if described and item.headless:
            taken = any(map(before.takes, item.adjectives))
            if roles & NEGATIONS and not roles & VERBS and (taken or Role.IS in roles):
                item.nouns = before.nouns
            elif Role.OR in roles and not roles & VERBS and taken and before.adjectives:  # "black jeans, or blue"
                before.modifiers += [item.links[item.roles.index(Role.OR)], *item.modifiers]
                continue
            elif direct or roles == {Role.WITH} or (taken and bare and roles in ({Role.WEAR}, {Role.COMMA})):
                before.modifiers += item.modifiers
                continue
        elif described and direct and item.adjectives and before.nouns:
            joins = [at for at, word in enumerate(item.modifiers) if word.role in JOINERS]
            if adjectives_follow or (bare and _ends_in_adjectives(items[index + 1 :])):
                count = len(list(takewhile(lambda word: not word.entry.free, item.modifiers)))
                before.modifiers += item.modifiers[:count]
                item.links, item.modifiers = [], item.modifiers[count:]
            elif roles and joins and all(map(before.takes, item.adjectives[:1])) and bare:
                before.modifiers += item.modifiers[: joins[-1]]
                item.links, item.modifiers = [item.modifiers[joins[-1]]], item.modifiers[joins[-1] + 1 :]
        if before.headless and set(item.roles) in ({Role.BUT, Role.NOT}, {Role.NOT}) and item.adjectives:
            before.nouns = item.nouns if item.binds else []  # "red but not blue hat"
        if not item.modifiers and _shares_adjectives(item, before, items[index + 1 : index + 2]):
            item.modifiers = [word for word in before.modifiers if item.takes(word) or word.role in JOINERS]
        kept.append(item)
    return kept


def _shares_adjectives(item: NounGroup, before: NounGroup, after: list[NounGroup]) -> bool:
    """Whether it is the coat of "red jacket or coat" or of "black hat and coat". Jeans there need not be black."""
    if any(other.headless for other in after):
        return False
    return bool(item.binds & before.binds) if item.roles == [Role.OR] else item.roles == [Role.AND] and item.unknown


def _ends_in_adjectives(items: list[NounGroup]) -> bool:
    run = takewhile(lambda item: set(item.roles) <= {Role.IS} and item.adjectives, items)
    return any(item.headless or item.links for item in run)


def _set_aside_others(text: str, items: list[NounGroup]) -> list[NounGroup]:
    """A child who is carried, or a coat over the arm, says nothing of the person's own age or clothes."""
    subject = other = False
    for item in items:
        subject |= Role.PERSON in item.roles
        links = [link for link in item.links if link.role is not Role.ARTICLE]
        verb = links[-1].role if links else None
        if item.personal:
            other = verb in (Role.CARRY, Role.WEAR) or (subject and verb is Role.WITH) or (other and not item.links)
            subject = True
            if other:
                start = links[-1].start if links and verb is not Role.WEAR else item.nouns[0].start
                item.modifiers, item.nouns = [_free(text, start, item.nouns[-1].end)], []
            continue
        other = False
        if verb is Role.CARRY and item.binds:
            item.modifiers, item.nouns = [_free(text, links[-1].start, max(_ends(item)))], []
    return items


def _join_unknown(text: str, items: list[NounGroup]) -> list[NounGroup]:
    """Keeps "pushing a red pram" and "logo on his shirt" in one piece."""
    kept: list[NounGroup] = []
    for item in items:
        before = kept[-1] if kept else None
        glue = all(link.role in (Role.ARTICLE, Role.PREPOSITION, Role.WITH) or link.text == "in" for link in item.links)
        if before and glue and before.unknown and item.unknown and not _moves_on(before, item):
            start = min(word.start for word in before.modifiers + before.nouns)
            kept[-1] = replace(before, modifiers=[_free(text, start, max(_ends(item)))], nouns=[])
        else:
            kept.append(item)
    return kept


def _moves_on(before: NounGroup, item: NounGroup) -> bool:
    """Whether a thing is complete, as in "umbrella suitcase" and "umbrella heading north"."""
    if not before.nouns or Role.PREPOSITION in item.roles:
        return False
    return bool(item.nouns) or (not before.binds and item.modifiers[0].text.endswith("ing"))


def _ends(item: NounGroup) -> list[int]:
    return [word.end for word in item.modifiers + item.nouns]


def _free(text: str, start: int, end: int) -> Word:
    return Word(text[start:end].lower().replace('"', ""), start, end, Entry())

"""Groups a description's words into items, and gives each the adjectives that stand apart from it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from passerby.core.errors import UsageError
from passerby.core.query.description.details import attach_details
from passerby.core.query.description.lexer import JOINERS, NEGATIONS, VERBS, Word, free
from passerby.core.query.description.noun_groups import NounGroup, take_item
from passerby.core.query.description.vocabulary import Entry
from passerby.core.query.english import HANDLING, Role


def group(text: str, words: Sequence[Word], *, adjectives_follow: bool) -> list[NounGroup]:
    rest = list(words)
    items: list[NounGroup] = []
    links: list[Word] = []
    while rest:
        if rest[0].role in (None, Role.STYLE):
            items.append(take_item(links, rest))
            links = []
        elif rest[0].role is Role.WHERE and items and not items[-1].where and _only_refers(links):
            items[-1].where = rest.pop(0)
            links = []
        else:
            links.append(rest.pop(0))
    items.append(NounGroup(links))
    _settle_loose_negations(items)
    _settle_unknowns(items)
    items = _attach_late_adjectives(attach_details(items[:-1]), adjectives_follow)
    return _join_unknown(text, _set_aside_others(text, _skip_handling(items)))


def _only_refers(links: Sequence[Word]) -> bool:
    return all(link.role in (Role.FILLER, Role.IS) for link in links)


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


def _skip_handling(items: list[NounGroup]) -> list[NounGroup]:
    """Where an attribute covers the pram, "pushing" only leads to it."""
    kept: list[NounGroup] = []
    for item in items:
        is_led = kept and [word.text in HANDLING for word in kept[-1].words] == [True]
        if is_led and item.is_thing and not item.unknown and set(item.roles) <= {Role.ARTICLE, Role.PREPOSITION}:
            verb = kept.pop()
            item.links = [*verb.links, replace(verb.words[0], entry=Entry(Role.WITH)), *item.links]
        kept.append(item)
    return kept


def _attach_late_adjectives(items: list[NounGroup], adjectives_follow: bool) -> list[NounGroup]:
    """Reads "shirt is red", "hat: white" and "jacket red, trousers blue"."""
    kept: list[NounGroup] = []
    for index, item in enumerate(items):
        before = kept[-1] if kept else NounGroup()
        roles = set(item.roles) - {Role.FILLER, Role.EITHER}
        if roles == {Role.IS, Role.ALL_OVER} and item.links[-1].text == "all":  # "His clothes were all dark."
            roles = {Role.IS}
        if item.refers_back:  # "He had a bag. It was red."
            roles -= {Role.COMMA, Role.AND, Role.BUT}
        direct, bare = roles <= {Role.IS}, not before.adjectives
        described = before.is_thing or (before.unknown and before.modifiers and direct)
        if described and item.headless:
            taken = any(map(before.takes, item.adjectives))
            if roles & NEGATIONS and not roles & VERBS and (taken or Role.IS in roles):
                item.nouns = before.nouns
            elif Role.OR in roles and not roles & VERBS and taken and before.adjectives:  # "black jeans, or blue"
                before.modifiers += [item.links[item.roles.index(Role.OR)], *item.modifiers]
                continue
            elif direct or (bare and roles == {Role.WITH}) or (taken and _says_in_what(item, before)):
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
        if not item.modifiers and not any(other.headless for other in items[index + 1 : index + 2]):
            item.modifiers = _shared_adjectives(item, before)
        kept.append(item)
    return kept


def _says_in_what(item: NounGroup, before: NounGroup) -> bool:
    """Reads "a plaid shirt in red", "a shirt of red" and "shirt, red", unless the shirt has a colour already."""
    said = {term.attribute for word in before.adjectives if not word.entry.shade for term in word.entry.describes}
    is_open = said.isdisjoint(term.attribute for word in item.adjectives for term in word.entry.describes)
    links = [link for link in item.links if link.role is not Role.FILLER]
    is_listed = all(link.role is Role.COMMA and link.text for link in links)
    is_listed &= all(word.start > before.nouns[-1].start for word in before.adjectives)  # "Hair: short, brown".
    return is_open and (is_listed or [link.text for link in links] in (["in"], ["of"]))


def _shared_adjectives(item: NounGroup, before: NounGroup) -> list[Word]:
    """Those that the coat has in "red jacket or coat" and "red hat and coat". Jeans there need not be red."""
    shared = [word for word in before.modifiers if item.takes(word) or word.role in JOINERS]
    if not any(map(item.takes, shared)) or item.roles not in ([Role.OR], [Role.AND]):
        return []
    if item.roles == [Role.OR]:
        return shared if item.binds & before.binds else []
    # A plural needs no article of its own, so "blue jeans and shoes" tells nothing. "Black pants and shoes" hints.
    is_plural = any(noun.text.endswith("s") for noun in item.nouns + before.nouns)
    is_usual = item.nouns[-1].text in ("pants", "trousers", "shorts", "shoes")
    if is_plural and not (is_usual and {word.text for word in before.adjectives} <= {"black", "dark"}):
        return []
    guessed = ([replace(term, implied=True) for term in word.entry.describes] for word in shared)
    return [
        replace(word, entry=replace(word.entry, describes=terms)) for word, terms in zip(shared, guessed, strict=True)
    ]


def _ends_in_adjectives(items: list[NounGroup]) -> bool:
    run = takewhile(lambda item: set(item.roles) <= {Role.IS} and item.adjectives, items)
    return any(item.headless or item.links for item in run)


def _set_aside_others(text: str, items: list[NounGroup]) -> list[NounGroup]:
    """A child who is carried says nothing of the person's own age."""
    subject = other = False
    for item in items:
        subject |= not {Role.PERSON, Role.PRONOUN}.isdisjoint(item.roles)
        links = [link for link in item.links if link.role is not Role.ARTICLE]
        verb = links[-1].role if links else None
        if item.personal:
            other = verb in (Role.CARRY, Role.WEAR) or (subject and verb is Role.WITH) or (other and not item.links)
            subject = True
            if other:
                start = links[-1].start if links and verb is not Role.WEAR else item.nouns[0].start
                item.modifiers, item.nouns = [free(text, start, item.nouns[-1].end)], []
        else:
            other = False
    return items


def _join_unknown(text: str, items: list[NounGroup]) -> list[NounGroup]:
    """Keeps "pushing a red pram" and "logo on his shirt" in one piece."""
    kept: list[NounGroup] = []
    for item in items:
        before = kept[-1] if kept else None
        glue = all(link.role in (Role.ARTICLE, Role.PREPOSITION, Role.WITH) or link.text == "in" for link in item.links)
        if before and glue and before.unknown and item.unknown and not _moves_on(before, item):
            whole = free(text, before.words[0].start, item.words[-1].end)
            kept[-1] = NounGroup(before.links, [whole], where=item.where)
        else:
            kept.append(item)
    return kept


def _moves_on(before: NounGroup, item: NounGroup) -> bool:
    """Whether a thing is complete, as in "umbrella suitcase" and "umbrella, talking on a phone"."""
    is_worn = bool(item.binds) or any(noun.entry.part not in (None, "person") for noun in item.nouns)
    if before.where or (is_worn and not set(item.roles).isdisjoint(VERBS)) or (is_worn and before.nouns):
        return not (item.links and item.links[0].text == "on" and not before.where)
    if not before.nouns or Role.PREPOSITION in item.roles:
        return False
    return (
        bool(item.nouns) or item.words[0].text in HANDLING or (not before.binds and item.words[0].text.endswith("ing"))
    )

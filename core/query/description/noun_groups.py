"""Gathers each noun with the words before it that describe it."""

from dataclasses import dataclass, field
from itertools import takewhile

from passerby.core.query.description.lexer import EDGE, JOINERS, Word, head_of
from passerby.core.query.english import HANDLING, Role


@dataclass
class NounGroup:
    links: list[Word] = field(default_factory=list)
    """The connectives and filler between it and the item before."""
    modifiers: list[Word] = field(default_factory=list)
    """Adjectives with the "and" or "or" between them, and unknown words."""
    nouns: list[Word] = field(default_factory=list)
    """Several for "short sleeve shirt", and none for "in red" or "running"."""
    details: list[Word] = field(default_factory=list)
    """What follows and only says more of it: "with a white logo on the front"."""
    where: Word | None = None
    """The place on the body that follows it: "in her left hand"."""

    @property
    def words(self) -> list[Word]:
        return sorted(self.modifiers + self.nouns + self.details, key=lambda word: word.start)

    @property
    def is_thing(self) -> bool:
        return any(noun.entry.thing for noun in self.nouns)

    @property
    def refers_back(self) -> bool:
        return any(link.refers_back for link in self.links)

    @property
    def stated(self) -> set[str]:
        """The attributes that its nouns state by themselves."""
        return {term.attribute for noun in self.nouns for term in noun.entry.states}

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
        return bool(self.nouns) and self.nouns[-1].takes(adjective)

    def become_free(self, whole: Word, where: Word | None) -> None:
        self.modifiers, self.nouns, self.details, self.where = [whole], [], [], where


def take_item(links: list[Word], rest: list[Word]) -> NounGroup:
    """Takes its words from the start of `rest`."""
    item = NounGroup(links)
    worn = bool(links) and links[-1].role in (Role.WEAR, Role.ALL_OVER)
    head = head_of(rest, 0)
    ends_in_thing = head is not None and rest[head].entry.thing
    # In "a Nike, long-sleeved top" all is one, but in "kazoo red jacket" it is not.
    is_opened = bool(links) and links[-1].role in (Role.ARTICLE, Role.WEAR)
    is_whole = ends_in_thing and (is_opened or rest[0].text.endswith("ed"))
    while rest:
        word, last = rest[0], item.modifiers[-1] if item.modifiers else None
        if word.entry.noun and _leads_to_garment(rest):
            item.nouns.append(rest.pop(0))
            is_whole = True
            if rest[0].text == ",":
                rest.pop(0)
            continue
        if word.entry.noun:
            if word.entry.thing or not last:
                item.nouns.append(rest.pop(0))
                while rest and rest[0].entry.noun and rest[0].entry.binds & item.binds:
                    item.nouns.append(rest.pop(0))
            break
        if word.entry.describes or word.role is Role.STYLE:
            is_style = word.role is Role.STYLE and bool(item.adjectives) and ends_in_thing
            fits = is_whole or is_style or not (last and last.entry.free)
        elif word.entry.free:
            fits = not (last and last.entry.describes) or is_whole or _continues_noun(rest, worn)
        else:
            fits = bool(last and not last.entry.free) and _joins_adjectives(item, rest, worn)
        if not fits:
            break
        item.modifiers.append(rest.pop(0))
    return item


def _leads_to_garment(rest: list[Word]) -> bool:
    """Whether it is the "long-sleeved" of "long-sleeved, red jacket"."""
    start = 1 + any(word.text == "," for word in rest[1:2])
    if (
        not rest[0].text.endswith(("sleeve", "sleeved", "sleeveless"))
        or (*rest, EDGE, EDGE)[start].role is Role.ARTICLE
    ):
        return False
    head = head_of(rest, start)
    return head is not None and bool(rest[head].entry.binds & rest[0].entry.binds)


def _continues_noun(rest: list[Word], worn: bool) -> bool:
    """Whether unknown words take the colour before them, as in "red kite" and not in "in red ran off"."""
    run = list(takewhile(lambda word: word.entry.free, rest))
    if any(word.entry.thing for word in rest[len(run) : len(run) + 1]):
        return True
    if worn:
        return not run[-1].text.endswith(("ing", "ed", "ly")) and run[0].text not in HANDLING
    return not (len(run) == 1 and run[0].text.endswith("ing"))


def _joins_adjectives(item: NounGroup, rest: list[Word], worn: bool) -> bool:
    if rest[0].role not in JOINERS or (rest[0].role is Role.COMMA and rest[0].text != ","):
        return False
    run = list(takewhile(lambda word: word.role in (*JOINERS, Role.STYLE) or word.entry.describes, rest))
    while run and run[-1].role in JOINERS:
        run.pop()
    if rest[0].role is not Role.COMMA or any(word.role in (Role.AND, Role.OR) for word in run):
        return bool(run)
    # A bare comma joins "long, dark hair" and "a black, flat cap", and not "in red, blue jeans".
    head, link = head_of(rest, 1), item.links[-1] if item.links else None
    noun = NounGroup(nouns=[rest[head]] if head and rest[1].role is not Role.ARTICLE else [])
    said = {term.attribute for word in item.adjectives for term in word.entry.describes if noun.takes(word)}
    is_alike = any(term.attribute in said for word in run[1:2] for term in word.entry.describes)
    if link and worn and (link.text == "in" or link.role is Role.ALL_OVER or is_alike):
        return False
    if link and link.role not in (Role.COMMA, Role.IS, Role.PERSON) and noun.is_thing:
        return rest[1].is_modifier or link.text in ("a", "an")
    return bool(run) and all(map(noun.takes, item.adjectives))

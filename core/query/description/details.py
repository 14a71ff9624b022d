"""What only says more of a thing: its markings, its cut, and where on the body it is."""

import re

from passerby.core.query.description.lexer import NEGATIONS, VERBS, free
from passerby.core.query.description.noun_groups import NounGroup
from passerby.core.query.description.vocabulary import Lexicon
from passerby.core.query.english import HANDLING, Role
from passerby.core.text.words import listed

_TRAILING = listed("up down back cut made torn ending covering falling hanging reaching")
_NEW_TOPIC = frozenset({Role.COMMA, Role.PRONOUN, Role.PERSON, Role.CARRY, Role.OR, *NEGATIONS})
_NOT_WORN = re.compile(r"\b(?:(?:in|on|over|under|across|from) .*(?:hand|arm)s?|around .*waist|over .*shoulder)$")
_CARRIED_AT = re.compile(r"(?:hand|arm|shoulder|side|back|left|right|other|body)s?$")
_REACHES = re.compile(r"\b(?:to|above|below|past) (?!.*side)|^at .*(?:knee|waist|ankle|thigh)")


def attach_details(items: list[NounGroup]) -> list[NounGroup]:
    """Reads "shirt with a red logo on the front" and "hair pulled back", in which only the first noun is worn."""
    kept: list[NounGroup] = []
    for item in items:
        if kept and kept[-1].is_thing and _is_detail(item, kept[-1]):
            before = kept[-1]
            before.details += [*filter(None, [before.where]), *item.links, *item.words]
            before.where = item.where
        else:
            kept.append(item)
    return kept


def _is_detail(item: NounGroup, before: NounGroup) -> bool:
    roles, said = set(item.roles) - {Role.ARTICLE, Role.FILLER}, [link.text for link in item.links]
    if roles & _NEW_TOPIC or "who" in said or "another" in said:
        return False
    is_led, first = bool(roles) or item.refers_back, item.words[0]
    if any(noun.entry.detail for noun in item.nouns) or (roles == {Role.WITH} and _is_part_of_shoe(item, before)):
        return Role.AND not in roles or bool(before.details) or Role.WITH in roles
    if item.where and item.where.text.endswith((" it", " them", "the front", "the chest")):  # "With a dog on it".
        return is_led and Role.AND not in roles and not item.binds
    if said[:1] == ["of"] and (before.details or before.nouns[-1].entry.detail):  # "With a picture of a dog".
        return not any(noun.entry.any_of for noun in item.nouns)
    if item.nouns or Role.AND in roles or first.text in HANDLING:
        return False
    if item.headless:  # "With white down the sides", "trimmed in red".
        is_added = Role.WITH in roles and bool(before.adjectives or before.details)
        return is_added or bool(item.where and is_led) or bool(before.details and (item.refers_back or "in" in said))
    if not is_led:
        return first.text.endswith("ed") or first.text in _TRAILING or first.role is Role.STYLE or bool(before.details)
    is_subject = roles == {Role.IS} and VERBS.isdisjoint(before.roles[-3:]) and before.roles[-1:] != [Role.AND]
    return item.refers_back or is_subject or (bool(before.details) and roles == {Role.PREPOSITION})


def _is_part_of_shoe(item: NounGroup, before: NounGroup) -> bool:
    is_shoe = before.nouns[-1].text.endswith(("shoes", "sneakers", "trainers", "boots", "sandals"))
    return is_shoe and any(noun.text.endswith(("bottom", "bottoms", "heel", "heels", "tops")) for noun in item.nouns)


def settle_where(text: str, item: NounGroup, vocabulary: Lexicon) -> None:
    """A coat over the arm is not worn. "On the neck" says more of a tattoo, and "in her hand" no more of a cup."""
    where = item.where
    verb = next((link for link in reversed(item.links) if link.role not in (Role.ARTICLE, Role.FILLER)), None)
    parts = {vocabulary.attributes[name].part for name in item.binds | item.stated}
    is_garment = item.is_thing and bool(parts) and "person" not in parts
    if verb and verb.role is Role.CARRY:
        if is_garment:
            item.become_free(free(text, verb.start, item.words[-1].end), where)
        elif where and item.details:
            item.details, item.where = [*item.details, where], None
    elif where:
        is_hair = parts == {"head"} and "over" in where.text
        if item.headless or (is_garment and not (item.details or is_hair) and _NOT_WORN.search(where.text)):
            item.become_free(free(text, item.words[0].start, where.end), None)
        elif _says_more(item, where.text, is_garment):
            item.details, item.where = [*item.details, where], None


def _says_more(item: NounGroup, where: str, is_garment: bool) -> bool:
    if not (item.details or _REACHES.search(where) or (item.unknown and not item.binds)):
        return False
    is_mark = item.details or not item.is_thing or item.nouns[-1].entry.detail or item.nouns[-1].text == "tattoo"
    return is_garment or not _CARRIED_AT.search(where) or (bool(is_mark) and not where.endswith(("hand", "hands")))

"""Finds persons' names in free text. The name lists load when free text first needs them."""

import re
from collections.abc import Container
from functools import cache
from typing import NamedTuple

from passerby.core.text.spelling import is_english
from passerby.core.text.words import forms, listed, shipped, tokenize

_ALSO_WORDS = frozenset(
    listed("""
        amber angel april autumn bill bob brandy carol chad chase cliff crystal daisy dale dawn dean diamond don drew
        earl faith frank gene ginger glen grace grant guy hazel heather holly hope hunter iris jack jade jasmine jay
        jean joy june kelly kirk lance lily mark mason max may melody mercedes miles misty norman olive pat penny randy
        raven ray rich rob robin rose rosemary ruby sandy sherry sue summer terry tiffany victor wanda will
    """)
)
"""First names that are refused only with a surname after them."""

_WELL_KNOWN = frozenset(
    listed("""
        obama barack trump biden putin zelensky zelenskyy merkel macron modi jinping netanyahu erdogan clinton thatcher
        churchill hitler stalin mandela gandhi einstein zuckerberg bezos musk oprah beyonce rihanna madonna shakira
        adele eminem kanye kardashian bieber elvis messi ronaldo neymar mbappe beckham lebron federer dicaprio clooney
        schwarzenegger keanu zendaya gaga thunberg kamala osama snowden assange
    """)
)

_NOT_PEOPLE = re.compile(
    r"\b(?:{})\b".format(
        "|".join(
            listed("""
                tommy-hilfiger ralph-lauren calvin-klein louis-vuitton hugo-boss michael-kors jack-wolfskin fred-perry
                helly-hansen eddie-bauer christian-dior ted-baker kate-spade marc-jacobs doc-martens dr-martens
                air-jordans? jordans chuck-taylors? stan-smiths levis? ray-bans? harley-davidson john-deere john-lewis
                trader-joes mickey-mouse minnie-mouse hello-kitty santa-claus union-jack north-face new-york los-angeles
                san-francisco under-armour new-balance canada-goose stone-island nike adidas puma reebok gucci prada
                chanel armani zara fila vans converse crocs uggs? patagonia columbia carhartt lacoste burberry chelsea
                jersey fanny-pack mary-janes christian-louboutin stanley-knife allen-keys? alice-band
                billy-club jimmy-bar jerry-cans? bobby-(?:pins?|socks) peter-pan sloppy-joe teddy-bears? sam-browne
                tam-o-shanter lazy-susan harry-potter homer-simpson bart-simpson donald-duck charlie-brown
                tim-hortons dunkin-donuts five-guys papa-johns jimmy-johns wendys mcdonalds marks-(?:and|&)-spencers?
                victorias-secret abercrombie(?:-(?:and|&))?-fitch dolce-(?:and|&)-gabbana jack-(?:and|&)-jones
                jack-daniels jack-wills lyle-(?:and|&)-scott paul-smith jimmy-choos? steve-maddens? tory-burch
                vera-bradley coca-cola red-bull black-(?:and|&)-decker real-madrid aston-villa notre-dame saint-laurent
                \\w+-(?:street|st|road|rd|avenue|ave|lane|square|station|bridge|drive|boulevard)
            """)
        )
    )
)
_MAKES = "|".join(
    listed("""
        ford vauxhall opel toyota honda nissan mazda mercedes-benz mercedes renault peugeot citroen fiat skoda kia
        hyundai chevrolet chevy dodge jeep tesla volvo audi bmw vw volkswagen suzuki yamaha subaru lexus iveco
        mitsubishi porsche ferrari bentley chrysler cadillac alfa-romeo aston-martin land-rover range-rover
    """)
)
_GOODS = frozenset(
    listed("""
        shirt t tee top jersey jacket coat hoodie sweater sweatshirt jumper vest fleece collar dress jeans shorts
        tracksuit uniform apron hat cap helmet boot shoe sneaker trainer sandal glasses sunglasses bag backpack rucksack
        handbag purse carrier logo watch cup flask bottle can box tool toolbox drill van truck car bike bicycle
    """)
)
"""One name before these is a brand or a style: "Harrington jacket"."""
_TITLES = frozenset(listed("mr mrs ms miss dr prof professor sir madam president senator named called aka"))
_LIKENESS = re.compile(r"\b(?:(?:looks?|looked|looking) (?:\w+ )?like|resembl\w+|lookalike of|face of|name is) (\w+)")
_NO_NAME_FOLLOWS = frozenset(listed("a an he hes she shes they theyre it its someone somebody his her their"))


class _Names(NamedTuple):
    everyday: frozenset[str]
    first: frozenset[str]
    last: frozenset[str]
    surnames: frozenset[str]
    """The everyday ones."""


@cache
def _names() -> _Names:
    first, surnames = shipped("everyday_first_names"), shipped("everyday_surnames")
    every_first = first | shipped("other_first_names") | _ALSO_WORDS
    return _Names(first - _ALSO_WORDS, every_first, surnames | shipped("other_surnames"), surnames)


def find_name(text: str, ordinary: Container[str]) -> str | None:
    """`ordinary` holds words that have a meaning in a query, and so start no name."""
    tokens = [token for token in tokenize(text) if token.word != "."]
    typed = [text[token.start : token.end] for token in tokens]
    line = " ".join(token.word for token in tokens)
    words = _NOT_PEOPLE.sub(lambda match: " ".join("," * len(match[0].split())), line).split(" ")
    for likeness in _LIKENESS.finditer(line):
        at = line.count(" ", 0, likeness.start(1))
        is_thing = re.search(r"\b(?:what|that|which|it|something) $", line[: likeness.start()])
        is_word = is_thing and not typed[at].istitle()
        if not (is_word or likeness[1] in _NO_NAME_FOLLOWS or likeness[1] in ordinary or words[at] == ","):
            return " ".join([likeness[0], *filter(str.istitle, typed[at + 1 : at + 2])])
    for make in re.finditer(rf"\b(?:{_MAKES})\b(?: (\w+))?", line):  # "Ford Transit", and not "Mercedes Smith".
        at, count = line.count(" ", 0, make.start()), len(make[0].split())
        if make[1] not in _names().surnames and not (at and _is_first_name(words[at - 1], ordinary)):
            words[at : at + count] = "," * count
    # Capitals mean nothing where every word has them.
    cased = any(word.islower() for word in typed) or len(typed) == 2
    for index, word in enumerate(words[: len(typed)]):
        if not word.isalpha() or word in ("mens", "womens", "ladys"):
            continue
        after = words[index + 1] if index + 1 < len(words) and words[index + 1].isalpha() else ""
        capitals = cased and bool(after) and typed[index].istitle() and typed[index + 1].istitle()
        is_full = (
            capitals and word in _ALSO_WORDS and after in _names().surnames and after not in ordinary
        )  # Jean Smith.
        if word in ordinary and not is_full:
            continue
        if re.search(r"'s$", typed[index], re.IGNORECASE):
            word = word[:-1]
        if after and _start_a_name(word, after, capitals, ordinary):
            return " ".join(typed[index : index + 2])
        rare_name = (word in _names().first or word in _names().last) and not is_english(word)
        is_brand = "'" not in typed[index] and not _GOODS.isdisjoint(forms(after))
        if word in _WELL_KNOWN or (not is_brand and (word in _names().everyday or rare_name)):
            return typed[index]
    return None


def _is_first_name(word: str, ordinary: Container[str]) -> bool:
    return word in _names().first and word not in ordinary


def _start_a_name(word: str, after: str, capitals: bool, ordinary: Container[str]) -> bool:
    names = _names()
    if word in _TITLES:
        return after not in ordinary or after in names.last or not is_english(after)
    if word in names.everyday or word in _ALSO_WORDS:
        surname = after in names.last
        return capitals and surname if after in ordinary else surname or capitals or not is_english(after)
    if after in ordinary:
        return False
    if len(word) == 1:  # An initial.
        return capitals and after in names.last
    if word in names.first:
        is_plain = is_english(word) and is_english(after) and after not in names.last  # "Royal Mail".
        return (capitals and not is_plain) or after in names.everyday or (after in names.last and not is_english(after))
    return capitals and not is_english(word) and (after in names.last or not is_english(after))

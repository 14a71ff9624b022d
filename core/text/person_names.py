"""Finds persons' names in free text. The name lists load when free text first needs them."""

import re
from collections.abc import Container
from functools import cache
from importlib import import_module
from typing import NamedTuple

from passerby.core.text.spelling import is_english
from passerby.core.text.words import listed, tokenize

_EVERYDAY_LOCALES = ("en_US", "en_GB")
_OTHER_LOCALES = ("en", "en_IN", "en_IE", "de_DE", "es_ES", "fr_FR", "it_IT", "nl_NL", "pl_PL", "pt_BR", "tr_TR")

_ALSO_WORDS = frozenset(
    listed("""
        amber april autumn bill bob brandy carol chad chase cliff crystal daisy dale dawn dean diamond don drew earl
        faith frank gene ginger glen grace grant guy hazel heather holly hope hunter iris jack jade jasmine jay jean joy
        june kelly kirk lance lily mark mason max may melody mercedes miles misty norman olive pat penny randy ray rich
        rob robin rose ruby sandy sherry sue summer terry tiffany victor wanda will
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
                billy-club jimmy-bar \\w+-(?:street|st|road|rd|avenue|ave|lane)
            """)
        )
    )
)
_TITLES = frozenset(listed("mr mrs ms miss dr prof professor sir madam president senator named called aka"))
_LIKENESS = re.compile(r"\b(?:(?:looks?|looked|looking) (?:\w+ )?like|resembl\w+|lookalike of|face of|name is) (\w+)")
_NO_NAME_FOLLOWS = frozenset(listed("a an he hes she shes they theyre it its someone somebody his her their"))


class _Names(NamedTuple):
    everyday: frozenset[str]
    first: frozenset[str]
    last: frozenset[str]


@cache
def _names() -> _Names:
    def gather(kind: str, locales: tuple[str, ...]) -> frozenset[str]:
        providers = (import_module(f"faker.providers.person.{locale}").Provider for locale in locales)
        return frozenset(name.casefold() for provider in providers for name in getattr(provider, kind))

    every = _EVERYDAY_LOCALES + _OTHER_LOCALES
    everyday = gather("first_names", _EVERYDAY_LOCALES) - _ALSO_WORDS
    return _Names(everyday, gather("first_names", every) | _ALSO_WORDS, gather("last_names", every))


def find_name(text: str, ordinary: Container[str]) -> str | None:
    """`ordinary` holds words that have a meaning in a query, and so start no name."""
    tokens = [token for token in tokenize(text) if token.word != "."]
    typed = [text[token.start : token.end] for token in tokens]
    line = " ".join(token.word for token in tokens)
    words = _NOT_PEOPLE.sub(lambda match: " ".join("," * len(match[0].split())), line).split(" ")
    if (likeness := _LIKENESS.search(line)) and likeness[1] not in _NO_NAME_FOLLOWS and likeness[1] not in ordinary:
        return likeness[0]
    # Capitals mean nothing where every word has them.
    cased = any(word.islower() for word in typed) or len(typed) == 2
    for index, word in enumerate(words[: len(typed)]):
        if not word.isalpha() or word in ordinary:
            continue
        if re.search(r"'s$", typed[index], re.IGNORECASE):
            word = word[:-1]
        after = words[index + 1] if index + 1 < len(words) and words[index + 1].isalpha() else ""
        capitals = cased and bool(after) and typed[index].istitle() and typed[index + 1].istitle()
        if after and _start_a_name(word, after, capitals, ordinary):
            return " ".join(typed[index : index + 2])
        rare_name = (word in _names().first or word in _names().last) and not is_english(word)
        if word in _WELL_KNOWN or word in _names().everyday or rare_name:
            return typed[index]
    return None


def _start_a_name(word: str, after: str, capitals: bool, ordinary: Container[str]) -> bool:
    names = _names()
    if word in _TITLES:
        return after not in ordinary or after in names.last
    if word in names.everyday or word in _ALSO_WORDS:
        surname = after in names.last
        return capitals and surname if after in ordinary else surname or capitals or not is_english(after)
    if after in ordinary:
        return False
    if len(word) == 1:  # An initial.
        return capitals and after in names.last
    if word in names.first:
        return capitals or after in names.everyday or (after in names.last and not is_english(after))
    return capitals and not is_english(word) and (after in names.last or not is_english(after))

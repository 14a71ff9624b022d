"""Tells English words from typos. The word list loads when free text first needs it."""

import difflib
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spellchecker import SpellChecker


@cache
def _english() -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker(distance=1)


def is_english(word: str) -> bool:
    return word in _english()


@lru_cache(4096)
def meant(word: str, known: frozenset[str]) -> str | None:
    """The known word that this one is probably a typo of. A real word, such as "pram", is never a typo."""
    if not 3 <= len(word) <= 20 or not word.isalpha() or word in known or is_english(word):
        return None
    if near := sorted(edit for edit in _english().edit_distance_1(word) if edit in known and len(edit) > 2):
        return max(near, key=lambda edit: (edit[0] == word[0], sorted(edit) == sorted(word), len(edit)))
    for cut in range(3, len(word) - 2):
        if word[:cut] in known and word[cut:] in known:
            return f"{word[:cut]} {word[cut:]}"
    return next(iter(difflib.get_close_matches(word, sorted(known), 1, 0.82)), None)


def is_slip(typo: str, word: str) -> bool:
    """Whether one stray key explains the typo. Short words lie too close together, unless two letters are swapped."""
    is_near = word in _english().edit_distance_1(typo) or word.replace(" ", "") == typo
    return is_near and typo[0] == word[0] and (len(typo) > 4 or sorted(typo) == sorted(word))

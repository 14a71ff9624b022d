"""Tells English words from typos. The word list loads when free text first needs it."""

import difflib
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spellchecker import SpellChecker


@cache
def _english() -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker(distance=1)


def is_english(word: str) -> bool:
    return word in _english()


def meant(word: str, known: Collection[str]) -> str | None:
    """The known word that this one is probably a typo of. A real word, such as "pram", is never a typo."""
    if not 3 <= len(word) <= 20 or not word.isalpha() or word in known or is_english(word):
        return None
    if near := sorted(edit for edit in _english().edit_distance_1(word) if edit in known and len(edit) > 2):
        return max(near, key=lambda edit: (edit[0] == word[0], sorted(edit) == sorted(word), len(edit)))
    return next(iter(difflib.get_close_matches(word, sorted(known), 1, 0.82)), None)

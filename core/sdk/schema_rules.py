"""Holds a schema to the refusals, and takes from it what a setting turns off or another has claimed."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from passerby.core.config import Config
from passerby.core.errors import RefusedError
from passerby.core.sdk import Attribute
from passerby.core.sdk.attributes import Schema
from passerby.core.text.refusals import SWITCHES, check_traits
from passerby.core.text.words import words_of

_IDENTITY = re.compile(r"^(?:(?:person|full|first|last) )?(?:name|identity)$|\bface (?:id|recognition|match)\b")


def check_schema(schema: Schema) -> None:
    """Refuses a plugin or a taught attribute that would sort people by a refused trait, or name them."""
    for attribute in schema.attributes:
        noun = attribute.nouns[0] if attribute.nouns else ""
        texts = [attribute.name, *attribute.nouns, *attribute.telling_nouns]
        for value in attribute.values:
            texts += [f"{word} {noun}" for word in (value.name, *value.words, *value.shaded_words)]
            texts += [*value.lone_words, *value.hint_words, *value.broad_words, *value.absent_words]
        subject = f"The attribute {attribute.name!r} of {schema.model} is refused"
        if _IDENTITY.search(" ".join(words_of(attribute.name))):
            raise RefusedError(f"{subject}: passerby does not identify people. Describe what they wear or carry.")
        try:
            check_traits(" | ".join(texts))
        except RefusedError as error:
            raise RefusedError(f"{subject}. {error}") from None


def switches_of(attribute: Attribute) -> set[str]:
    """The settings that turn it off. That goes by its words, whatever a plugin or a lesson calls it."""
    named = words_of(attribute.name)
    shown = [words_of((*value.words, value.name)[0]) for value in attribute.values if value.name != "no"]
    return {
        switch
        for switch, words in SWITCHES.items()
        if {switch, "sex"}.intersection(words, named)
        or (not attribute.nouns and 2 * sum(set(words).issuperset(each) for each in shown) >= max(len(shown), 1))
    }


def is_turned_on(attribute: Attribute, config: Config) -> bool:
    return all(getattr(config, switch) for switch in switches_of(attribute))


def without_words(attribute: Attribute, taken: Collection[tuple[str, ...]]) -> Attribute:
    """A noun that is taken still takes adjectives ("blue apron"), but is no longer searched as free text."""

    def left(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word for word in words if words_of(word) not in taken)

    lists = ("words", "lone_words", "hint_words", "broad_words", "absent_words")
    kept: list[dict[str, Any]] = [{name: left(getattr(value, name)) for name in lists} for value in attribute.values]
    values = (replace(value, **words) for value, words in zip(attribute.values, kept, strict=True))
    telling = left(attribute.telling_nouns)
    nouns = (*attribute.nouns, *(noun for noun in attribute.telling_nouns if noun not in telling))
    return replace(attribute, values=tuple(values), nouns=nouns, telling_nouns=telling)

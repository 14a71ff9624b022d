"""Holds a schema to the refusals, and tells which of its attributes a setting turns off."""

import re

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

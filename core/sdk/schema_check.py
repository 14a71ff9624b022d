"""Holds a schema to the refusals."""

import re

from passerby.core.errors import RefusedError
from passerby.core.sdk.attributes import Schema
from passerby.core.text.refusals import check_traits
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

"""The user's own words, each with the English that it stands for."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from pydantic import Field, ValidationError

from passerby.core.config import Section, explain
from passerby.core.errors import UsageError
from passerby.core.text.words import tidy


class Dictionary(Section):
    adjectives_follow_nouns: bool = False
    words: dict[str, str] = Field(default_factory=dict)

    def translate(self, text: str, names: Iterable[str]) -> str:
        """Names of cameras and areas stay whole, although a word in them may have an entry."""
        if not self.words:
            return text
        meanings = {name.lower(): name for name in names} | {tidy(k).lower(): tidy(v) for k, v in self.words.items()}
        entries = (_pattern(word) for word in sorted(meanings, key=len, reverse=True) if word)

        def meaning(match: re.Match[str]) -> str:
            found = meanings.get(match[0].lower(), match[0])
            return match[0] if found.lower() == match[0].lower() else f" {found} "

        return " ".join(re.sub("|".join(['"[^"]*"', *entries]), meaning, text, flags=re.IGNORECASE).split())


def _pattern(word: str) -> str:
    """Matches whole words only, except in the scripts that put no spaces between words."""

    def spaced(char: str) -> bool:
        return char.isalnum() and not unicodedata.name(char, "").startswith(("CJK", "HIRAGANA", "KATAKANA", "THAI"))

    return (r"(?<!\w)" if spaced(word[0]) else "") + re.escape(word) + (r"(?!\w)" if spaced(word[-1]) else "")


def load_dictionary(path: Path | None) -> Dictionary:
    if path is None:
        return Dictionary()
    try:
        return Dictionary.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise UsageError(f'{path}: {explain(error)}. Entries go under [words], as rot = "red".') from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}. A word with spaces or accents needs quotes around it.") from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Check `dictionary` in passerby.toml.") from None

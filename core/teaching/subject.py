"""The attribute that is being taught: its name, its values' names and its words, held to the policy."""

import re
from collections.abc import Mapping, Sequence

from passerby.core.config import Config
from passerby.core.errors import UsageError
from passerby.core.query.description.vocabulary import Entry, Lexicon
from passerby.core.query.english import Role
from passerby.core.sdk import Attribute, Schema, Value
from passerby.core.sdk.schema_rules import check_schema
from passerby.core.search.answer import FREE_TEXT
from passerby.core.text import refusals
from passerby.core.text.words import tidy, words_of

LONGEST_NAME = 60
MOST_VALUES = 20
YES = frozenset({"yes", "y", "1", "true", "with", "present", "positive", "pos"})
NO = frozenset({"no", "n", "0", "false", "without", "absent", "negative", "neg"})
THE_REST = frozenset({"none", "other", "others", "rest"})
SKIN_COLOURS = frozenset({"black", "white", "brown", "yellow", "tan", "olive", "dark", "light", "fair"})
NEGATIONS = frozenset({"no", "not", "non", "without"})


def plain_name(text: str) -> str:
    """So that "Staff uniform" and "staff_uniform" are one name."""
    name = "_".join(re.findall(r"[^\W_]+", " ".join(words_of(tidy(text)))))
    if not 0 < len(name) <= LONGEST_NAME:
        raise UsageError(f"{text[: 2 * LONGEST_NAME]!r} cannot be a name. Use 1 to {LONGEST_NAME} letters or digits.")
    return name


def _spoken(name: str) -> str:
    return name.replace("_", " ")


class Subject:
    """`attributes` and `vocabulary` are those of the plugins."""

    def __init__(self, name: str, attributes: Mapping[str, Attribute], vocabulary: Lexicon, config: Config) -> None:
        self.name = plain_name(name)
        self._config, self._vocabulary = config, vocabulary
        if self.name not in attributes and (american := self.name.replace("colour", "color")) in attributes:
            self.name = american
        self.adapted = attributes.get(self.name)
        """The plugin's attribute of that name."""

    def check_name(self, typed: str) -> None:
        if self.name == FREE_TEXT:
            raise UsageError(f"{FREE_TEXT!r} stands for free text in results. Choose another name.")
        check_schema(Schema("this lesson", (Attribute(self.name, "person", ()),)))
        self.check(typed)

    def check(self, text: str) -> None:
        for wording in dict.fromkeys([_spoken(text), _spoken(plain_name(text))]):
            refusals.check_switches(wording, self._config)
            refusals.check_text(wording, self._vocabulary.words)

    def values(self, labels: Sequence[str]) -> list[str]:
        """The value that each folder's name, cell or label stands for."""
        distinct = dict.fromkeys(labels)
        if len({label.casefold() for label in distinct}) > MOST_VALUES:
            raise UsageError(f"The examples have more than {MOST_VALUES} values. Teach what people wear or carry.")
        names = {label: "0" if label.strip() == "-1" else plain_name(label) for label in distinct}
        answers = {name: self._yes_or_no(name) for name in names.values()}
        if self.adapted:
            meant = {name: self._adapted_value(self.adapted, name, answer) for name, answer in answers.items()}
        elif all(answers.values()):
            meant = {name: answer or name for name, answer in answers.items()}
        else:
            meant = {name: name for name in answers}
            self._check_values(list(distinct))
        return [meant[names[label]] for label in labels]

    def words(self, value: str, values: Sequence[str], extra: Sequence[str]) -> tuple[str, ...]:
        """What users can type for a value. A word that grammar needs, such as "red" or "with", is left alone."""
        name = _spoken(self.name)
        if self.adapted or value == "no":
            return ()
        if set(values) == {"yes", "no"}:
            wordings = [name, *(_spoken(plain_name(word)) for word in extra)]
            entries = {word: self._vocabulary.get(*word.split()) for word in wordings}
            return tuple(word for word, entry in entries.items() if not entry or _is_unclaimed(entry) or entry.noun)
        word = _spoken(value)
        entry = self._vocabulary.get(*word.split())
        is_free = entry is None or _is_unclaimed(entry) or (entry.telling and not entry.binds)
        alone = [word] if is_free and len(word) > 2 and word not in YES | NO | THE_REST and not word.isdigit() else []
        return (f"{word} {name}", f"{name} {word}", *alone)

    def _yes_or_no(self, name: str) -> str | None:
        """Folders for "staff uniform" may as well be called `uniform` and `no uniform`, or `staff` and `other`."""
        own, words = set(self.name.split("_")), name.split("_")
        if name in YES or set(words) - {"with"} <= own:
            return "yes"
        return "no" if name in NO | THE_REST or (words[0] in NEGATIONS and set(words[1:]) <= own) else None

    def _adapted_value(self, attribute: Attribute, name: str, answer: str | None) -> str:
        names = [value.name for value in attribute.values]
        by_word = [
            value.name for value in attribute.values if name in map(plain_name, (*value.words, *value.lone_words))
        ]
        for found in (name, answer, by_word[0] if len(by_word) == 1 else None):
            if found in names:
                return found
        raise UsageError(
            f"{self.name} has no value {name!r}. Use {', '.join(names)}, or teach a new attribute under another name."
        )

    def _check_values(self, labels: Sequence[str]) -> None:
        values = tuple(Value(_spoken(plain_name(label))) for label in labels)
        check_schema(Schema("this lesson", (Attribute(self.name, "person", values, (_spoken(self.name),)),)))
        # By itself "black" is refused. Beside "red", or for a "vest", it is plainly no colour of skin.
        entries = {label: self._vocabulary.get(*plain_name(label).split("_")) for label in labels}
        colours = {label for label, entry in entries.items() if entry and entry.describes}
        nouns = [self._vocabulary.get(word) for word in self.name.split("_")]
        names_a_thing = any(noun and noun.thing for noun in nouns) or re.search("colou?r", self.name)
        is_plain = names_a_thing or not SKIN_COLOURS.issuperset(map(plain_name, colours))
        for label in labels:
            if not (is_plain and label in colours):
                self.check(label)


def _is_unclaimed(entry: Entry) -> bool:
    """Whether the parser knows the word only to search for it as free text: "collar", "hooded"."""
    return entry.free or entry.role is Role.STYLE

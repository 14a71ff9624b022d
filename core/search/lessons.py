"""What has been taught, and how that changes the attributes that can be searched for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal, TypeAlias

from passerby.core.public import Public
from passerby.core.sdk import Attribute, Part, Value
from passerby.core.sdk.schema_rules import without_words
from passerby.core.store.store import Store
from passerby.core.text.words import words_of

Method: TypeAlias = Literal["probe", "facetracer"]


class TaughtValue(Public):
    name: str
    examples: int
    accuracy: float
    """How often it is told from the other values, by cross-validation."""
    words: tuple[str, ...]
    """Those that the lesson adds to the vocabulary."""


class Lesson(Public):
    id: str
    attribute: str
    method: Method
    adapts: bool
    """Whether it adapts a plugin's attribute to the site, and is not a new one."""
    part: Part
    """Where this cannot be seen, the attribute is unknown."""
    values: list[TaughtValue]
    pictures: int
    """How many of the examples were files. Teaching from labels alone does without them."""
    error: float
    """The share of examples that cross-validation gets wrong."""
    error_before: float
    """The same for the plugin's attribute, or for a new one, for always guessing the commonest value."""
    calibration_error: float
    features: list[str]
    """Those that FaceTracer chose, the weightiest first, as `Region:pixels.normalisation.aggregation`."""
    taught: datetime

    @property
    def columns(self) -> list[str]:
        return [f"{self.attribute}={value.name}" for value in self.values]


def read_lessons(store: Store) -> list[Lesson]:
    return [Lesson.model_validate_json(about) for about in store.lessons.about()]


def with_lessons(attributes: Mapping[str, Attribute], lessons: Sequence[Lesson]) -> dict[str, Attribute]:
    """The plugins' attributes and then the taught ones, whose words stop meaning what they meant before."""
    # An adapted attribute may since have been turned off.
    lessons = [lesson for lesson in lessons if not lesson.adapts or lesson.attribute in attributes]
    taken = {words_of(word) for lesson in lessons for value in lesson.values for word in value.words}
    merged = {name: without_words(attribute, taken) if taken else attribute for name, attribute in attributes.items()}
    for lesson in lessons:
        name, total = lesson.attribute, sum(value.examples for value in lesson.values)
        if lesson.adapts:
            # Its probabilities now follow the examples' mix, so that is the base rate that rankers must correct from.
            taught = {value.name: value for value in lesson.values}
            share = min(sum(v.base_rate for v in merged[name].values if v.name in taught), 1)
            values = [
                replace(v, accuracy=new.accuracy, base_rate=share * new.examples / total)
                if (new := taught.get(v.name))
                else v
                for v in merged[name].values
            ]
            merged[name] = replace(merged[name], values=tuple(values))
        else:
            values = [Value(v.name, v.words, v.examples / total, v.accuracy) for v in lesson.values]
            merged[name] = Attribute(name, lesson.part, tuple(values))
    return merged

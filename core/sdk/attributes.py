"""Attribute plugins describe views. A plugin's schema is the one source of the words, the form and the docs."""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol, TypeAlias, runtime_checkable

from passerby.core.sdk.arrays import Box, Floats, Image

Part: TypeAlias = Literal["person", "head", "face", "torso", "legs", "clothing", "scene"]
Inset: TypeAlias = tuple[int, int, int, int]


@dataclass(frozen=True)
class Value:
    name: str
    words: tuple[str, ...] = ()
    """What users type for it: lower case and singular. The name itself is not a word unless it is listed.

    The first is the one shown. A word listed under several values of one attribute means any of them.
    """
    base_rate: float = 0.5
    """The share of people who have it. It stands in when the value cannot be seen."""
    accuracy: float = 0.8
    """How often the plugin gets it right on validation data."""
    swatch: str | None = None
    """A CSS colour, for the form."""
    shaded_words: Mapping[str, str] = field(default_factory=dict)
    """Words that mean this value in a shade: {"navy": "dark"}."""
    lone_words: tuple[str, ...] = ()
    """Where the attribute has nouns, the words that need none: "bald"."""
    hint_words: tuple[str, ...] = ()
    """Words that imply it unless the query says otherwise: "t-shirt" for short sleeves."""
    broad_words: tuple[str, ...] = ()
    """Words that mean any of the values that list them, across attributes: "bag"."""
    absent_words: tuple[str, ...] = ()
    """Words whose absence means it: "glasses", so that "without glasses" rules out sunglasses too."""
    span: tuple[float, float] | None = None
    """The numbers that it covers, in the attribute's units, up to but not including the second."""


@dataclass(frozen=True)
class Attribute:
    """Something that is present or absent has the values `yes` and `no`, with its words on `yes`."""

    name: str
    part: Part
    values: tuple[Value, ...]
    nouns: tuple[str, ...] = ()
    """If given, the values' words are adjectives that bind to one of these: "red" to "jacket"."""
    exclusive: bool = True
    """False when several values can hold at once, as a garment's colours do."""
    shades: tuple[str, ...] = ()
    """Qualifiers of any value, such as light and dark. Each has a column after those of the values."""
    telling_nouns: tuple[str, ...] = ()
    """Nouns that say more than any attribute does, and so are searched as free text as well: "apron"."""
    implies_noun: bool = False
    """Whether a value holds only where the noun is there at all, so that "white hat" needs no term for the hat."""
    units: tuple[str, ...] = ()
    """Words that follow a number, which is then looked up in the values' spans: "year old"."""
    carried: bool = False
    """Whether it is a thing that the body can hide, such as a box. The views that show it then outweigh the rest."""
    weight: float = 1.0
    """How much a term counts beside others in the default ranker."""
    detail: bool = False
    """Whether witnesses and readers often get it wrong. Beside something surer, it then seldom rules anyone out."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(f"{self.name}={name}" for name in (*(value.name for value in self.values), *self.shades))


@dataclass(frozen=True)
class Schema:
    model: str
    """Names the model and its version. It is stored with every description."""
    attributes: tuple[Attribute, ...]
    comparable_models: str | None = None
    """A shell pattern for the models, this one among them, whose vectors can be compared with its own: "clip-b32/*"."""

    @property
    def vector_models(self) -> str:
        return self.comparable_models or glob.escape(self.model)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """`attribute=value` for each column of the plugin's readings."""
        return tuple(column for attribute in self.attributes for column in attribute.columns)


@dataclass(frozen=True)
class View:
    """One look at a person. At least one of `person` and `face` is there."""

    at_us: int
    box_xyxy: Box
    """Where it lies in the upright source picture."""
    person: Image | None
    """The box, cut from the full-resolution picture."""
    face: Image | None = None
    """The aligned face with its hair and hat, square."""
    face_px: float = 0.0
    """How wide the face was in the source picture."""
    quality: float = 1.0
    """From 0 to 1. It weighs the view against the sighting's others, and the best one is the thumbnail."""
    hidden: frozenset[Part] = frozenset()
    """Parts that lie outside the picture or behind someone."""
    infrared: bool = False
    """Whether the source picture has no colour."""
    face_quality: float = 0.0
    """From 0 to 1: how frontal and sharp the face is. A small face is never sharp."""
    wide: Image | None = None
    """The box with a margin, as far as the picture has one, so that a hat or a carried thing is whole."""
    inset_xyxy: Inset | None = None
    """Where `person` lies in `wide`. Both are None for a ready-made crop, and for a view stored without a margin."""

    @property
    def widest(self) -> Image | None:
        return self.person if self.wide is None else self.wide

    def showing(self, widest: Image | None, inset_xyxy: Inset | None) -> "View":
        """A copy with this picture of the person, who fills it if there is no inset."""
        if widest is None or inset_xyxy is None:
            return replace(self, person=widest, wide=None, inset_xyxy=None)
        x1, y1, x2, y2 = inset_xyxy
        return replace(self, person=widest[y1:y2, x1:x2].copy(), wide=widest, inset_xyxy=inset_xyxy)


@dataclass(frozen=True)
class Readings:
    probabilities: Floats
    """Views x the schema's columns. NaN means that it cannot be seen, which is not the same as 0."""
    vectors: Mapping[Part, Floats] = field(default_factory=dict)
    """Views x dimensions, unit length, NaN for a view that lacks the part.

    Free text is compared with `person`, and people with each other by `clothing`, which stands for all that is worn
    below the head. Where that is missing, `torso` and `legs` are compared.
    """
    person: Floats | None = None
    """For each view, the probability that it shows a person at all. A video's sighting that shows none is dropped."""


class Describer(Protocol):
    schema: Schema

    def describe(self, views: Sequence[View]) -> Readings:
        """Runs in a worker of the plugin's own. It is first called with no views, to download and load models."""


@dataclass(frozen=True)
class Probe:
    """It measures `scale * cosine(vector, the part's vector) + bias`. For a phrase, that is the log-odds of it."""

    vector: Floats
    scale: float
    bias: float
    part: Part = "person"


@runtime_checkable
class TextEncoder(Protocol):
    """A describer whose vectors can be searched with words."""

    def embed(self, text: str) -> Floats:
        """The unit vector of a whole sentence."""

    def probe(self, phrase: str) -> Probe:
        """A test for something that no attribute covers, such as "scarf"."""


@runtime_checkable
class Comparer(TextEncoder, Protocol):
    """A text encoder that knows how ordinary people look to it. They are the same on every site."""

    def probe_part(self, phrase: str, part: Part) -> Probe:
        """Like `probe`, for a phrase that describes this part."""

    def probe_sentence(self, sentence: str) -> Sequence[Probe]:
        """Their measures add up to the likeness to a description, in standard deviations above ordinary people."""

    def probe_example(self, vector: Floats, part: Part) -> Probe:
        """It measures the likeness to one sighting's part, in the same units."""

"""What can be searched for."""

from passerby.core.config import MapTiles
from passerby.core.public import Public
from passerby.core.sdk import Part, Term
from passerby.web.call import Call
from passerby.web.route import route


class ValueWords(Public):
    name: str
    phrase: str
    """Words that a search reads as this value of this attribute."""
    words: tuple[str, ...]
    swatch: str | None
    """A CSS colour."""


class AttributeWords(Public):
    name: str
    part: Part
    exclusive: bool
    """False when several values can hold at once."""
    nouns: tuple[str, ...]
    shades: tuple[str, ...]
    values: list[ValueWords]


class Vocabulary(Public):
    attributes: list[AttributeWords]
    rankers: list[str]
    detectors: list[str]
    timezone: str
    map: MapTiles | None


@route("GET", "/api/attributes", "viewer")
def attributes(call: Call) -> Vocabulary:
    """List the attributes with their words and swatches, and the rankers and detectors."""
    registry, say = call.site.registry, call.site.searcher.parser.say
    described = []
    for name, attribute in call.site.searcher.attributes.items():
        values = [ValueWords(**vars(value), phrase=say(Term(name, value.name))) for value in attribute.values]
        described.append(AttributeWords.model_validate(vars(attribute) | {"values": values}))
    return Vocabulary(
        attributes=described,
        rankers=list(registry.rankers),
        detectors=list(registry.detectors),
        timezone=str(registry.config.timezone),
        map=registry.config.map,
    )

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from passerby.core.config import Camera, Config, MapArea
from passerby.core.query.parser import Parser
from passerby.core.sdk import Phrase
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES


class Reader:
    """A site in Berlin, at half past ten on Saturday 2 January 2027."""

    def __init__(self, attributes=ATTRIBUTES, **settings):
        self.zone = ZoneInfo("Europe/Berlin")
        self.now = datetime(2027, 1, 2, 10, 30, tzinfo=self.zone)
        self.cameras = {
            "lobby": Camera(area="downtown/station", location=(52.52, 13.40), zones={"till": [(0, 0), (1, 0), (1, 1)]}),
            "gate-3": Camera(area="downtown", location=(52.521, 13.40)),
            "metro-east": Camera(area="downtown", location=(52.52, 13.41)),
            "garden": Camera(area="north", location=(52.6, 13.4)),
            "red": Camera(),
            "cam 2": Camera(),
            "7": Camera(),
        }
        areas = {
            "ring": MapArea(center=(52.52, 13.40), radius_m=150),
            "old town": MapArea(polygon=[(52.5, 13.405), (52.5, 13.42), (52.55, 13.42), (52.55, 13.405)]),
        }
        self.config = Config(timezone=self.zone, areas=areas, **settings)
        kept = {attribute.name: attribute for attribute in attributes if settings.get(attribute.name, True)}
        self.parser = Parser(kept, self.config)

    def __call__(self, text):
        return self.parser.parse(text, self.now, self.cameras)

    def looks(self, text):
        """The clauses, written as `upper_color=blue:dark; !hat=yes; 'umbrella'|'cane'`, in alphabetical order."""
        return "; ".join(sorted("|".join(sorted(map(_written, clause))) for clause in self(text).query.clauses))


def _written(member):
    if isinstance(member, Phrase):
        return "!" * member.negated + repr(member.text)
    return "!" * member.negated + f"{member.attribute}={member.value}" + (f":{member.shade}" if member.shade else "")


@pytest.fixture(scope="session")
def reader_with():
    return Reader


@pytest.fixture(scope="session")
def read():
    return Reader()

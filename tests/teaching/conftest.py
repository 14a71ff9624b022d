import cv2
import numpy as np
import pytest
from searching import KnowsUmbrellas
from stores import add_feed, add_sighting

from passerby import Passerby

WIDTH = 8


class Stored:
    """A site whose sightings are made up. The first number of the torso's vector says whether there is a badge."""

    def __init__(self, folder):
        self.folder, self.random = folder, np.random.default_rng(0)
        self.site = self.open()
        self.feed = add_feed(self.site.store)

    def open(self):
        site = Passerby(self.folder)
        site.registry.active_describers = {"siglip": KnowsUmbrellas()}
        return site

    def add(self, badge, values=None, parts=("person", "torso", "legs")):
        vectors = {part: self.random.normal(size=WIDTH) for part in parts}
        if "torso" in parts:
            vectors["torso"][0] = 4 if badge else -4
        return add_sighting(self.site.store, self.feed, values or {"hat=yes": 0.5}, vectors=vectors)

    def label(self, attribute, value, badge, count=10, values=None):
        sightings = [self.add(badge, values) for _ in range(count)]
        for sighting in sightings:
            self.site.teacher.label(attribute, sighting, value)
        return sightings

    def teach_badge(self, **options):
        self.label("badge", "yes", True)
        self.label("badge", "no", False)
        return self.site.teach("badge", **options)

    def said(self, text, site=None):
        results = (site or self.site).search(text, limit=500).results
        return {result.id: result.matches[0].probability for result in results}


@pytest.fixture
def stored(tmp_path):
    made = Stored(tmp_path / "data")
    with made.site:
        yield made


@pytest.fixture
def draw():
    """Writes crops of people in a top of one colour, or of faces with or without a dark upper lip."""
    random = np.random.default_rng(0)

    def write(folder, count, *, top_bgr=None, dark_lip=False):
        folder.mkdir(parents=True)
        for number in range(count):
            if top_bgr:
                picture = np.full((128, 64, 3), 60.0)
                picture[20:64] = top_bgr
            else:
                picture = np.full((100, 100, 3), random.uniform(120, 200))
                picture[60:66, 40:60] *= 0.3 if dark_lip else 1
            picture += random.normal(0, 12, picture.shape)
            cv2.imwrite(str(folder / f"{number}.png"), picture.clip(0, 255).astype(np.uint8))
        return folder

    return write

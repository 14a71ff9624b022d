"""A searcher over a real store, whose attribute plugin needs no model."""

from dataclasses import replace

import numpy as np
from stores import add_feed, add_sighting
from viewers import seeing

from passerby.core.config import Config
from passerby.core.registry import Registry
from passerby.core.sdk import Probe, Schema
from passerby.core.search.engine import Searcher
from passerby.core.search.options import Search
from passerby.core.store.store import Store
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES

UMBRELLA, PLAIN = np.eye(8)[:2]


class Wordless:
    schema = Schema(
        "made-up",
        tuple(replace(a, values=tuple(replace(v, base_rate=0.2) for v in a.values)) for a in ATTRIBUTES),
    )


class KnowsUmbrellas(Wordless):
    def embed(self, text):
        return UMBRELLA

    def probe(self, phrase):
        return Probe(UMBRELLA, 10, -5)


class KnowsParts(KnowsUmbrellas):
    """Every sentence suits the third axis, and an example is five deviations from those who share nothing with it."""

    def __init__(self):
        self.sentences = []

    def probe_part(self, phrase, part):
        return replace(self.probe(phrase), part=part)

    def probe_sentence(self, sentence):
        self.sentences.append(sentence)
        return [Probe(np.eye(8)[2], 4, 0)]

    def probe_example(self, vector, part):
        return Probe(vector, 10, -5, part)


class Site:
    def __init__(self, folder, describers=None, **settings):
        self.config = Config.model_validate({"timezone": "Europe/Berlin"} | settings)
        self.store = Store(folder, self.config)
        self.registry = Registry(self.config)
        self.registry.active_describers = describers or {"siglip": KnowsUmbrellas()}
        self.feeds = {}
        self.restart()

    def restart(self):
        self.searcher = Searcher(self.store, self.registry, lambda: self.config.cameras)

    def add(self, values=None, camera="lobby", **more):
        if camera not in self.feeds:
            self.feeds[camera] = add_feed(self.store, camera)
        return add_sighting(self.store, self.feeds[camera], values or {"hat=yes": 0.5}, **more)

    def search(self, q="", allowed=None, **options):
        return self.searcher.search(Search(q=q, **options), seeing(allowed))

    def ids(self, q="", **options):
        return [result.id for result in self.search(q, **options).results]

"""What the core expects of a plugin, as checks to call from its tests. Each raises AssertionError with the reason."""

import pickle
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from passerby.core.sdk.arrays import Floats, Image
from passerby.core.sdk.attributes import Describer, View
from passerby.core.sdk.detectors import Detector
from passerby.core.sdk.query import Phrase, Query, Term
from passerby.core.sdk.rankers import Ranker
from passerby.core.sdk.schema_rules import check_schema
from passerby.core.sdk.sources import Feed, Item, Packet, Picture, Source, Waiting

FOREIGN = "no-such-scheme://host/path"
YEAR_2020_US = 1_577_836_800_000_000


def check_source(source: Source, location: str, items: int = 5) -> None:
    """`location` is a path or URL that the source can read now. Up to `items` are read from its first feed."""
    _require(not list(source.find(FOREIGN)), "find must give nothing for a URL that is not the source's")
    found = list(source.find(location))
    _require(bool(found) and all(isinstance(each, str) for each in found), "find must give the feeds' locations")
    feed = source.open(found[0])
    _require(isinstance(feed, Feed) and pickle.loads(pickle.dumps(feed)) == feed, "open must give a Feed")
    _require(feed.kind != "live" or feed.fingerprint is None, "a live feed has no fingerprint")
    _require(feed.fingerprint == source.open(found[0]).fingerprint, "a feed's fingerprint must not change")
    read = list(islice(source.read(feed), items))
    _require(bool(read), "read must give at least one item")
    for item in read:
        _require(isinstance(item, Item), f"read must give packets, pictures or tracked people, not {type(item)}")
        _require(isinstance(item.at_us, int), "at_us must be a whole number of microseconds")
        _require(feed.kind != "live" or feed.start_us + item.at_us > YEAR_2020_US, "live items count from 1970, in µs")
        _require(feed.kind != "photo" or isinstance(item, Picture), "a photo is a Picture")
        if not isinstance(item, Packet | Waiting) and (item.image is not None or isinstance(item, Picture)):
            _require(_is_image(item.image), "an image must be height x width x 3 bytes")
    times = [item.at_us for item in read if isinstance(item, Picture)]
    _require(times == sorted(times), "pictures must come in order of time")


def check_detector(detector: Detector, image: Image) -> None:
    """`image` is a picture in which the detector finds someone."""
    _require(isinstance(detector.packs, bool), "packs must be True or False")
    _require(detector.detect([]) == [], "no images must give no results")
    before, images = image.copy(), [image, _noise(33, 17), _noise(1, 1)]
    results = detector.detect(images)
    _require(len(results) == len(images), "there must be one result for each image")
    _require(np.array_equal(before, image), "detect must not change an image")
    _require(len(results[0].person_score) + len(results[0].face_score) > 0, "it must find someone in the picture")
    for result in results:
        for boxes, scores in ((result.person_xyxy, result.person_score), (result.face_xyxy, result.face_score)):
            _require(bool(np.all((scores >= 0) & (scores <= 1))), "scores must lie between 0 and 1")
            _require(bool(np.all(boxes[:, 2:] >= boxes[:, :2])), "a box must be x1, y1, x2, y2")
    with ThreadPoolExecutor(3) as threads:
        for (again,) in threads.map(detector.detect, [[image]] * 3):
            _require(_close(again.person_xyxy, results[0].person_xyxy, 1), "threads must not disturb one another")


def check_describer(describer: Describer) -> None:
    schema = describer.schema
    check_schema(schema)
    _require(bool(schema.model) and bool(schema.attributes), "the schema needs a model's name and an attribute")
    _require(len(set(schema.columns)) == len(schema.columns), "each attribute and value must be named once")
    for attribute in schema.attributes:
        names = [attribute.name, *(value.name for value in attribute.values)]
        _require(all(re.fullmatch(r"\w+", name) for name in names), "names hold only letters, digits and _")
        _require(any(value.words for value in attribute.values), f"{attribute.name} needs words to be searched by")
        for value in attribute.values:
            _require(all(word == word.lower() for word in value.words), "words must be in lower case")
            _require(0 < value.base_rate < 1, "a base rate must lie between 0 and 1")

    describer.describe([])
    box = (0.0, 0.0, 64.0, 160.0)
    views = [
        View(0, box, _noise(160, 64)),
        View(0, box, _noise(9, 3)),
        View(0, box, None, _noise(128, 128), face_px=64),
        View(0, box, _noise(160, 64), hidden=frozenset({"head", "face", "torso", "legs"})),
    ]
    readings = describer.describe(views)
    found = readings.probabilities
    _require(found.shape == (len(views), len(schema.columns)), "probabilities must be views x the schema's columns")
    _require(bool(np.all(np.isnan(found) | ((found >= 0) & (found <= 1)))), "probabilities must be 0 to 1, or NaN")
    hidden = [attribute.part in views[-1].hidden for attribute in schema.attributes for _ in attribute.columns]
    _require(bool(np.isnan(found[-1, hidden]).all()), "what lies on a hidden part must be NaN")
    _require(_close(describer.describe(views[:1]).probabilities, found[:1], 0.05), "a view's batch must not matter")
    for vectors in readings.vectors.values():
        lengths = np.linalg.norm(vectors, axis=1)
        is_unit = len(vectors) == len(views) and np.all(np.isnan(lengths) | (abs(lengths - 1) < 0.01))
        _require(bool(is_unit), "each view needs a vector of unit length, or of NaN")


def check_ranker(ranker: Ranker) -> None:
    query = Query((Term("cape", "yes"), Term("cape_color", "red")), sentence="red cape")
    scores = np.asarray(ranker.score(query, _Candidates(np.array([0.99, 0.5, 0.01, 0], np.float32))))
    _require(scores.shape == (4,) and bool(np.isfinite(scores).all()), "each candidate needs one finite score")
    _require(bool(scores[0] > scores[1] >= scores[2] >= scores[3]), "a better match must score higher")


class _Candidates:
    """Each is as probable for one term as for any other."""

    def __init__(self, probabilities: Floats) -> None:
        self._probabilities = probabilities

    def __len__(self) -> int:
        return len(self._probabilities)

    def probability(self, *alternatives: Term | Phrase) -> Floats:
        return self._probabilities.copy()

    def log_probability(self, *alternatives: Term | Phrase) -> Floats:
        return np.log(np.maximum(self._probabilities, 1e-6))

    def apply(self, function: Callable[[Floats], Floats], *alternatives: Term | Phrase) -> Floats:
        return function(self.probability())

    def agreement(self, query: Query) -> Floats | None:
        return self._probabilities * 3

    def likely(self, query: Query) -> NDArray[np.bool_]:
        return self._probabilities > 0.5

    def base_rate(self, term: Term) -> float:
        return 0.2

    def frequency(self, term: Term) -> Floats:
        return np.full(len(self), 0.2, np.float32)

    def prevalence(self, term: Term) -> float:
        return 0.2

    def accuracy(self, term: Term) -> float:
        return 0.8

    def weight(self, *alternatives: Term | Phrase) -> float:
        return 1.0

    def unsaid(self, query: Query) -> list[Term]:
        return []

    def similarity(self, sentence: str) -> Floats:
        return self._probabilities / 5


def _require(holds: bool, promise: str) -> None:
    if not holds:
        raise AssertionError(promise)


def _noise(height: int, width: int) -> Image:
    return np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)


def _is_image(image: object) -> bool:
    return isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,)


def _close(one: Floats, other: Floats, tolerance: float) -> bool:
    return one.shape == other.shape and np.allclose(one, other, atol=tolerance, equal_nan=True)

"""What the core asks of its workers."""

from collections.abc import Iterator, Sequence

from passerby.core.analysis.options import AnalysisOptions
from passerby.core.analysis.photo.people import describe_still
from passerby.core.analysis.steps import Analysed, Step
from passerby.core.analysis.video import analyse
from passerby.core.errors import PluginError
from passerby.core.registry import Registry
from passerby.core.sdk import Feed, HasSecondOpinion, Picture, Readings, SlowToLoad, View
from passerby.core.sources import open_feed, source_of


def open_location(registry: Registry, location: str, source: str) -> Iterator[Feed]:
    yield open_feed(registry, location, source)


def load_detector(registry: Registry, name: str) -> Iterator[None]:
    """To be called with no deadline, because the first load may be a long download."""
    detector = registry.detectors[name]
    for each in (detector, detector.second_opinion if isinstance(detector, HasSecondOpinion) else None):
        if isinstance(each, SlowToLoad):
            each.load()
    yield None


def analyse_feed(registry: Registry, feed: Feed, detector: str, options: AnalysisOptions) -> Iterator[Step]:
    items = source_of(registry, feed).read(feed)
    if feed.kind != "photo":
        yield from analyse(items, registry.detectors[detector], options)
        return
    for item in items:
        if not isinstance(item, Picture):
            raise PluginError(f"the source {feed.source} gave a {type(item).__name__} for a photo, not a Picture")
        yield from describe_still(item, registry.detectors[detector])
        yield Analysed(item.at_us, item.at_us)


def describe_views(registry: Registry, plugin: str, views: Sequence[View]) -> Iterator[Readings]:
    describer = registry.describers[plugin]
    readings = describer.describe(views)
    shape = (len(views), len(describer.schema.columns))
    if views and readings.probabilities.shape != shape:
        raise PluginError(f"it gave probabilities of the shape {readings.probabilities.shape}, not {shape}")
    for part, vectors in readings.vectors.items() if views else ():
        if vectors.ndim != 2 or len(vectors) != len(views):
            raise PluginError(f"it gave {part} vectors of the shape {vectors.shape}, not one row for each view")
    yield readings

"""Turns a feed's packets or pictures into sightings."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from passerby.core.config import Outline
from passerby.core.errors import SourceError
from passerby.core.pipeline.frames import Decoder, PictureFrame
from passerby.core.pipeline.scene import Scene
from passerby.core.pipeline.steps import Analysed, Step
from passerby.core.sdk import Detector, Item, Packet, Picture


@dataclass(frozen=True)
class AnalysisOptions:
    live: bool = False
    masks: Sequence[Outline] = ()
    resume_us: int = 0


def analyse(items: Iterable[Item], detector: Detector, options: AnalysisOptions) -> Iterator[Step]:
    scene, decoder, until_us, told = Scene(detector, options.live, options.masks), None, 0, time.monotonic()
    failure = None
    try:
        for number, item in enumerate(items):
            if isinstance(item, Packet):
                decoder = decoder or Decoder(item.data.stream)
                for frame in decoder.decode(item, number):
                    yield from scene.see(frame)
            elif isinstance(item, Picture):
                yield from scene.see(PictureFrame(item, number))
            until_us = max(until_us, item.at_us)
            if time.monotonic() - told > 0.5:
                told = time.monotonic()
                yield Analysed(0, until_us)
    except SourceError as error:
        failure = error
    for frame in decoder.drain() if decoder else ():
        yield from scene.see(frame)
    yield from scene.end()
    yield Analysed(0, until_us)
    if failure:
        raise failure

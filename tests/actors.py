"""Plugins for tests of live cameras. They need no model, and misbehave when a file tells them to."""

import itertools
import os
import time
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from passerby.core.sdk import (
    Attribute,
    Detections,
    Feed,
    Idle,
    Picture,
    Provider,
    Readings,
    Schema,
    TrackedPerson,
    Value,
    files_at,
    fingerprint_of,
    hookimpl,
    stamp_of,
)

UPPER_COLOR = Attribute("upper_color", "torso", (Value("red", ("red",)), Value("blue", ("blue",))), ("jacket",))
RED = np.full((240, 320, 3), (30, 30, 210), np.uint8)
BOX = (100.0, 40.0, 160.0, 200.0)


def install(folder, monkeypatch):
    """For this process and those that it starts."""
    info = folder / "actors-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: actors\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[passerby]\nactors = actors\n")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(Path(__file__).parent)]), prepend=os.pathsep)


def obey(cue):
    match cue.read_text() if cue.exists() else "":
        case "raise":
            raise RuntimeError("on cue")
        case "hang":
            time.sleep(3600)
        case "crash":
            os._exit(9)
        case "crawl":
            time.sleep(1)


class Stage:
    """act://CUE shows one person in red after another, each for a second or while the cue says "stay".

    film://CUE gives pictures, and leaves the cue to the detector.
    """

    def find(self, location):
        return [location] if location.startswith(("act://", "film://")) else []

    def open(self, location):
        return Feed(location, "live", detector="blind")

    def read(self, feed):
        scheme, _, path = feed.location.partition("://")
        cue = Path(path)
        while scheme == "film":
            yield Picture(time.time_ns() // 1000, np.random.default_rng().integers(0, 256, RED.shape, np.uint8))
            time.sleep(0.1)
        for person in itertools.count():
            for tick in itertools.count():
                obey(cue)
                now_us, ended = time.time_ns() // 1000, tick >= 4 and not (cue.exists() and cue.read_text() == "stay")
                yield Idle(now_us)
                yield TrackedPerson(now_us, str(person), BOX, None if tick else RED, ended)
                time.sleep(0.2)
                if ended:
                    break


class Cued(BaseModel):
    cue: Path = Path("no such cue")


class Blind:
    packs = False

    def __init__(self, options):
        self.cue = options.cue

    def detect(self, images):
        obey(self.cue)
        return [Detections() for _ in images]


class Paint:
    schema = Schema("paint-1", (UPPER_COLOR,))

    def describe(self, views):
        found = np.full((len(views), len(self.schema.columns)), 0.01)
        for row, view in zip(found, views, strict=True):
            blue, _, red = view.person.mean(axis=(0, 1))
            row[self.schema.columns.index("upper_color=red")] = 0.95 if red > 2 * blue else 0.01
        return Readings(found)


class Moody:
    schema = Schema("moody-1", (Attribute("cape", "torso", (Value("yes", ("cape",)), Value("no"))),))

    def __init__(self, options):
        self.cue = options.cue

    def describe(self, views):
        if views:
            obey(self.cue)
        vectors = {"person": np.ones((7, 3, 2))} if self.cue.exists() and self.cue.read_text() == "misshape" else {}
        return Readings(np.tile([0.9, 0.1], (len(views), 1)), vectors)


class Sexer:
    schema = Schema("sexer-1", (Attribute("sex", "person", (Value("m", ("bloke",)), Value("f", ("lass",)))),))


class Frames:
    """Reads arrays of frames from NAME.frames.SUFFIX, whatever the suffix."""

    def find(self, location):
        return (path for path in files_at(location, {".npy", ".dav"}) if ".frames." in path)

    def open(self, location):
        return Feed(location, "recording", fingerprint_of(Path(location), stamp_of(Path(location))))

    def read(self, feed):
        return (Picture(number * 100_000, image) for number, image in enumerate(np.load(feed.location)))


@hookimpl
def register_sources():
    return [Provider("stage", Stage), Provider("frames", Frames)]


@hookimpl
def register_detectors():
    return [Provider("blind", Blind, Cued)]


@hookimpl
def register_attributes():
    return [
        Provider("paint", Paint, opt_in=True),
        Provider("moody", Moody, Cued, opt_in=True),
        Provider("sexer", Sexer, opt_in=True),
    ]

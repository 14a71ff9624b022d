"""Stages scenes with people cut out of the sample video, and collects what analysis makes of them."""

from dataclasses import dataclass, field
from itertools import islice
from zoneinfo import ZoneInfo

import av
import cv2
import numpy as np

from passerby.core.analysis.steps import TrackStep
from passerby.core.sdk import Picture
from passerby.plugins.sources.files.videos import Files

RATE = 10
# The frame, and the box in it.
CAST = {"black": (0, (630, 236, 692, 328)), "pale": (135, (520, 180, 590, 280)), "facing": (0, (492, 152, 535, 236))}


class Stage:
    def __init__(self, video):
        with av.open(str(video)) as container:
            wanted = islice(container.decode(video=0), 0, 400, 15)
            frames = [frame.to_ndarray(format="bgr24") for frame in wanted]
        self.campus = np.median(frames, axis=0).astype(np.uint8)
        self._cast = {}
        for name, (number, (x1, y1, x2, y2)) in CAST.items():
            pixels = frames[number // 15][y1:y2, x1:x2]
            mask = (cv2.absdiff(pixels, self.campus[y1:y2, x1:x2]).max(axis=2) > 25).astype(np.uint8)
            mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3)))
            x, y, width, height = cv2.boundingRect(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((2, 2))))
            self._cast[name] = pixels[y : y + height, x : x + width], mask[y : y + height, x : x + width]

    def backdrop(self, width=640, height=360):
        return cv2.resize(self.campus[140:500, 0:640], (width, height))

    def put(self, image, name, x, y, height_px):
        """A copy of the image with someone centred on the point."""
        pixels, mask = self._cast[name]
        zoom = height_px / len(pixels)
        left, right = (int(np.clip(x + side * height_px, 0, image.shape[1])) for side in (-1, 1))
        image = image.copy()
        if right > left:
            move = np.array([[zoom, 0, x - left - zoom * pixels.shape[1] / 2], [0, zoom, y - height_px / 2]])
            person, share = (
                cv2.warpAffine(each, move, (right - left, len(image))) for each in (pixels, mask * np.float32(1))
            )
            image[:, left:right] = cv2.blendLinear(person, image[:, left:right], share, 1 - share)
        return image

    def walk(self, backdrop, seconds, height_px=100, name="black", y=None):
        """From beyond the left edge to beyond the right."""
        xs = np.linspace(-0.3 * height_px, backdrop.shape[1] + 0.3 * height_px, int(seconds * RATE))
        return [self.put(backdrop, name, x, y or 0.45 * len(backdrop), height_px) for x in xs]


@dataclass
class Sighting:
    looks: list = field(default_factory=list)
    views: list = field(default_factory=list)
    ended: bool = False

    @property
    def span_s(self):
        return self.looks[0].at_us / 1e6, self.looks[-1].at_us / 1e6

    @property
    def xs(self):
        return [(look.box_xyxy[0] + look.box_xyxy[2]) / 2 for look in self.looks]


def sightings(steps):
    found, is_open = [], {}
    for step in steps:
        if isinstance(step, TrackStep):
            if step.track not in is_open:
                assert step.looks
                found.append(is_open.setdefault(step.track, Sighting()))
            is_open[step.track].looks += step.looks
            is_open[step.track].views += step.views
            if step.ended:
                is_open.pop(step.track).ended = True
    assert all(sighting.ended and sighting.views for sighting in found)
    return found


def pictures(images, start_s=0, rate=RATE):
    return (Picture(round((start_s + number / rate) * 1e6), image) for number, image in enumerate(images))


def record(path, images, rate=RATE, codec="libx264", prepare=lambda stream: None, mux=None, **settings):
    with av.open(str(path), "w", options=mux) as container:
        usual = {"preset": "ultrafast", "g": str(2 * rate), "threads": "1"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate, usual | settings)
        stream.height, stream.width = images[0].shape[:2]
        prepare(stream)
        frames = {}
        for number, image in enumerate(images):
            if id(image) not in frames:
                frames[id(image)] = av.VideoFrame.from_ndarray(image, "bgr24").reformat(format="yuv420p", threads=1)
            frames[id(image)].pts = number
            container.mux(stream.encode(frames[id(image)]))
        container.mux(stream.encode())
    return path


def packets(path):
    files = Files(ZoneInfo("UTC"))
    return files.read(files.open(str(path)))

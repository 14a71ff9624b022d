"""What is known of one camera's picture during one unbroken stretch: turns frames into news of sightings."""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from passerby.core.config import Outline
from passerby.core.pipeline import regions
from passerby.core.pipeline.canvas import Canvas, Find, finds
from passerby.core.pipeline.crops import make_view
from passerby.core.pipeline.frames import Frame
from passerby.core.pipeline.motion import Motion, compare
from passerby.core.pipeline.steps import TrackStep
from passerby.core.pipeline.tracker import FOLLOWED_S, Track, Tracker
from passerby.core.sdk import Detector, Image

LOOK_EVERY_US = 180_000
SURVEY_EVERY_US = 8_000_000


class Scene:
    def __init__(self, detector: Detector, live: bool, masks: Sequence[Outline]) -> None:
        self._detector = detector
        self._canvas = Canvas(detector)
        self._tracker = Tracker()
        self._live = live
        self._masks = masks
        self._size_wh = 0, 0
        self._thumbnail: Image | None = None
        self._looked_us = self._surveyed_us = -(2**62)

    @property
    def is_empty(self) -> bool:
        return not self._tracker.tracks

    def see(self, frame: Frame) -> Iterator[TrackStep]:
        if frame.at_us - self._looked_us < LOOK_EVERY_US:
            return
        if frame.size_wh != self._size_wh:
            yield from self.end()
            self._size_wh, self._thumbnail = frame.size_wh, None
        step_s = 0.2 if self._thumbnail is None else (frame.at_us - self._looked_us) / 1e6
        motion = compare(
            frame.thumbnail if self._thumbnail is None else self._thumbnail, frame.thumbnail, frame.size_wh, None
        )
        self._thumbnail, self._looked_us = frame.thumbnail, frame.at_us
        self._tracker.advance(frame.at_us, motion.camera)
        for track in self._tracker.update(frame, self._find(frame, motion), motion, step_s, []):
            yield self._step(track, ended=True)
        for track in self._tracker.tracks:
            if track.number is not None and not track.unseen_s:
                box = track.looks[-1].box_xyxy
                quality = (
                    track.score
                    * (1 - track.cover)
                    * (0.5 if track.is_at_edge else 1)
                    * min(1, (box[3] - box[1]) / 224) ** 0.5
                )
                track.album.offer(
                    frame.at_us, quality, partial(make_view, frame.image, frame.at_us, box, quality=quality)
                )
                if frame.at_us - track.looks[0].at_us >= 4e6:
                    yield self._step(track, ended=False)

    def end(self) -> Iterator[TrackStep]:
        tracks, self._tracker.tracks = self._tracker.tracks, []
        return (self._step(track, ended=True) for track in tracks if track.number is not None)

    def _find(self, frame: Frame, motion: Motion) -> list[Find]:
        if not self._detector.packs:
            return finds(self._detector.detect([frame.image])[0])
        people = [
            regions.around_person(
                track.expected.box_xyxy, min(1.5 * track.expected.doubt_px, 0.4 * track.expected.size_px)
            )
            for track in self._tracker.tracks
            if track.unseen_s <= FOLLOWED_S
        ]
        planned = regions.plan(people, motion.blobs, motion.cell_wh[0], frame.size_wh)
        if frame.at_us - self._surveyed_us >= SURVEY_EVERY_US:
            self._surveyed_us = frame.at_us
            planned.append(regions.whole_frame(frame.size_wh, regions.SURVEY_SIDE_PX))
        return self._canvas.find_people(frame.image, planned) if planned else []

    def _step(self, track: Track, ended: bool) -> TrackStep:
        assert track.number is not None
        looks, track.looks = tuple(track.looks), []
        return TrackStep(track.number, self._size_wh, looks, track.album.take() if ended else (), ended)

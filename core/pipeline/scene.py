"""One camera's picture during one unbroken stretch: decides where to look, and reports on who is there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

from passerby.core.config import Outline
from passerby.core.pipeline import regions
from passerby.core.pipeline.boxes import clipped, hull
from passerby.core.pipeline.canvas import Find, find_people, finds
from passerby.core.pipeline.frames import Frame
from passerby.core.pipeline.masks import Masks
from passerby.core.pipeline.motion import Motion, compare
from passerby.core.pipeline.portraits import photograph
from passerby.core.pipeline.steps import TrackStep
from passerby.core.pipeline.track import STIR_SHARE, Track
from passerby.core.pipeline.tracker import Tracker
from passerby.core.sdk import Detections, Detector, Image, View
from passerby.core.sdk.arrays import Box

LOOK_EVERY_US = 238_000
"""Four looks a second, with room for timestamps that wobble."""
SURVEY_EVERY_US = 300_000_000
REVISIT_EVERY_US = 20_000_000
SWEEP_EVERY_US = 1_000_000
CALM_US = 1_500_000
FILE_REPORT_US = 5_000_000
LIVE_REPORT_US = 1_000_000
LIVE_FIRST_VIEW_US = 900_000
SMALLEST_PERSON_PX = 12


class Scene:
    def __init__(self, detector: Detector, live: bool, masks: Sequence[Outline]) -> None:
        self._detector = detector
        self._live = live
        self._masks = Masks(masks)
        self._tracker = Tracker()
        self._size_wh = 0, 0
        self._thumbnail: Image | None = None
        self._looked_us = self._surveyed_us = self._swept_us = self._revisited_us = 0
        self._stirred_xyxy: Box | None = None

    @property
    def sightings(self) -> int:
        return self._tracker.numbered

    @property
    def is_blank(self) -> bool:
        """Whether forgetting everything now would neither split a sighting nor report a poster again."""
        return not self._tracker.tracks and not self._tracker.fixtures.any_reported

    @property
    def is_calm(self) -> bool:
        """Whether nobody is there, or only people who stand still."""
        return all(
            track.is_undisturbed and self._looked_us - track.stirred_us >= CALM_US for track in self._tracker.tracks
        )

    def has_news(self, frame: Frame) -> bool:
        """Whether anyone has come or moved since the last look. A ticking clock in the corner is no news."""
        if self._thumbnail is None or frame.size_wh != self._size_wh:
            return True
        motion = self._motion(frame, self._thumbnail)
        if motion.camera is not None or any(
            motion.share(each.course.box_xyxy) > STIR_SHARE for each in self._tracker.tracks
        ):
            return True
        found, _ = self._find(frame, regions.plan([], motion, frame.size_wh))
        return any(motion.share(find.box_xyxy) > STIR_SHARE for find in found)

    def see(self, frame: Frame) -> Iterator[TrackStep]:
        if frame.size_wh != self._size_wh or frame.at_us - self._looked_us >= LOOK_EVERY_US:
            yield from self._look(frame)

    def end(self) -> Iterator[TrackStep]:
        tracks, self._tracker = self._tracker.tracks, Tracker()
        for track in tracks:
            yield from self._report(track, ended=True)

    def _look(self, frame: Frame) -> Iterator[TrackStep]:
        if frame.size_wh != self._size_wh or self._thumbnail is None:
            yield from self.end()
            self._size_wh, self._thumbnail, self._stirred_xyxy = frame.size_wh, frame.thumbnail, None
            self._looked_us, self._surveyed_us = frame.at_us - LOOK_EVERY_US, frame.at_us - SURVEY_EVERY_US
        motion, step_s = self._motion(frame, self._thumbnail), (frame.at_us - self._looked_us) / 1e6
        self._thumbnail, self._looked_us = frame.thumbnail, frame.at_us
        self._tracker.advance(frame, motion)
        found, seen = self._find(frame, self._plan(frame, motion))
        for track in self._tracker.update(frame, found, motion, step_s):
            yield from self._report(track, ended=True)
        present = [track for track in self._tracker.tracks if track.latest.look.at_us == frame.at_us]
        for track in present:
            if track.number is not None:
                others = [other.latest.look.box_xyxy for other in present if other is not track]
                photograph(track, frame.image, others, self._detector, seen)
        for track in self._tracker.tracks:
            yield from self._report(track, ended=False)

    def _motion(self, frame: Frame, before: Image) -> Motion:
        motion = compare(before, frame.thumbnail, frame.size_wh)
        return replace(motion, blobs=[blob for blob in motion.blobs if not self._masks.hide_all(blob, frame.size_wh)])

    def _plan(self, frame: Frame, motion: Motion) -> list[regions.Region]:
        planned = regions.plan(self._tracker.tracks, motion, frame.size_wh)
        if motion.blobs:
            self._stirred_xyxy = reduce(hull, motion.blobs, self._stirred_xyxy or motion.blobs[0])
        if frame.at_us - self._surveyed_us >= SURVEY_EVERY_US:
            self._surveyed_us = self._swept_us = self._revisited_us = frame.at_us
            planned.append(regions.survey((0, 0, *frame.size_wh), frame.size_wh))
        elif frame.at_us - self._revisited_us >= REVISIT_EVERY_US and self._stirred_xyxy:
            # Anyone who was missed on arriving, and now stands still, is where something moved.
            planned.append(regions.survey(self._stirred_xyxy, frame.size_wh))
            self._revisited_us, self._stirred_xyxy = frame.at_us, None
        elif motion.camera is not None and frame.at_us - self._swept_us >= SWEEP_EVERY_US:
            # A moving camera brings people into view who do not move themselves.
            self._swept_us = frame.at_us
            planned.append(regions.whole_frame(frame.size_wh, regions.SWEEP_SIDE_PX))
        return planned

    def _find(self, frame: Frame, planned: list[regions.Region]) -> tuple[list[Find], Detections | None]:
        """The people in the regions, and all that the detector saw if it had to be given the whole frame."""
        if not planned:
            return [], None
        seen = None if self._detector.packs else self._detector.detect([frame.image])[0]
        found = find_people(self._detector, frame.image, planned) if seen is None else finds(seen)
        kept = []
        for find in found:
            x1, y1, x2, y2 = box = clipped(find.box_xyxy, (0, 0, *frame.size_wh))
            if y2 - y1 >= SMALLEST_PERSON_PX and x2 - x1 >= 2 and not self._masks.hide_feet(box, frame.size_wh):
                kept.append(Find(box, find.score))
        return kept, seen

    def _report(self, track: Track, ended: bool) -> Iterator[TrackStep]:
        if track.number is None:
            return
        album = track.album
        views: tuple[View, ...] = ()
        if ended and not album.reported:
            views = album.take_all()
        elif self._live:
            # Someone who is still stepping into the picture is worth a short wait.
            is_entering = track.latest.is_at_edge and self._looked_us - track.first.at_us < LIVE_FIRST_VIEW_US
            views = () if is_entering else album.take_next(self._looked_us)
        wait_us = LIVE_REPORT_US if self._live else FILE_REPORT_US
        if ended or views or (track.looks and self._looked_us - track.looks[0].at_us >= wait_us):
            looks, track.looks = tuple(track.looks), []
            yield TrackStep(track.number, self._size_wh, looks, views, ended)

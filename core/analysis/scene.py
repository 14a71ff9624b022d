"""One camera's picture during one unbroken stretch: decides where to look, and reports on who is there."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from passerby.core.analysis import regions
from passerby.core.analysis.decode import Frame
from passerby.core.analysis.effort import EFFORTS, Throttle
from passerby.core.analysis.idle_motion import IdleMotion
from passerby.core.analysis.masks import Masks
from passerby.core.analysis.mosaic import Find, look_at
from passerby.core.analysis.motion import Motion, compare
from passerby.core.analysis.options import AnalysisOptions
from passerby.core.analysis.steps import TrackStep
from passerby.core.analysis.tracking.track import STIR_SHARE, Track
from passerby.core.analysis.tracking.tracker import Tracker
from passerby.core.analysis.views.outlined import outlined
from passerby.core.analysis.views.quality import consider_view
from passerby.core.geometry import hull
from passerby.core.sdk import Box, Detections, Detector, Image, View

SURVEY_EVERY_US = 300_000_000
REVISIT_EVERY_US = 20_000_000
SWEEP_EVERY_US = 1_000_000
CALM_US = 1_500_000
FILE_REPORT_US = 5_000_000
LIVE_REPORT_US = 200_000
"""A watch for movement waits for the looks."""
LIVE_FIRST_VIEW_US = 900_000


class Scene:
    def __init__(self, detector: Detector, options: AnalysisOptions, throttle: Throttle) -> None:
        self._detector, self._options, self._throttle = detector, options, throttle
        self._masks = Masks(options.masks)
        self._tracker = Tracker(options.filters)
        self._idle_motion = IdleMotion((0, 0))
        self._size_wh = 0, 0
        self._thumbnail: Image | None = None
        self._looked_us = self._glanced_us = self._surveyed_us = self._swept_us = self._revisited_us = 0
        self._stirred_xyxy: Box | None = None
        self._shown: dict[int, tuple[Image, Box]] = {}
        """By track: the last picture that showed them, and where, for a notification."""

    @property
    def sightings(self) -> int:
        return self._tracker.numbered

    @property
    def is_blank(self) -> bool:
        """Whether forgetting everything now would neither split a sighting nor report a poster again."""
        return not self._tracker.tracks and not self._tracker.static_objects.any_reported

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
            motion.share(each.kalman.box_xyxy) > STIR_SHARE for each in self._tracker.tracks
        ):
            return True
        found, _ = self._find(frame, regions.plan([], motion, frame.size_wh))
        return any(motion.share(find.box_xyxy) > STIR_SHARE for find in found)

    def is_due(self, at_us: int) -> bool:
        return self._thumbnail is None or at_us - max(self._looked_us, self._glanced_us) >= EFFORTS[0].look_every_us

    def see(self, frame: Frame) -> Iterator[TrackStep]:
        if frame.size_wh != self._size_wh or (self.is_due(frame.at_us) and not self._can_wait(frame)):
            yield from self._look(frame)

    def bridge(self, at_us: int) -> Iterator[TrackStep]:
        """Go on after a few seconds that were not seen. Only those who stood still can be known again."""
        for track in self._tracker.bridge(at_us):
            yield from self._report(track, ended=True)
        self._looked_us = at_us - self._throttle.effort.look_every_us

    def end(self) -> Iterator[TrackStep]:
        tracks, self._tracker = self._tracker.tracks, Tracker(self._options.filters)
        for track in tracks:
            yield from self._report(track, ended=True)

    def _can_wait(self, frame: Frame) -> bool:
        """Only known people are looked at less often, since someone who hurries through is not there for long."""
        tracks, is_early = self._tracker.tracks, frame.at_us - self._looked_us < self._throttle.effort.look_every_us
        if not is_early or self._thumbnail is None or any(track.number is None for track in tracks):
            return False
        self._glanced_us = frame.at_us
        motion = self._idle_motion.without(self._motion(frame, self._thumbnail), 0)
        return not regions.unexplained(
            motion, [track.expected_at(frame.at_us) for track in tracks if track.is_followed]
        )

    def _look(self, frame: Frame) -> Iterator[TrackStep]:
        if frame.size_wh != self._size_wh or self._thumbnail is None:
            yield from self.end()
            self._size_wh, self._thumbnail, self._stirred_xyxy = frame.size_wh, frame.thumbnail, None
            self._looked_us = frame.at_us - self._throttle.effort.look_every_us
            self._surveyed_us, self._idle_motion = frame.at_us - SURVEY_EVERY_US, IdleMotion(frame.thumbnail.shape)
        motion, step_s = self._motion(frame, self._thumbnail), (frame.at_us - self._looked_us) / 1e6
        self._thumbnail, self._looked_us = frame.thumbnail, frame.at_us
        self._tracker.advance(frame, motion)
        motion = self._idle_motion.without(motion, step_s)
        found, seen = self._find(frame, self._plan(frame, motion))
        expected = (track.expected.box_xyxy for track in self._tracker.tracks if track.is_followed)
        self._idle_motion.learn(motion, [*expected, *(find.box_xyxy for find in found)])
        for track in self._tracker.update(frame, found, motion, step_s):
            yield from self._report(track, ended=True)
        present = [track for track in self._tracker.tracks if track.latest.look.at_us == frame.at_us]
        for track in present:
            if track.number is not None:
                others = [other.latest.look.box_xyxy for other in present if other is not track]
                consider_view(track, frame, others, self._detector, seen, self._options.filters)
                if self._options.live:
                    self._shown[track.number] = frame.image, track.latest.look.box_xyxy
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
        found, seen = look_at(self._detector, frame.image, planned) if planned else ([], None)
        return [find for find in found if not self._masks.hide_feet(find.box_xyxy, frame.size_wh)], seen

    def _report(self, track: Track, ended: bool) -> Iterator[TrackStep]:
        if track.number is None:
            return
        best_views = track.best_views
        views: tuple[View, ...] = ()
        if ended and not best_views.reported:
            views = best_views.take_all()
        elif self._options.live:
            # Someone who is still stepping into the picture is worth a short wait.
            is_entering = track.latest.is_at_edge and self._looked_us - track.first.at_us < LIVE_FIRST_VIEW_US
            views = () if is_entering else best_views.take_next(self._looked_us)
        wait_us = LIVE_REPORT_US if self._options.live else FILE_REPORT_US
        if ended or views or (track.looks and self._looked_us - track.looks[0].at_us >= wait_us):
            looks, track.looks = tuple(track.looks), []
            shown = self._shown.pop(track.number, None) if ended else self._shown.get(track.number)
            scene = outlined(*shown) if views and shown else None
            yield TrackStep(track.number, self._size_wh, looks, views, ended, scene=scene)

"""Turns the steps of one feed's analysis into events."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import cv2

from passerby.core.analysis.steps import Analysed, Step, TrackStep, Unexplained
from passerby.core.geometry import rounded
from passerby.core.ingest.describe import Batch, Describers, Description
from passerby.core.ingest.pending import PendingSighting
from passerby.core.sdk import Image, View
from passerby.core.store import events as e

JPEG_QUALITY = 90
LINGERING_US = 60_000_000
"""What is doubted and stays is reported as unexplained this often."""


class Draft:
    """The caller describes a track's views, judges it and ends it, since a file waits for that and a camera does not.

    With `vetoes`, a track's events join the batch only once it passes for a person.
    """

    def __init__(self, feed: str, *, vetoes: bool) -> None:
        self.batch = Batch()
        self.tracks: dict[int, Description] = {}
        self.pending: dict[Description, PendingSighting] = {}
        self._feed, self._vetoes = feed, vetoes

    def take(self) -> Batch:
        batch, self.batch = self.batch, Batch()
        batch.is_anyone_in_view = bool(self.tracks)
        return batch

    def batch_of(self, track: Description) -> Batch:
        return self.pending[track].held if track in self.pending else self.batch

    def follow(self, step: TrackStep) -> Description:
        if step.track not in self.tracks:
            self.tracks[step.track] = self._start(step)
        track = self.tracks.pop(step.track) if step.ended else self.tracks[step.track]
        batch, sighting = self.batch_of(track), track.sighting
        if waiting := self.pending.get(track):
            if not waiting.follow(step):
                return track
            if waiting.is_doubted and waiting.last.at_us - waiting.first.at_us >= LINGERING_US:
                self._report(waiting)
        if looks := tuple((int(look.at_us), int(look.frame), rounded(look.box_xyxy)) for look in step.looks):
            batch.events.append(e.Detected(sighting=sighting, looks=looks))
        batch.events += [_viewed(batch, sighting, view) for view in step.views]
        if step.scene:
            batch.scenes[sighting] = step.scene
        if step.clip_url:
            batch.events.append(e.ClipLinked(sighting=sighting, url=step.clip_url, has_clip=step.has_clip))
        return track

    def judge(self, track: Description) -> None:
        """By the readings so far."""
        if track not in self.pending or (person := track.person) is None:
            self.believe_detector(track)
        elif person >= self.pending[track].least_person:
            self.batch.extend(self.pending.pop(track).held)
        else:
            self.pending[track].is_doubted = True

    def believe_detector(self, track: Description) -> None:
        """For when no plugin says whether the views show a person."""
        if track in self.pending and self.pending[track].is_detected:
            self.batch.extend(self.pending.pop(track).held)

    def end(self, track: Description) -> None:
        self.judge(track)
        if waiting := self.pending.pop(track, None):
            self._report(waiting)
        else:
            self.batch.events.append(e.TrackEnded(sighting=track.sighting))

    def note(self, step: Unexplained) -> None:
        name = e.sighting_id()
        event = e.NotRecognised(
            sighting=name,
            feed=self._feed,
            since_offset_us=int(step.since_us),
            until_offset_us=int(step.until_us),
            box_xyxy=rounded(step.box_xyxy),
            size_wh=step.size_wh,
            picture=self.batch.keep(name, step.picture),
            size_bytes=len(step.picture),
        )
        self.batch.events.append(event)

    def _start(self, step: TrackStep) -> Description:
        track, first = Description(e.sighting_id()), step.looks[0]
        if self._vetoes and not step.is_external:
            self.pending[track] = PendingSighting(step.size_wh, first, first)
        started = e.TrackStarted(
            sighting=track.sighting, feed=self._feed, offset_us=int(first.at_us), size_wh=step.size_wh, turn=step.turn
        )
        self.batch_of(track).events.append(started)
        return track

    def _report(self, waiting: PendingSighting) -> None:
        best, span_us = waiting.best, (waiting.first.at_us, waiting.last.at_us)
        if waiting.has_moved and best and (image := best.face if best.widest is None else best.widest) is not None:
            self.note(Unexplained(*span_us, best.box_xyxy, waiting.size_wh, waiting.scene or _jpeg(image)))
        waiting.restart()


def _viewed(batch: Batch, sighting: str, view: View) -> e.Viewed:
    person, face = (None if x is None else batch.keep(sighting, _jpeg(x)) for x in (view.widest, view.face))
    return e.Viewed(
        sighting=sighting,
        offset_us=int(view.at_us),
        box_xyxy=rounded(view.box_xyxy),
        quality=view.quality,
        person=person,
        inset_xyxy=view.inset_xyxy,
        face=face,
        face_px=view.face_px,
        hidden=tuple(sorted(view.hidden)),
        infrared=bool(view.infrared),
        face_quality=round(float(view.face_quality), 3),
    )


def _jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


async def described_batches(
    steps: AsyncGenerator[Step, None], feed: str, describers: Describers, *, vetoes: bool = False
) -> AsyncGenerator[Batch, None]:
    """One for each stretch of a file. A plugin that fails ends them."""
    draft = Draft(feed, vetoes=vetoes)
    async with aclosing(steps):
        async for step in steps:
            match step:
                case Analysed():
                    draft.batch.analysed = step
                    yield draft.take()
                case Unexplained():
                    draft.note(step)
                case TrackStep():
                    track = draft.follow(step)
                    if step.views:
                        await track.extend(draft.batch_of(track), describers.plugins, step.views)
                        draft.judge(track)
                    if step.ended:
                        draft.end(track)
    if draft.batch.events:
        yield draft.take()

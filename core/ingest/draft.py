"""Turns the steps of one feed's analysis into events."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import cv2

from passerby.core.analysis.steps import Analysed, Step, TrackStep
from passerby.core.geometry import rounded
from passerby.core.ingest.describe import Batch, Describers, Description
from passerby.core.sdk import Image, View
from passerby.core.store import events as e

JPEG_QUALITY = 90


class Draft:
    """The caller describes a track's views and ends it, since a file waits for that and a camera does not."""

    def __init__(self, feed: str) -> None:
        self.batch = Batch()
        self.tracks: dict[int, Description] = {}
        self._feed = feed

    def take(self) -> Batch:
        batch, self.batch = self.batch, Batch()
        return batch

    def follow(self, step: TrackStep) -> Description:
        events = self.batch.events
        if step.track not in self.tracks:
            self.tracks[step.track] = Description(sighting := e.sighting_id())
            offset_us = int(step.looks[0].at_us)
            events.append(e.TrackStarted(sighting=sighting, feed=self._feed, offset_us=offset_us, size_wh=step.size_wh))
        track = self.tracks.pop(step.track) if step.ended else self.tracks[step.track]
        if looks := tuple((int(look.at_us), int(look.frame), rounded(look.box_xyxy)) for look in step.looks):
            events.append(e.Detected(sighting=track.sighting, looks=looks))
        events += [self._viewed(track.sighting, view) for view in step.views]
        if step.scene:
            self.batch.scenes[track.sighting] = step.scene
        if step.clip_url:
            events.append(e.ClipLinked(sighting=track.sighting, url=step.clip_url, has_clip=step.has_clip))
        return track

    def _viewed(self, sighting: str, view: View) -> e.Viewed:
        return e.Viewed(
            sighting=sighting,
            offset_us=int(view.at_us),
            box_xyxy=rounded(view.box_xyxy),
            quality=view.quality,
            person=self._keep(sighting, view.widest),
            inset_xyxy=view.inset_xyxy,
            face=self._keep(sighting, view.face),
            face_px=view.face_px,
            hidden=tuple(sorted(view.hidden)),
            infrared=bool(view.infrared),
            face_quality=round(float(view.face_quality), 3),
        )

    def _keep(self, sighting: str, image: Image | None) -> str | None:
        if image is None:
            return None
        return self.batch.keep(
            sighting, cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        )


async def described_batches(
    steps: AsyncGenerator[Step, None], feed: str, describers: Describers
) -> AsyncGenerator[Batch, None]:
    """One for each stretch of a file. A plugin that fails ends them."""
    draft = Draft(feed)
    async with aclosing(steps):
        async for step in steps:
            if isinstance(step, Analysed):
                draft.batch.analysed = step
                yield draft.take()
                continue
            if not isinstance(step, TrackStep):
                continue
            track = draft.follow(step)
            await track.extend(draft.batch, describers.plugins, step.views)
            if step.ended:
                draft.batch.events.append(e.TrackEnded(sighting=track.sighting))
    if draft.batch.events:
        yield draft.take()

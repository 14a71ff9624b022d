"""Turns the steps of one feed's analysis into events."""

from collections import defaultdict
from dataclasses import dataclass, field

import cv2
from sqlalchemy import select

from passerby.core.analysis.steps import Analysed, Step, TrackStep
from passerby.core.geometry import Look
from passerby.core.ingest.describe import Describers, Evidence
from passerby.core.sdk import Box, Image, View
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.erased_spans import append_unless_erased
from passerby.core.store.store import Blob, Store, Writer, blob_key, sighting_id

JPEG_QUALITY = 90


@dataclass
class OpenTrack:
    sighting: str = field(default_factory=sighting_id)
    evidence: dict[str, Evidence] = field(default_factory=lambda: defaultdict(Evidence))


def rounded(box: Box) -> Box:
    x1, y1, x2, y2 = (round(float(side), 1) for side in box)
    return x1, y1, x2, y2


def stored(look: Look) -> tuple[int, int, Box]:
    return int(look.at_us), int(look.frame), rounded(look.box_xyxy)


@dataclass(frozen=True)
class Drafted:
    """What steps came to on another machine."""

    events: list[e.Event]
    blobs: list[Blob]
    sightings: int


class Draft:
    """It needs no store."""

    def __init__(self, describers: Describers, feed: str) -> None:
        self.sightings = 0
        self._describers, self._feed = describers, feed
        self._tracks: dict[int, OpenTrack] = {}
        self._events: list[e.Event] = []
        self._blobs: list[Blob] = []

    async def add(self, step: Step | Drafted) -> None:
        if isinstance(step, Drafted):
            self._events += step.events
            self._blobs += step.blobs
            self.sightings += step.sightings
        elif isinstance(step, Analysed):
            stretch = {"since_offset_us": step.since_us, "until_offset_us": step.until_us}
            self._events.append(e.Covered(feed=self._feed, checkpoint=step.checkpoint, **stretch))
        else:
            await self._follow(step)

    def hand_over(self) -> Drafted:
        drafted = Drafted(self._events, self._blobs, self.sightings)
        self._events, self._blobs, self.sightings = [], [], 0
        return drafted

    async def _follow(self, step: TrackStep) -> None:
        if step.track not in self._tracks:
            track = self._tracks[step.track] = OpenTrack()
            offset_us = int(step.looks[0].at_us)
            self._events.append(
                e.TrackStarted(sighting=track.sighting, feed=self._feed, offset_us=offset_us, size_wh=step.size_wh)
            )
            self.sightings += 1
        track = self._tracks[step.track]
        if step.looks:
            self._events.append(e.Detected(sighting=track.sighting, looks=tuple(map(stored, step.looks))))
        if step.views:
            await self._describe(track, step.views)
        if step.clip_url:
            self._events.append(e.ClipLinked(sighting=track.sighting, url=step.clip_url))
        if step.ended:
            self._events.append(e.TrackEnded(sighting=self._tracks.pop(step.track).sighting))

    async def _describe(self, track: OpenTrack, views: tuple[View, ...]) -> None:
        for plugin in self._describers.plugins:
            evidence = track.evidence[plugin.plugin]
            evidence.add(views, await plugin.read(views))
            event, blobs = plugin.described(track.sighting, evidence)
            self._events.append(event)
            self._blobs += blobs
        self._events += [self._viewed(track.sighting, view) for view in views]

    def _viewed(self, sighting: str, view: View) -> e.Viewed:
        return e.Viewed(
            sighting=sighting,
            offset_us=int(view.at_us),
            box_xyxy=rounded(view.box_xyxy),
            quality=view.quality,
            person=self._keep(sighting, view.person),
            face=self._keep(sighting, view.face),
            face_px=view.face_px,
            hidden=tuple(sorted(view.hidden)),
            infrared=bool(view.infrared),
            face_quality=round(float(view.face_quality), 3),
        )

    def _keep(self, sighting: str, image: Image | None) -> str | None:
        if image is None:
            return None
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        self._blobs.append(Blob(blob_key(), sighting, jpeg))
        return self._blobs[-1].key


class Recorder(Draft):
    """Holds events back until `commit`, so that the caller decides how many share a transaction."""

    def __init__(self, store: Store, describers: Describers, feed: str) -> None:
        super().__init__(describers, feed)
        self._store = store

    async def commit(self, *last: e.Event) -> None:
        events, blobs = [*self._events, *last], self._blobs
        self._events, self._blobs = [], []
        if events:
            await self._store.disk_space.wait_for(lambda: self._write(events, blobs))

    def _write(self, events: list[e.Event], blobs: list[Blob]) -> None:
        with self._store.write() as writer:
            self._append(writer, events, blobs)

    def _append(self, writer: Writer, events: list[e.Event], blobs: list[Blob]) -> None:
        known = set(writer.connection.scalars(select(t.layouts.c.id)))
        layouts = [plugin.layout for plugin in self._describers.plugins if plugin.layout.layout not in known]
        append_unless_erased(writer, self._feed, [*layouts, *events], blobs)
        described = {x.sighting for x in events if isinstance(x, e.Described | e.Viewed)}
        self._describers.lessons.apply(writer.connection, described)

"""Stores what one connection to a camera reports. Views are described on the side, so that frames never wait."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from contextlib import aclosing
from typing import Any

from sqlalchemy import select

from passerby.core.analysis.steps import TrackStep
from passerby.core.cameras.clip_buffer import LiveClip
from passerby.core.cameras.worker import StatusReport
from passerby.core.errors import StoreError
from passerby.core.ingest.coverage import LiveCoverage
from passerby.core.ingest.live_describe import LiveDescriber, LiveDescribers
from passerby.core.ingest.writer import OpenTrack, Recorder
from passerby.core.sdk import Readings, View
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.store import Blob, Store, Writer, blob_key
from passerby.core.store.views import stored_views

COVERAGE_EVERY_S = 10
MARGIN_US = 1_000_000
RETRY_S = 2


class LiveRecorder(Recorder):
    """`stored` is called after each transaction."""

    def __init__(self, store: Store, describers: LiveDescribers, feed: str, stored: Callable[[], None]) -> None:
        super().__init__(store, describers.describers, feed)
        self.problem: str | None = None
        """Why the store cannot be written at present."""
        self._live, self._stored = describers, stored
        self._coverage = LiveCoverage(feed)
        self._coverage_due_s = 0.0
        self._writing = asyncio.Lock()
        self._tasks: dict[str, set[asyncio.Task[None]]] = defaultdict(set)
        self._spans: dict[str, tuple[int, int]] = {}
        self._missed: set[str] = set()

    async def take(self, report: e.FeedStarted | TrackStep | StatusReport | LiveClip) -> None:
        match report:
            case e.FeedStarted():
                self._events.append(report)
            case TrackStep():
                await self._follow(report)
            case LiveClip():
                blob = Blob(blob_key(), self._tracks[report.track].sighting, report.mp4)
                self._blobs.append(blob)
                self._events.append(e.ClipKept(sighting=blob.sighting, blob=blob.key, start_offset_us=report.start_us))
            case StatusReport():
                self._coverage.add(report.analysed)
                for stretch in report.lost:
                    self._coverage.lose(*stretch)
                if time.monotonic() >= self._coverage_due_s and (news := self._coverage.news()):
                    self._coverage_due_s = time.monotonic() + COVERAGE_EVERY_S
                    self._events += news
                await self.commit()

    async def recover(self) -> None:
        """Describe and end the tracks that a killed process left open."""
        for sighting, views in await asyncio.to_thread(_open_tracks, self._store, self._feed):
            track = OpenTrack(sighting)
            if views:
                await self._read(track, views)
            self._events.append(e.TrackEnded(sighting=sighting))
        await self.commit(e.FeedFinished(feed=self._feed))

    async def close(self) -> None:
        """If it is cancelled, the tracks stay open for `recover`."""
        try:
            for number in list(self._tracks):
                self._end(self._tracks.pop(number))
            self._events += self._coverage.news()
            await self.commit()
            await asyncio.gather(*(task for tasks in self._tasks.values() for task in tasks))
            await self.commit(*self._coverage.news(), e.FeedFinished(feed=self._feed))
        finally:
            self.abandon()

    def abandon(self) -> None:
        for tasks in self._tasks.values():
            for task in tasks:
                task.cancel()

    async def commit(self, *last: e.Event) -> None:
        """A store that cannot be written holds the camera up, which then drops frames. No event is dropped."""
        self._events += last
        async with self._writing:
            events, blobs, self._events, self._blobs = self._events, self._blobs, [], []
            while events:
                try:
                    with self._store.disk_space.ingesting():
                        await asyncio.to_thread(self._write, events, blobs)
                except StoreError as error:
                    self.problem = str(error)
                    await asyncio.sleep(RETRY_S)
                else:
                    self.problem, events = None, []
                    self._stored()

    def _append(self, writer: Writer, events: list[e.Event], blobs: list[Blob]) -> None:
        """A node that was taken for dead may still write to a feed that another has finished. No track stays open."""
        super()._append(writer, events, blobs)
        connection = writer.connection
        if self._store.database.is_shared and connection.scalar(select(t.feeds.c.finished).filter_by(id=self._feed)):
            still_open = connection.scalars(select(t.sightings.c.id).filter_by(feed=self._feed, ended=False)).all()
            writer.append(e.TrackEnded(sighting=sighting) for sighting in still_open)

    async def _follow(self, step: TrackStep) -> None:
        await super()._follow(TrackStep(step.track, step.size_wh, step.looks, clip_url=step.clip_url))
        track = self._tracks[step.track]
        if step.looks:
            since_us, _ = self._spans.get(track.sighting, (step.looks[0].at_us, 0))
            self._spans[track.sighting] = since_us, step.looks[-1].at_us
        if step.views:
            self._events += [self._viewed(track.sighting, view) for view in step.views]
            self._beside(track, self._read(track, step.views))
        if step.ended:
            self._end(self._tracks.pop(step.track))

    def _beside(self, track: OpenTrack, work: Coroutine[Any, Any, None]) -> None:
        self._tasks[track.sighting].add(asyncio.create_task(work))

    async def _read(self, track: OpenTrack, views: Sequence[View]) -> None:
        async with aclosing(self._live.read(views)) as answers:
            async for together in answers:
                for plugin, readings in together.items():
                    self._note(track, plugin, views, readings)
                await self.commit()

    def _note(self, track: OpenTrack, plugin: LiveDescriber, views: Sequence[View], readings: Readings | None) -> None:
        if readings is None:
            self._missed.add(track.sighting)
            self._lose(track)
            return
        evidence = track.evidence[plugin.workers.plugin]
        evidence.add(views, readings)
        event, blobs = plugin.workers.described(track.sighting, evidence)
        self._events.append(event)
        self._blobs += blobs

    def _lose(self, track: OpenTrack) -> None:
        if span := self._spans.get(track.sighting):
            self._coverage.lose(span[0] - MARGIN_US, span[1] + MARGIN_US)

    def _end(self, track: OpenTrack) -> None:
        self._beside(track, self._end_after(track, list(self._tasks[track.sighting])))

    async def _end_after(self, track: OpenTrack, readings: list[asyncio.Task[None]]) -> None:
        """The end is a track's last event, so a track that is open in the store may lack descriptions."""
        await asyncio.gather(*readings)
        if track.sighting in self._missed:
            self._missed.remove(track.sighting)
            self._lose(track)
        await self.commit(e.TrackEnded(sighting=track.sighting))
        del self._spans[track.sighting], self._tasks[track.sighting]


def _open_tracks(store: Store, feed: str) -> list[tuple[str, list[View]]]:
    still_open = select(t.sightings.c.id).where(t.sightings.c.feed == feed, ~t.sightings.c.ended)
    with store.read() as connection:
        return [(sighting, stored_views(connection, sighting)) for sighting in connection.scalars(still_open).all()]

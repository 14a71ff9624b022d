"""Where the pictures of a sighting are, and which stretch of them its clip shows."""

from dataclasses import dataclass

from passerby.core.config import Turn
from passerby.core.sdk import Feed
from passerby.core.sdk.folders import content_of, stream_of
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store

MARGIN_US = 2_000_000
STILL_PX = 16384
"""For a frame at the source's size."""


@dataclass(frozen=True)
class Quality:
    longest_us: int
    longest_px: int
    most_fps: float


PREVIEW = Quality(30_000_000, 1280, 16)
"""Quick to make, for looking at."""
EVIDENCE = Quality(1800_000_000, 4096, 1000)
"""Every frame, at the source's size."""


@dataclass(frozen=True)
class Cut:
    """A stretch of a feed, on its clock."""

    since_us: int
    until_us: int
    quality: Quality
    turn: Turn


@dataclass(frozen=True)
class Footage:
    """Offsets are on the feed's clock."""

    sighting: str
    number: int
    camera: str
    feed: Feed
    feed_id: str
    size_wh: tuple[int, int]
    turn: Turn
    first_offset_us: int
    last_offset_us: int
    view_offset_us: int
    clip: str | None
    """The key of the blob that holds a live sighting's pictures."""
    clip_offset_us: int
    """Where the pictures that there are begin."""
    clip_url: str | None
    """Where another system keeps the footage."""

    @property
    def has_video(self) -> bool:
        return (self.feed.kind == "recording" and self.clip_url is None) or self.clip is not None

    @property
    def has_frame(self) -> bool:
        return self.has_video or self.feed.kind == "photo"

    @property
    def has_original(self) -> bool:
        """Only a photo is given whole: a recording holds far more than the sighting."""
        return self.feed.kind == "photo" and "://" not in self.feed.location

    def span_us(self, quality: Quality) -> tuple[int, int]:
        """The sighting with a margin. Of one that is too long, the part around its best view."""
        since_us, until_us = max(self.first_offset_us - MARGIN_US, self.clip_offset_us), self.last_offset_us + MARGIN_US
        since_us = max(since_us, min(self.view_offset_us - quality.longest_us // 2, until_us - quality.longest_us))
        return since_us, min(until_us, since_us + quality.longest_us)

    def cut(self, quality: Quality) -> Cut:
        return Cut(*self.span_us(quality), quality, self.turn)


def read_footage(store: Store, row: Record) -> Footage:
    """Of a sighting's row."""
    feed, clip = feed_of(store, store.feeds.find(id=row.feed)[0]), store.clips.get(sighting=row.number)
    return Footage(
        sighting=row.id,
        number=row.number,
        camera=row.camera,
        feed=feed,
        feed_id=row.feed,
        size_wh=(row.width, row.height),
        turn=row.turn,
        first_offset_us=row.start_us - feed.start_us,
        last_offset_us=row.end_us - feed.start_us,
        view_offset_us=row.view_offset_us,
        clip=clip.blob if clip else None,
        clip_offset_us=clip.start_offset_us if clip else 0,
        clip_url=row.clip_url,
    )


def feed_of(store: Store, row: Record) -> Feed:
    read_us = row.last_us - row.start_us if row.finished and row.last_us is not None else None
    same = {name: getattr(row, name) for name in ("kind", "start_us", "start_is_guess", "stamp", "source")}
    same["location"] = store.uploads.current(row.location)
    return Feed(fingerprint=content_of(row.fingerprint), stream=stream_of(row.fingerprint), read_us=read_us, **same)

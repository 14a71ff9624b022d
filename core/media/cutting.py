"""Jobs that decode footage, in a worker. Files are read by the source that indexed them, so that the clocks agree."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

import av
import cv2

from passerby.core.analysis.decode import Decoder, Frame, PictureFrame
from passerby.core.config import Turn
from passerby.core.errors import SourceError
from passerby.core.geometry import turned
from passerby.core.media.footage import Cut, Quality
from passerby.core.registry import Registry
from passerby.core.sdk import Feed, Image, Item, Packet, Picture, Seekable, fingerprint_of
from passerby.core.sources import source_of

TICKS_PER_S = 90_000
JPEG_QUALITY = 88
PIECE_BYTES = 2**20
"""A whole long clip in one message would hold up the core."""
NO_PICTURES = "The source holds no picture at that time. Index it again."


@dataclass(frozen=True)
class StoredClip:
    """The clip that the store holds of a live sighting."""

    video: bytes
    offset_us: int


Origin: TypeAlias = Feed | StoredClip | Picture


def is_intact(registry: Registry, feed: Feed) -> Iterator[bool]:
    """Whether the file still holds what was indexed. It may have grown."""
    is_there = feed.stamp and fingerprint_of(Path(feed.location), feed.stamp) == feed.fingerprint
    yield is_there or source_of(registry, feed).open(feed.location).fingerprint in (None, feed.fingerprint)


def still(registry: Registry, origin: Origin, offset_us: int, longest_px: int, turn: Turn = 0) -> Iterator[bytes]:
    """The first frame from that moment on, as an upright JPEG."""
    yield jpeg(next(pictures(registry, origin, Cut(offset_us, offset_us, Quality(0, longest_px, 1), turn))).image)


def clip(registry: Registry, origin: Origin, cut: Cut) -> Iterator[bytes]:
    yield from encoded(pictures(registry, origin, cut), cut.since_us)


def pictures(registry: Registry, origin: Origin, cut: Cut) -> Iterator[Picture]:
    """Upright, and at least one."""
    last_us = None
    for frame in _frames(_items(registry, origin, cut.since_us), cut.since_us):
        if last_us is not None and frame.at_us > cut.until_us:
            break
        if last_us is None or frame.at_us - last_us >= 1e6 / cut.quality.most_fps:
            last_us = frame.at_us
            yield Picture(frame.at_us, turned(_fitted(frame.image, cut.quality.longest_px), cut.turn))
    if last_us is None:
        raise SourceError(NO_PICTURES)


def encoded(shown: Iterable[Picture], since_us: int) -> Iterator[bytes]:
    """H.264 in MP4, whose time 0 is `since_us`, in pieces. Before them, an empty one for each frame shows progress."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", options={"preset": "superfast", "tune": "zerolatency", "crf": "22"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.time_base = tick = Fraction(1, TICKS_PER_S)
        codec.thread_count, codec.gop_size, codec.pix_fmt = 1, 30, "yuv420p"
        for number, picture in enumerate(shown):
            frame = av.VideoFrame.from_ndarray(picture.image, "bgr24")
            if not number:  # Halved colour needs even sides.
                codec.width, codec.height = frame.width + frame.width % 2, frame.height + frame.height % 2
                codec.colorspace = 6  # SMPTE 170M, which the conversion from BGR uses
            frame.time_base = tick
            frame.pts = (picture.at_us - since_us) * TICKS_PER_S // 10**6 if number else 0
            container.mux(stream.encode(frame))
            yield b""
        container.mux(stream.encode(None))
    file.seek(0)
    yield from iter(lambda: file.read(PIECE_BYTES), b"")


def jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def length_us(video: bytes) -> int:
    """From an MP4's header."""
    with av.open(io.BytesIO(video), "r") as container:
        return container.duration or 0


def _items(registry: Registry, origin: Origin, since_us: int) -> Iterator[Item]:
    if isinstance(origin, Picture):
        yield origin
        return
    if isinstance(origin, Feed):
        source = source_of(registry, origin)
        yield from source.read_from(origin, since_us) if isinstance(source, Seekable) else source.read(origin)
        return
    with av.open(io.BytesIO(origin.video), "r") as container:
        for packet in container.demux(video=0):
            if packet.size and packet.pts is not None:
                ticks = packet.pts - (packet.stream.start_time or 0)
                yield Packet(origin.offset_us + int(ticks * packet.time_base * 10**6), packet)


def _frames(items: Iterator[Item], since_us: int) -> Iterator[Frame]:
    """Those from a moment on. Decoding begins at the last keyframe before it."""
    decoder: Decoder | None = None
    waiting: list[Packet] = []
    can_skip = has_begun = False
    try:
        for item in items:
            if isinstance(item, Picture) and item.at_us >= since_us:
                yield PictureFrame(item, 0)
            elif isinstance(item, Packet) and item.role == "main":
                decoder = decoder or Decoder(item.data.stream)
                # In an AVI that has lost its index, every packet claims to be a keyframe.
                can_skip |= not item.data.is_keyframe or item.data.stream.codec_context.codec.intra_only
                if can_skip and not has_begun and item.data.is_keyframe and item.at_us <= since_us:
                    decoder.drain()
                    waiting.clear()
                waiting.append(item)
                has_begun |= item.at_us >= since_us
                if has_begun or not can_skip:
                    for packet in waiting:
                        yield from (frame for frame in decoder.decode(packet, 0) if frame.at_us >= since_us)
                    waiting.clear()
    except SourceError:  # A file that is cut short was indexed as far as it goes.
        if not has_begun:
            raise
    if decoder:
        yield from (frame for frame in decoder.drain() if frame.at_us >= since_us)


def _fitted(image: Image, longest_px: int) -> Image:
    height, width = image.shape[:2]
    scale = longest_px / max(height, width)
    if scale >= 1:
        return image
    size_wh = max(round(width * scale), 1), max(round(height * scale), 1)
    # Averaging is slow, and needed only where a pixel stands for more than two.
    return cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR)

"""Finds JPEGs in a stream of bytes, and makes packets of them."""

import io
import re
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, cast

from passerby.core.sdk import Packet, SourceError, open_container

from .options import NO_STREAM

if TYPE_CHECKING:
    import av

START = b"\xff\xd8\xff"
START_CODE, END_CODE = 0xD8, 0xD9
MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
"""Not the restart markers, which have no length."""
MOST_BYTES = 32 * 2**20


def split_jpegs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """By their own markers, since cameras get MJPEG's boundaries, lengths and types wrong in many ways."""
    held, at = bytearray(), 0
    """`at` is how far the JPEG at the start of `held` has been read, or 0 if none has begun."""
    for chunk in chunks:
        held += chunk
        if len(held) > MOST_BYTES:
            raise SourceError(NO_STREAM)
        while at or START in held:
            if not at:
                del held[: held.index(START)]
                at = 2
            if not (marker := MARKER.search(held, at)):
                at = max(at, len(held) - 1)
                break
            code, after = held[marker.start() + 1], marker.end()
            if code in (START_CODE, END_CODE):  # Some cameras leave out the end.
                end, at = after if code == END_CODE else marker.start(), 0
                yield bytes(held[:end])
                del held[:end]
            elif len(held) < after + 2:
                break
            else:  # A segment may hold a thumbnail, with a start and an end of its own.
                at = after + int.from_bytes(held[after : after + 2])
    if at:
        yield bytes(held)


class JpegPackets:
    """As packets, only those that are looked at are decoded, and sightings get clips. They are timed by arrival."""

    def __init__(self) -> None:
        self._stream: av.VideoStream | None = None
        self._last_us = 0

    def of(self, jpeg: bytes) -> Packet:
        import av

        if self._stream is None:
            self._stream = open_container(io.BytesIO(jpeg), {}, format="mjpeg").streams.video[0]
        packet = cast("av.Packet[av.VideoStream]", av.Packet(jpeg))
        packet.stream, packet.is_keyframe = self._stream, True
        self._last_us = max(time.time_ns() // 1000, self._last_us + 1000)
        return Packet(self._last_us, packet)

"""The last seconds of a camera, from which clips and snapshots are made."""

import io
import threading
from collections import deque
from dataclasses import dataclass
from fractions import Fraction

import av
import cv2

from passerby.core.analysis.decode import Decoder, stand_in
from passerby.core.config import Turn
from passerby.core.geometry import turned
from passerby.core.sdk import Image, Item, Packet, Waiting

LEAD_US = 1_000_000
LONGEST_CLIP_US = 15_000_000
NOTICE_US = 8_000_000
"""How long after its first frame a sighting may be reported and still have its clip start there."""
MOST_BYTES = 32 * 2**20
TICK = Fraction(1, 90_000)
SNAPSHOT_PX = 1280


@dataclass(frozen=True)
class LiveClip:
    track: int
    start_us: int
    mp4: bytes


@dataclass(frozen=True)
class CameraPicture:
    at_us: int
    jpeg: bytes


class ClipBuffer:
    """A thread for each stream adds to it, and another cuts from it."""

    def __init__(self) -> None:
        self.wanted_us: int | None = None
        """The start of the oldest sighting that has no clip yet."""
        self._lock = threading.Lock()
        self._groups: deque[list[Packet]] = deque()
        """Each begins with a keyframe."""
        self._bytes = 0
        self._streams: dict[str, tuple[av.VideoStream, av.VideoStream]] = {}
        """For each role, the source's stream and its stand-in."""
        self._image: Image | None = None
        self._image_us = 0

    def add(self, item: Item) -> None:
        if isinstance(item, Waiting):
            return
        if not isinstance(item, Packet):
            if item.image is not None:
                self._image, self._image_us = item.image, item.at_us
            return
        original = item.data.stream
        if item.role not in self._streams or self._streams[item.role][0] is not original:
            self._streams[item.role] = original, stand_in(original)
        item.data.stream = self._streams[item.role][1]
        if item.role == "main":
            with self._lock:
                self._keep(item)

    def cut(self, track: int, since_us: int, until_us: int, size_wh: tuple[int, int]) -> LiveClip | None:
        """From the keyframe before the stretch, without decoding. None if the feed has no packets there."""
        with self._lock:
            groups = [list(group) for group in self._groups]
        earlier = sum(group[0].at_us <= since_us - LEAD_US for group in groups)
        packets = [packet for group in groups[max(earlier - 1, 0) :] for packet in group]
        while packets and packets[-1].at_us > until_us + LEAD_US:
            packets.pop()
        # Frames that are shown before the first keyframe refer to one that is not in the clip.
        packets = [packet for packet in packets if packet.at_us >= packets[0].at_us]
        try:
            return LiveClip(track, packets[0].at_us, _mux(packets, size_wh)) if packets else None
        except (av.FFmpegError, ValueError):  # A damaged stream, or a codec that the format cannot hold.
            return None

    def snapshot(self, turn: Turn) -> CameraPicture | None:
        """The newest keyframe or picture."""
        with self._lock:
            keyframe = self._groups[-1][0] if self._groups else None
        image, at_us = self._image, keyframe.at_us if keyframe else self._image_us
        if keyframe:
            decoder = Decoder(stand_in(keyframe.data.stream))
            image = next((frame.image for frame in [*decoder.decode(keyframe, 0), *decoder.drain()]), image)
        if image is None:
            return None
        if (scale := SNAPSHOT_PX / max(image.shape)) < 1:
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return CameraPicture(
            at_us, cv2.imencode(".jpg", turned(image, turn), [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
        )

    def _keep(self, packet: Packet) -> None:
        if self._groups and packet.data.stream is not self._groups[-1][0].data.stream:
            self._groups.clear()
            self._bytes = 0
        if packet.data.is_keyframe:
            self._groups.append([])
        if not self._groups:
            return
        self._groups[-1].append(packet)
        self._bytes += packet.data.size
        needed_us = packet.at_us - NOTICE_US
        if (wanted_us := self.wanted_us) is not None:
            needed_us = min(needed_us, wanted_us)
        while self._bytes > MOST_BYTES or (len(self._groups) > 1 and self._groups[1][0].at_us <= needed_us - LEAD_US):
            self._bytes -= sum(old.data.size for old in self._groups.popleft())


def _mux(packets: list[Packet], size_wh: tuple[int, int]) -> bytes:
    """Cameras' own decoding times are often missing or wrong, so they are made from the order of the packets."""
    shown = [round((packet.at_us - packets[0].at_us) / TICK / 10**6) for packet in packets]
    decoded = sorted(shown)
    delay = max(early - late for early, late in zip(decoded, shown, strict=True))
    source, file = packets[0].data.stream, io.BytesIO()
    # MP4's parent format holds the old codecs too.
    kind = "mp4" if source.codec_context.name in ("h264", "hevc", "mpeg4") else "mov"
    with av.open(file, "w", format=kind) as container:
        stream = container.add_stream_from_template(source, opaque=True)
        stream.time_base = TICK
        if not stream.codec_context.width:  # No keyframe came while the stream was opened.
            stream.codec_context.width, stream.codec_context.height = size_wh
        for place, packet in enumerate(packets):
            copy = av.Packet(bytes(packet.data))
            copy.stream, copy.time_base, copy.is_keyframe = stream, TICK, packet.data.is_keyframe
            copy.pts, copy.dts = shown[place], decoded[place] - delay
            copy.duration = decoded[-1] // len(packets) + 1
            container.mux(copy)
    return file.getvalue()

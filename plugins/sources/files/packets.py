"""Puts one video stream's packets on a clock that starts at 0 and never runs back."""

from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

from passerby.core.sdk import Packet, SourceError

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

# Frames are stored out of order by far less than this, and lengths in headers are nearer the truth.
SLACK_US = 2_000_000
UNINDEXED = ("mpegts", "mpeg")
"""Their stamps have 33 bits, and their length is only what FFmpeg makes of the first and the last."""
WRAP_TICKS = 2**33
LONGEST_WRAP_US = 60_000_000


def timed_packets(container: "InputContainer", video: "VideoStream") -> Iterator[Packet]:
    """After the last, it raises if the file is cut short."""
    import av

    frame_us = 1e6 / (video.average_rate or video.guessed_rate or 25)
    tick_us = {stream.index: 1e6 * (stream.time_base or 0) for stream in container.streams}
    wraps, promised_us = container.format.name in UNINDEXED, _promised_us(container, video)
    origin_us: int | None = None
    end_us, stamped_end_us, last_ticks, is_cut = 0, 0, 0, False
    try:
        for packet in container.demux():
            if not packet.size:
                # PyAV ends with an empty packet for each stream, and fails on a stream that began late.
                if packet.pos is None and packet.dts is None and packet.pts is None:
                    break
                continue
            ticks = packet.dts if packet.pts is None else packet.pts
            length_us = (packet.duration or 0) * tick_us[packet.stream_index]
            stamp_us = None if ticks is None else round(ticks * tick_us[packet.stream_index])
            stamped_end_us = max(stamped_end_us, round((stamp_us or 0) + length_us))
            if packet.stream is not video:
                continue
            at_us = end_us
            if stamp_us is not None and ticks is not None:
                if origin_us is None:
                    origin_us = stamp_us if video.start_time is None else _ticks_us(video, video.start_time)
                # The clock starts again where recordings were joined end to end. FFmpeg may take that for a wrap.
                elif (stamp_us - origin_us < end_us - SLACK_US and not packet.is_discard) or (
                    wraps
                    and stamp_us - origin_us > end_us + LONGEST_WRAP_US
                    and ticks % WRAP_TICKS < last_ticks % WRAP_TICKS
                ):
                    origin_us = stamp_us - end_us
                at_us, last_ticks = stamp_us - origin_us, ticks
            end_us = max(end_us, at_us + round(length_us or frame_us))
            is_cut = packet.is_corrupt
            yield Packet(at_us, packet)  # type: ignore[arg-type]
    except av.InvalidDataError:
        # FFmpeg takes the index that ends an HXVS file for damage.
        is_cut = not promised_us or end_us < promised_us - SLACK_US
    if is_cut or stamped_end_us < promised_us - SLACK_US or not end_us:
        raise SourceError(
            f"the file is cut short, and only its first {end_us / 1e6:.1f} s could be read. "
            "Copy or export it again for the rest."
        )


def duration_us(container: "InputContainer", video: "VideoStream") -> int | None:
    """It may have to read the packets."""
    first_ticks, ticks = (video.start_time or 0) % WRAP_TICKS, video.duration or 0
    if container.format.name in UNINDEXED and not 0 < ticks < WRAP_TICKS - first_ticks:
        last_us = 0
        try:
            for packet in timed_packets(container, video):
                last_us = max(last_us, packet.at_us)
        except SourceError:
            pass
        return last_us + round(1e6 / (video.average_rate or 25))
    if ticks or container.format.name != "matroska,webm" or not container.duration:
        return _ticks_us(video, ticks) if ticks else container.duration
    # Matroska gives the time at which it ends.
    return container.duration - (container.start_time or 0) * (container.duration > (container.start_time or 0))


def seek(container: "InputContainer", video: "VideoStream", at_us: int, read_us: int | None) -> None:
    """Only where the format keeps one clock. In the others, a packet's time depends on all that came before it."""
    name, base = container.format.name.partition(",")[0], video.time_base
    is_whole_avi = name == "avi" and 0 < video.frames == len(video.index_entries)
    if at_us <= 0 or not base or video.start_time is None:
        return
    ticks = video.start_time + int(at_us / base / 10**6)
    if name in ("mov", "matroska") or is_whole_avi:
        container.seek(ticks, stream=video)
    # Each time that a clock starts again makes the file longer than its first and last stamps say.
    elif name == "mpegts" and read_us and abs(read_us - _ticks_us(video, video.duration or 0)) < SLACK_US / 2:
        back = int(1 / base)
        # It has no index, so a seek may land after the keyframe that is needed.
        while ticks - back > video.start_time and not _has_keyframe(container, video, ticks - back, ticks):
            back *= 2
        container.seek(ticks - back, stream=video)


def _has_keyframe(container: "InputContainer", video: "VideoStream", since_ticks: int, until_ticks: int) -> bool:
    container.seek(since_ticks, stream=video)
    packets = takewhile(lambda packet: (packet.dts or 0) <= until_ticks, container.demux(video))
    return any(packet.is_keyframe for packet in packets)


def _ticks_us(video: "VideoStream", ticks: int) -> int:
    base = video.time_base
    return round(ticks * 1_000_000 * base) if base else 0


def _promised_us(container: "InputContainer", video: "VideoStream") -> int:
    """How long the header says that the file is."""
    if container.format.name in UNINDEXED:
        return 0
    # FFmpeg shortens the duration of a cut AVI to fit its size, but keeps the header's count of ticks.
    return _ticks_us(video, video.frames) if container.format.name == "avi" else container.duration or 0

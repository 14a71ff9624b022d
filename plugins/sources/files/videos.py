"""Recordings, as files or folders of them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime, time
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from passerby.core.sdk import (
    Feed,
    Packet,
    SourceError,
    files_at,
    fingerprint_of,
    open_container,
    stamp_of,
)

from .clocks import YEARS, plausible, settle
from .recorder_names import Named, read_name

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

# FFmpeg picks a reader by content, and only these may run. Others, such as a playlist's, open more files or URLs.
FORMATS = {
    "asf": (".asf", ".wmv"),
    "avi": (".avi",),
    "dhav": (".dav",),
    "dv": (".dv",),
    "flv": (".flv",),
    "h264": (".h264", ".264"),
    "hevc": (".h265", ".265", ".hevc"),
    "ifv": (".ifv",),
    "jpeg_pipe": (),
    "m4v": (),
    "matroska": (".mkv", ".webm"),
    "mjpeg": (".mjpeg", ".mjpg"),
    "mov": (".mp4", ".m4v", ".mov", ".3gp"),
    "mpeg": (".mpg", ".mpeg", ".vob", ".ps"),
    "mpegts": (".ts", ".mts", ".m2ts"),
    "mpegvideo": (".m2v",),
    "mpjpeg": (),
    "mxf": (".mxf",),
    "ogg": (".ogv",),
}
SUFFIXES = frozenset(suffix for suffixes in FORMATS.values() for suffix in suffixes)
# Frames are stored out of order by far less than this, and lengths in headers are nearer the truth.
SLACK_US = 2_000_000


class Files:
    def __init__(self, timezone: ZoneInfo) -> None:
        self._timezone = timezone

    def find(self, location: str) -> Iterator[str]:
        return files_at(location, SUFFIXES)

    def open(self, location: str) -> Feed:
        path = Path(location)
        with _opened(path) as (container, video):
            duration_us = _ticks_us(video, video.duration) if video.duration else container.duration
            tags = {name.lower(): value for name, value in container.metadata.items()}
            # A recorder closes a file as it ends.
            closed_s = plausible(path.stat().st_mtime - (duration_us or 0) / 1e6)
            fingerprint = fingerprint_of(path, stamp := stamp_of(path))
        named, (latitude, longitude) = read_name(path), _place(tags) or (None, None)
        start_s, is_guess = _start(named, _created(tags), closed_s, self._timezone)
        return Feed(
            location,
            "recording",
            fingerprint,
            start_us=round(start_s * 1e6),
            start_is_guess=is_guess,
            duration_us=duration_us,
            camera=named.camera if named else None,
            latitude=latitude,
            longitude=longitude,
            stamp=stamp,
        )

    def read(self, feed: Feed) -> Iterator[Packet]:
        return self.read_from(feed, 0)

    def read_from(self, feed: Feed, since_us: int) -> Iterator[Packet]:
        path = Path(feed.location)
        with _opened(path) as (container, video):
            _seek(container, video, since_us - SLACK_US, feed.read_us)
            frame_us = 1e6 / (video.average_rate or video.guessed_rate or 25)
            tick_us = {stream.index: 1e6 * (stream.time_base or 0) for stream in container.streams}
            origin_us: int | None = None
            end_us, stamped_end_us, is_cut = 0, 0, False
            for packet in container.demux():
                if not packet.size:
                    continue
                ticks = packet.dts if packet.pts is None else packet.pts
                length_us = (packet.duration or 0) * tick_us[packet.stream_index]
                stamp_us = None if ticks is None else round(ticks * tick_us[packet.stream_index])
                stamped_end_us = max(stamped_end_us, round((stamp_us or 0) + length_us))
                if packet.stream is not video:
                    continue
                at_us = end_us
                if stamp_us is not None:
                    if origin_us is None:
                        origin_us = stamp_us if video.start_time is None else _ticks_us(video, video.start_time)
                    elif stamp_us - origin_us < end_us - SLACK_US and not packet.is_discard:
                        # The clock starts again where recordings were joined end to end.
                        origin_us = stamp_us - end_us
                    at_us = stamp_us - origin_us
                end_us = max(end_us, at_us + round(length_us or frame_us))
                is_cut = packet.is_corrupt
                yield Packet(at_us, packet)  # type: ignore[arg-type]
            if is_cut or stamped_end_us < _promised_us(container, video) - SLACK_US or not end_us:
                raise SourceError(
                    f"{path}: the file is cut short, and only its first {end_us / 1e6:.1f} s could be read. "
                    "Copy or export it again for the rest."
                )


@contextmanager
def _opened(path: Path) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    limits = {"format_whitelist": ",".join(FORMATS), "protocol_whitelist": "file"}
    try:
        if path.stat().st_size == 0:
            raise SourceError(f"{path}: the file is empty. Copy or export it again.")
        try:
            container = open_container(f"file:{path}", limits)
        except (av.InvalidDataError, av.ArgumentError, av.EOFError):
            raise SourceError(
                f"{path}: this is not a video in a known format, or its recording was never finished. Export it again."
            ) from None
        with container:
            videos = [each for each in container.streams.video if not each.disposition & each.disposition.attached_pic]
            if not videos:
                raise SourceError(f"{path}: the file holds no video. Export it again with its picture.")
            if videos[0].codec_context is None:
                raise SourceError(f"{path}: the video's codec is unknown. Export it again as H.264.")
            yield container, videos[0]
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}. Check the path, its permissions and the disk.") from None
    except av.FFmpegError as error:
        raise SourceError(f"{path}: the file is damaged ({error.strerror}). Copy or export it again.") from None


def _seek(container: "InputContainer", video: "VideoStream", at_us: int, read_us: int | None) -> None:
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


def _start(named: Named | None, created: datetime | None, closed_s: float, zone: ZoneInfo) -> tuple[float, bool]:
    """The name comes before the tag, which an export or an edit may have set to its own time."""
    hints_s = [settle(created, zone)[0], closed_s] if created else [closed_s]
    if named and named.start:
        if named.is_summer is not None:
            hints_s.append(named.start.replace(tzinfo=zone, fold=not named.is_summer).timestamp())
        return settle(named.start, zone, *hints_s)
    start_s, is_guess = settle(created, zone, closed_s) if created else (closed_s, True)
    if named and datetime.fromtimestamp(start_s, zone).date() != named.day:
        return datetime.combine(named.day, time(12), zone).timestamp(), True
    return start_s, is_guess


def _created(tags: Mapping[str, str]) -> datetime | None:
    # An iPhone keeps the first through an export. FFmpeg adds no zone where the format has none, as in AVI.
    for name in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            if (created := datetime.fromisoformat(tags[name])).year in YEARS:
                return created
    return None


def _place(tags: Mapping[str, str]) -> tuple[float, float] | None:
    text = tags.get("com.apple.quicktime.location.iso6709") or tags.get("location", "")
    if not (match := re.match(r"([-+]\d{1,2}\.\d+)([-+]\d{1,3}\.\d+)", text)):
        return None
    north, east = map(float, match.groups())
    return (north, east) if abs(north) <= 90 and abs(east) <= 180 and (north or east) else None


def _promised_us(container: "InputContainer", video: "VideoStream") -> int:
    """How long the header says that the file is."""
    # FFmpeg shortens the duration of a cut AVI to fit its size, but keeps the header's count of ticks.
    return _ticks_us(video, video.frames) if container.format.name == "avi" else container.duration or 0

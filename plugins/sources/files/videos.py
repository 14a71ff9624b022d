"""Recordings, as files, folders or zips of them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from passerby.core.sdk import (
    Feed,
    Packet,
    Picture,
    SourceError,
    archives,
    check_size,
    fingerprint_of,
    open_container,
    stamp_of,
    walk,
)

from . import packets, tags
from .clocks import ZONE_STEP_S, Claim, settle
from .content import content_kind, kind_of
from .path_cameras import camera_of
from .path_times import read_path
from .photos import LEAST_FRAMES, Photos
from .sidecars import read_sidecars
from .stamps import DAY_S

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
    "hxvs": (),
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
MOST_STREAMS = 32
LIVE_PHOTO_S, LIVE_PHOTO_TAG = 6, "com.apple.quicktime.content.identifier"


class Files:
    camera_of = staticmethod(camera_of)

    def __init__(self, timezone: ZoneInfo) -> None:
        self._timezone, self._photos = timezone, Photos(timezone)

    def find(self, location: str) -> Iterator[str]:
        return (str(path) for path in walk(location) if path.suffix.lower() in SUFFIXES or kind_of(path) == "video")

    def open(self, location: str) -> Feed:
        path = Path(location)
        if _is_picture(path):
            return self._photos.open(location)
        named = read_path(path)
        with _opened(path) as (container, videos):
            fingerprint = fingerprint_of(path, stamp := stamp_of(path))
            tagged, clock = tags.tags_of(container, videos[0]), tags.stream_clock(container, videos[0])
            duration_us, modified_s = (
                packets.duration_us(container, videos[0]),
                archives.modified_s(path, self._timezone),
            )
        duration_s, (beside, place) = (duration_us or 0) / 1e6, read_sidecars(path)
        # The name comes before the tag, which an export or an edit may have set to its own time.
        said = beside, clock, named.claim, tags.created(tagged, duration_s, named.is_by_server), named.hint
        start_us, is_guess = settle(said, modified_s, duration_s, self._timezone)
        latitude, longitude = tags.place(tagged) or place or (None, None)
        # A recorder's snapshot beside its clip is no Live Photo.
        is_live_photo = 0 < duration_s <= LIVE_PHOTO_S and (
            named.claim is None or path.stem.startswith(("IMG", "MV", "PXL"))
        )
        return Feed(
            location,
            "recording",
            fingerprint,
            start_us=start_us,
            start_is_guess=is_guess,
            duration_us=duration_us,
            latitude=latitude,
            longitude=longitude,
            stamp=stamp,
            start_is_on_clock=any(isinstance(one, Claim) for one in said),
            streams=len(videos),
            belongs_to=self._still_of(path, start_us, LIVE_PHOTO_TAG in tagged) if is_live_photo else None,
        )

    def read(self, feed: Feed) -> Iterator[Packet | Picture]:
        return self.read_from(feed, 0)

    def read_from(self, feed: Feed, since_us: int) -> Iterator[Packet | Picture]:
        path = Path(feed.location)
        if feed.kind == "photo" or content_kind(path) == "picture":
            yield from self._photos.read(feed)
            return
        with _opened(path) as (container, videos):
            video = videos[min(feed.stream, len(videos) - 1)]
            _check(video)
            packets.seek(container, video, since_us - packets.SLACK_US, feed.read_us)
            yield from packets.timed_packets(container, video)

    def _still_of(self, path: Path, start_us: int, is_marked: bool) -> str | None:
        """A Live Photo is a still and a clip of one name. Counters come round, so their times must agree too."""
        for suffix in (".HEIC", ".JPG", ".JPEG", ".heic", ".jpg", ".jpeg"):
            with suppress(SourceError):
                still = self._photos.open(str(path.with_suffix(suffix)))
                apart_s = abs(still.start_us - start_us) / 1e6 + LIVE_PHOTO_S
                # A still from abroad may not say in which zone it was taken.
                if is_marked if still.start_is_guess else apart_s < DAY_S and apart_s % ZONE_STEP_S <= 2 * LIVE_PHOTO_S:
                    return still.location
        return None


def _is_picture(path: Path) -> bool:
    """Whatever its suffix. Motion JPEG begins like a photo, and some photos hold a few more pictures."""
    kind = content_kind(path)
    if kind != "jpeg" or path.suffix.lower() in FORMATS["mjpeg"]:
        return kind == "picture"
    with suppress(SourceError), _opened(path) as (container, videos):
        return len(list(islice(container.demux(videos[0]), LEAST_FRAMES + 1))) <= LEAST_FRAMES
    return True


def _check(video: "VideoStream") -> None:
    if video.codec_context is None:
        raise SourceError("the video's codec is unknown. Export it again as H.264.")
    # A stream may not say its size before it is decoded.
    if video.width and video.height:
        check_size(video.width, video.height)


def _is_camera(video: "VideoStream", first: "VideoStream") -> bool:
    """Not a cover, a thumbnail or a map of depths."""
    kinds = video.disposition
    is_extra = kinds & (kinds.timed_thumbnails | kinds.still_image | kinds.dependent) or 0 < video.frames < LEAST_FRAMES
    return video is first or not is_extra


@contextmanager
def _opened(path: Path, **more: str) -> Iterator[tuple["InputContainer", list["VideoStream"]]]:
    import av

    # Recordings that were joined end to end may number their streams differently.
    options = {"format_whitelist": ",".join(FORMATS), "protocol_whitelist": "file", "merge_pmt_versions": "1"}
    try:
        with ExitStack() as stack:
            if archives.size_of(path) == 0:
                raise SourceError("the file is empty. Copy or export it again.")
            is_packed = archives.on_disk(path) != path
            content = stack.enter_context(archives.open_seekable(path)) if is_packed else f"file:{path}"
            try:
                container = stack.enter_context(open_container(content, options | more))
            except (av.InvalidDataError, av.ArgumentError, av.EOFError):
                raise SourceError(
                    "this is not a video in a known format, or its recording was never finished. Export it again."
                ) from None
            videos = [each for each in container.streams.video if not each.disposition & each.disposition.attached_pic]
            videos = [each for each in videos if _is_camera(each, videos[0])]
            if not videos:
                raise SourceError("the file holds no video. Export it again with its picture.")
            if len(videos) > MOST_STREAMS:
                raise SourceError(f"it holds {len(videos)} cameras, and the limit is {MOST_STREAMS}. Export fewer.")
            if len(videos) == 1:
                _check(videos[0])
                # A decoder that refuses the size forgets it too. The header still has it.
                if not videos[0].width and not more:
                    stack.enter_context(_opened(path, codec_whitelist="none"))
            yield container, videos
    except SourceError as error:
        raise SourceError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}. Check the path, its permissions and the disk.") from None
    except av.FFmpegError as error:
        raise SourceError(f"{path}: the file is damaged ({error.strerror}). Copy or export it again.") from None

"""Cameras that FFmpeg can read: RTSP, and MJPEG over HTTP."""

import ssl
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from passerby.core.sdk import Feed, Login, Packet, PasswordError, SourceError, open_container

if TYPE_CHECKING:
    import av
    from av.container import InputContainer

OPEN_TIMEOUT_S, READ_TIMEOUT_S = 4, 5
"""Without them, a frozen camera is waited for for ever."""

RTSP = {"allowed_media_types": "video", "buffer_size": str(4 * 2**20)}
# Other formats, such as playlists, could lead to more URLs or to files.
HTTP = {"format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,flv,mpegts", "protocol_whitelist": "http,https,tcp,tls"}
SCHEMES = {
    # UDP loses packets, so it is only for a camera that refuses TCP.
    "rtsp": RTSP | {"rtsp_transport": "tcp+udp", "rtsp_flags": "prefer_tcp"},
    "rtsp+udp": RTSP | {"rtsp_transport": "udp"},
    "rtsps": RTSP | {"rtsp_transport": "tcp"},
    "http": HTTP,
    "https": HTTP,
}
QUICK_START = {"fpsprobesize": "0", "analyzeduration": "1000000"}

BURST_S = 0.3
JUMP_US = 5_000_000
MOST_EARLY_US, MOST_LATE_US = 3_000_000, 20_000_000
SLEW_US = 1000


class StreamOptions(BaseModel):
    verify_tls: bool = True
    ca_file: Path | None = None

    def for_ffmpeg(self) -> dict[str, str]:
        """FFmpeg checks no certificate unless it is told to."""
        trusted = self.ca_file or ssl.get_default_verify_paths().cafile
        return {"tls_verify": str(int(self.verify_tls))} | ({"ca_file": str(trusted)} if trusted else {})


class Streams:
    def __init__(self, options: StreamOptions) -> None:
        self._options = options

    def find(self, location: str) -> list[str]:
        if location.partition("://")[0].lower() not in SCHEMES:
            return []
        Login.readings(location)  # raises if it is malformed
        return [location]

    def open(self, location: str) -> Feed:
        return Feed(location, "live")

    def read(self, feed: Feed) -> Iterator[Packet]:
        return read_stream(Login.readings(feed.location), self._options)


def read_stream(logins: list[Login], options: StreamOptions) -> Iterator[Packet]:
    """With the first login that the camera accepts. Errors are put in new words, since PyAV's hold the password."""
    import av

    try:
        with _connect(logins, options) as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise SourceError("The stream holds no video in a known codec. Set the camera to H.264.")
            packets = (packet for packet in container.demux(container.streams.video[0]) if packet.size)
            # MJPEG over HTTP carries no times. FFmpeg makes them up, at 25 frames a second.
            yield from _stamped(packets, has_times="jpeg" not in container.format.name)
    except (av.ExitError, av.TimeoutError):
        raise SourceError("The camera does not answer. Check its power and its network.") from None
    except av.HTTPNotFoundError:
        raise SourceError("The camera has no stream at this path. Check the URL against its manual.") from None
    except (av.InvalidDataError, av.ArgumentError):
        raise SourceError("What is at this address is not an RTSP or MJPEG stream. Check the URL.") from None
    except av.FFmpegError as error:
        is_tls = logins[0].address.startswith(("rtsps:", "https:"))
        hint = ", and that plugins.streams.ca_file holds its certificate" if is_tls else ""
        raise SourceError(f"The camera cannot be read: {error.strerror}. Check its address and power{hint}.") from None
    # A killed camera ends the packets without an error.
    raise SourceError("The camera has closed its stream.")


def _connect(logins: list[Login], options: StreamOptions) -> "InputContainer":
    import av

    for login in logins:
        scheme, _, rest = login.url.partition("://")
        try:
            return open_container(
                f"{scheme.partition('+')[0]}://{rest}",
                SCHEMES[scheme] | QUICK_START | options.for_ffmpeg(),
                (OPEN_TIMEOUT_S, READ_TIMEOUT_S),
            )
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            continue
    raise PasswordError("The camera refused the user or password. Check them in its URL.")


def _stamped(packets: Iterator["av.Packet[av.VideoStream]"], has_times: bool) -> Iterator[Packet]:
    # What was buffered while the stream opened comes all at once. The newest of it tells how the two clocks stand.
    burst, deadline = [], time.monotonic() + BURST_S
    arrivals = ((packet, time.time_ns() // 1000, _own_us(packet) if has_times else None) for packet in packets)
    for arrival in arrivals:
        burst.append(arrival)
        if time.monotonic() > deadline:
            break
    clock = CameraClock([(now_us, own_us) for _, now_us, own_us in burst if own_us is not None])
    for packet, now_us, own_us in chain(burst, arrivals):
        yield Packet(clock.read(now_us, own_us), packet)


def _own_us(packet: "av.Packet[av.VideoStream]") -> int | None:
    return None if packet.pts is None else round(packet.pts * packet.time_base * 10**6)


class CameraClock:
    """Spaces frames as the camera does, and holds them to this machine's clock, since cameras' own are often wrong."""

    def __init__(self, samples: list[tuple[int, int]]) -> None:
        """The samples are pairs of a packet's arrival and its own time."""
        self._anchor_us = min((now_us - own_us for now_us, own_us in samples), default=None)
        self._last_us = None if self._anchor_us is None else self._anchor_us + samples[0][1] - 2 * SLEW_US

    def read(self, now_us: int, own_us: int | None) -> int:
        if own_us is None:  # RTSP's first packet has no time either.
            earliest_us = now_us if self._last_us is None else self._last_us + SLEW_US
            self._last_us = max(earliest_us, now_us) if self._anchor_us is None else earliest_us
            return self._last_us
        if self._anchor_us is None or abs(self._anchor_us + own_us - (self._last_us or 0)) > JUMP_US:
            self._anchor_us = now_us - own_us
        late_us = now_us - self._anchor_us - own_us
        if not -MOST_EARLY_US < late_us < MOST_LATE_US:  # A new connection sets the clock afresh.
            raise SourceError("The stream's clock does not keep pace with this machine's.")
        # A network only ever delays, so a packet that seems early counts for more than one that seems late.
        self._anchor_us += max(-SLEW_US, min(late_us, SLEW_US // 10))
        self._last_us = self._anchor_us + own_us
        return self._last_us

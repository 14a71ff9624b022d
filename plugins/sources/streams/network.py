"""Cameras by their stream's URL: RTSP, RTMP and HTTP."""

from collections.abc import Iterator
from contextlib import suppress

from passerby.core.sdk import Feed, Login, Packet, PasswordError, Waiting

from .containers import connect, in_plain_words, video_of
from .options import StreamOptions, TlsOptions, unreadable

RTSP = {"allowed_media_types": "video", "buffer_size": str(4 * 2**20)}
RTMP = {"format_whitelist": "flv,live_flv", "protocol_whitelist": "rtmp,rtmps,tcp,tls"}
SETTINGS = {
    # UDP loses packets, so it is only for a camera that refuses TCP.
    "rtsp": RTSP | {"rtsp_transport": "tcp+udp", "rtsp_flags": "prefer_tcp"},
    "rtsp+udp": RTSP | {"rtsp_transport": "udp"},
    "rtsps": RTSP | {"rtsp_transport": "tcp"},
    "rtmp": RTMP,
    "rtmps": RTMP,
}
RTMP_ADVICE = "the path, that something is sent to it, and the login, which is usually ?user=NAME&pass=PASSWORD"


class Streams:
    def __init__(self, options: StreamOptions) -> None:
        self._options = options

    def find(self, location: str) -> list[str]:
        if location.partition("://")[0].lower() not in (*SETTINGS, "http", "https"):
            return []
        Login.readings(location)  # raises if it is malformed
        return [location]

    def open(self, location: str) -> Feed:
        return Feed(location, "live")

    def read(self, feed: Feed) -> Iterator[Packet | Waiting]:
        """With the first reading of the password that the camera accepts."""
        *others, last = Login.readings(feed.location)
        for login in others:
            with suppress(PasswordError):
                yield from self._read(login)
        yield from self._read(last)

    def _read(self, login: Login) -> Iterator[Packet | Waiting]:
        if login.address.startswith("http"):
            from .http_camera import read_http

            return read_http(login, self._options)
        return (read_rtmp if login.address.startswith("rtmp") else read_rtsp)(login, self._options)


def read_rtsp(login: Login, options: TlsOptions) -> Iterator[Packet | Waiting]:
    scheme, _, rest = login.url.partition("://")
    try:
        with in_plain_words(login.address):
            url = f"{scheme.partition('+')[0]}://{rest}"
            yield from video_of((yield from connect(url, SETTINGS[scheme] | options.for_ffmpeg())))
    except PasswordError:
        from .rtsp_relay import signing_relay

        with signing_relay(login, options) as (url, settings), in_plain_words(login.address):
            yield from video_of((yield from connect(url, SETTINGS["rtsps"] | settings)))


def read_rtmp(login: Login, options: TlsOptions) -> Iterator[Packet | Waiting]:
    import av

    with in_plain_words(login.address):
        try:
            container = yield from connect(login.url, RTMP | options.for_ffmpeg())
        except av.FFmpegError as error:
            if isinstance(error, av.ConnectionRefusedError):
                raise
            # A server that refuses a stream only hangs up.
            raise unreadable(error.strerror, login.address, RTMP_ADVICE) from None
        yield from video_of(container)

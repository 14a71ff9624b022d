"""Cameras on HTTP: single JPEGs, MJPEG, FLV and MPEG-TS. What the URL serves decides."""

import asyncio
import errno
import io
import os
import time
from base64 import b64encode
from collections.abc import Awaitable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any, TypeVar, cast

import aiohttp

from passerby.core.sdk import Login, Packet, PasswordError, SourceError, Waiting, open_container

from .containers import QUICK_START, in_plain_words, video_of
from .jpegs import START, JpegPackets, split_jpegs
from .options import CLOSED, NO_PATH, NO_STREAM, READ_TIMEOUT_S, REFUSED, SILENT, StreamOptions, unreadable

T = TypeVar("T")

ANSWER_TIMEOUT_S = 12
STALE_S = 3
"""A sensor's noise changes every picture. One that stays the same for longer is an old one."""
# Other formats, such as playlists, could lead to more URLs or to files.
FORMATS = {"format_whitelist": "flv,live_flv,mpegts"}


def read_http(login: Login, options: StreamOptions) -> Iterator[Packet | Waiting]:
    with closing(_Client(login, options)) as client, in_plain_words(login.address):
        kind, chunks = client.get()
        head = next(chunks, b"")
        chunks = chain([head], chunks)
        if not (kind.startswith(("multipart/", "image/")) or "jpeg" in kind or START in head or head[:2] == b"--"):
            yield from video_of(open_container(cast(IO[bytes], _Body(chunks)), FORMATS | QUICK_START))
        packets, count, jpeg = JpegPackets(), 0, b""
        for jpeg in client.jpegs(kind, chunks):
            count += 1
            yield packets.of(jpeg)
        if count != 1:
            raise SourceError(CLOSED if count else NO_STREAM)
        yield from _poll(client, packets, jpeg, options.jpeg_every_s)


def _poll(client: "_Client", packets: JpegPackets, last: bytes, every_s: float) -> Iterator[Packet | Waiting]:
    asked_s = answered_s = changed_s = time.monotonic()
    while True:
        time.sleep(max(asked_s + every_s - time.monotonic(), 0))
        asked_s = time.monotonic()
        try:
            if not (jpeg := next(client.jpegs(*client.get()), None)):
                raise SourceError(NO_STREAM)
        except SourceError as error:
            # Small cameras turn a request away now and then.
            if isinstance(error, PasswordError) or time.monotonic() - answered_s > READ_TIMEOUT_S:
                raise
            continue
        answered_s = time.monotonic()
        last, changed_s = jpeg, changed_s if jpeg == last else answered_s
        if answered_s - changed_s <= STALE_S:
            yield packets.of(jpeg)
        else:
            yield Waiting(time.time_ns() // 1000, "The camera gives the same picture again and again. Use its stream")


class _Client:
    """One connection, kept between requests, and one answer at a time."""

    def __init__(self, login: Login, options: StreamOptions) -> None:
        self._login, self._runner = login, asyncio.Runner()
        self._headers = {"User-Agent": "passerby", "Cache-Control": "no-cache"}
        self._reply: aiohttp.ClientResponse | None = None
        self._tls = options.for_python() if login.address.startswith("https") or options.ca_file else options.verify_tls
        self._session = self._runner.run(self._start())

    async def _start(self) -> aiohttp.ClientSession:
        login = self._login
        digest = [aiohttp.DigestAuthMiddleware(login.user, login.password)] if login.user else []
        return aiohttp.ClientSession(middlewares=digest, timeout=aiohttp.ClientTimeout())

    def get(self) -> tuple[str, Iterator[bytes]]:
        """The answer's type and its body."""
        reply = self._ask()
        wants_basic = any(each.lower().startswith("basic") for each in reply.headers.getall("WWW-Authenticate", []))
        is_own = reply.url.host == (reply.history or [reply])[0].url.host
        if reply.status == 401 and wants_basic and is_own and "Authorization" not in self._headers:
            secret = b64encode(f"{self._login.user}:{self._login.password}".encode()).decode()
            self._headers["Authorization"] = f"Basic {secret}"
            reply = self._ask(str(reply.url))
        if reply.status in (401, 403):
            raise PasswordError(REFUSED)
        if reply.status != 200:
            raise SourceError(NO_PATH if reply.status == 404 else f"The camera answered {reply.status}. Check the URL.")
        return reply.content_type.lower(), iter(lambda: self._run(reply.content.readany(), READ_TIMEOUT_S), b"")

    def jpegs(self, kind: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """A file of a stated length is one picture, whatever others are appended to it."""
        is_file = not kind.startswith("multipart/") and self._reply and self._reply.content_length is not None
        return islice(split_jpegs(chunks), 1 if is_file else None)

    def close(self) -> None:
        with closing(self._runner):
            self._runner.run(self._session.close())

    def _ask(self, url: str | None = None) -> aiohttp.ClientResponse:
        if self._reply:
            self._reply.release()
        request = self._session.get(url or self._login.address, headers=self._headers, ssl=self._tls)
        self._reply = self._run(request, ANSWER_TIMEOUT_S)
        return self._reply

    def _run(self, step: Awaitable[T], timeout_s: float) -> T:
        """aiohttp's own words hold the URL."""
        try:
            return self._runner.run(asyncio.wait_for(step, timeout_s))
        except TimeoutError:
            raise SourceError(SILENT) from None
        except aiohttp.ClientConnectorCertificateError:
            raise unreadable("its certificate is not trusted", "https:") from None
        except aiohttp.ClientOSError as error:
            is_plain = error.errno in errno.errorcode and not isinstance(error, aiohttp.ClientSSLError)
            cause = os.strerror(error.errno or 0) if is_plain else error.strerror
            raise unreadable(cause, self._login.address) from None
        except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
            raise SourceError(CLOSED) from None
        except (aiohttp.ClientError, ValueError):
            raise SourceError(NO_STREAM) from None


class _Body(io.RawIOBase):
    """Gives FFmpeg whatever has come, without waiting for its buffer to fill."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._left = chunks, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or next(self._chunks, b"")
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size

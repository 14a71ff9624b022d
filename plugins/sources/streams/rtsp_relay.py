"""Signs FFmpeg's RTSP requests for a camera that wants a SHA digest, since FFmpeg knows only MD5.

FFmpeg connects to a port on loopback, whose other end is the camera. What the camera sends is passed on untouched.
"""

import asyncio
import hashlib
import re
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit
from urllib.request import parse_http_list

from passerby.core.sdk import Login, PasswordError

from .options import READ_TIMEOUT_S, REFUSED, TlsOptions

HASHES = {"SHA-256": "sha256", "SHA256": "sha256", "SHA-512-256": "sha512_256"}
PORTS = {"rtsp": 554, "rtsp+udp": 554, "rtsps": 322}


@contextmanager
def signing_relay(login: Login, options: TlsOptions) -> Iterator[tuple[str, dict[str, str]]]:
    """A URL and settings for FFmpeg. If the camera asks for no such digest, the password was simply wrong."""
    relay, runner = _Relay(login, options), asyncio.Runner()
    try:
        runner.run(asyncio.wait_for(relay.connect(), 2 * READ_TIMEOUT_S))
    except (OSError, EOFError, ValueError, asyncio.LimitOverrunError, PasswordError):
        runner.run(relay.close())
        runner.close()
        raise PasswordError(REFUSED) from None

    def serve() -> None:
        with runner:
            runner.get_loop().run_until_complete(relay.serve())

    threading.Thread(target=serve, daemon=True).start()
    yield relay.url, {"user_agent": relay.key}


class _Digest:
    """As in RFC 7616."""

    def __init__(self, login: Login, answer: str) -> None:
        self._login, self._count = login, 0
        for line in re.findall(r"(?im)^WWW-Authenticate:\s*Digest\s+(.*)", answer):
            pairs = (pair.partition("=") for pair in parse_http_list(line))
            self._asked = {name.strip().lower(): value.strip().strip('"') for name, _, value in pairs}
            if self._asked.get("algorithm", "").upper() in HASHES:
                return
        raise PasswordError(REFUSED)

    def sign(self, method: str, uri: str) -> str:
        def digest(*parts: str) -> str:
            return hashlib.new(HASHES[asked["algorithm"].upper()], ":".join(parts).encode()).hexdigest()

        asked, login, self._count = self._asked, self._login, self._count + 1
        said: dict[str, str] = {name: asked[name] for name in ("realm", "nonce", "opaque") if name in asked}
        bare, proof = {"algorithm": asked["algorithm"]}, list[str]()
        if "auth" in re.split(r"[,\s]+", asked.get("qop", "")):
            bare |= {"qop": "auth", "nc": f"{self._count:08x}"}
            said["cnonce"] = secrets.token_hex(8)
            proof = [bare["nc"], said["cnonce"], "auth"]
        secret = digest(login.user, said.get("realm", ""), login.password)
        response = digest(secret, said.get("nonce", ""), *proof, digest(method, uri))
        said = {"username": login.user, **said, "uri": uri, "response": response}
        return "Digest " + ", ".join([*(f'{k}="{x}"' for k, x in said.items()), *(f"{k}={x}" for k, x in bare.items())])


class _Relay:
    """Serves one connection, and only to whoever knows `key`: other users of this machine can reach the port too."""

    def __init__(self, login: Login, options: TlsOptions) -> None:
        self._login, self._options, self._parts = login, options, urlsplit(login.address)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._near = f"rtsp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._far = f"{self._parts.scheme.partition('+')[0]}://{self._parts.netloc}"
        self._path = login.address.partition(self._parts.netloc)[2]
        self._writers: list[asyncio.StreamWriter] = []
        self.url, self.key = self._near + self._path, f"passerby/{secrets.token_hex(16)}"

    async def connect(self) -> None:
        """A nonce may hold for one connection only, so it is asked for on the one that will be used."""
        parts = self._parts
        tls = self._options.for_python() if parts.scheme == "rtsps" else None
        self._camera = await asyncio.open_connection(parts.hostname, parts.port or PORTS[parts.scheme], ssl=tls)
        self._writers.append(self._camera[1])
        self._camera[1].write(f"DESCRIBE {self._far}{self._path} RTSP/1.0\r\nCSeq: 0\r\n\r\n".encode())
        self._digest = _Digest(self._login, (await _message(self._camera[0]))[0])

    async def serve(self) -> None:
        self._listener.setblocking(False)
        tasks = []
        with suppress(OSError):
            player, _ = await asyncio.wait_for(asyncio.get_running_loop().sock_accept(self._listener), READ_TIMEOUT_S)
            self._listener.close()
            reader, writer = await asyncio.open_connection(sock=player)
            self._writers.append(writer)
            tasks = [asyncio.create_task(self._sign(reader)), asyncio.create_task(self._pass_on(writer))]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await self.close()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def close(self) -> None:
        self._listener.close()
        for writer in self._writers:
            writer.transport.abort()

    async def _sign(self, player: asyncio.StreamReader) -> None:
        while True:
            head, body = await _message(player)
            if head and self.key not in head:
                return
            if head:
                head = head.replace(self._near, self._far).replace(self.key, "passerby")
                method, uri, _ = head.split(" ", 2)
                head = f"{head[:-2]}Authorization: {self._digest.sign(method, uri)}\r\n\r\n"
            self._camera[1].write(head.encode() + body)

    async def _pass_on(self, player: asyncio.StreamWriter) -> None:
        while data := await self._camera[0].read(2**16):
            player.write(data)
            await player.drain()


async def _message(reader: asyncio.StreamReader) -> tuple[str, bytes]:
    """Its head and its body. An interleaved packet has no head."""
    start = await reader.readexactly(4)
    if start[:1] == b"$":
        return "", start + await reader.readexactly(int.from_bytes(start[2:]))
    head = (start + await reader.readuntil(b"\r\n\r\n")).decode(errors="replace")
    length = re.search(r"(?im)^Content-Length:\s*(\d{1,6})", head)
    return head, await reader.readexactly(int(length[1]) if length else 0)

"""Asks a camera for its RTSP stream: `onvif://user:password@host:port`, with `/PROFILE` to choose one."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from passerby.core.sdk import Feed, Login, Packet, PasswordError, SourceError

from .network import StreamOptions, read_stream

TIMEOUT_S = 8
ENOUGH_PIXELS = 1920 * 1088
"""A larger picture costs more to decode and shows the encoder little more."""


class Onvif:
    def __init__(self, options: StreamOptions) -> None:
        self._options = options

    def find(self, location: str) -> list[str]:
        if not location.lower().startswith("onvif://"):
            return []
        Login.readings(location)  # raises if it is malformed
        return [location]

    def open(self, location: str) -> Feed:
        """The feed's location is the stream's. It is asked for at each connection, since it may expire."""
        for login in Login.readings(location):
            if uri := asyncio.run(_stream_uri(login)):
                return Feed(_at_camera(uri, login).url, "live")
        raise PasswordError("The camera refused the user or password. Many cameras keep separate users for ONVIF.")

    def read(self, feed: Feed) -> Iterator[Packet]:
        return read_stream(Login.readings(feed.location)[:1], self._options)


async def _stream_uri(login: Login) -> str | None:
    """None if the camera refuses the login."""
    # Importing `onvif` would otherwise give the root logger a handler, and turn every library's notes on.
    logging.basicConfig(format="%(message)s")
    from aiohttp import ClientResponse, ClientSession, DigestAuthMiddleware
    from onvif import ONVIFCamera
    from zeep.exceptions import Fault

    class Camera(ONVIFCamera):  # type: ignore[misc]
        """The library signs requests as WS-Security says. Many cameras accept only HTTP digest logins."""

        async def create_onvif_service(self, name: str) -> Any:
            service = await super().create_onvif_service(name)
            service.transport.session = session
            return service

    statuses: list[int] = []

    async def note(reply: ClientResponse) -> None:
        """A refusal that comes as a web page reaches us as a fault with no status."""
        statuses.append(reply.status)

    parts = urlsplit(login.address)
    # A camera with a wrong clock rejects a login that is stamped with the right time. One behind a router names an
    # address that cannot be reached.
    camera = Camera(
        parts.hostname, parts.port or 80, login.user, login.password, no_cache=True, adjust_time=True, nat_override=True
    )
    try:
        digest = DigestAuthMiddleware(login.user, login.password)
        async with asyncio.timeout(TIMEOUT_S), ClientSession(middlewares=[digest], raise_for_status=note) as session:
            await camera.update_xaddrs()
            media = await camera.create_media_service()
            profile = _choose(await media.GetProfiles(), unquote(parts.path.strip("/")))
            setup = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}
            return str((await media.GetStreamUri({"StreamSetup": setup, "ProfileToken": profile.token})).Uri)
    except SourceError:
        raise
    except Exception as error:
        said = " ".join(map(str, [error, *((error.subcodes or []) if isinstance(error, Fault) else [])]))
        if "auth" in said.lower() or statuses[-1:] == [401]:
            return None
        cause = str(error)[:200] or "no answer"
        raise SourceError(f"The camera cannot be asked through ONVIF ({cause}). Is that turned on?") from None
    finally:
        await camera.close()


def _choose(profiles: list[Any], wanted: str) -> Any:
    def pixels(profile: Any) -> int:
        size = profile.VideoEncoderConfiguration.Resolution
        return int(size.Width * size.Height)

    videos = sorted((profile for profile in profiles if profile.VideoEncoderConfiguration), key=pixels)
    named = [profile for profile in videos if wanted in ("", "onvif/device_service", profile.Name, profile.token)]
    if not named:
        names = ", ".join(str(profile.Name) for profile in videos) or "none"
        raise SourceError(f"The camera has no such video profile. It has: {names}.")
    # A stream far below that is too small to describe anyone from, so then the largest is taken.
    fitting = [profile for profile in named if ENOUGH_PIXELS / 3 <= pixels(profile) <= ENOUGH_PIXELS]
    return (fitting or named)[-1]


def _at_camera(uri: str, login: Login) -> Login:
    """The password goes only to the host that the user named, whichever host the camera names."""
    stream, host = urlsplit(uri.strip()), urlsplit(login.address).hostname or ""
    if stream.scheme not in ("rtsp", "rtsps"):
        raise SourceError("The camera offers no RTSP stream through ONVIF.")
    place = (f"[{host}]" if ":" in host else host) + (f":{stream.port}" if stream.port else "")
    return replace(login, address=stream._replace(netloc=place).geturl().replace("@", "%40"))

"""Frigate's HTTP API, for one of its cameras."""

import json
import ssl
import threading
import time
from collections.abc import Iterator
from email.message import Message
from http.client import HTTPException
from http.cookies import SimpleCookie
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from passerby.core.sdk import Image, Login, PasswordError, SourceError

T = TypeVar("T")

TIMEOUT_S = 5
PAGE = 100
RATE_LIMIT_WAIT_S = 2
PROBE_PX = 180
MOST_BYTES = 64 * 2**20
SCHEMES = {"frigate": ("http", 5000), "frigates": ("https", 8971)}


class Details(BaseModel):
    box: tuple[float, float, float, float] | None = None
    """Left, top, width and height of the snapshot's box, as fractions of the picture."""
    snapshot_frame_time: float | None = None


class PastEvent(BaseModel):
    """Only these fields are taken in. Among the others is `sub_label`, which can hold a person's name."""

    id: str
    start_time: float
    end_time: float | None = None
    has_clip: bool = True
    data: Details = Details()


class Detect(BaseModel):
    enabled: bool
    width: int
    height: int
    fps: float = 5
    max_disappeared: int = 25
    """For how many frames Frigate holds on to someone whom it no longer finds."""


class Objects(BaseModel):
    track: list[str]


class CameraConfig(BaseModel):
    enabled: bool = True
    detect: Detect
    objects: Objects


class FrigateConfig(BaseModel):
    cameras: dict[str, CameraConfig]


class KeptLogins(dict[tuple[str, str, str], str]):
    """By address, user and password. Frigate's rate limit counts the logins that succeed too."""

    def __init__(self) -> None:
        self.lock = threading.Lock()


class Api:
    """The URL is `frigate://host/CAMERA` for what is live, and goes on with `/events` or `/events/ID` for the past."""

    def __init__(self, url: str, verify_tls: bool, tokens: KeptLogins) -> None:
        self._logins = Login.readings(url)
        parts = urlsplit(self._logins[0].address)
        self.camera, *self.rest = map(unquote, parts.path.strip("/").split("/"))
        if not self.camera or self.rest[:1] not in ([], ["events"]) or self.rest[2:]:
            raise SourceError("Write Frigate's URL like frigate://host:5000/CAMERA, with /events for the past.")
        self.query = dict(parse_qsl(parts.query.replace("+", "%2B")))
        scheme, port = SCHEMES[parts.scheme]
        self._root = f"{scheme}://{parts.netloc}{'' if parts.port else f':{port}'}/api"
        self._verify_tls = verify_tls
        self._tokens, self._account = tokens, (self._root, self._logins[0].user, self._logins[0].password)
        # Each worker of an import signs in once, and may have to wait its turn. A camera is tried again anyway.
        self._patience_s = 70 if self.rest[1:] else RATE_LIMIT_WAIT_S

    def clip_url(self, event: str) -> str:
        return f"{self._root}/events/{quote(event, safe='')}/clip.mp4"

    def events(self, after_s: float | None, before_s: float | None) -> Iterator[PastEvent]:
        """Those of people, newest first."""
        seen: set[str] = set()
        while True:
            query = {"cameras": self.camera, "labels": "person", "limit": PAGE, "after": after_s, "before": before_s}
            body = self._get(f"/events?{urlencode({name: value for name, value in query.items() if value})}")
            page = [event for event in _parse(list[PastEvent], body) if event.id not in seen]
            if not page:
                return
            yield from page
            seen.update(event.id for event in page)
            # People who came together share a start, which a page may end in the middle of.
            before_s = page[-1].start_time + 1e-3

    def event(self, event: str) -> PastEvent:
        return _parse(PastEvent, self._get(f"/events/{quote(event, safe='')}"))

    def kept_snapshot(self, event: str) -> Image | None:
        """The whole picture in which an ended event's snapshot box lies, with nothing drawn on it."""
        path = f"/events/{quote(event, safe='')}/snapshot-clean"
        return _decode(self._get(f"{path}.webp") or self._get(f"{path}.png"))  # PNG before Frigate 0.17

    def snapshot(self, event: str, frame_time: float | None, size_hw: tuple[int, ...] | None = None) -> Image | None:
        """The same from an event's first moment, with snapshots turned off too. None if it may be another picture."""
        # Frigate would otherwise scale it to its `snapshots.height`, and boxes are in pixels.
        height = f"&height={size_hw[0]}" if size_hw else ""
        reply = self._get(f"/events/{quote(event, safe='')}/snapshot.jpg?bbox=0&timestamp=0&crop=0&quality=95{height}")
        image = _decode(reply)
        if reply and (shown := reply[1].get("X-Frame-Time")):
            return image if frame_time and abs(float(shown) - frame_time) < 1e-3 else None
        # Before 0.18 there is no such header, and an ended event's picture comes as it was saved, perhaps cropped.
        return image if image is not None and image.shape[:2] == size_hw else None

    def recorded(self, frame_time: float) -> Image | None:
        return _decode(self._get(f"/{quote(self.camera)}/recordings/{frame_time}/snapshot.jpg"))

    def config(self) -> CameraConfig:
        """As it stands now, with what was switched since Frigate started."""
        cameras = _parse(FrigateConfig, self._get("/config")).cameras
        if self.camera not in cameras:
            raise SourceError(f"Frigate has no camera named {self.camera!r}. It has: {', '.join(cameras) or 'none'}.")
        return cameras[self.camera]

    def latest(self) -> Image | None:
        return _decode(self._get(f"/{quote(self.camera)}/latest.jpg"))

    def probe(self) -> bytes | None:
        """A small copy of the newest frame, with its time drawn on it. None if Frigate says that it has none."""
        reply = self._get(f"/{quote(self.camera)}/latest.jpg?timestamp=1&height={PROBE_PX}")
        return reply[0] if reply and not reply[1].get("X-Frigate-Offline") else None

    def _get(self, path: str) -> tuple[bytes, Message] | None:
        """None if Frigate does not have it."""
        token = self._tokens.get(self._account)
        status, body, headers = self._ask(path, token)
        if status == 401:
            with self._tokens.lock:
                if self._tokens.get(self._account) == token:
                    self._tokens[self._account] = self._sign_in()
            status, body, headers = self._ask(path, self._tokens[self._account])
        if status in (400, 404):
            return None
        if status != 200:
            raise SourceError(f"Frigate answered with the HTTP status {status}. Check its log and the user's role.")
        return body, headers

    def _sign_in(self) -> str:
        deadline_s = time.monotonic() + self._patience_s
        for login in self._logins:
            while (reply := self._ask("/login", None, {"user": login.user, "password": login.password}))[0] == 429:
                if time.monotonic() > deadline_s:
                    raise PasswordError(
                        "Frigate allows no more logins for now (429). Wait, or raise its auth.failed_login_rate_limit."
                    )
                time.sleep(RATE_LIMIT_WAIT_S)
            status, _, headers = reply
            if status == 200 and (cookies := SimpleCookie(headers.get("Set-Cookie", ""))):
                return next(iter(cookies.values())).value
            if status not in (400, 401, 403):
                raise SourceError(f"Frigate answered the login with the HTTP status {status}. Check its log.")
        raise PasswordError("Frigate refused the user or password. Check them in the URL.")

    def _ask(self, path: str, token: str | None, body: dict[str, str] | None = None) -> tuple[int, bytes, Message]:
        data = json.dumps(body).encode() if body else None
        request = Request(self._root + path, data, {"Content-Type": "application/json"})
        if token:
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        context = None if self._verify_tls else ssl._create_unverified_context()
        try:
            with build_opener(ProxyHandler({}), HTTPSHandler(context=context)).open(
                request, timeout=TIMEOUT_S
            ) as reply:
                return reply.status, reply.read(MOST_BYTES), reply.headers
        except HTTPError as error:
            with error:
                return error.code, b"", error.headers
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise SourceError(f"Frigate cannot be reached: {cause}. Check its address and port.") from None


def _parse(kind: type[T], reply: tuple[bytes, Message] | None) -> T:
    try:
        return TypeAdapter(kind).validate_json(reply[0] if reply else b"")
    except ValidationError:
        raise SourceError("The answer is not that of Frigate's API. Check the address and port.") from None


def _decode(reply: tuple[bytes, Message] | None) -> Image | None:
    import cv2

    return cv2.imdecode(np.frombuffer(reply[0], np.uint8), cv2.IMREAD_COLOR) if reply and reply[0] else None

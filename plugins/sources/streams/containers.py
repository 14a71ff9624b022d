"""Reads the video that FFmpeg finds in a live stream."""

import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING

from passerby.core.sdk import Packet, PasswordError, SourceError, Waiting, open_container

from .clock import stamped
from .options import CLOSED, NO_PATH, NO_STREAM, OPEN_TIMEOUT_S, READ_TIMEOUT_S, REFUSED, SILENT, unreadable

if TYPE_CHECKING:
    from av.container import InputContainer

QUICK_START = {"fpsprobesize": "0", "analyzeduration": "1000000"}
WAITING_EVERY_S = 4


@contextmanager
def in_plain_words(address: str) -> Iterator[None]:
    """PyAV's errors hold the password."""
    import av

    try:
        yield
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        raise PasswordError(REFUSED) from None
    except (av.ExitError, av.TimeoutError):
        raise SourceError(SILENT) from None
    except av.HTTPNotFoundError:
        raise SourceError(NO_PATH) from None
    except (av.InvalidDataError, av.ArgumentError):
        raise SourceError(NO_STREAM) from None
    except av.FFmpegError as error:
        raise unreadable(error.strerror, address) from None


def connect(url: str, settings: dict[str, str]) -> Generator[Waiting, None, "InputContainer"]:
    """On a thread of its own, so that a slow camera is not taken for a source that hangs."""
    opened, deadline_s = Future["InputContainer"](), time.monotonic() + OPEN_TIMEOUT_S

    def open_it() -> None:
        try:
            opened.set_result(open_container(url, settings | QUICK_START, (OPEN_TIMEOUT_S, READ_TIMEOUT_S)))
        except Exception as error:
            # FFmpeg reports an answer that was cut off by the timeout as one that it cannot understand.
            opened.set_exception(SourceError(SILENT) if time.monotonic() >= deadline_s else error)

    threading.Thread(target=open_it, daemon=True).start()
    while not wait([opened], WAITING_EVERY_S).done:
        yield Waiting(time.time_ns() // 1000, "The camera has not answered yet")
    return opened.result()


def video_of(container: "InputContainer") -> Iterator[Packet]:
    """It closes the container, and always ends by raising."""
    with container:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise SourceError("The stream holds no video in a known codec. Set the camera to H.264.")
        yield from stamped(packet for packet in container.demux(container.streams.video[0]) if packet.size)
    # A killed camera ends the packets without an error.
    raise SourceError(CLOSED)

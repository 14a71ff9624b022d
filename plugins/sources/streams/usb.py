"""A camera that is plugged into this machine, by its Video4Linux device: `usb:///dev/video0`."""

import errno
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from pydantic import BaseModel, Field

from passerby.core.sdk import Feed, Packet, SourceError

from .jpegs import JpegPackets

if TYPE_CHECKING:
    from av.container import InputContainer

SCHEME = "usb://"
FRAME_EVERY_S = 0.12
"""The camera's other frames are left out. Each is a whole JPEG, and they would only swell the clips."""
NO_CAMERA = "It is not a camera that gives pictures. A webcam has several devices, so try its first."
CAUSES = {
    errno.ENOENT: "There is no such device. `ls /dev/v4l/by-id` lists the cameras.",
    errno.EACCES: "The device may not be opened. Add passerby's user to the group `video`.",
    errno.EBUSY: "Another program is using the camera.",
    errno.ENOTTY: NO_CAMERA,
    errno.EINVAL: NO_CAMERA,
    errno.ENODEV: "The camera was unplugged, or this device of it gives no pictures.",
}


class UsbOptions(BaseModel):
    size: Annotated[str, Field(pattern=r"^\d{2,4}x\d{2,4}$")] = "1280x720"
    """A camera that lacks it takes the nearest that it has."""


class Usb:
    def __init__(self, options: UsbOptions) -> None:
        self._options = options

    def find(self, location: str) -> list[str]:
        if not location.lower().startswith(SCHEME):
            return []
        if not location[len(SCHEME) :].startswith("/dev/"):
            raise SourceError("Write a USB camera's URL like usb:///dev/video0.")
        return [location]

    def open(self, location: str) -> Feed:
        return Feed(location, "live")

    def read(self, feed: Feed) -> Iterator[Packet]:
        import av

        try:
            with self._open(Path(feed.location[len(SCHEME) :])) as container:
                yield from pictures_of(container)
        except av.FFmpegError as error:
            raise SourceError(CAUSES.get(error.errno or 0, f"The camera cannot be read: {error.strerror}.")) from None
        raise SourceError(CAUSES[errno.ENODEV])

    def _open(self, device: Path) -> "InputContainer":
        import av

        if not any("v4l2" in name for name in av.formats_available):
            raise SourceError("This build of PyAV cannot open USB cameras. That needs Linux, and its wheel from PyPI.")
        # Given as `options`, the size would reach the decoder too, though the camera may have chosen another.
        settings = {"video_size": self._options.size}
        try:
            # Uncompressed, a large picture fills the USB port at a few frames a second.
            return av.open(str(device), format="v4l2", container_options=settings | {"input_format": "mjpeg"})
        except av.ArgumentError:
            return av.open(str(device), format="v4l2", container_options=settings)


def pictures_of(container: "InputContainer") -> Iterator[Packet]:
    import av
    import cv2

    packets, stream, due_s = JpegPackets(), container.streams.video[0], 0.0
    is_jpeg = stream.codec_context.name == "mjpeg"
    # The device's packets are the driver's own memory. One that outlived the container would crash the process.
    with closing(cast("Generator[av.Packet[av.VideoStream]]", container.demux(stream))) as demuxed:
        for data in filter(None, map(bytes, demuxed)):
            frames = [] if is_jpeg else stream.codec_context.decode(av.Packet(data))
            if (is_jpeg or frames) and time.monotonic() >= due_s:
                due_s = time.monotonic() + FRAME_EVERY_S
                yield packets.of(
                    data if is_jpeg else cv2.imencode(".jpg", frames[-1].to_ndarray(format="bgr24"))[1].tobytes()
                )

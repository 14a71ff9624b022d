"""Photos, as files or folders of them."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.sdk import Feed, Image, Picture, SourceError, files_at

from . import exif
from .clocks import plausible, settle

if TYPE_CHECKING:
    import PIL.Image

# Only these decoders run, whatever a file claims to be: others that Pillow knows start outside programs.
FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "BMP": (".bmp",),
}
SUFFIXES = frozenset(suffix for suffixes in FORMATS.values() for suffix in suffixes)

Content: TypeAlias = io.BufferedReader | io.BytesIO


class Photos:
    def __init__(self, timezone: ZoneInfo) -> None:
        self._timezone = timezone

    def find(self, location: str) -> Iterator[str]:
        return files_at(location, SUFFIXES)

    def open(self, location: str) -> Feed:
        with _file(location) as file:
            return inspect(location, file, os.fstat(file.fileno()).st_mtime, self._timezone)

    def read(self, feed: Feed) -> Iterator[Picture]:
        with _file(feed.location) as file:
            picture = decode(feed.location, file)
        yield picture


def inspect(location: str, file: Content, modified_s: float, timezone: ZoneInfo) -> Feed:
    """What can be known of a photo without decoding it."""
    with _opened(location, file) as photo:
        taken, (latitude, longitude) = exif.taken(photo), exif.place(photo) or (None, None)
    start_s, is_guess = plausible(modified_s), True
    if taken:
        start_s, is_ambiguous = settle(taken[0], timezone, modified_s)
        is_guess = is_ambiguous or taken[1]
    file.seek(0)
    fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
    start_us = round(start_s * 1e6)
    return Feed(
        location, "photo", fingerprint, start_us, is_guess, detector="detr", latitude=latitude, longitude=longitude
    )


def decode(location: str, file: Content) -> Picture:
    with _opened(location, file) as photo:
        return Picture(0, _pixels(photo))


def _file(location: str) -> Content:
    try:
        return Path(location).open("rb")
    except OSError as error:
        raise SourceError(f"{location}: {error.strerror}. Check the path and its permissions.") from None


@contextmanager
def _opened(name: str, file: Content) -> Iterator["PIL.Image.Image"]:
    import PIL.Image
    import pillow_heif

    pillow_heif.register_heif_opener()
    try:
        if not file.read(1):
            raise SourceError(f"{name}: the file is empty. Copy or export it again.")
        # Pillow warns of odd EXIF and of the size of a 100-megapixel phone's photos, and reads both.
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(file, formats=list(FORMATS)) as photo:
            yield photo
    except PIL.Image.DecompressionBombError:
        limit = 2 * (PIL.Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise SourceError(f"{name}: the picture claims more than {limit} megapixels. Save a smaller copy.") from None
    except PIL.UnidentifiedImageError:
        raise SourceError(f"{name}: this is not a picture in a known format ({', '.join(FORMATS)}).") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise SourceError(f"{name}: the picture is damaged ({str(error).strip()}). Copy or export it again.") from None


def _pixels(photo: "PIL.Image.Image") -> Image:
    import cv2
    import PIL.Image
    import PIL.ImageOps

    PIL.ImageOps.exif_transpose(photo, in_place=True)
    if photo.mode.startswith("I;16"):
        # Pillow would clip 16-bit grey to white.
        photo = PIL.Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    elif photo.has_transparency_data:
        photo = PIL.Image.alpha_composite(PIL.Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return cv2.cvtColor(np.asarray(photo if photo.mode == "RGB" else photo.convert("RGB")), cv2.COLOR_RGB2BGR)

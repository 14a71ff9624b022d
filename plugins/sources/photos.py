"""Photos, as files or folders of them."""

import hashlib
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.sdk import Feed, Image, Picture, Provider, Source, SourceError, hookimpl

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


@hookimpl
def register_sources() -> list[Provider[Source]]:
    return [Provider("photos", Photos)]


class Photos:
    def __init__(self, timezone: ZoneInfo) -> None:
        self._timezone = timezone

    def find(self, location: str) -> Iterator[str]:
        root = Path(location).resolve()
        if root.is_file() and root.suffix.lower() in SUFFIXES:
            yield str(root)
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
                if path.suffix.lower() in SUFFIXES and path.is_file():
                    yield str(path)

    def open(self, location: str) -> Feed:
        path = Path(location)
        with _opened(path) as photo, path.open("rb") as file:
            taken, is_guess = self._exif_time(photo) or (path.stat().st_mtime, True)
            fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
        return Feed(location, "photo", fingerprint, start_us=round(taken * 1e6), start_is_guess=is_guess)

    def read(self, feed: Feed) -> Iterator[Picture]:
        with _opened(Path(feed.location)) as photo:
            image = _pixels(photo)
        yield Picture(0, image)

    def _exif_time(self, photo: "PIL.Image.Image") -> tuple[float, bool] | None:
        """Seconds since 1970, and whether that is only when the picture was last edited."""
        from PIL.ExifTags import IFD, Base

        exif = photo.getexif()
        tags = {**exif, **exif.get_ifd(IFD.Exif)}
        for time_tags in (
            (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
            (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
            (Base.DateTime, Base.SubsecTime, Base.OffsetTime),
        ):
            clock, fraction, offset = (str(tags.get(tag, "")).strip("\0 ") for tag in time_tags)
            # Cameras write blanks or zeros for what they do not know.
            with suppress(ValueError, OverflowError):
                taken = datetime.strptime(clock, "%Y:%m:%d %H:%M:%S").replace(tzinfo=self._timezone)
                with suppress(ValueError):
                    taken = taken.replace(tzinfo=datetime.strptime(offset, "%z").tzinfo)
                fraction_s = float(f"0.{fraction}") if fraction.isdecimal() else 0.0
                return taken.timestamp() + fraction_s, Base.DateTime in time_tags
        return None


@contextmanager
def _opened(path: Path) -> Iterator["PIL.Image.Image"]:
    import PIL.Image
    import pillow_heif

    pillow_heif.register_heif_opener()
    try:
        if path.stat().st_size == 0:
            raise SourceError(f"{path}: the file is empty. Copy or export it again.")
        # Pillow warns of odd EXIF and of the size of a 100-megapixel phone's photos, and reads both.
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path, formats=list(FORMATS)) as photo:
            yield photo
    except PIL.Image.DecompressionBombError:
        limit = 2 * (PIL.Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise SourceError(f"{path}: the picture claims more than {limit} megapixels. Save a smaller copy.") from None
    except PIL.UnidentifiedImageError:
        raise SourceError(f"{path}: this is not a picture in a known format ({', '.join(FORMATS)}).") from None
    except (FileNotFoundError, PermissionError) as error:
        raise SourceError(f"{path}: {error.strerror}. Check the path and its permissions.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise SourceError(f"{path}: the picture is damaged ({str(error).strip()}). Copy or export it again.") from None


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

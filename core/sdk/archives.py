"""Reads a zip like a folder: `export.zip/gate/a.mp4` is a file. Each function takes an ordinary path too."""

import errno
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO
from zoneinfo import ZoneInfo

from passerby.core.errors import SourceError

MOST_FILES = 200_000
LARGEST_FILE_BYTES = 4 * 2**30
MOST_GROWTH = 20
"""Footage hardly packs at all, so a zip that unpacks to this many times its size, and over 1 GiB, holds none."""
IN_MEMORY_BYTES = 64 * 2**20
_HEADER = struct.Struct("<26x2H")
"""What stands before a member's content ends in the lengths of two more fields."""


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def on_disk(path: Path) -> Path:
    """The zip that holds the path, or else the path itself."""
    return next(filter(is_zip, path.parents), path) if ".zip/" in str(path).lower() else path


def members(archive: Path) -> Mapping[Path, zipfile.ZipInfo]:
    stat = archive.stat()
    return _members(archive, stat.st_size, stat.st_ctime_ns)


def exists(path: Path) -> bool:
    try:
        size_of(path)
    except OSError:
        return False
    return True


def size_of(path: Path) -> int:
    member = _member(path)
    return member.file_size if member else path.stat().st_size


def modified_s(path: Path, zone: ZoneInfo) -> float:
    """A zip keeps the time of day without its zone."""
    if not (member := _member(path)):
        return path.stat().st_mtime
    year, month, day, hour, minute, second = member.date_time
    since = timedelta(days=day - 1, hours=hour, minutes=minute, seconds=second)
    return (datetime(year, min(max(month, 1), 12), 1, tzinfo=zone) + since).timestamp()


@contextmanager
def open_file(path: Path) -> Iterator[IO[bytes]]:
    """For reading from start to end. In a zip, a seek would unpack all that comes before."""
    member = _member(path)
    with on_disk(path).open("rb") as file:
        if member is None:
            yield file
            return
        if member.flag_bits & 1:
            raise SourceError(f"{path}: the zip is encrypted. Unpack it, and index the folder.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SourceError(f"{path}: the zip is not packed with Deflate. Unpack it, and index the folder.")
        if member.file_size > LARGEST_FILE_BYTES:
            raise SourceError(f"{path}: a file in a zip may hold {LARGEST_FILE_BYTES >> 30} GiB. Unpack the zip.")
        try:
            # `ZipFile.open` would need the whole directory read again for each member.
            file.seek(member.header_offset)
            file.seek(sum(_HEADER.unpack(file.read(_HEADER.size))), 1)
            with zipfile.ZipExtFile(file, "r", member) as content:
                yield content  # type: ignore[misc]
        except (zipfile.BadZipFile, zlib.error, struct.error, EOFError):
            raise SourceError(f"{path}: the zip is damaged. Copy or export it again.") from None


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """A zip's member is unpacked to a file without a name, which cannot be left behind."""
    with open_file(path) as file:
        if not isinstance(file, zipfile.ZipExtFile):
            yield file
            return
        with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy


def read_bytes(path: Path) -> bytes:
    with open_file(path) as file:
        return file.read()


def _member(path: Path) -> zipfile.ZipInfo | None:
    if (archive := on_disk(path)) is path:
        return None
    try:
        return members(archive)[path]
    except (KeyError, SourceError):
        raise FileNotFoundError(errno.ENOENT, "The zip holds no such file", str(path)) from None


@lru_cache(8)
def _members(archive: Path, size_bytes: int, _changed_ns: int) -> dict[Path, zipfile.ZipInfo]:
    try:
        with zipfile.ZipFile(archive) as opened:
            listed = [member for member in opened.infolist() if not member.filename.endswith(("/", "\\"))]
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise SourceError(f"{archive}: the zip is damaged or unfinished ({error}). Copy or export it again.") from None
    if len(listed) > MOST_FILES:
        raise SourceError(f"{archive}: a zip may hold {MOST_FILES:,} files. Unpack it, and index the folder.")
    if sum(member.file_size for member in listed) > max(MOST_GROWTH * size_bytes, 2**30):
        raise SourceError(f"{archive}: it unpacks to over {MOST_GROWTH} times its size. Unpack what you need of it.")
    found: dict[Path, zipfile.ZipInfo] = {}
    for number, member in enumerate(listed, 1):
        parts = [part for part in PurePosixPath(member.filename.replace("\\", "/")).parts if part.strip("./")]
        path = archive.joinpath(*parts or ["file"])
        found[path.with_name(f"{path.stem} ({number}){path.suffix}") if path in found else path] = member
    return dict(sorted(found.items()))

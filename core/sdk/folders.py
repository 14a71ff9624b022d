"""Finds the files of one kind in a folder, and tells whether one has changed."""

import hashlib
import os
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from passerby.core.errors import SourceError

# What systems keep on a disk for themselves. Synology's @eaDir holds thumbnails of every photo.
SYSTEM_FOLDERS = frozenset({"$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir", "#recycle"})
FOLDERS_NAMED = 10
CHUNK_BYTES = 2**18


def stamp_of(path: Path) -> str:
    """Changes whenever the file is written or replaced. Unlike its modification time, it cannot be set back."""
    stat = path.stat()
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_ctime_ns}"


def fingerprint_of(path: Path, stamp: str) -> str:
    """The SHA-256 of as much as the file held when it had this stamp, since a recorder may still be writing it."""
    return next(_digests(path, [_size_bytes(stamp)]))


def first_part(path: Path, stamps: Mapping[str, str]) -> str | None:
    """Of fingerprints that were taken with these stamps, that of the longest with which the file still begins."""
    known = sorted(stamps, key=lambda fingerprint: _size_bytes(stamps[fingerprint]))
    found = _digests(path, [_size_bytes(stamps[fingerprint]) for fingerprint in known])
    return next(reversed([old for old, new in zip(known, found, strict=True) if old == new]), None)


def _size_bytes(stamp: str) -> int:
    return int(stamp.split(":")[1])


def _digests(path: Path, ascending_bytes: list[int]) -> Iterator[str]:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for size_bytes in ascending_bytes:
            while chunk := file.read(min(CHUNK_BYTES, size_bytes - file.tell())):
                digest.update(chunk)
            yield digest.hexdigest()


def files_at(location: str, suffixes: Container[str]) -> Iterator[str]:
    """The files at or under a path that have one of these lower-case suffixes, in name order, less hidden ones.

    After the last, it raises `SourceError` if any folder could not be read.
    """
    root = Path(location).resolve()
    if not root.is_dir():
        if root.is_file() and root.suffix.lower() in suffixes:
            yield str(root)
        return
    errors: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=errors.append):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in SYSTEM_FOLDERS)
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            try:
                if path.suffix.lower() in suffixes and path.is_file():
                    yield str(path)
            except OSError as error:
                errors.append(error)
    if errors:
        named = ", ".join(f"{error.filename} ({error.strerror})" for error in errors[:FOLDERS_NAMED])
        more = f" and {len(errors) - FOLDERS_NAMED} more" if errors[FOLDERS_NAMED:] else ""
        raise SourceError(f"{named}{more} could not be read. Check the permissions and the disk.")


def content_of(fingerprint: str | None) -> str | None:
    """A copy that is indexed apart from its original has a line more."""
    return fingerprint and fingerprint.partition("\n")[0]

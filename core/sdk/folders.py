"""Finds the files of one kind in a folder, and tells whether one has changed."""

import hashlib
import os
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from passerby.core.errors import SourceError
from passerby.core.sdk import archives

# What systems keep on a disk for themselves. Synology's @eaDir holds thumbnails of every photo.
SYSTEM_FOLDERS = {"$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir", "#recycle", "__MACOSX"}
FOLDERS_NAMED = 10
CHUNK_BYTES = 2**18


def stamp_of(path: Path) -> str:
    """Changes whenever the file is written or replaced. Unlike its modification time, it cannot be set back."""
    stat = archives.on_disk(path).stat()
    return f"{stat.st_ino}:{archives.size_of(path)}:{stat.st_ctime_ns}"


def fingerprint_of(path: Path, stamp: str) -> str:
    """The SHA-256 of as much as the file held when it had this stamp, since a recorder may still be writing it."""
    return next(_digests(path, [size_in(stamp)]))


def first_part(path: Path, stamps: Mapping[str, str]) -> str | None:
    """Of fingerprints that were taken with these stamps, that of the longest with which the file still begins."""
    known = sorted(stamps, key=lambda fingerprint: size_in(stamps[fingerprint]))
    found = _digests(path, [size_in(stamps[fingerprint]) for fingerprint in known])
    return next(reversed([old for old, new in zip(known, found, strict=True) if content_of(old) == new]), None)


def size_in(stamp: str) -> int:
    return int(stamp.split(":")[1])


def _digests(path: Path, ascending_bytes: list[int]) -> Iterator[str]:
    digest = hashlib.sha256()
    with archives.open_file(path) as file:
        for size_bytes in ascending_bytes:
            while chunk := file.read(min(CHUNK_BYTES, size_bytes - file.tell())):
                digest.update(chunk)
            yield digest.hexdigest()


def files_at(location: str, suffixes: Container[str]) -> Iterator[str]:
    """The files at or under a path that have one of these lower-case suffixes, in name order, less hidden ones.

    After the last, it raises `SourceError` if any folder could not be read.
    """
    return (str(path) for path in _on_disk(Path(location).resolve(), Counter()) if path.suffix.lower() in suffixes)


def walk(location: str, passed_over: Counter[str] | None = None) -> Iterator[Path]:
    """As `files_at`, but all of them, and a zip's members in its place. It counts what it leaves out, by kind."""
    root, passed_over, problems = Path(location).resolve(), Counter() if passed_over is None else passed_over, []
    if archives.on_disk(root) != root and archives.exists(root):
        yield root
        return
    try:
        for path in _on_disk(archives.on_disk(root), passed_over):
            try:
                yield from _in_zip(path, max(path, root), passed_over) if archives.is_zip(path) else [path]
            except (SourceError, OSError) as error:
                problems.append(str(error))
    except SourceError as error:
        problems.append(str(error))
    if problems:
        more = f" There are {len(problems) - FOLDERS_NAMED} more like these." if problems[FOLDERS_NAMED:] else ""
        raise SourceError(" ".join(problems[:FOLDERS_NAMED]) + more)


def _in_zip(archive: Path, folder: Path, passed_over: Counter[str]) -> Iterator[Path]:
    for path in archives.members(archive):
        if path.is_relative_to(folder):
            names = path.relative_to(folder).parts
            if any(name.startswith(".") or name in SYSTEM_FOLDERS for name in names):
                passed_over["hidden file"] += 1
            elif path.suffix.lower() == ".zip":
                passed_over["zip inside a zip"] += 1
            else:
                yield path


def _on_disk(root: Path, passed_over: Counter[str]) -> Iterator[Path]:
    if not root.is_dir():
        if root.is_file():
            yield root
        return
    errors: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=errors.append):
        entered = sorted(name for name in subfolders if not name.startswith(".") and name not in SYSTEM_FOLDERS)
        passed_over["hidden or system folder"] += len(subfolders) - len(entered)
        subfolders[:] = entered
        for path in (Path(folder, name) for name in (*sorted(names), *entered)):
            try:
                if path.name.startswith("."):
                    passed_over["hidden file"] += 1
                elif path.is_file():
                    yield path
                elif path.is_symlink():
                    passed_over["link to a folder" if path.is_dir() else "broken link"] += 1
                elif not path.is_dir():
                    passed_over["pipe or device"] += 1
            except OSError as error:
                errors.append(error)
    if errors:
        named = ", ".join(f"{error.filename} ({error.strerror})" for error in errors[:FOLDERS_NAMED])
        more = f" and {len(errors) - FOLDERS_NAMED} more" if errors[FOLDERS_NAMED:] else ""
        raise SourceError(f"{named}{more} could not be read. Check the permissions and the disk.")


def content_of(fingerprint: str | None) -> str | None:
    """A file's further video streams have a line more, and so has a copy that is indexed apart from its original."""
    return fingerprint and fingerprint.partition("\n")[0]


def with_stream(fingerprint: str, stream: int) -> str:
    return f"{fingerprint}\n\t{stream}" if stream else fingerprint


def stream_of(fingerprint: str | None) -> int:
    """No camera's name holds a tab."""
    return int((fingerprint or "").partition("\t")[2].partition("\n")[0] or 0)

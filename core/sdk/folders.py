"""Finds the files of one kind in a folder."""

import os
from collections.abc import Container, Iterator
from pathlib import Path

from passerby.core.errors import SourceError

# What systems keep on a disk for themselves. Synology's @eaDir holds thumbnails of every photo.
SYSTEM_FOLDERS = frozenset({"$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir", "#recycle"})
FOLDERS_NAMED = 10


def stamp_of(path: Path) -> str:
    """Changes whenever the file is written or replaced. Unlike its modification time, it cannot be set back."""
    stat = path.stat()
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_ctime_ns}"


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

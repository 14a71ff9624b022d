"""Turns users' text into a file name that is safe on every system."""

import re
from pathlib import PurePosixPath

LONGEST_STEM_BYTES = 120


def safe_name(text: str) -> str:
    """No folder, no leading dot or dash, and nothing that a shell or Windows reads specially."""
    path = PurePosixPath(re.sub(r"[^\w .,+-]+|\.\.+", "_", text).strip(" .-"))
    stem, suffix = (path.stem, path.suffix) if len(path.suffix) <= 8 else (path.name, "")
    stem = stem.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore")
    return (stem or "file") + suffix

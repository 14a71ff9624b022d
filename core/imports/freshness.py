"""Tells a clip that has just been recorded, and is worth an alert, from an old one."""

import time
from pathlib import Path

from passerby.core.sdk import archives

FRESH_S = 15 * 60
"""A battery camera may take minutes to send its clip."""


def written_s(location: str) -> float:
    try:
        return archives.on_disk(Path(location)).stat().st_mtime
    except OSError:
        return 0


def is_fresh(location: str, start_us: int, duration_us: int | None) -> bool:
    """A copy of an old clip has just been written too, so the footage's own time must agree."""
    start_s, end_s = start_us / 1e6, (start_us + (duration_us or 0)) / 1e6
    return start_s - FRESH_S <= time.time() <= min(end_s, written_s(location)) + FRESH_S

"""Reads the time and place from the small files that exports and cameras put beside a video or photo."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from passerby.core.sdk import SourceError, archives

from .clocks import Claim
from .exif import on_earth, written, xml_time

LARGEST_BYTES = 2**20
TAKEOUT_NAME = 46
"""Google Takeout cuts a sidecar's name to this many characters."""


def read_sidecars(path: Path) -> tuple[Claim | None, tuple[float, float] | None]:
    """Nothing else is taken from them. Takeout's also name the people in a photo."""
    for content in _contents(path, _takeout_names(path)):
        with suppress(ValueError, LookupError, TypeError, OverflowError, OSError, RecursionError):
            said, place = json.loads(content), None
            moment = written(datetime.fromtimestamp(int(said["photoTakenTime"]["timestamp"]), UTC).isoformat())
            with suppress(LookupError, TypeError):
                place = on_earth(said["geoData"]["latitude"], said["geoData"]["longitude"])
            return Claim((moment,), knows_zone=True) if moment else None, place
    # XMP, Axis's and Sony's
    names = [f"{path.name}.xmp", *(path.stem + end for end in (".xmp", ".XMP", ".xml", "M01.XML"))]
    claims = (said for content in _contents(path, names) if isinstance(said := xml_time(content), Claim))
    return next(claims, None), None


def _takeout_names(path: Path) -> Iterator[str]:
    """A second `a.jpg` is `a(1).jpg`, with `a.jpg(1).json`. An edited copy shares the sidecar of its original."""
    copy = re.fullmatch(r"(.*?)(?:-edited)?(\(\d+\))?", path.stem, re.DOTALL)
    for name, number in dict.fromkeys([(path.name, ""), *([(copy[1] + path.suffix, copy[2] or "")] if copy else [])]):
        for whole in (f"{name}.supplemental-metadata", name):
            yield from dict.fromkeys(f"{start}{number}.json" for start in (whole, whole[:TAKEOUT_NAME]))


def _contents(path: Path, names: Iterator[str] | list[str]) -> Iterator[bytes]:
    for name in names:
        with suppress(OSError, SourceError):
            # A pipe has no size, and would never be read to its end.
            if 0 < archives.size_of(sidecar := path.with_name(name)) <= LARGEST_BYTES:
                yield archives.read_bytes(sidecar)

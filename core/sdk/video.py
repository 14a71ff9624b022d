"""Opens video with PyAV."""

from typing import IO, TYPE_CHECKING, Any

from passerby.core.errors import SourceError

if TYPE_CHECKING:
    from av.container import InputContainer

MAX_PIXELS = 8192 * 8192
LEAST_SIDE_PX = 16
LONGEST_STRETCH_US = 30 * 60_000_000
"""The analysis of a recording may start afresh at the first keyframe after each multiple, whoever is in view."""


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise SourceError(f"the video is {width} x {height}, and the limit is 8192 x 8192. Export a smaller copy.")
    if min(width, height) < LEAST_SIDE_PX:
        raise SourceError(f"the video is {width} x {height}, too small to show anyone. Export it again.")


def open_container(
    url: str | IO[bytes], options: dict[str, str], timeout_s: tuple[int, int] | None = None, format: str | None = None
) -> "InputContainer":
    """Recorders write tags in any encoding. PyAV 18 must be told to allow that, and 19 has no such argument."""
    import av

    lenient: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    container: InputContainer = av.open(
        url, "r", format, options=options | {"max_pixels": str(MAX_PIXELS)}, timeout=timeout_s, **lenient
    )
    return container

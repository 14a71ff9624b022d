"""Opens video with PyAV."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from av.container import InputContainer

MAX_PIXELS = 8192 * 8192


def open_container(url: str, options: dict[str, str], timeout_s: tuple[int, int] | None = None) -> "InputContainer":
    """Recorders write tags in any encoding. PyAV 18 must be told to allow that, and 19 has no such argument."""
    import av

    lenient: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    container: InputContainer = av.open(
        url, "r", options=options | {"max_pixels": str(MAX_PIXELS)}, timeout=timeout_s, **lenient
    )
    return container

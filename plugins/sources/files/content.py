"""Tells pictures from videos by their first bytes, where a name does not."""

import re
from pathlib import Path
from typing import Literal

from passerby.core.sdk import SourceError, archives

_BEGINNINGS: dict[Literal["jpeg", "picture", "video"], bytes] = {
    "jpeg": rb"\xff\xd8\xff",
    "picture": rb"\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0(?!....CR)|MM\0\*|BM....\0{4}|....ftyp(?:hei[cx]|mif1|avi[fs])",
    "video": rb"....ftyp(?!M4A|crx)|\x1aE\xdf\xa3|RIFF....AVI |0&\xb2u|FLV\x01|DHAV|DAHUA|HXV[ST]|IMKH|\0\0\x01\xba"
    rb"|\0\0\0\x01[\x09\x27\x40\x67]|G.{187}G.{187}G",
}


def content_kind(path: Path) -> Literal["jpeg", "picture", "video"] | None:
    try:
        with archives.open_file(path) as file:
            head = file.read(512)
    except (OSError, SourceError):
        return None
    return next((kind for kind, pattern in _BEGINNINGS.items() if re.match(pattern, head, re.DOTALL)), None)


def kind_of(path: Path) -> Literal["picture", "video"] | None:
    """Only of a file with no suffix. Others, such as `.part`, `.thm` and raw photos, begin like these and are none."""
    if re.fullmatch(r"\.(?:\d?[a-z][a-z\d]*_?|26[45])", path.suffix, re.IGNORECASE):
        return None
    kind = content_kind(path)
    return "picture" if kind == "jpeg" else kind

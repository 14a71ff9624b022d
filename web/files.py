"""Answers that are pictures, video or downloads."""

import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import IO
from urllib.parse import quote

from aiohttp import web

from passerby.core.text.filenames import safe_name

JPEG = "image/jpeg"
ZIP = "application/zip"


def jpeg(data: bytes) -> web.Response:
    return web.Response(body=data, content_type=JPEG)


def ranged(request: web.Request, data: bytes, content_type: str) -> web.Response:
    """All of it, or the one range of bytes that was asked for."""
    headers = {"Accept-Ranges": "bytes"}
    try:
        asked = request.http_range
    except ValueError:  # HTTP lets a server ignore a range that it does not understand.
        asked = slice(None)
    if asked.start is None:
        return web.Response(body=data, content_type=content_type, headers=headers)
    start, stop, _ = asked.indices(len(data))
    if start >= stop:
        headers["Content-Range"] = f"bytes */{len(data)}"
        raise web.HTTPRequestRangeNotSatisfiable(text=f"There are only {len(data)} bytes.", headers=headers)
    headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(data)}"
    return web.Response(body=memoryview(data)[start:stop], status=206, content_type=content_type, headers=headers)


async def zipped(folder: Path, name: str, write: Callable[[IO[bytes]], Awaitable[None]]) -> web.Response:
    # It has no name, so nothing is left behind for erasure to miss. The response closes it.
    file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    try:
        await write(file)
        file.seek(0)
    except BaseException:
        file.close()
        raise
    return web.Response(body=file, content_type=ZIP, headers=attachment(name))


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(safe_name(name))}"}

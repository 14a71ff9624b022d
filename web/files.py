"""Answers that are pictures, video or downloads."""

import errno
import os
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from aiohttp import web

from passerby.core.errors import DiskFullError
from passerby.core.text.filenames import safe_name

JPEG = "image/jpeg"
ZIP = "application/zip"
IN_MEMORY_BYTES = 64 * 2**20
"""A smaller zip needs no room on the disk."""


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
    file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115
    try:
        await write(file)
        is_small = file.seek(0, os.SEEK_END) <= IN_MEMORY_BYTES
        file.seek(0)
    except BaseException as error:
        with suppress(OSError):
            file.close()
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFullError("The server's disk has no room for this zip. Free some, or choose fewer.") from None
        raise
    if is_small:  # aiohttp would ask for a descriptor, and so move it to the disk.
        with file:
            return web.Response(body=file.read(), content_type=ZIP, headers=attachment(name))
    return web.Response(body=file, content_type=ZIP, headers=attachment(name))


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(safe_name(name))}"}

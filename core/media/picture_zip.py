"""Writes the pictures of chosen sightings as a zip."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Literal, TypeAlias
from zipfile import ZipFile

from passerby.core.errors import PasserbyError
from passerby.core.media.footage import STILL_PX, Footage
from passerby.core.media.library import Library
from passerby.core.sdk import archives
from passerby.core.store.store import Store
from passerby.core.text.filenames import safe_name

Shown: TypeAlias = Literal["faces", "people", "pictures"]
MOST_PICTURES = 500


async def write_picture_zip(
    store: Store, library: Library, chosen: Sequence[Footage], shown: Shown, file: IO[bytes]
) -> None:
    """A photo with several chosen people is written once. What cannot be had is listed in `missing.txt`."""
    missing: list[str] = []
    originals: set[Path] = set()
    with ZipFile(file, "w") as archive:
        for number, footage in enumerate(chosen, 1):
            name = f"{number:03}-{safe_name(footage.camera)}-{footage.sighting}.jpg"
            try:
                if shown != "pictures":
                    data = await asyncio.to_thread(store.sightings.picture, footage.sighting, face=shown == "faces")
                elif not footage.has_original:
                    data = await library.frame(footage, STILL_PX)
                elif (path := await library.original(footage)) in originals:
                    continue
                else:
                    originals.add(path)
                    name, data = (
                        f"{number:03}-{safe_name(path.name)}",
                        await asyncio.to_thread(archives.read_bytes, path),
                    )
            except PasserbyError as error:
                missing.append(f"{name}: {error}\n")
            else:
                await asyncio.to_thread(archive.writestr, name, data)
        if missing:
            archive.writestr("missing.txt", "".join(missing).encode(errors="backslashreplace"))

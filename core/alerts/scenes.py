"""Gives the whole picture of an alert, with the person outlined."""

import asyncio
from concurrent.futures import Executor
from contextlib import suppress

import cv2
import numpy as np

from passerby.core.analysis.views.outlined import SCENE_PX, outlined
from passerby.core.errors import PasserbyError
from passerby.core.geometry import scaled
from passerby.core.media.library import Library
from passerby.core.store.queries.base import Record
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer


async def scene_of(alert: Record, store: Store, library: Library, threads: Executor | None = None) -> bytes | None:
    """The one that was kept with it, or else one cut from its file or clip, or else its crop."""
    loop = asyncio.get_running_loop()
    if alert.scene is None:
        with suppress(PasserbyError):
            footage = await loop.run_in_executor(threads, library.footage, alert.result["id"], Viewer.local())
            frame = await library.frame(footage, SCENE_PX)
            return await loop.run_in_executor(threads, _outline, frame, store, alert.sighting)
    return await loop.run_in_executor(threads, store.sightings.blob, alert.scene or alert.picture)


def _outline(frame: bytes, store: Store, sighting: int) -> bytes | None:
    """The frame is that of the best view as it is now, which may be later than the alert's."""
    row, image = store.sightings.get(number=sighting), cv2.imdecode(np.frombuffer(frame, np.uint8), cv2.IMREAD_COLOR)
    if row is None or image is None:
        return None
    return outlined(image, scaled(tuple(row.view_box), image.shape[1] / row.width, image.shape[0] / row.height))

"""Reads the clothing inside a box that someone drew on a frame, so that a search can start from it."""

import asyncio
import math
from dataclasses import replace

import cv2
import numpy as np

from passerby.core.analysis.views.crop import make_view
from passerby.core.errors import UsageError
from passerby.core.geometry import clipped, scaled
from passerby.core.ingest.describe import Describers
from passerby.core.media.footage import STILL_PX
from passerby.core.media.library import Library
from passerby.core.sdk import Box, Readings, View
from passerby.core.search.engine import Searcher
from passerby.core.search.options import Search
from passerby.core.search.ranking.examples import IN_A_BOX
from passerby.core.viewer import Viewer

SMALLEST_PX = 8
LATEST_S = 1e8


async def read_box(
    library: Library,
    describers: Describers,
    searcher: Searcher,
    viewer: Viewer,
    sighting: str,
    box_xyxy: Box,
    offset_s: float | None = None,
) -> str:
    """Gives a name for a search's `like`. The frame is that of the sighting's best view, or at this offset."""
    footage = await asyncio.to_thread(library.footage, sighting, viewer)
    width, height = footage.size_wh
    x1, y1, x2, y2 = box = clipped(box_xyxy, (0, 0, width, height))
    if not (math.isfinite(sum(box_xyxy)) and min(x2 - x1, y2 - y1) >= SMALLEST_PX):
        raise UsageError(
            f"The box must cover at least {SMALLEST_PX} by {SMALLEST_PX} pixels of the picture, which has {width} by "
            f"{height}. Draw it around a whole person, from the top left to the bottom right."
        )
    if offset_s is not None and footage.has_video:
        if not 0 <= offset_s < LATEST_S:
            raise UsageError(f"There is no frame at {offset_s:g} s. Give the seconds from the start of the footage.")
        footage = replace(footage, view_offset_us=round(offset_s * 1e6))
    view = await asyncio.to_thread(_view, await library.frame(footage, STILL_PX), box, footage.size_wh)
    async with describers:
        read = {
            each.plugin: (each.layout.columns, _stored(await each.read([view]), each.kept))
            for each in describers.plugins
        }
    name = f"{sighting}{IN_A_BOX}{footage.view_offset_us / 1e6:.2f}s:{x1:.0f},{y1:.0f},{x2:.0f},{y2:.0f}"
    searcher.boxes.keep(name, read)
    await asyncio.to_thread(searcher.read, Search(like=name), viewer)  # which refuses one that shows no clothing
    return name


def _stored(readings: Readings, kept: list[bool]) -> Readings:
    return replace(readings, probabilities=readings.probabilities[:, kept])


def _view(jpeg: bytes, box_xyxy: Box, size_wh: tuple[int, int]) -> View:
    """A live camera's clip may be smaller than the picture in which its boxes lie."""
    frame = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
    return make_view(frame, 0, scaled(box_xyxy, frame.shape[1] / size_wh[0], frame.shape[0] / size_wh[1]))

"""Reads the clothing inside a box that someone drew on a frame, so that a search can start from it."""

import asyncio
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from passerby.core.analysis.views.crop import make_view
from passerby.core.errors import UsageError
from passerby.core.geometry import clipped, scaled
from passerby.core.ingest.describe import Describers
from passerby.core.media.footage import STILL_PX, Footage
from passerby.core.media.library import Library
from passerby.core.media.playback import parts_of
from passerby.core.sdk import Box, View
from passerby.core.search.engine import Searcher
from passerby.core.search.options import Search
from passerby.core.search.ranking.examples import IN_A_BOX
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

SMALLEST_PX = 8


@dataclass(frozen=True)
class BoxReader:
    store: Store
    library: Library
    describers: Describers
    searcher: Searcher

    async def read(self, viewer: Viewer, sighting: str, box_xyxy: Box, at_us: int | None = None) -> str:
        """Gives a name for a search's `like`. The frame is that of this moment, or else of the sighting's best view."""
        footage = await asyncio.to_thread(self._footage, viewer, sighting, at_us)
        width, height = footage.size_wh
        x1, y1, x2, y2 = box = clipped(box_xyxy, (0, 0, width, height))
        if not (math.isfinite(sum(box_xyxy)) and min(x2 - x1, y2 - y1) >= SMALLEST_PX):
            raise UsageError(
                f"The box must cover at least {SMALLEST_PX} by {SMALLEST_PX} pixels of the picture, which has {width} "
                f"by {height}. Draw it around a whole person."
            )
        view = await asyncio.to_thread(_view, await self.library.frame(footage, STILL_PX), box, footage.size_wh)
        read = {}
        async with self.describers:
            for each in self.describers.plugins:
                readings = await each.read([view])
                kept = replace(readings, probabilities=readings.probabilities[:, each.kept])
                read[each.plugin] = each.layout.columns, kept
        moment_ms = (footage.feed.start_us + footage.view_offset_us) // 1000
        name = f"{sighting}{IN_A_BOX}{moment_ms}:{x1:.0f},{y1:.0f},{x2:.0f},{y2:.0f}"
        self.searcher.boxes.keep(name, read)
        await asyncio.to_thread(self.searcher.read, Search(like=name), viewer)  # which refuses one with no clothing
        return name

    def _footage(self, viewer: Viewer, sighting: str, at_us: int | None) -> Footage:
        """With its view moved to the moment, which must be one that the player shows."""
        footage = self.library.footage(sighting, viewer)
        if at_us is None or not footage.has_video:
            return footage
        for part in parts_of(self.store, footage):
            if part.cut.since_us <= (offset_us := at_us - part.feed.start_us) <= part.cut.until_us:
                return replace(footage, feed=part.feed, view_offset_us=offset_us)
        raise UsageError("The sighting's footage holds no frame at that time. Choose one during or near the sighting.")


def _view(jpeg: bytes, box_xyxy: Box, size_wh: tuple[int, int]) -> View:
    """A live camera's clip may be smaller than the picture in which its boxes lie."""
    frame = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
    return make_view(frame, 0, scaled(box_xyxy, frame.shape[1] / size_wh[0], frame.shape[0] / size_wh[1]))

"""Compares two looks: what moved, and whether the camera did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from passerby.core.geometry import covered, scaled, shared_area
from passerby.core.sdk import Box, Floats, Image

CHANGE_LEVELS = 12
"""Averaging into a thumbnail leaves noise and compression well below this many grey levels."""
SMALLEST_BLOB_CELLS = 3
WIDESPREAD_SHARE = 0.04
RELIT_GAIN = 0.08


@dataclass(frozen=True)
class Motion:
    changed: Image
    """For each cell of the thumbnail, 1 if it changed."""
    cell_wh: tuple[float, float]
    blobs: list[Box]
    is_relit: bool
    """Whether the light or the exposure jumped."""
    camera: Floats | None
    """If the camera moved: the 2 x 3 matrix that takes a point of the last look to this one."""

    def cells(self, box: Box, margin: int = 0) -> tuple[slice, slice]:
        """The box's rows and columns in the thumbnail."""
        width, height = self.cell_wh
        rows = slice(max(round(box[1] / height) - margin, 0), max(round(box[3] / height) + margin, 0))
        return rows, slice(max(round(box[0] / width) - margin, 0), max(round(box[2] / width) + margin, 0))

    def share(self, box: Box) -> float:
        """How much of the box changed."""
        cells = self.changed[self.cells(box)]
        return np.count_nonzero(cells) / max(cells.size, 1)

    def outside(self, boxes: Sequence[Box]) -> "Motion":
        """What is left of the blobs without all that lies in the boxes."""
        blobs = [blob for blob in self.blobs if all(covered(blob, box) < 1 for box in boxes)]
        if not any(shared_area(blob, box) for blob in blobs for box in boxes):
            return replace(self, blobs=blobs)
        changed = np.zeros_like(self.changed)
        for cells in map(self.cells, blobs):
            changed[cells] = self.changed[cells]
        for box in boxes:
            changed[self.cells(box)] = 0
        return replace(self, changed=changed, blobs=_blobs(changed, self.cell_wh))


def compare(before: Image, now: Image, size_wh: tuple[int, int]) -> Motion:
    """The first two are thumbnails of a picture of this size."""
    cell_wh = size_wh[0] / now.shape[1], size_wh[1] / now.shape[0]
    changed, camera, gain = _changed(before, now), None, 1.0
    if cv2.countNonZero(changed) > WIDESPREAD_SHARE * changed.size:
        # Most of a picture is background, so the median tells how the light or the exposure changed.
        gain = float(np.median((now[::4, ::4] + 1.0) / (before[::4, ::4] + 1.0)))
        before = cv2.convertScaleAbs(before, alpha=gain)
        changed = _changed(before, now)
        if (camera := _camera_move(before, now)) is not None:
            steadied = cv2.warpAffine(
                before, camera, now.shape[::-1], dst=now.copy(), borderMode=cv2.BORDER_TRANSPARENT
            )
            # Resampling blurs, so sharp edges differ however well they are aligned.
            changed = _changed(cv2.blur(steadied, (3, 3)), cv2.blur(now, (3, 3)))
            camera[:, 2] *= cell_wh
    return Motion(changed, cell_wh, _blobs(changed, cell_wh), abs(gain - 1) > RELIT_GAIN, camera)


def _changed(before: Image, now: Image) -> Image:
    return cv2.threshold(cv2.absdiff(before, now), CHANGE_LEVELS, 1, cv2.THRESH_BINARY)[1]


def _blobs(changed: Image, cell_wh: tuple[float, float]) -> list[Box]:
    # A walker in plain clothes changes only the cells along their outline.
    joined = cv2.dilate(changed, np.ones((5, 3), np.uint8))
    blobs = []
    for outline in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, across, down = cv2.boundingRect(outline)
        cells = changed[top : top + down, left : left + across]
        if np.count_nonzero(cells) >= SMALLEST_BLOB_CELLS:
            x, y, across, down = cv2.boundingRect(cells)
            if down < SMALLEST_BLOB_CELLS and across >= down:
                continue
            blobs.append(scaled((left + x, top + y, left + x + across, top + y + down), *cell_wh))
    return blobs


def _camera_move(before: Image, now: Image) -> Floats | None:
    height, width = now.shape
    grid = np.stack(np.meshgrid(np.linspace(0.06, 0.94, 10) * width, np.linspace(0.08, 0.92, 7) * height), -1)
    starts = grid.reshape(-1, 2).astype(np.float32)
    ends, followed, _ = cv2.calcOpticalFlowPyrLK(before, now, starts, starts.copy(), winSize=(11, 11))
    starts, ends = starts[followed[:, 0] == 1], ends[followed[:, 0] == 1]
    # Where a good part of the picture stands still, what moves is a crowd or someone close, not the camera.
    if len(starts) < 12 or np.quantile(np.hypot(*(ends - starts).T), 0.25) < 0.25:
        return None
    camera: Floats | None
    camera, agreeing = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=1.5)
    return camera if camera is not None and agreeing.mean() > 0.4 else None

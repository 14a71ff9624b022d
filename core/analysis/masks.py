"""The parts of a camera's picture that the user wants ignored."""

from collections.abc import Sequence

import cv2
import numpy as np

from passerby.core.analysis.tracking.find import Find
from passerby.core.config import Outline
from passerby.core.sdk import Box


class Masks:
    def __init__(self, outlines: Sequence[Outline]) -> None:
        self._outlines = [np.array(outline, np.float32) for outline in outlines]

    def hide_feet(self, box: Box, size_wh: tuple[int, int]) -> bool:
        return bool(self._outlines) and self._hold([((box[0] + box[2]) / 2, box[3])], size_wh)

    def unmasked(self, found: Sequence[Find], size_wh: tuple[int, int]) -> list[Find]:
        return [find for find in found if not self.hide_feet(find.box_xyxy, size_wh)]

    def hide_all(self, box: Box, size_wh: tuple[int, int]) -> bool:
        return bool(self._outlines) and self._hold([(x, y) for x in box[::2] for y in box[1::2]], size_wh)

    def _hold(self, points: list[tuple[float, float]], size_wh: tuple[int, int]) -> bool:
        # Someone cut off by the frame stands on its very edge, which a drawn outline stops just short of.
        shares = [(min(max(x / size_wh[0], 0.01), 0.99), min(max(y / size_wh[1], 0.01), 0.99)) for x, y in points]
        return any(all(cv2.pointPolygonTest(each, share, False) >= 0 for share in shares) for each in self._outlines)

"""Finds the people in a photo for a third of the cost: a quick look at it all, and a close one where they are small."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from passerby.core.sdk import Detections, Floats, Image, strongest

Look: TypeAlias = Callable[[Image, float], Detections]
"""DETR's people in a picture that it scales to about this many pixels."""
# Lengths are shares of the side of a square as large as the photo.
SMALL, MARGIN, LEAST_SIDE, EDGE = 0.12, 0.08, 0.4, 0.01
HINT_SCORE, SURE_SCORE, SCOUT_HINT_SCORE = 0.2, 0.97, 0.45
SAME_IOU = 0.7


def look_twice(image: Image, look: Look, scouted: Detections, quick_px: float, close_px: float) -> Detections:
    """The close look sees its part as large as a look at the whole photo with `close_px` would."""
    size_wh, quick = np.array(image.shape[1::-1]), look(image, quick_px)
    side_px = np.sqrt(size_wh.prod())
    is_doubtful = (quick.person_score >= HINT_SCORE) & (quick.person_score < SURE_SCORE)
    hints = np.vstack([quick.person_xyxy[is_doubtful], scouted.person_xyxy[scouted.person_score >= SCOUT_HINT_SCORE]])
    if not len(hints := hints[_sizes_px(hints) < SMALL * side_px]):
        return quick
    (x1, y1), (x2, y2) = low, high = _around(hints, size_wh, side_px)
    close = look(image[y1:y2, x1:x2], max(close_px * (high - low).prod() / size_wh.prod(), quick_px))
    close_xyxy = close.person_xyxy + np.tile(low, 2)

    def is_whole(xyxy: Floats) -> NDArray[np.bool_]:
        is_clear = (
            (xyxy[:, :2] > low + EDGE * side_px) | (low == 0),
            (xyxy[:, 2:] < high - EDGE * side_px) | (high == size_wh),
        )
        return np.asarray(np.hstack(is_clear).all(axis=1))

    # Each look keeps the sizes that it sees best, with an overlap so that nobody falls between them.
    from_close = is_whole(close_xyxy) & (_sizes_px(close_xyxy) < 3 * SMALL * side_px)
    from_quick = ~is_whole(quick.person_xyxy) | (_sizes_px(quick.person_xyxy) > 2 * SMALL * side_px)
    xyxy = np.vstack([close_xyxy[from_close], quick.person_xyxy[from_quick]])
    scores = np.append(close.person_score[from_close], quick.person_score[from_quick])
    kept = strongest(xyxy, scores, 0, SAME_IOU)
    return Detections(xyxy[kept], scores[kept])


def _sizes_px(xyxy: Floats) -> Floats:
    return np.asarray(np.sqrt((xyxy[:, 2:] - xyxy[:, :2]).prod(axis=1)))


def _around(xyxy: Floats, size_wh: NDArray[np.int_], side_px: float) -> NDArray[np.int_]:
    """The two corners of a part of the photo that holds these boxes."""
    low, high = xyxy[:, :2].min(axis=0) - MARGIN * side_px, xyxy[:, 2:].max(axis=0) + MARGIN * side_px
    corners = np.array([low, high]) + np.maximum(LEAST_SIDE * side_px - (high - low), 0) * [[-0.5], [0.5]]
    corners += np.maximum(-corners[0], 0) - np.maximum(corners[1] - size_wh, 0)
    return np.asarray(corners.clip(0, size_wh).astype(int))

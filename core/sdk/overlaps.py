"""Leaves one box for each thing that a detector found several times."""

import numpy as np

from passerby.core.sdk.arrays import Floats


def strongest(xyxy: Floats, scores: Floats, weakest_score: float, same_iou: float) -> list[int]:
    """The index of the surest box of each overlapping group, surest first."""
    import cv2

    xywh = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])
    return list(map(int, cv2.dnn.NMSBoxes(xywh.tolist(), scores.tolist(), weakest_score, same_iou)))

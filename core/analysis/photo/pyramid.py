"""Finds near and far people in one photo with a detector that was made for small regions."""

import cv2
import numpy as np

from passerby.core.sdk import Detections, Detector, Floats, Image, strongest

SIDES_PX = (1280, 640, 320)
# Such a detector sees only a part of anyone larger, so they are left to a smaller copy.
LARGEST_BOX_PX = 256
SAME_IOU = 0.5


def detect_at_each_size(image: Image, detector: Detector) -> Detections:
    """What the detector finds in copies of several sizes, each person and face once."""
    long_px = max(image.shape[:2])
    sides_px = sorted({min(side_px, long_px) for side_px in SIDES_PX}, reverse=True)
    people, faces, copy = [], [], image
    for side_px in sides_px:
        zoom = side_px / long_px
        size_wh = [max(round(side * zoom), 1) for side in image.shape[1::-1]]
        copy = cv2.resize(copy, size_wh, interpolation=cv2.INTER_AREA)
        found = detector.detect([copy])[0]
        box_px = (found.person_xyxy[:, 2:] - found.person_xyxy[:, :2]).max(axis=1)
        whole = (box_px < LARGEST_BOX_PX) | (side_px == sides_px[-1])
        people.append(np.column_stack([found.person_score, found.person_xyxy / zoom])[whole])
        landmarks = found.face_landmarks_xy.reshape(-1, 10)
        faces.append(np.column_stack([found.face_score, found.face_xyxy / zoom, landmarks / zoom]))
    person, face = _once(np.vstack(people)), _once(np.vstack(faces))
    return Detections(person[:, 1:], person[:, 0], face[:, 1:5], face[:, 0], face[:, 5:].reshape(-1, 5, 2))


def _once(rows: Floats) -> Floats:
    """Of rows that start with a score and a box, the surest of each overlapping group."""
    return rows[strongest(rows[:, 1:5], rows[:, 0], 0, SAME_IOU)]

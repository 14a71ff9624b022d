"""Looks again, tile by tile, where a large photo shows a crowd of small people."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from passerby.core.sdk import Detections, Detector, Floats, Image, strongest

TILE_PX = 1280
MOST_TILES_ACROSS = 5
"""Tiles grow with a larger photo, so that its cost is bounded."""
# These are shares of a tile's side. Whatever is smaller than the overlap lies whole in at least one tile.
OVERLAP = 0.25
EDGE = 0.005
SMALL_FACE = 0.05
CROWD = 4
HINT_SCORE = 0.15
SURE_SCORE = 0.5
SAME_IOU = 0.4


def add_small_finds(image: Image, detector: Detector, found: Detections) -> Detections:
    """`found` is what the detector saw in the whole picture. Even its weak finds say where a crowd is."""
    long_px = max(image.shape[:2])
    tile_px = round(max(TILE_PX, long_px / (MOST_TILES_ACROSS * (1 - OVERLAP) + OVERLAP)))
    people = found.person_xyxy[(_sides_px(found.person_xyxy) < OVERLAP * tile_px) & (found.person_score >= HINT_SCORE)]
    faces = found.face_xyxy[_sides_px(found.face_xyxy) < SMALL_FACE * tile_px]
    if long_px < (1 + OVERLAP) * tile_px or max(len(people), len(faces)) < CROWD:
        return found
    hints = np.vstack([people, faces])
    parts = [
        _small_in_tile(image, detector, x, y, tile_px)
        for x, y in product(*(_starts(hints[:, axis::2], image.shape[1 - axis], tile_px) for axis in (0, 1)))
    ]
    person = np.vstack([_person_rows(found), *(people for people, _ in parts)])
    person = person[strongest(person[:, 1:], person[:, 0], 0, SAME_IOU)]
    face = np.vstack([_face_rows(found), *(faces for _, faces in parts)])
    face = face[strongest(face[:, 1:5], face[:, 0], 0, SAME_IOU)]
    return Detections(person[:, 1:], person[:, 0], face[:, 1:5], face[:, 0], face[:, 5:].reshape(-1, 5, 2))


def _sides_px(xyxy: Floats) -> Floats:
    sides: Floats = (xyxy[:, 2:] - xyxy[:, :2]).max(axis=1)
    return sides


def _starts(hints_px: Floats, side_px: int, tile_px: int) -> Iterator[int]:
    """Along one axis, overlapping tiles that span the hints and a margin around them."""
    first_px = max(hints_px.min() - OVERLAP * tile_px, 0)
    last_px = min(hints_px.max() + OVERLAP * tile_px, side_px) - tile_px
    count = 1 + max(int(np.ceil((last_px - first_px) / (tile_px * (1 - OVERLAP)))), 0)
    for start_px in np.linspace(first_px, last_px, count):
        yield max(min(round(start_px), side_px - tile_px), 0)


def _small_in_tile(image: Image, detector: Detector, x: int, y: int, tile_px: int) -> tuple[Floats, Floats]:
    """Rows of people and of faces, less those that the tile cuts and those that the first look sees better."""
    tile = image[y : y + tile_px, x : x + tile_px]
    (found,) = detector.detect([tile])
    height, width = image.shape[:2]
    low_xy = np.where([x > 0, y > 0], EDGE * tile_px, -np.inf)
    high_xy = np.where([x + tile_px < width, y + tile_px < height], (1 - EDGE) * tile_px, np.inf)

    def kept(rows: Floats) -> Floats:
        whole = ((rows[:, 1:3] > low_xy) & (rows[:, 3:5] < high_xy)).all(axis=1)
        rows = rows[whole & (_sides_px(rows[:, 1:5]) < 2 * OVERLAP * tile_px) & (rows[:, 0] >= SURE_SCORE)]
        rows[:, 1::2] += x
        rows[:, 2::2] += y
        return rows

    return kept(_person_rows(found)), kept(_face_rows(found))


def _person_rows(found: Detections) -> Floats:
    return np.column_stack([found.person_score, found.person_xyxy])


def _face_rows(found: Detections) -> Floats:
    return np.column_stack([found.face_score, found.face_xyxy, found.face_landmarks_xy.reshape(-1, 10)])

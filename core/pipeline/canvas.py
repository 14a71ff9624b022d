"""Packs regions of a frame side by side, so that one small pass of the detector sees them all."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from passerby.core.pipeline.boxes import clipped, covered, iou
from passerby.core.pipeline.regions import TILE_PX, Region
from passerby.core.sdk import Detections, Detector, Image
from passerby.core.sdk.arrays import Box

GAP_PX = 4
GREY = 114
RESHAPE_PX = 20_000
CUT_PX = 1.5


@dataclass(frozen=True)
class Find:
    box_xyxy: Box
    score: float


@dataclass(frozen=True)
class Tile:
    pixels: Image
    source_xyxy: Box


def finds(detections: Detections) -> list[Find]:
    return [
        Find(tuple(box), score)
        for box, score in zip(detections.person_xyxy.tolist(), detections.person_score.tolist(), strict=True)
    ]


def resized(image: Image, size_wh: tuple[int, int]) -> Image:
    """As smooth as OpenCV's area averaging, which is slow unless it halves."""
    while image.shape[1] >= 2 * size_wh[0] and image.shape[0] >= 2 * size_wh[1]:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size_wh)


def cut(image: Image, region: Region) -> Tile:
    x1, y1, x2, y2 = region.box_xyxy
    x1, y1, x2, y2 = int(x1), int(y1), math.ceil(x2), math.ceil(y2)
    size_wh = max(int((x2 - x1) * region.zoom), 1), max(int((y2 - y1) * region.zoom), 1)
    return Tile(resized(image[y1:y2, x1:x2], size_wh), (x1, y1, x2, y2))


class Canvas:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._size_wh = 0, 0

    def find_people(self, image: Image, regions: Sequence[Region]) -> list[Find]:
        """Each person once, in the frame's pixels, surest first."""
        tiles = sorted((cut(image, region) for region in regions), key=lambda tile: -tile.pixels.shape[0])
        found: list[Find] = []
        while tiles:
            sheet, places = self._pack(tiles)
            for find in finds(self._detector.detect([sheet])[0]):
                found += _in_frame(find, places, image)
            tiles = [tile for tile in tiles if not any(tile is placed for placed, _ in places)]
        return distinct(found)

    def _pack(self, tiles: list[Tile]) -> tuple[Image, list[tuple[Tile, Box]]]:
        """A sheet with as many of the tiles as fit, and where each lies."""
        for tile in tiles:
            height, width = tile.pixels.shape[:2]
            if max(height, width) >= TILE_PX:
                return tile.pixels, [(tile, (0, 0, width, height))]
        needed_px = sum(tile.pixels.size // 3 for tile in tiles)
        # A change of shape costs the detector as much as many pixels do, so the last one is kept while it will do.
        places = _shelved(tiles, *self._size_wh)
        if len(places) < len(tiles) or math.prod(self._size_wh) > 1.5 * needed_px + RESHAPE_PX:
            self._size_wh = _snug_size(tiles)
            places = _shelved(tiles, *self._size_wh)
        sheet = np.full((self._size_wh[1], self._size_wh[0], 3), GREY, np.uint8)
        for tile, (x1, y1, x2, y2) in places:
            sheet[int(y1) : int(y2), int(x1) : int(x2)] = tile.pixels
        return sheet, places


def _shelved(tiles: list[Tile], width_px: int, height_px: int) -> list[tuple[Tile, Box]]:
    """Tallest first, each on the first shelf with room. Tiles that find none are left out."""
    shelves: list[list[int]] = []
    places: list[tuple[Tile, Box]] = []
    bottom = 0
    for tile in tiles:
        height, width = tile.pixels.shape[:2]
        shelf = next((shelf for shelf in shelves if shelf[0] + width <= width_px), None)
        if shelf is None:
            if bottom + height > height_px or width > width_px:
                continue
            shelves.append(shelf := [0, bottom])
            bottom += height + GAP_PX
        x, y = shelf
        places.append((tile, (x, y, x + width, y + height)))
        shelf[0] += width + GAP_PX
    return places


def _snug_size(tiles: list[Tile]) -> tuple[int, int]:
    """The smallest sheet that holds them all, or else the largest."""
    sizes = [(TILE_PX, TILE_PX)]
    for width_px in range(128, TILE_PX + 1, 64):
        if len(places := _shelved(tiles, width_px, TILE_PX)) == len(tiles):
            sizes.append((width_px, math.ceil(max(place[3] for _, place in places) / 32) * 32))
    return min(sizes, key=math.prod)


def _in_frame(find: Find, places: list[tuple[Tile, Box]], image: Image) -> Iterator[Find]:
    for tile, place in places:
        if covered(find.box_xyxy, place) > 0.7:
            box, source = clipped(find.box_xyxy, place), tile.source_xyxy
            frame = 0, 0, image.shape[1], image.shape[0]
            # A box that reaches the edge of its tile shows only a part of someone, unless the frame ends there too.
            if all(abs(box[side] - place[side]) > CUT_PX or source[side] == frame[side] for side in range(4)):
                x_px = (source[2] - source[0]) / (place[2] - place[0])
                y_px = (source[3] - source[1]) / (place[3] - place[1])
                x, y = source[0] - place[0] * x_px, source[1] - place[1] * y_px
                yield Find((x + box[0] * x_px, y + box[1] * y_px, x + box[2] * x_px, y + box[3] * y_px), find.score)
            return


def distinct(found: list[Find]) -> list[Find]:
    kept: list[Find] = []
    for find in sorted(found, key=lambda find: -find.score):
        if all(iou(find.box_xyxy, other.box_xyxy) <= 0.5 for other in kept):
            kept.append(find)
    return kept

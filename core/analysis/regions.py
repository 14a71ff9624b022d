"""Chooses the parts of a frame to look at, and how much to shrink each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from passerby.core.analysis.motion import Motion
from passerby.core.analysis.tracking.kalman import KalmanState
from passerby.core.analysis.tracking.track import Track
from passerby.core.config import Turn
from passerby.core.geometry import (
    area,
    clipped,
    covered,
    hull,
    long_side,
    padded,
    shared_area,
    turned_size,
    with_margin,
)
from passerby.core.sdk import Box

PERSON_PX = 64
"""How tall the detector sees someone 80 px tall. Cost goes with its square."""
CLOSE_LOOK_PX = 144
"""The detector is surest at this height, so it is spent where there is doubt."""
DOUBTFUL_SCORE = 0.42
MAX_ZOOM = 2.0
# A blob may be one person or a crowd, so it is kept larger than someone whose size is known.
BLOB_PX = 160
SMALL_BLOB_PX = 48
MOVER_TILE_PX = 190
TILE_PX = 640
SURVEY_SIDE_PX = 1280
SWEEP_SIDE_PX = 640
STORM_SIDE_PX = 960
MOST_BLOBS = 60


@dataclass(frozen=True)
class Region:
    box_xyxy: Box
    zoom: float
    turn: Turn = 0
    """That makes the people in it upright."""

    @cached_property
    def size_wh(self) -> tuple[int, int]:
        """As the detector sees it."""
        x1, y1, x2, y2 = self.box_xyxy
        return turned_size((round((x2 - x1) * self.zoom), round((y2 - y1) * self.zoom)), self.turn)

    @property
    def cost_px(self) -> float:
        return area(self.box_xyxy) * self.zoom**2


def whole_frame(size_wh: tuple[int, int], side_px: int) -> Region:
    return Region((0, 0, *size_wh), min(1.0, side_px / max(size_wh)))


def survey(box: Box, size_wh: tuple[int, int]) -> Region:
    """For people of any size, whether they move or not, in and around the box."""
    margin_px = 0.1 * size_wh[1]
    everything = whole_frame(size_wh, SURVEY_SIDE_PX)
    part = Region(clipped(padded(box, margin_px, margin_px), everything.box_xyxy), everything.zoom)
    return part if max(part.size_wh) < TILE_PX else everything


def plan(tracks: Sequence[Track], motion: Motion, size_wh: tuple[int, int]) -> list[Region]:
    """Regions for the people who are due a look, and for the motion that no known person explains."""
    strange = unexplained(motion, [track.expected for track in tracks if track.is_followed])
    guesses = [_around_blob(blob, motion.cell_wh[0]) for blob in strange]
    # In rain or among trees, one look at everything is cheaper.
    everything = whole_frame(size_wh, STORM_SIDE_PX)
    if len(guesses) > MOST_BLOBS or sum(guess.cost_px for guess in guesses) > everything.cost_px:
        guesses = [everything]
    regions = [*(_around_person(track) for track in tracks if track.is_due), *guesses]
    inside = [replace(region, box_xyxy=clipped(region.box_xyxy, (0, 0, *size_wh))) for region in regions]
    return _merged([each for each in inside if min(each.size_wh) >= 8])


def unexplained(motion: Motion, known: Sequence[KalmanState]) -> list[Box]:
    trails = [trail(kalman) for kalman in known]
    return [blob for blob in motion.blobs if sum(covered(blob, each) for each in trails) < 0.85]


def trail(kalman: KalmanState) -> Box:
    """Motion trails behind a walker, to where they were at the last look."""
    return padded(kalman.box_xyxy, 0.35 * kalman.size_px, 0.2 * kalman.size_px)


def around_mover(box: Box, size_wh: tuple[int, int]) -> Region:
    """Room for all of someone, whichever way they point."""
    around = clipped(with_margin(box, 0.4), (0, 0, *size_wh))
    return Region(around, min(MAX_ZOOM, MOVER_TILE_PX / long_side(around)))


def around_doubt(box: Box, size_wh: tuple[int, int]) -> Region:
    """For someone who was in the box up to half a second before or after."""
    size_px = long_side(box)
    around = clipped(padded(box, 0.5 * size_px, 0.25 * size_px), (0, 0, *size_wh))
    return Region(around, min(MAX_ZOOM, CLOSE_LOOK_PX / size_px))


def _around_person(track: Track) -> Region:
    kalman = track.expected
    doubt_px = min(1.5 * kalman.doubt_px, 0.4 * kalman.size_px)
    size_px = max(kalman.height, kalman.width)
    box = padded(kalman.box_xyxy, 0.15 * size_px + doubt_px, 0.12 * size_px + doubt_px / 2)
    # Those who are near get more pixels, since they are more often seen in part.
    seen_px = PERSON_PX * max(size_px / 80, 1) ** 0.25
    if track.number is None or track.latest.score < DOUBTFUL_SCORE:
        seen_px = max(seen_px, min(size_px, CLOSE_LOOK_PX))
    return Region(box, min(MAX_ZOOM, seen_px / size_px), track.latest.turn)


def _around_blob(box: Box, cell_px: float) -> Region:
    size_px = max(box[3] - box[1], (box[2] - box[0]) / 2)
    zoom = min(MAX_ZOOM, max(SMALL_BLOB_PX / size_px, min(1.0, 4 / cell_px, BLOB_PX / size_px)))
    # What moved may be only the legs.
    return Region(padded(box, 0.2 * size_px + 2 * cell_px, 0.4 * size_px + 2 * cell_px), zoom)


def _merged(regions: list[Region]) -> list[Region]:
    """Join neighbours where that costs little, since the detector tells people apart best when it sees both whole."""
    waiting = [(region, region.cost_px) for region in regions]
    done: list[tuple[Region, float]] = []
    while waiting:
        region, apart_px = waiting.pop()
        for other, other_px in done:
            if region.turn == other.turn and shared_area(region.box_xyxy, other.box_xyxy):
                low, high = sorted((region.zoom, other.zoom))
                zoom = max(math.sqrt(low * high), 0.8 * high)
                joined = Region(hull(region.box_xyxy, other.box_xyxy), zoom, region.turn)
                is_cheap = joined.cost_px < 1.1 * (apart_px + other_px)
                if is_cheap and high < 2.5 * low and max(joined.size_wh) < TILE_PX:
                    done.remove((other, other_px))
                    waiting.append((joined, apart_px + other_px))
                    break
        else:
            done.append((region, apart_px))
    return [region for region, _ in done]

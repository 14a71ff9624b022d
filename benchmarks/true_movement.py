"""What people really did, from MOTChallenge rows. It shares no code with the search, and needs no margin for noise."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Points = list[tuple[float, float]]


@dataclass(frozen=True)
class TruePath:
    """One entry for each frame. Each method gives the second of the clip at which it first holds, or None."""

    at_s: NDArray
    feet_px: NDArray
    height_px: NDArray
    size_wh: tuple[int, int]

    def first(self, holds: NDArray) -> float | None:
        return float(self.at_s[holds.argmax()]) if holds.any() else None

    def staying(self, seconds: float, outline: Points | None = None) -> float | None:
        within = self._inside(outline) if outline else np.ones(len(self.at_s), bool)
        return self.first(np.append(0, np.cumsum(np.diff(self.at_s) * (within[1:] & within[:-1]))) >= seconds)

    def edge(self, outline: Points, *, entering: bool) -> float | None:
        within = self._inside(outline)
        return self.first(np.append(False, (within[1:] != within[:-1]) & (within[1:] == entering)))

    def crossing(self, line: Points, *, inward: bool | None) -> float | None:
        def is_left(a: NDArray, b: NDArray, point: NDArray) -> NDArray:
            (x, y), (to_x, to_y) = (b - a).T, (point - a).T
            return x * to_y - y * to_x < 0

        (a, b), before, after = np.array(line), self._feet[:-1], self._feet[1:]
        meets = (is_left(a, b, before) != is_left(a, b, after)) & (
            is_left(before, after, a) != is_left(before, after, b)
        )
        return self.first(np.append(False, meets if inward is None else meets & (is_left(a, b, after) == inward)))

    def sideways(self, sign: int) -> float | None:
        return self._gains(sign * self.feet_px[:, 0], np.minimum(self._usual_px, self.size_wh[0] / 4))

    def depthways(self, sign: int) -> float | None:
        sideways_px = np.append(0, np.cumsum(np.abs(np.diff(self.feet_px[:, 0]))))
        far_px = 0.4 * np.minimum(self._usual_px, self.size_wh[1] / 3)
        return self._gains(sign * self.feet_px[:, 1] - 0.15 * sideways_px, far_px)

    def standing(self) -> float | None:
        moved_px = (np.abs(self.feet_px - self._feet_at(self.at_s - ago_s)) for ago_s in (1, 2))
        is_still = np.all([(each < np.outer(self.height_px, (0.2, 0.1))).all(axis=1) for each in moved_px], axis=0)
        return self.first(is_still & (self.at_s >= self.at_s[0] + 2))

    def together(self, everyone: list["TruePath"]) -> float | None:
        holds = np.zeros(len(self.at_s), bool)
        for other in (other for other in everyone if other is not self):
            height_px = np.minimum(self.height_px, np.interp(self.at_s, other.at_s, other.height_px, 0, 0))
            is_near = (np.abs(self.feet_px - other._feet_at(self.at_s)) < np.outer(height_px, (0.9, 0.3))).all(axis=1)
            holds |= self.at_s - np.maximum.accumulate(np.where(is_near, self.at_s[0], self.at_s)) >= 3
        return self.first(holds)

    def _feet_at(self, at_s: NDArray) -> NDArray:
        return np.column_stack([np.interp(at_s, self.at_s, side) for side in self.feet_px.T])

    @property
    def _usual_px(self) -> NDArray:
        return np.cumsum(self.height_px) / np.arange(1, len(self.at_s) + 1)

    @property
    def _feet(self) -> NDArray:
        return np.clip(self.feet_px / self.size_wh, 1e-4, 1 - 1e-4)

    def _gains(self, progress_px: NDArray, far_px: NDArray) -> float | None:
        return self.first(progress_px - np.minimum.accumulate(progress_px) >= far_px)

    def _inside(self, outline: Points) -> NDArray:
        polygon = np.array(outline, np.float32)
        return np.array([cv2.pointPolygonTest(polygon, point, False) >= 0 for point in self._feet.tolist()])


def true_paths(truth: NDArray, rate: float, size_wh: tuple[int, int]) -> dict[int, TruePath]:
    paths = {}
    for track in np.unique(truth[:, 1]):
        frame, _, x, y, width, height = truth[truth[:, 1] == track, :6].T
        paths[int(track)] = TruePath((frame - 1) / rate, np.column_stack([x + width / 2, y + height]), height, size_wh)
    return paths


def draw(paths: dict[int, TruePath], count: int, seed: int) -> tuple[dict[str, Points], dict[str, Points]]:
    """Zones and lines at random, each around a spot on which someone stood."""
    chance = random.Random(seed)
    spots = np.vstack([path.feet_px / path.size_wh for path in paths.values()]).clip(0.05, 0.95).tolist()
    zones, lines = {}, {}
    for number in range(count):
        (x, y), wide, deep = chance.choice(spots), chance.uniform(0.08, 0.2), chance.uniform(0.08, 0.2)
        corners = [(x - wide, y - deep), (x + wide, y - deep), (x + wide, y + deep), (x - wide, y + deep)]
        zones[f"yard {number}"] = list(map(tuple, np.clip(corners, 0, 1).tolist()))
        spot, angle = np.array(chance.choice(spots)), chance.uniform(0, 2 * np.pi)
        half = chance.uniform(0.15, 0.4) * np.array([np.cos(angle), np.sin(angle)])
        lines[f"wire {number}"] = list(map(tuple, np.clip([spot - half, spot + half], 0, 1).tolist()))
    return zones, lines


def questions(
    paths: dict[int, TruePath], zones: dict[str, Points], lines: dict[str, Points], seconds: tuple[int, ...]
) -> Iterator[tuple[str, str, dict[int, float]]]:
    """The kind, the words to type, and for each true track that did it, when."""

    def ask(kind: str, words: str, method: str, *given: object, **named: object) -> tuple[str, str, dict[int, float]]:
        moments = {track: getattr(path, method)(*given, **named) for track, path in paths.items()}
        return kind, f"anyone {words}", {track: at_s for track, at_s in moments.items() if at_s is not None}

    for sign, side, depth in ((1, "right", "towards"), (-1, "left", "away from")):
        yield ask("direction", f"moving {side}", "sideways", sign)
        yield ask("direction", f"moving {depth} the camera", "depthways", sign)
    for name, outline in zones.items():
        yield ask("entering", f"entering {name}", "edge", outline, entering=True)
        yield ask("leaving", f"leaving {name}", "edge", outline, entering=False)
    for name, line in lines.items():
        for way, inward in (("", None), (" inward", True), (" outward", False)):
            yield ask("crossing", f"crossing {name}{way}", "crossing", line, inward=inward)
    for least in seconds:
        yield ask("time in view", f"for more than {least} seconds", "staying", least)
    yield ask("standing", "standing", "standing")
    yield ask("in a group", "in a group", "together", list(paths.values()))

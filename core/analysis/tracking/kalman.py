"""Where someone is heading: a Kalman filter on timestamps. Distances are in heights of that person."""

import math
from dataclasses import dataclass, replace

from passerby.core.geometry import centre
from passerby.core.sdk import Box, Floats

BOX_ERROR = 0.05
SIZE_ERROR = 0.07
SIZE_DRIFT_PER_S = 0.1
FIRST_SPEED = 1.0
"""Heights a second. A walk is about 0.8."""
TURN = 0.38
"""How much a speed changes in a second."""
MEMORY_S = 3.0
"""How long someone unseen is expected to keep going."""
UPRIGHT_SHARE = 0.6
"""Cameras look along the ground, so people move less up the picture than across it."""


@dataclass(frozen=True, slots=True)
class KalmanState:
    at_us: int
    x: float
    y: float
    width: float
    height: float
    speed_x: float = 0.0
    speed_y: float = 0.0
    place_variance: float = BOX_ERROR**2
    covariance: float = 0.0
    speed_variance: float = FIRST_SPEED**2
    size_variance: float = SIZE_ERROR**2

    @classmethod
    def start(cls, at_us: int, box: Box) -> "KalmanState":
        return cls(at_us, *centre(box), box[2] - box[0], box[3] - box[1])

    @property
    def box_xyxy(self) -> Box:
        return self.x - self.width / 2, self.y - self.height / 2, self.x + self.width / 2, self.y + self.height / 2

    @property
    def size_px(self) -> float:
        """Their height, or more when the box is too wide to hold all of someone standing."""
        return max(self.height, 1.5 * self.width)

    @property
    def speed(self) -> float:
        """In heights a second."""
        return math.hypot(self.speed_x, self.speed_y) / self.size_px

    @property
    def doubt_px(self) -> float:
        return math.sqrt(self.place_variance) * self.size_px

    def at(self, at_us: int) -> "KalmanState":
        seconds = (at_us - self.at_us) / 1e6
        kept = math.exp(-seconds / MEMORY_S)
        reach_s, turn = MEMORY_S * (1 - kept), TURN**2 * MEMORY_S / 2 * (1 - kept**2)
        return KalmanState(
            at_us,
            self.x + self.speed_x * reach_s,
            self.y + self.speed_y * reach_s,
            self.width,
            self.height,
            self.speed_x * kept,
            self.speed_y * kept,
            self.place_variance + 2 * reach_s * self.covariance + reach_s**2 * (self.speed_variance + turn / 3),
            kept * (self.covariance + reach_s * self.speed_variance) + turn * reach_s / 2,
            kept**2 * self.speed_variance + turn,
            self.size_variance + SIZE_DRIFT_PER_S**2 * seconds,
        )

    def rested_until(self, at_us: int) -> "KalmanState":
        """For someone who is known not to have moved. They may set off in any direction."""
        return KalmanState(at_us, self.x, self.y, self.width, self.height, speed_variance=TURN**2)

    def surprise(self, box: Box, roughness: float) -> float:
        """The negative log-likelihood of the box, 0 at best. `roughness` multiplies the box's usual error."""
        x1, y1, x2, y2 = box
        variance = self.place_variance + (roughness * BOX_ERROR) ** 2
        across = ((x1 + x2) / 2 - self.x) / self.size_px
        # When the head or the feet are hidden, the other end is still where it should be.
        down = min(abs(y1 - self.y + self.height / 2), abs(y2 - self.y - self.height / 2)) / self.size_px
        growth = math.log((y2 - y1) / self.height) ** 2 / (self.size_variance + (roughness * SIZE_ERROR) ** 2)
        distance = (across**2 + (down / UPRIGHT_SHARE) ** 2) / variance
        # Heavy tails, since people do turn on the spot and boxes do jump.
        return 5 * math.log1p(distance / 8) + 2 * math.log1p(growth / 3) + math.log(variance / BOX_ERROR**2)

    def turn_surprise(self, later: "KalmanState") -> float:
        change = math.hypot(later.speed_x - self.speed_x, later.speed_y - self.speed_y) / self.size_px
        return 2 * math.log1p(change**2 / (self.speed_variance + later.speed_variance) / 3)

    def seen_at(self, box: Box, roughness: float) -> "KalmanState":
        x1, y1, x2, y2 = box
        variance = self.place_variance + (roughness * BOX_ERROR) ** 2
        gain, speed_gain = self.place_variance / variance, self.covariance / variance
        size_gain = self.size_variance / (self.size_variance + (roughness * SIZE_ERROR) ** 2)
        height = self.height + size_gain * (y2 - y1 - self.height)
        top_off, bottom_off = y1 - self.y + height / 2, y2 - self.y - height / 2
        trust_top = (bottom_off**2 + (BOX_ERROR * height) ** 2) / (
            top_off**2 + bottom_off**2 + 2 * (BOX_ERROR * height) ** 2
        )
        across, down = (x1 + x2) / 2 - self.x, trust_top * top_off + (1 - trust_top) * bottom_off
        return KalmanState(
            self.at_us,
            self.x + gain * across,
            self.y + gain * down,
            self.width + size_gain * (x2 - x1 - self.width),
            height,
            self.speed_x + speed_gain * across,
            self.speed_y + speed_gain * down,
            self.place_variance * (1 - gain),
            self.covariance * (1 - gain),
            self.speed_variance - speed_gain * self.covariance,
            self.size_variance * (1 - size_gain),
        )

    def moved_to(self, box: Box) -> "KalmanState":
        x, y = centre(box)
        return replace(self, x=x, y=y, width=box[2] - box[0], height=box[3] - box[1])

    def after_camera_move(self, camera: Floats) -> "KalmanState":
        x, y = (camera @ (self.x, self.y, 1)).tolist()
        zoom = math.hypot(*camera[0, :2])
        return replace(self, x=x, y=y, width=self.width * zoom, height=self.height * zoom)

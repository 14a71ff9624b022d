"""Puts things on people: other shoes and bags, and the vests, helmets and boxes that the pictures hardly have."""

import cv2
import numpy as np
from repaint import PAINTS, Paint, bgr, repaint

from passerby.core.sdk import Floats, Image

VEST_PAINTS = (
    Paint("yellow", "light", (60, 80), (0.55, 0.95), (0.75, 1)),
    Paint("yellow", "light", (46, 70), (0.55, 0.95), (0.7, 1)),
    Paint("orange", "light", (12, 30), (0.65, 0.95), (0.8, 1)),
    Paint("orange", "light", (12, 30), (0.65, 0.95), (0.8, 1)),
    Paint("green", "light", (88, 120), (0.6, 0.9), (0.6, 0.95)),
    Paint("red", "medium", (-8, 4), (0.7, 0.9), (0.7, 0.95)),
    Paint("blue", "medium", (205, 225), (0.6, 0.9), (0.5, 0.85)),
)
HELMET_PAINTS = tuple(
    paint
    for paint in PAINTS
    if paint.colour in ("white", "black") or (paint.shade == "medium" and paint.colour in "yellow orange red blue")
)
CARDBOARD = Paint("brown", "light", (24, 38), (0.25, 0.55), (0.5, 0.88))
HUES_DEG = {"red": 355, "orange": 22, "yellow": 55, "green": 130, "teal": 180, "blue": 212, "pink": 335, "brown": 22}


def _soft(mask: Floats) -> Floats:
    return (1.3 * cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.9)).clip(0, 1)


def over(person: Image, pixels: Floats, mask: Floats) -> Image:
    return (mask[..., None] * pixels + (1 - mask[..., None]) * person).clip(0, 255).astype(np.uint8)


def _pixels_of(person: Image, colour: str) -> np.ndarray:
    smooth = cv2.GaussianBlur(person, (0, 0), 1).astype(np.float32) / 255
    hue, saturation, value = cv2.split(cv2.cvtColor(smooth, cv2.COLOR_BGR2HSV))
    if colour == "black":
        return value < np.percentile(value, 1) + 0.15
    if colour == "white":
        return (value > 0.8 * np.percentile(value, 99.7)) & (saturation < 0.25)
    return (abs((hue - HUES_DEG.get(colour, np.nan) + 180) % 360 - 180) < 25) & (saturation > 0.38) & (value > 0.2)


def find_shoes(person: Image, colour: str) -> Floats | None:
    """A soft mask of the lowest patches of their colour, if those stand out from the ground."""
    height, width = person.shape[:2]
    top = int(0.8 * height)
    found = cv2.morphologyEx(_pixels_of(person, colour)[top:].astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    _, patches, stats, _ = cv2.connectedComponentsWithStats(found)
    mask = np.zeros((height, width), np.float32)
    for index, (_, y, across, down, area) in enumerate(stats[1:], 1):
        if area > 25 and across < 0.65 * width and top + y + down > 0.88 * height:
            # Only the end of it, since trousers may be of the same colour.
            first = max(0, y + down - height // 14)
            mask[top + first :] += patches[first:] == index
    return _soft(mask) if 90 < mask.sum() < 800 and found.mean() < 0.45 else None


def find_bag(person: Image, colour: str, down_to: float) -> Floats | None:
    """A soft mask of the largest patch of its colour, if that is compact and of a bag's size."""
    height = len(person)
    found = _pixels_of(person, colour).astype(np.uint8)
    found[: int(0.17 * height)] = found[int(down_to * height) :] = 0
    found = cv2.morphologyEx(cv2.morphologyEx(found, cv2.MORPH_CLOSE, np.ones((3, 3))), cv2.MORPH_OPEN, np.ones((7, 7)))
    outline = max(
        cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea, default=None
    )
    if outline is None:
        return None
    area, (_, _, across, down) = cv2.contourArea(outline), cv2.boundingRect(outline)
    if not 350 < area < 4200 or down > 0.38 * height or across > 80 or area < 0.5 * across * down:
        return None
    return _soft(cv2.fillPoly(np.zeros_like(found), [outline], (1,)))


def _creases(shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    noise = random.normal(1, 0.09, (random.integers(12, 40), random.integers(6, 20))).astype(np.float32)
    return cv2.resize(noise, shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def with_vest(person: Image, top: Floats, paint: Paint, random: np.random.Generator) -> tuple[Image, Floats]:
    """A reflective vest over the garment whose mask is `top`, but for its sleeves. Also the vest's mask."""
    rows, columns = np.nonzero(top > 0.5)
    y, x = np.indices(top.shape)
    down, aside = (y - rows.min()) / (np.ptp(rows) + 1), np.abs(x - columns.mean()) / (np.ptp(columns) + 1)
    half = random.uniform(0.27, 0.36)
    neck = (aside < 0.14 * (1 - down / random.uniform(0.1, 0.5))) | (aside < random.choice([0, 0, 0.015, 0.05]))
    mask = top * _soft((aside < half + 0.08 * (down - 0.4).clip(-0.4, 0.3)) & ~neck)
    bent, thick = down + random.normal(0, 0.25) * aside**2 + random.normal(0, 0.001) * x, random.uniform(0.025, 0.05)
    first = random.uniform(0.45, 0.62)
    stripes = (abs(bent - first) < thick) | (abs(bent - first - random.uniform(0.18, 0.28)) < thick)
    if random.random() < 0.6:
        stripes |= (abs(aside - 0.18) < thick) & (bent < first)
    tape = PAINTS[1:3] + (VEST_PAINTS[0],) * (paint.colour == "orange")
    vest = repaint(repaint(person, mask, paint, random), mask * _soft(stripes), random.choice(tape), random)
    return over(person, vest * _creases(person.shape, random), mask), mask


def with_helmet(person: Image, hair: Floats, paint: Paint, random: np.random.Generator) -> Image:
    """A glossy shell with a rim, on top of the hair."""
    rows, columns = np.nonzero(hair[: len(hair) // 10] > 0.5)
    radius, tall = int(0.6 * np.ptp(columns)) + 2, int(len(hair) * random.uniform(0.065, 0.085))
    centre, tilt = (int(columns.min() + columns.max()) // 2, int(rows.min()) + tall - 4), random.normal(0, 7)
    shell = cv2.ellipse(np.zeros_like(hair), centre, (radius, tall), tilt, 180, 360, (1,), cv2.FILLED)
    rim = centre[0] + int(random.integers(-3, 4)), centre[1]
    cv2.ellipse(shell, rim, (radius + 3, int(random.integers(1, 4))), tilt, 0, 360, (1,), cv2.FILLED)
    y, x = np.indices(hair.shape)
    from_light = np.hypot((x - centre[0]) / radius - random.normal(0, 0.3), (y - centre[1]) / tall + 0.65)[..., None]
    pixels = bgr(paint, random) * (1.08 - 0.25 * from_light) + random.uniform(40, 140) * np.exp(-20 * from_light**2)
    return over(person, pixels.clip(0, 255), _soft(shell))


def with_box(person: Image, random: np.random.Generator) -> tuple[Image, Floats]:
    """A cardboard box with tape and a label, held in front. Also its mask."""
    height, width = person.shape[:2]
    across, down = random.uniform(0.22, 0.45) * width, random.uniform(0.05, 0.13) * height
    centre = random.normal((0.5 * width, 0.38 * height), (0.12 * width, 0.05 * height))
    front = cv2.boxPoints((centre.tolist(), (2 * across, 2 * down), random.normal(0, 9))) + random.normal(
        0, 1.2, (4, 2)
    )
    depth = np.array([random.normal(0, 7), -random.uniform(3, 16)])
    colour, pixels, mask = bgr(CARDBOARD, random), np.zeros(person.shape, np.float32), np.zeros((height, width))

    def face(corners: Floats, shade: Floats) -> None:
        for picture, fill in ((pixels, shade.ravel().tolist()), (mask, (1,))):
            cv2.fillConvexPoly(picture, corners.round().astype(np.int32), fill)

    sides = sorted(
        zip(front, np.roll(front, 1, axis=0), strict=True), key=lambda side: (sum(side) / 2 - centre) @ depth
    )
    for a, b in sides:
        face(np.array([a, b, b + depth, a + depth]), colour * random.uniform(0.65, 1.25))
    face(front, colour)
    tape = (0.12, 1) if random.random() < 0.5 else (1, 0.14)
    face(centre + (front - centre) * tape, colour * random.choice([0.3, 0.8, 1.2]))
    for shade, size in ((np.full(3, 225.0), 0.25), (0.35 * colour, 0.08), (0.35 * colour, 0.06)):
        if random.random() < 0.6:
            face(centre + (front - centre) * size + random.uniform(-0.55, 0.55, 2) * (across, down), shade)
    lit = cv2.blur(pixels, (2, 2)) * (0.6 + 0.4 * _creases(person.shape, random))
    return over(person, lit, mask := _soft(cv2.erode(mask, np.ones((3, 3))))), mask

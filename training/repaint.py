"""Makes more examples from the labelled ones: garments in other colours, seen through other cameras.

Nine in ten of PA-100K's garments are black, white, gray or blue, and it was filmed by few cameras.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from passerby.core.sdk import Floats, Image

Range = tuple[float, float]


@dataclass(frozen=True)
class Paint:
    colour: str
    shade: str
    hue_deg: Range
    saturation: Range
    value: Range


# As cameras show cloth, which is duller than the colours' names suggest.
PAINTS = (
    Paint("black", "dark", (0, 360), (0, 0.15), (0.03, 0.17)),
    Paint("white", "light", (0, 360), (0, 0.06), (0.8, 0.98)),
    Paint("gray", "light", (0, 360), (0, 0.06), (0.56, 0.7)),
    Paint("gray", "medium", (0, 360), (0, 0.08), (0.38, 0.56)),
    Paint("gray", "dark", (0, 360), (0, 0.1), (0.24, 0.38)),
    Paint("red", "medium", (-14, 7), (0.6, 0.92), (0.55, 0.95)),
    Paint("red", "dark", (-20, 4), (0.5, 0.85), (0.28, 0.52)),
    Paint("orange", "medium", (14, 33), (0.65, 0.95), (0.75, 1)),
    Paint("orange", "light", (17, 30), (0.42, 0.6), (0.9, 1)),
    Paint("yellow", "medium", (44, 64), (0.55, 0.92), (0.68, 1)),
    Paint("yellow", "light", (50, 64), (0.28, 0.55), (0.8, 1)),
    Paint("green", "medium", (80, 160), (0.4, 0.9), (0.42, 0.8)),
    Paint("green", "light", (80, 155), (0.2, 0.55), (0.7, 0.95)),
    Paint("green", "dark", (70, 160), (0.28, 0.75), (0.2, 0.42)),
    Paint("blue", "medium", (200, 232), (0.4, 0.9), (0.45, 0.9)),
    Paint("blue", "light", (194, 222), (0.2, 0.5), (0.68, 0.98)),
    Paint("blue", "dark", (205, 238), (0.38, 0.8), (0.14, 0.4)),
    Paint("purple", "medium", (258, 298), (0.35, 0.8), (0.45, 0.8)),
    Paint("purple", "light", (258, 290), (0.18, 0.4), (0.7, 0.95)),
    Paint("purple", "dark", (262, 310), (0.35, 0.75), (0.25, 0.45)),
    Paint("pink", "medium", (318, 346), (0.38, 0.65), (0.8, 1)),
    Paint("pink", "light", (320, 365), (0.15, 0.38), (0.78, 1)),
    Paint("brown", "medium", (18, 40), (0.3, 0.7), (0.38, 0.58)),
    Paint("brown", "dark", (12, 36), (0.3, 0.65), (0.22, 0.38)),
    Paint("beige", "light", (28, 48), (0.16, 0.38), (0.64, 0.92)),
    Paint("teal", "medium", (170, 190), (0.5, 0.92), (0.45, 0.85)),
    Paint("teal", "light", (168, 188), (0.3, 0.55), (0.75, 0.95)),
)
HAIR_PAINTS = (
    Paint("blond", "light", (32, 48), (0.22, 0.5), (0.6, 0.9)),
    Paint("brown", "dark", (18, 32), (0.3, 0.55), (0.26, 0.45)),
    Paint("gray", "light", (20, 60), (0, 0.1), (0.42, 0.7)),
    Paint("red", "medium", (8, 22), (0.55, 0.8), (0.42, 0.7)),
)


@dataclass(frozen=True)
class Garment:
    """Where to look for one, from the top down, in shares of a standing person's height."""

    surely: Range
    at_most: Range


UPPER = Garment(surely=(0.24, 0.42), at_most=(0.13, 0.56))
LOWER = Garment(surely=(0.54, 0.64), at_most=(0.47, 0.93))


def _lab(image: Image) -> Floats:
    return cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_BGR2Lab)


def find_garment(person: Image, garment: Garment) -> Floats | None:
    """A soft mask of the patch of one colour that lies there, or None if it does not stand out from the background."""
    height, width = person.shape[:2]
    # Folds change lightness more than colour.
    lab = cv2.GaussianBlur(_lab(person), (0, 0), height / 250) * np.array([0.45, 1, 1], np.float32)
    core = np.s_[
        int(garment.surely[0] * height) : int(garment.surely[1] * height), int(0.33 * width) : int(0.67 * width)
    ]
    samples = lab[core].reshape(-1, 3)
    samples = samples[:: len(samples) // 150 + 1]
    near = np.linalg.norm(samples[:, None] - samples, axis=-1) < 6
    usual = samples[near[near.sum(axis=1).argmax()]].mean(axis=0)
    distance = np.linalg.norm(lab - usual, axis=-1) / (8.5 + 0.3 * np.linalg.norm(usual[1:]))
    y = np.linspace(0, 1, height)[:, None]
    alike = (distance < 1) & (y >= garment.at_most[0]) & (y <= garment.at_most[1])
    _, patches = cv2.connectedComponents(cv2.morphologyEx(alike.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))))
    mask = np.isin(patches, patches[core]) & (patches > 0)
    if mask[core].mean() < 0.6 or mask[:, [1, -2]].sum() > 0.12 * height * (garment.at_most[1] - garment.at_most[0]):
        return None
    closed = cv2.morphologyEx(mask.astype(np.float32), cv2.MORPH_CLOSE, np.ones((5, 5)))
    return (1.4 * cv2.GaussianBlur(closed, (0, 0), height / 160)).clip(0, 1)


def find_black_hair(person: Image, down_to: float) -> Floats | None:
    """A soft mask of the dark patch at the top, if it has the size and place of a head."""
    height, width = person.shape[:2]
    gray = cv2.GaussianBlur(cv2.cvtColor(person, cv2.COLOR_BGR2GRAY), (0, 0), 1)[: int(down_to * height)]
    darkest = np.percentile(gray[: height // 8, width // 4 : -width // 4], 5)
    _, patches, stats, _ = cv2.connectedComponentsWithStats((gray < darkest + 28).astype(np.uint8))
    for index, (left, top, across, _, area) in enumerate(stats[1:], 1):
        central = abs(left + across / 2 - width / 2) < width / 4
        if central and top < 0.08 * height and 0.2 * width < across < 0.5 * width and area > 0.008 * width * height:
            mask = np.pad((patches == index).astype(np.float32), ((0, height - len(gray)), (0, 0)))
            return (1.6 * cv2.GaussianBlur(mask, (0, 0), 1)).clip(0, 1)
    return None


def hat_over(hair: Floats, random: np.random.Generator) -> Floats:
    """The mask of a hat: a dome on top of the hair, with a brim or pulled down over the rest."""
    rows, columns = np.nonzero(hair[: int(0.1 * len(hair))] > 0.5)
    radius, tall = int(0.55 * np.ptp(columns)) + 1, int(len(hair) * random.uniform(0.06, 0.085))
    centre = int(columns.min() + columns.max()) // 2, int(rows.min()) + tall - 2
    dome = cv2.ellipse(np.zeros_like(hair), centre, (radius, tall), random.normal(0, 8), 180, 360, (1,), cv2.FILLED)
    if random.random() < 0.6:
        brow = centre[1] + int(len(hair) * random.uniform(0.01, 0.04))
        dome[:brow] = np.maximum(dome[:brow], hair[:brow])
    else:
        cv2.ellipse(dome, centre, (int(radius * random.uniform(1, 1.4)), 2), 0, 0, 360, (1,), cv2.FILLED)
    return cv2.GaussianBlur(dome, (0, 0), 0.8)


def mask_over_mouth(face: Image, random: np.random.Generator) -> Image:
    """An aligned face behind a drawn medical mask, with pleats and ear loops."""
    outline = np.array(
        [(64, 68), (78, 74), (90, 73), (87, 94), (76, 107), (64, 111), (52, 107), (41, 94), (38, 73), (50, 74)]
    )
    outline = (outline + random.normal(0, 1.2, outline.shape)).astype(np.int32)
    colour = np.array([(235, 205, 160), (235, 235, 235), (35, 35, 35), (215, 210, 160)][random.integers(4)])
    y, x = np.indices(face.shape[:2])
    pleats = 1 - 0.1 * ((y - 0.006 * (x - 64) ** 2) % 9 / 9) - 0.25 * ((x - 64) / 26) ** 2
    cover = cv2.fillPoly(np.zeros(face.shape[:2], np.float32), [outline], (1,))
    for corner, ear in ((outline[2], (95, 62)), (outline[8], (33, 62))):
        cv2.line(cover, corner.tolist(), ear, (1,))
    alpha = cv2.GaussianBlur(cover, (0, 0), 0.7)[..., None]
    light = np.clip(face[50:90, 48:80].mean() / 130, 0.4, 1)
    covered: Image = (alpha * light * colour * pleats[..., None].clip(0.6) + (1 - alpha) * face).astype(np.uint8)
    return covered


def choose_paint(random: np.random.Generator, paints: tuple[Paint, ...] = PAINTS) -> Paint:
    """Every colour is as likely as any other, but for the commonest, which are also the most often confused."""
    colours = sorted({paint.colour for paint in paints})
    colour = random.choice([*colours, *(name for name in colours if name in ("blue", "gray", "white"))])
    shades = [paint for paint in paints if paint.colour == colour]
    return shades[random.integers(len(shades))]


def bgr(paint: Paint, random: np.random.Generator) -> Floats:
    hsv = [random.uniform(*paint.hue_deg) % 360, random.uniform(*paint.saturation), random.uniform(*paint.value)]
    return 255 * cv2.cvtColor(np.array([[hsv]], np.float32), cv2.COLOR_HSV2BGR)


def repaint(person: Image, mask: Floats, paint: Paint, random: np.random.Generator) -> Image:
    """The masked cloth in another colour, with its folds kept."""
    colour = bgr(paint, random)
    gray = cv2.cvtColor(person, cv2.COLOR_BGR2GRAY) + 60.0
    folds = (gray / np.average(gray, weights=mask**4 + 1e-9)).clip(0.6, 1.25)
    alpha = mask[..., None]
    painted: Image = (alpha * colour * folds[..., None] + (1 - alpha) * person).clip(0, 255).astype(np.uint8)
    return painted


def panel(mask: Floats, random: np.random.Generator) -> Floats:
    """A part of a garment for a second colour: a yoke, a hem, sleeves, an open front or broad stripes."""
    rows, columns = np.nonzero(mask > 0.5)
    y, x = np.indices(mask.shape)
    down, aside = (y - rows.min()) / (np.ptp(rows) + 1), np.abs(x - columns.mean()) / (np.ptp(columns) + 1)
    cut = random.uniform(0.3, 0.55)
    shapes = down < cut, down > 1 - cut, aside > 0.45 * (1 - cut), aside < 0.4 * cut, (down / cut * 2).astype(int) % 2
    return mask * cv2.GaussianBlur(shapes[random.integers(len(shapes))].astype(np.float32), (0, 0), 1)


def other_camera(image: Image, height_px: float, random: np.random.Generator) -> Image:
    """With another exposure, white balance, saturation and compression, and at most `height_px` tall."""
    pixels = (image / 255) ** np.exp(random.normal(0, 0.15))
    gray = pixels.mean(axis=-1, keepdims=True)
    pixels = gray + (pixels - gray) * random.uniform(0.7, 1.3)
    haze = random.uniform(-0.16, 0.08)
    pixels = (haze + (1 - haze) * pixels) * np.exp(random.normal(-0.03, 0.12) + random.normal(0, 0.035, 3))
    seen = (255 * pixels).clip(0, 255).astype(np.uint8)
    if (scale := height_px / len(seen)) < 1:
        seen = cv2.resize(seen, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", seen, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 96))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))

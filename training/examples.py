"""The labelled pictures that the heads are fitted to, and altered copies of them."""

import csv
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import repaint

from passerby.core.analysis.photo.people import describe_still
from passerby.core.sdk import Detector, Floats, Image, Picture
from passerby.plugins.attributes.siglip.heads import SMALL_FACE_PX

LABELS = Path(__file__).with_name("labels")
PERSON_WH = (96, 224)
# Head, torso and legs, from the top down, in shares of a standing person's height.
BANDS = ((0.0, 0.19), (0.2, 0.5), (0.5, 0.86))
AGES = {"0-2": "baby", "3-9": "child", "10-19": "teenager", "20-29": "young", "30-39": "young"}
AGES |= {"40-49": "middle_aged", "50-59": "middle_aged", "60-69": "senior", "70+": "senior"}


@dataclass(frozen=True)
class Example:
    image: Image
    labels: dict[str, str]
    """By attribute. Empty or missing where the picture does not show it."""
    origin: str
    """The set and file that it was made from."""
    altered: bool = False
    regions: list[Floats | None] = field(default_factory=list)
    """For a person, a mask of each body region but the whole, where one is known."""


def read_set(data: Path, name: str, more: str | None = None) -> Iterator[tuple[Image, dict[str, str]]]:
    """The pictures of `name`.zip with their own labels, joined with those of the file `more` in labels/."""
    added = {}
    if more:
        added = {row["file"]: row for row in csv.DictReader((LABELS / more).read_text().splitlines())}
    with zipfile.ZipFile(data / f"{name}.zip") as archive:
        for row in csv.DictReader(archive.read("labels.csv").decode().splitlines()):
            image = cv2.imdecode(np.frombuffer(archive.read(row["file"]), np.uint8), cv2.IMREAD_COLOR)
            yield np.asarray(image), row | added.get(row["file"], {})


def people(data: Path) -> Iterator[Example]:
    for image, row in read_set(data, "pa100k-2k", "pa100k.csv"):

        def first(row: dict[str, str] = row, **columns: str) -> str:
            return next((value for value, column in columns.items() if row[column] == "1"), "")

        labels = row | {
            "gender": first(woman="Female") or "man",
            "age": first(senior="AgeOver60", minor="AgeLess18", adult="Age18-60"),
            "sleeves": first(short="ShortSleeve", long="LongSleeve"),
            "lower_kind": first(skirt="Skirt&Dress", shorts="Shorts", trousers="Trousers"),
            "hat": first(yes="Hat") or "no",
            "backpack": first(yes="Backpack") or "no",
            "shoulder_bag": first(yes="ShoulderBag") or "no",
            "handbag": first(yes="HandBag") or "no",
            "blurry": "no" if len(image) > 230 else "",
        }
        person = cv2.resize(image, PERSON_WH, interpolation=cv2.INTER_AREA if len(image) > 224 else cv2.INTER_CUBIC)
        y, x = np.indices(person.shape[:2]) / np.reshape(person.shape[:2], (2, 1, 1))
        bands = [((top <= y) & (y < bottom) & (abs(x - 0.5) < 0.34)).astype(np.float32) for top, bottom in BANDS]
        garments = [repaint.find_garment(person, garment) for garment in (repaint.UPPER, repaint.LOWER)]
        yield Example(person, labels, f"pa100k/{row['file']}", regions=[*bands, *garments])


def portraits(data: Path) -> Iterator[Example]:
    """FairFace's pictures whole, as a person detector would cut a head and shoulders."""
    for image, row in read_set(data, "fairface-540", "fairface.csv"):
        labels = row | {"gender": "man" if row["gender"] == "Male" else "woman", "age": AGES[row["age"]]}
        yield Example(image, labels | {"age_band": row["age"]}, f"fairface/{row['file']}")


def aligned(example: Example, detector: Detector) -> Example:
    (step,) = describe_still(Picture(0, example.image), detector)
    return replace(example, image=np.asarray(step.views[0].face))


def alter_person(example: Example, random: np.random.Generator) -> Example:
    """In other colours, in a box that is a little off or cut short, through another camera."""
    image, labels = _recoloured(example, random)
    width, height = PERSON_WH
    left, top, right, bottom = random.normal((0, 0, width, height), (0.06 * width, 0.025 * height) * 2)
    if random.random() < 0.15:
        bottom = random.uniform(0.35, 0.6) * height
        labels |= dict.fromkeys(("lower_color", "lower_kind", "handbag"), "")
    if random.random() < 0.5:
        left, right = right, left
    across, down = width / (right - left), height / (bottom - top)
    matrix = np.array([[across, 0, -left * across], [0, down, -top * down]])

    def boxed(picture: Image) -> Image:
        return cv2.warpAffine(picture, matrix, PERSON_WH, borderMode=cv2.BORDER_REPLICATE)

    height_px = np.exp(random.uniform(np.log(55), np.log(240)))
    labels["blurry"] = "yes" if height_px < 70 else labels["blurry"] if height_px > 170 else ""
    regions = [None if region is None else boxed(region) for region in example.regions]
    return Example(repaint.other_camera(boxed(image), height_px, random), labels, example.origin, True, regions)


def _recoloured(example: Example, random: np.random.Generator) -> tuple[Image, dict[str, str]]:
    image, labels = example.image, dict(example.labels)
    for part, mask in zip(("upper", "lower"), example.regions[-2:], strict=True):
        if mask is not None and labels[f"{part}_color"].isalpha() and random.random() < 0.8:
            paint, second = repaint.choose_paint(random), repaint.choose_paint(random)
            image = repaint.repaint(image, mask, paint, random)
            labels |= {f"{part}_color": paint.colour, f"{part}_shade": paint.shade}
            if part == "upper" and second.colour != paint.colour and random.random() < 0.4:
                image = repaint.repaint(image, repaint.panel(mask, random), second, random)
                labels |= {"upper_color": f"{paint.colour}+{second.colour}", "upper_shade": "", "upper_pattern": ""}
    if labels["hair_color"] == "black" and labels["hat"] == "no":
        hair = repaint.find_black_hair(example.image, 0.26 if labels["hair_length"] == "long" else 0.14)
        if hair is not None and (draw := random.random()) < 0.7:
            if draw < 0.3:
                paint = repaint.choose_paint(random)
                image = repaint.repaint(image, repaint.hat_over(hair, random), paint, random)
                labels |= {"hat": "yes", "hat_color": paint.colour, "hat_shade": paint.shade, "hair_color": ""}
                labels["hair_length"] = ""
            else:
                paint = repaint.choose_paint(random, repaint.HAIR_PAINTS)
                image = repaint.repaint(image, hair, paint, random)
                labels |= {"hair_color": paint.colour, "age": "", "hat": ""}
    return image, labels


def alter_face(example: Example, random: np.random.Generator, *, small: bool) -> Example:
    """An aligned face as another camera would give it, a little out of line, and now and then masked."""
    image, labels = example.image, example.labels | {"blurry": "yes" if small else "", "lighting": ""}
    if small:
        labels["lighting"] = example.labels["lighting"]
    if random.random() < 0.1:
        image = repaint.mask_over_mouth(image, random)
        labels |= {"mask": "yes", "beard": "", "mustache": "", "smiling": ""}
    side = len(image)
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), random.normal(0, 4), random.uniform(0.93, 1.12))
    matrix[:, 2] += random.normal(0, 2, 2)
    image = cv2.warpAffine(image, matrix, (side, side), borderValue=(128, 128, 128))[:, :: random.choice([-1, 1])]
    face_px = random.uniform(10, SMALL_FACE_PX) if small else random.uniform(SMALL_FACE_PX, 80)
    # The face is about half as wide as its aligned square.
    return Example(repaint.other_camera(image, 2.1 * face_px, random), labels, example.origin, altered=True)

"""The labelled pictures that the heads are fitted to, and altered copies of them."""

import csv
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import props
import repaint

from passerby.core.analysis.photo.people import describe_still
from passerby.core.sdk import Detector, Floats, Image, Picture

LABELS = Path(__file__).with_name("labels")
PERSON_WH = (96, 224)
# From the top down, in shares of a standing person's height.
BANDS = {"head": (0.0, 0.19), "torso": (0.2, 0.5), "legs": (0.5, 0.86), "feet": (0.87, 1.0)}
# This copy of PA-100K has checks in its column for colour blocks, and the other way round.
PRINTS = {"striped": "UpperStride", "checked": "UpperSplice", "graphic": "UpperLogo"}
THINGS = ("helmet", "safety_vest", "umbrella", "box", "phone", "bicycle")
BAGS = ("backpack", "shoulder_bag", "handbag")
ON_THE_HEAD = ("hat", "hat_color", "hat_shade", "helmet", "hair_color", "hair_length", "umbrella")
ON_THE_FEET = ("shoe_color", "shoe_shade", "shoe_kind")
ON_THE_LEGS = ("lower_color", "lower_shade", "lower_kind", "jeans", "dress", "handbag", "bicycle")
SHADES = {"black": "dark", "white": "light", "beige": "light"}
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
    regions: dict[str, Floats] = field(default_factory=dict)
    """For a person, a mask of each body region that is known."""


def read_set(data: Path, name: str, *more: str) -> Iterator[tuple[Image, dict[str, str]]]:
    """The pictures of `name`.zip with their own labels, joined with those of the files `more` in labels/."""
    added = defaultdict[str, dict[str, str]](dict)
    for row in (row for file in more for row in csv.DictReader((LABELS / file).read_text().splitlines())):
        added[row["file"]] |= row
    with zipfile.ZipFile(data / f"{name}.zip") as archive:
        for row in csv.DictReader(archive.read("labels.csv").decode().splitlines()):
            image = cv2.imdecode(np.frombuffer(archive.read(row["file"]), np.uint8), cv2.IMREAD_COLOR)
            yield np.asarray(image), row | added[row["file"]]


def people(data: Path) -> Iterator[Example]:
    for image, row in read_set(data, "pa100k-2k", "pa100k.csv", "pa100k-details.csv"):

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
        if "with" in row:
            labels |= _details(row)
        if labels.get("head_cut") == "yes":
            labels |= dict.fromkeys(ON_THE_HEAD, "")
        person = cv2.resize(image, PERSON_WH, interpolation=cv2.INTER_AREA if len(image) > 224 else cv2.INTER_CUBIC)
        yield Example(person, labels, f"pa100k/{row['file']}", regions=_regions(person, labels))


def _details(row: dict[str, str]) -> dict[str, str]:
    labels = {thing: "yes" if thing in row["with"] else "no" for thing in THINGS}
    labels |= {f"{part}_cut": "yes" if part in row["cut_off"] else "no" for part in ("head", "feet")}
    labels |= {f"{part}_shade": SHADES.get(row[f"{part}_color"], "") for part in ("shoe", "bag")}
    prints = ["floral"] if row["print"] else [name for name, column in PRINTS.items() if row[column] == "1"]
    labels["upper_print"] = "+".join(prints) or ("none" if row["upper_pattern"] == "solid" else "")
    return labels | ({"vest_color": "orange"} if labels["safety_vest"] == "yes" else {})


def _regions(person: Image, labels: dict[str, str]) -> dict[str, Floats]:
    y, x = np.indices(person.shape[:2]) / np.reshape(person.shape[:2], (2, 1, 1))
    found: dict[str, Floats | None] = {}
    if "yes" not in (labels.get("head_cut"), labels.get("feet_cut")):
        for name, (top, bottom) in BANDS.items():
            found[name] = ((top <= y) & (y < bottom) & (abs(x - 0.5) < 0.34)).astype(np.float32)
    if labels.get("head_cut") != "yes":
        # From behind or from the side, what lies in the middle of the torso would be the backpack.
        if labels["backpack"] == "no" or labels["Front"] == "1":
            found["upper_garment"] = repaint.find_garment(person, repaint.UPPER)
        found["lower_garment"] = repaint.find_garment(person, repaint.LOWER)
    if labels.get("shoe_color"):
        found["shoes"] = props.find_shoes(person, labels["shoe_color"])
    if labels.get("bag_mask") == "good":
        colour = labels["bag_color"]
        found["bag"] = props.find_bag(person, colour, 0.48 if colour in labels["lower_color"] else 0.85)
    elif labels.get("bag_color") == "" and all(labels[bag] == "no" for bag in BAGS):
        found["bag"] = np.zeros(person.shape[:2], np.float32)
    if labels.get("feet_cut") == "yes":
        found["feet"] = np.zeros(person.shape[:2], np.float32)
    return {name: mask for name, mask in found.items() if mask is not None}


def portraits(data: Path) -> Iterator[Example]:
    """FairFace's pictures whole, as a person detector would cut a head and shoulders."""
    for image, row in read_set(data, "fairface-540", "fairface.csv"):
        labels = row | {"gender": "man" if row["gender"] == "Male" else "woman", "age": AGES[row["age"]]}
        yield Example(image, labels | {"age_band": row["age"]}, f"fairface/{row['file']}")


def aligned(example: Example, detector: Detector) -> Example:
    (step,) = describe_still(Picture(0, example.image), detector)
    return replace(example, image=np.asarray(step.views[0].face))

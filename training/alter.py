"""Altered copies of the labelled pictures, which supply what is rare among them."""

from collections.abc import Sequence

import cv2
import numpy as np
import props
import repaint

from examples import BAGS, ON_THE_FEET, ON_THE_HEAD, ON_THE_LEGS, PERSON_WH, Example
from passerby.core.sdk import Floats, Image
from passerby.plugins.attributes.siglip.heads import SMALL_FACE_PX


def has_bag(example: Example) -> bool:
    """Whether it has one that can be cut out."""
    return "bag" in example.regions and bool(example.regions["bag"].any())


def alter_person(example: Example, donors: Sequence[Example], random: np.random.Generator) -> Example:
    """In other colours, with other things, in another box, through another camera. `donors` lend their bags."""
    copy = _Copy(example, random)
    copy.repaint_clothes()
    copy.change_head()
    copy.add_thing(donors)
    copy.cut_again()
    height_px = np.exp(random.uniform(np.log(55), np.log(240)))
    copy.labels["blurry"] = "yes" if height_px < 70 else copy.labels["blurry"] if height_px > 170 else ""
    return Example(repaint.other_camera(copy.image, height_px, random), copy.labels, example.origin, True, copy.regions)


class _Copy:
    def __init__(self, example: Example, random: np.random.Generator) -> None:
        self.original, self.random = example.image, random
        self.image, self.labels, self.regions = example.image, dict(example.labels), dict(example.regions)

    def repaint_clothes(self) -> None:
        random = self.random
        for part, region in (("upper", "upper_garment"), ("lower", "lower_garment"), ("shoe", "shoes"), ("bag", "bag")):
            mask = self.regions.get(region)
            if mask is not None and (was := self.labels.get(f"{part}_color", "")).isalpha() and random.random() < 0.8:
                # A garment's mask takes in whatever of its colour touches it.
                for thing in ("shoe", "bag") if part == "lower" else ("bag",) * (part == "upper"):
                    if self.labels.get(f"{thing}_color") == was:
                        self.labels |= {f"{thing}_color": "unsure", f"{thing}_shade": ""}
                paint, second = self._paint(part, mask), repaint.choose_paint(random)
                if part == "upper" and second.colour != paint.colour and random.random() < 0.4:
                    self.image = repaint.repaint(self.image, repaint.panel(mask, random), second, random)
                    self.labels["upper_color"] += f"+{second.colour}"
                    self._forget("upper_shade", "upper_pattern", "upper_print")
                if part == "lower" and self.labels.get("jeans") == "yes":
                    self._forget("jeans")
                if part in ("upper", "lower") and self.labels.get("dress") == "yes":
                    self._forget("dress")
                if part in ("upper", "lower") and self.labels.get("upper_kind") == "suit":
                    self._forget("upper_kind")
        self._forget(*(name for name, label in self.labels.items() if label == "unsure"))

    def change_head(self) -> None:
        if self.labels["hair_color"] != "black" or self.labels["hat"] != "no":
            return
        hair = repaint.find_black_hair(self.original, 0.26 if self.labels["hair_length"] == "long" else 0.14)
        if hair is None or (draw := self.random.random()) > 0.75:
            return
        if draw < 0.4:
            paint = repaint.choose_paint(self.random, repaint.HAIR_PAINTS)
            self.image = repaint.repaint(self.image, hair, paint, self.random)
            self._forget("age", "hat")
            self.labels["hair_color"] = paint.colour
            return
        self._forget("hair_color", "hair_length", "helmet")
        self.labels["hat"] = "yes"
        if draw < 0.62:
            self._paint("hat", repaint.hat_over(hair, self.random))
        else:
            paint = repaint.choose_paint(self.random, props.HELMET_PAINTS)
            self.image = props.with_helmet(self.image, hair, paint, self.random)
            self.labels |= {"helmet": "yes", "hat_color": paint.colour, "hat_shade": paint.shade}

    def add_thing(self, donors: Sequence[Example]) -> None:
        draw, labels = self.random.random(), self.labels
        if "bag" not in self.regions or self.regions["bag"].any() or "torso" not in self.regions:
            return
        if draw < 0.2 and "upper_garment" in self.regions:
            paint = props.VEST_PAINTS[self.random.integers(len(props.VEST_PAINTS))]
            self.image, vest = props.with_vest(self.image, self.regions["upper_garment"], paint, self.random)
            labels |= {"safety_vest": "yes", "vest_color": paint.colour}
            self._cover(vest, "upper_pattern", "upper_print", "upper_kind")
        elif 0.2 < draw < 0.32 and labels["Back"] == "0":
            self.image, box = props.with_box(self.image, self.random)
            labels["box"] = "yes"
            self._cover(box, "upper_pattern", "upper_print", "phone")
        elif 0.32 < draw < 0.75:
            alike = [donor for donor in donors if donor.labels["Back"] == labels["Back"]]
            if labels["Back"] == "1" and self.random.random() < 0.6:
                alike = [donor for donor in alike if donor.labels["backpack"] == "yes"]
            donor = alike[self.random.integers(len(alike))]
            self.image = props.over(self.image, donor.image, bag := donor.regions["bag"])
            labels |= {name: donor.labels[name] for name in ("bag_color", "bag_shade")}
            if self.random.random() < 0.8:
                self._paint("bag", bag)
            # It has no straps, so it does not show how a bag is carried.
            self._cover(bag, *BAGS, "upper_pattern", "upper_print", "box")
            self.regions["bag"] = bag

    def cut_again(self) -> None:
        """From a little too tight to a view's margin, and now and then through the head or the legs."""
        random, (width, height) = self.random, PERSON_WH
        margin = random.uniform(-0.15, 1.3) * np.array([-0.15, -0.06, 0.15, 0.03])
        left, top, right, bottom = random.normal(margin + (0, 0, 1, 1), (0.05, 0.012) * 2)  # noqa: RUF005
        if "feet" not in self.regions or not self.regions["feet"].any():
            bottom = min(bottom, 1)
        if "head" not in self.regions:
            top = max(top, 0)
        if (draw := random.random()) < 0.17:
            bottom = random.uniform(0.35, 0.85)
            self._forget(*ON_THE_FEET, *(ON_THE_LEGS if bottom < 0.7 else ("lower_kind",)))
            self.labels["feet_cut"] = "yes"
        if 0.14 < draw < 0.24:
            top = random.uniform(0.06, 0.17)
            self._forget(*ON_THE_HEAD)
            self.labels["head_cut"] = "yes"
        if random.random() < 0.5:
            left, right = right, left
        across, down = 1 / (right - left), 1 / (bottom - top)
        matrix = np.array([[across, 0, -left * across * width], [0, down, -top * down * height]])
        inside = cv2.blur(cv2.warpAffine(np.ones((height, width), np.float32), matrix, PERSON_WH), (3, 3))
        moved = cv2.warpAffine(self.image, matrix, PERSON_WH, borderMode=cv2.BORDER_REPLICATE)
        self.image = props.over(_ground(self.original, random)[:, :: 1 if across > 0 else -1], moved, inside)
        self.regions = {name: cv2.warpAffine(mask, matrix, PERSON_WH) for name, mask in self.regions.items()}

    def _paint(self, part: str, mask: Floats) -> repaint.Paint:
        paint = repaint.choose_paint(self.random)
        self.image = repaint.repaint(self.image, mask, paint, self.random)
        self.labels |= {f"{part}_color": paint.colour, f"{part}_shade": paint.shade}
        return paint

    def _cover(self, mask: Floats, *forgotten: str) -> None:
        self._forget(*forgotten)
        for name in self.regions.keys() & {"upper_garment", "lower_garment"}:
            self.regions[name] = self.regions[name] * (1 - mask)

    def _forget(self, *names: str) -> None:
        self.labels |= dict.fromkeys(names, "")


def _ground(person: Image, random: np.random.Generator) -> Floats:
    """What might lie around the crop: the usual colours of its left and right edges, with a little texture."""
    edges = np.stack([person[:, :3], person[:, -3:]], axis=1).reshape(4, -1, 2, 3, 3)
    smooth = cv2.resize(np.median(edges, axis=(1, 3)).astype(np.float32), PERSON_WH)
    return smooth + cv2.resize(random.normal(0, random.uniform(2, 12), (24, 10)), PERSON_WH)[..., None]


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

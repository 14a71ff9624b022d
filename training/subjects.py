"""Encodes words for people and for what is mistaken for them, and writes the vectors into the package.

python training/subjects.py

No picture is used. Run it again whenever the plugin's vectors change.
"""

import numpy as np

from passerby.core.config import default_models
from passerby.core.sdk import Runtime
from passerby.plugins.attributes.siglip.subjects import SUBJECTS
from passerby.plugins.attributes.siglip.towers import TextTower, unit

FORMS = ("a photo of {}.", "a blurry security camera picture of {}.")
PEOPLE = (
    "a person",
    "a person walking",
    "a man",
    "a woman",
    "a child",
    "a person seen from above",
    "a person seen from behind",
    "a person sitting",
    "a person bending down",
    "a person's head and shoulders",
    "the back of a person's head",
    "the top of a person's head",
    "a person's legs",
    "a person on a bicycle",
    "a person carrying something",
    "a worker",
    "a person at night",
    "a person in a thermal image",
)
OTHERS = (
    "a car",
    "a truck",
    "an animal",
    "a dog",
    "a cat",
    "a fox",
    "a bird",
    "an insect",
    "a tree",
    "a plant",
    "water",
    "balloons",
    "a flag",
    "a shadow on a wall",
    "a shadow on the ground",
    "a light",
    "an empty road",
    "a floor",
    "a wall",
    "a door",
    "a pole",
    "a sign",
    "shelves",
    "a chair",
    "a bin",
    "text",
)


def main() -> None:
    embed = TextTower(Runtime(default_models()))
    people, others = (
        unit(np.array([np.mean([embed(form.format(words)) for form in FORMS], axis=0) for words in subjects]))
        for subjects in (PEOPLE, OTHERS)
    )
    np.savez_compressed(SUBJECTS, people=people.astype(np.float16), others=others.astype(np.float16))


if __name__ == "__main__":
    main()

"""Measures how ordinary people and descriptions look to the siglip plugin, and writes that into the package.

python training/population.py DATA

DATA holds pa100k-2k.zip. Run it again whenever the plugin's vectors change.
"""

import argparse
import random
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from prompts import EVERYDAY
from rich.progress import track

from passerby.core.config import default_models
from passerby.core.sdk import Floats, Part, Runtime, View
from passerby.plugins.attributes.siglip import SiglipDescriber
from passerby.plugins.attributes.siglip.phrases import PARTS, POPULATION, PROMPT, Population

AXES = 128
SENTENCES = 96
WORDS = {
    "colour": "black white gray blue red green brown pink yellow purple black white dark light",
    "top": "shirt t-shirt jacket sweater top coat shirt",
    "leg_colour": "black white gray blue brown dark black tan",
    "legs": "pants shorts jeans trousers pants skirt",
    "shoe_colour": "black white gray brown dark",
    "shoes": "shoes sneakers sandals boots shoes",
    "length": "short long",
    "hair": "dark black brown",
    "bag": "bag backpack",
}
FORMS = (
    "The {who} is wearing a {colour} {top} and {leg_colour} {legs}. {he} is carrying a {shoe_colour} {bag}.",
    "A {who} with {length} {hair} hair wearing a {colour} {top}, {leg_colour} {legs} and {shoe_colour} {shoes}.",
    "A {who} in a {colour} {top} and {leg_colour} {legs}.",
    "The {who} has {length} {hair} hair and is wearing a {colour} {top} and {leg_colour} {legs}.",
    "{he} is wearing a {colour} {top}, {leg_colour} {legs} and {shoe_colour} {shoes}, and has a {bag}.",
)


def sentence(number: int) -> str:
    dice, (who, he) = random.Random(number), [("man", "He"), ("woman", "She")][number % 2]
    chosen = {name: dice.choice(words.split()) for name, words in WORDS.items()}
    return FORMS[number % len(FORMS)].format(who=who, he=he, **chosen)


def population(vectors: Floats) -> Population:
    variances, axes = np.linalg.eigh(np.cov(vectors.T))
    kept = np.append(variances[-AXES:], variances[:-AXES].mean())
    return Population(vectors.mean(axis=0), axes.T[-AXES:].astype(np.float16), kept)


def save(vectors: Mapping[Part, Floats], embed: Callable[[str], Floats]) -> None:
    arrays: dict[str, Any] = {
        f"{part}/{name}": array for part in PARTS for name, array in vars(population(vectors[part])).items()
    }
    arrays["phrase"] = np.mean([embed(PROMPT.format(phrase)) for phrase in EVERYDAY], axis=0)
    arrays["sentence"] = np.mean([embed(sentence(number)) for number in range(SENTENCES)], axis=0)
    np.savez_compressed(POPULATION, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    describer, read = SiglipDescriber(Runtime(default_models())), []
    with zipfile.ZipFile(parser.parse_args().data / "pa100k-2k.zip") as files:
        for name in track(sorted(name for name in files.namelist() if name.endswith(".jpg")), "people"):
            image = np.asarray(cv2.imdecode(np.frombuffer(files.read(name), np.uint8), cv2.IMREAD_COLOR), np.uint8)
            read.append(describer.describe([View(0, (0, 0, image.shape[1], image.shape[0]), image)]).vectors)
    save({part: np.vstack([vectors[part] for vectors in read]) for part in PARTS}, describer.embed)


if __name__ == "__main__":
    main()

"""Fits the siglip plugin's heads to PA-100K and FairFace, and writes them into the package.

python training/fit.py DATA CACHE

DATA holds pa100k-2k.zip and fairface-540.zip. CACHE keeps the encoder's output between runs.
"""

import argparse
import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from encode import Encoded, Encoder
from learn import Recipe, learn
from prompts import EVERYDAY, PROMPTS
from targets import targets

from passerby.core.config import default_models
from passerby.core.sdk import Attribute, Floats, Runtime
from passerby.plugins.attributes.siglip.features import BODY_REGIONS, FACE_REGIONS
from passerby.plugins.attributes.siglip.heads import FITTED, Crop
from passerby.plugins.attributes.siglip.phrases import PROMPT
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES
from passerby.plugins.attributes.siglip.towers import TextTower, unit

COLOUR, SHAPE, MEANING = (0, 1, -1), (2, -1), (-1,)
"""Layers of the features."""


def _around(region: str, penalty: float = 12) -> Recipe:
    others = (name for name in ("whole", "head", "torso", "legs") if name != region)
    return Recipe({region: 1} | dict.fromkeys(others, 0.5), SHAPE, penalty)


def _on(region: str, layers: tuple[int, ...], penalty: float) -> Recipe:
    return Recipe({region: 1} if region == "whole" else {region: 1, "whole": 0.5}, layers, penalty)


BODY = {
    "upper_color": _on("upper_garment", COLOUR, 3),
    "lower_color": _on("lower_garment", COLOUR, 2),
    "hat_color": _on("head", COLOUR, 4),
    "hair_color": _on("head", SHAPE, 20),
    "upper_pattern": _on("torso", SHAPE, 12),
    "sleeves": _on("torso", SHAPE, 12),
    "lower_kind": _around("legs"),
    "hair_length": _around("head"),
    "hat": _on("head", SHAPE, 40),
    "backpack": _around("torso"),
    "shoulder_bag": _around("whole"),
    "handbag": _around("whole"),
    "gender": Recipe({"whole": 1, "head": 0.7}, MEANING, 50),
    "age": _on("whole", MEANING, 30),
    "blurry": _on("whole", COLOUR, 10),
    "environment": _on("whole", MEANING, 30),
}
FACE = {
    "hat_color": _on("hair", MEANING, 20),
    "hair_color": _on("hair", SHAPE, 10),
    "hair_length": _on("hair", SHAPE, 10),
    "hat": _on("hair", SHAPE, 10),
    "eyewear": _on("eyes", SHAPE, 10),
    "beard": _on("mouth", SHAPE, 10),
    "mustache": _on("mouth", SHAPE, 10),
    # Every mask among the examples is drawn, so the head must not learn what the drawings look like.
    "mask": _on("mouth", MEANING, 1000),
    "smiling": _on("mouth", SHAPE, 10),
    "gender": _on("whole", SHAPE, 10),
    "age": _on("whole", SHAPE, 4),
    "blurry": _on("whole", COLOUR, 10),
    "lighting": _on("whole", SHAPE, 10),
    "environment": _on("whole", MEANING, 10),
}
RECIPES: dict[Crop, dict[str, Recipe]] = {"body": BODY, "small_face": FACE, "face": FACE}
ORDINARY_PEOPLE = 400


def text_vectors(text: TextTower, attribute: Attribute) -> Floats:
    ensembles = (PROMPTS[attribute.name][column.partition("=")[2]] for column in attribute.columns)
    return unit(np.array([np.mean([text(prompt) for prompt in prompts], axis=0) for prompts in ensembles]))


def figures_of(wanted: Floats, held_out: Floats) -> Floats:
    """The base rate and the accuracy of each column."""
    known = ~np.isnan(wanted)
    right = known & ((wanted > 0.5) == (held_out > 0.5))
    return np.array([(np.nansum(wanted, axis=0) + 1), right.sum(axis=0) + 1]).T / (known.sum(axis=0) + 2)[:, None]


def report_gender(data: Encoded, wanted: Floats, held_out: Floats) -> None:
    bands = np.array([labels["age_band"] for labels in data.labels])[~data.altered]
    right = (wanted.argmax(axis=1) == held_out.argmax(axis=1))[~data.altered]
    print("  by age band:", ", ".join(f"{band} {right[bands == band].mean():.2f}" for band in np.unique(bands)))


def fit(encoder: Encoder, text: TextTower) -> dict[str, Any]:
    arrays: dict[str, Any] = {"finder": encoder.finder}
    arrays["neutral"] = np.mean([text(PROMPT.format(phrase)) for phrase in EVERYDAY], axis=0)
    figures: dict[str, Floats] = {}
    vectors = {attribute.name: text_vectors(text, attribute) for attribute in ATTRIBUTES}
    for crop, recipes in RECIPES.items():
        data, regions = encoder.encoded(crop), BODY_REGIONS if crop == "body" else FACE_REGIONS
        for attribute in (attribute for attribute in ATTRIBUTES if attribute.name in recipes):
            name, wanted = attribute.name, targets(attribute, data.labels)
            head, held_out = learn(data, regions, recipes[name], vectors[name], wanted, attribute)
            arrays |= {f"{crop}/{name}/{key}": value.astype(np.float32) for key, value in vars(head).items()}
            arrays[f"{crop}/{name}/weight"] = head.weight.astype(np.float16)
            measured = figures_of(wanted[~data.altered], held_out[~data.altered])
            print(f"{crop} {name}: held-out accuracy {measured[: len(attribute.values), 1].mean():.3f}", flush=True)
            if (crop, name) == ("face", "gender"):
                report_gender(data, wanted, held_out)
            # Street crops say best how common something is, but hardly show these.
            if crop == "body" or name not in BODY or name in ("hair_color", "hair_length", "blurry"):
                figures |= dict(zip(attribute.columns, measured, strict=True))
        if crop == "body":
            plain = data.features[~data.altered, 0, -1]
            arrays["ordinary"] = plain[np.linspace(0, len(plain) - 1, ORDINARY_PEOPLE).astype(int)]
    for column in figures:
        if column.startswith("hat_color="):
            figures[column][0] *= figures["hat=yes"][0]
    return arrays | {"columns": np.array(list(figures)), "figures": np.round(list(figures.values()), 4)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    arguments = parser.parse_args()
    runtime = Runtime(default_models())
    arrays = fit(Encoder(runtime, arguments.data, arguments.cache), TextTower(runtime))
    version = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()[:8]
    np.savez_compressed(FITTED, version=version, **arrays)


if __name__ == "__main__":
    main()

"""Fits the siglip plugin's heads to PA-100K and FairFace, and writes them into the package.

python training/fit.py DATA CACHE

DATA holds pa100k-2k.zip and fairface-540.zip. CACHE keeps the encoder's output between runs.
"""

import argparse
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from encode import Encoded, Encoder
from learn import Recipe, learn
from prompts import PROMPTS
from sklearn.metrics import roc_auc_score
from targets import targets

from passerby.core.config import default_models
from passerby.core.sdk import Attribute, Floats, Runtime
from passerby.plugins.attributes.siglip.describer import VECTOR_REGIONS
from passerby.plugins.attributes.siglip.features import BODY_REGIONS, FACE_REGIONS
from passerby.plugins.attributes.siglip.heads import FITTED, Crop
from passerby.plugins.attributes.siglip.phrases import Probes
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES, CUT_OFF, WORN_IF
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
    "shoe_color": Recipe({"shoes": 1, "feet": 0.5, "legs": 0.3}, COLOUR, 4),
    "bag_color": _on("bag", COLOUR, 4),
    "vest_color": _on("torso", COLOUR, 8),
    "upper_print": _on("torso", SHAPE, 12),
    "upper_kind": _around("torso"),
    "dress": _around("legs", 20),
    "jeans": _on("legs", SHAPE, 12),
    "shoe_kind": Recipe({"feet": 1, "shoes": 0.7, "whole": 0.5}, SHAPE, 20),
    # Most examples of these are drawn, so the heads must not learn what the drawings look like.
    "helmet": _on("head", MEANING, 100),
    "safety_vest": _on("torso", MEANING, 100),
    "box": _on("torso", MEANING, 100),
    "umbrella": _on("head", MEANING, 100),
    "phone": _around("torso", 30),
    "bicycle": _on("legs", MEANING, 300),
    "head_cut": _on("head", SHAPE, 10),
    "feet_cut": _on("feet", SHAPE, 10),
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
FEWEST = 4
"""Pictures that have a value, for its AUC to be reported."""
RECIPES: dict[Crop, dict[str, Recipe]] = {"body": BODY, "small_face": FACE, "face": FACE}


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


def report_auc(attribute: Attribute, data: Encoded, wanted: Floats, held_out: Floats, probes: Probes) -> None:
    """On the pictures as they are, beside free text on whichever stored vector suits it best."""
    # A bag that was cut out and put on others has been seen.
    fair = ~data.altered & [attribute.name != "bag_color" or row.get("bag_mask") != "good" for row in data.labels]
    rows = []
    for column, value in enumerate(attribute.values):
        known = fair & np.isin(wanted[:, column], (0, 1))
        if value.name != "no" and FEWEST <= (truth := wanted[known, column]).sum() < len(truth):
            phrase = " ".join((*value.words[:1], *attribute.nouns[:1]))
            free = [
                data.features[known, BODY_REGIONS.index(region), -1] @ probes.phrase(phrase, part).vector
                for part, region in VECTOR_REGIONS.items()
            ]
            own, *others = (roc_auc_score(truth, scores) for scores in (held_out[known, column], *free))
            rows.append((truth.sum(), own, max(others)))
    if rows:
        print("  {:.0f} pictures: AUC {:.3f}, free text {:.3f}".format(np.sum(rows, 0)[0], *np.mean(rows, 0)[1:]))


def fit(encoder: Encoder, text: TextTower) -> dict[str, Any]:
    arrays: dict[str, Any] = {"finder": encoder.finder}
    figures: dict[str, Floats] = {}
    vectors = {attribute.name: text_vectors(text, attribute) for attribute in ATTRIBUTES + CUT_OFF}
    for crop, recipes in RECIPES.items():
        data, regions = encoder.encoded(crop), BODY_REGIONS if crop == "body" else FACE_REGIONS
        for attribute in (attribute for attribute in ATTRIBUTES + CUT_OFF if attribute.name in recipes):
            name, wanted = attribute.name, targets(attribute, data.labels)
            head, held_out = learn(data, regions, recipes[name], vectors[name], wanted, attribute)
            arrays |= {f"{crop}/{name}/{key}": value.astype(np.float32) for key, value in vars(head).items()}
            arrays[f"{crop}/{name}/weight"] = head.weight.astype(np.float16)
            measured = figures_of(wanted[~data.altered], held_out[~data.altered])
            print(f"{crop} {name}: held-out accuracy {measured[: len(attribute.values), 1].mean():.3f}", flush=True)
            if crop == "body" and attribute.values[0].words:
                report_auc(attribute, data, wanted, held_out, Probes(cache(text)))
            if (crop, name) == ("face", "gender"):
                report_gender(data, wanted, held_out)
            # Street crops say best how common something is, but hardly show these.
            if crop == "body" or name not in BODY or name in ("hair_color", "hair_length", "blurry"):
                figures |= dict(zip(attribute.columns, measured, strict=True))
    for column in figures:
        if things := WORN_IF.get(column.partition("=")[0]):
            figures[column][0] *= 1 - np.prod([figures[f"{thing}=no"][0] for thing in things])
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

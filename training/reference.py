"""Compares the SigLIP 2 graphs with `transformers`, and writes the vectors that the tests check.

python training/reference.py PYTHON [PICTURE...]

PYTHON is an interpreter that has torch and transformers. It is a separate one, because transformers needs an older
tokenizers than passerby does. The pictures given are compared as well as the drawn ones, but are not written.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from passerby.core.config import default_models
from passerby.core.sdk import Image, Runtime
from passerby.plugins.attributes.siglip.features import BODY_GRID, FACE_GRID
from passerby.plugins.attributes.siglip.towers import CHECKPOINT, PATCH_PX, Grid, TextTower, VisionTower

REFERENCE = Path(__file__).parents[1] / "tests/attributes/reference.npz"
GRIDS = (Grid(tuple(range(14)), tuple(range(14))), BODY_GRID, FACE_GRID)
TEXTS = ("a woman in a red jacket", "umbrella", "ein mann mit grünem hut", "a very long sentence, " * 20)


def drawn() -> Image:
    picture = np.full((224, 112, 3), (150, 160, 155), np.uint8)
    cv2.circle(picture, (56, 24), 16, (140, 170, 220), cv2.FILLED, cv2.LINE_AA)
    cv2.rectangle(picture, (26, 42), (86, 118), (40, 40, 200), cv2.FILLED)
    for left in (32, 59):
        cv2.rectangle(picture, (left, 118), (left + 21, 215), (150, 70, 30), cv2.FILLED)
    return cv2.GaussianBlur(picture, (0, 0), 1)


def by_transformers(python: str, cases: list[tuple[Image, Grid]]) -> tuple[np.ndarray, np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "cases.npz"
        arrays = {f"picture{index}": picture for index, (picture, _) in enumerate(cases)}
        arrays |= {f"positions{index}": np.array(grid.positions) for index, (_, grid) in enumerate(cases)}
        np.savez(path, texts=TEXTS, count=len(cases), **arrays)
        script = Path(__file__).with_name("reference_torch.py")
        subprocess.run([python, script, CHECKPOINT.repository, CHECKPOINT.revision, path], check=True)
        with np.load(path) as answer:
            return answer["seen"], answer["read"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("pictures", nargs="*")
    arguments = parser.parse_args()
    cases = [
        (cv2.resize(picture, np.multiply(grid.shape[::-1], PATCH_PX).tolist()), grid)
        for picture in (drawn(), *map(cv2.imread, arguments.pictures))
        for grid in GRIDS
    ]
    seen, read = by_transformers(arguments.python, cases)
    np.savez_compressed(
        REFERENCE,
        body=cases[1][0],
        body_vector=seen[1],
        face=cases[2][0],
        face_vector=seen[2],
        texts=TEXTS,
        text_vectors=read,
    )

    runtime, agree = Runtime(default_models()), True
    for name, eight_bit, bar in (("floats", False, 0.999), ("8 bits", True, 0.99)):
        vision, text = VisionTower(runtime, eight_bit=eight_bit), TextTower(runtime, eight_bit=eight_bit)
        ours = [vision.pool(vision.tokens(x, grid), np.ones((1, len(grid.positions))))[0] for x, grid in cases]
        for tower, cosines in (("vision", np.vecdot(ours, seen)), ("text", np.vecdot([*map(text, TEXTS)], read))):
            print(f"{tower}, {name}: mean cosine {cosines.mean():.5f}, lowest {cosines.min():.5f}")
            agree &= cosines.min() >= bar
    raise SystemExit(not agree)


if __name__ == "__main__":
    main()

"""Learns which differences in clothing tell people apart, and writes that into the siglip plugin.

python training/clothing.py DATA

DATA holds pa100k-2k.zip, which does not say who is who. So each third crop is altered as another camera would show it,
and what changes then is played down. Vectors of two runs cannot be compared: raise CLOTHING_VERSION with the new file.
"""

import argparse
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from repaint import other_camera
from rich.progress import track

from passerby.core.config import default_models
from passerby.core.sdk import Floats, Image, Runtime, View
from passerby.plugins.attributes.siglip import SiglipDescriber
from passerby.plugins.attributes.siglip.clothing import FITTED_CLOTHING, join

EVERY = 3
KINDS = {"attributes": (96, 2.5), "inner": (192, 1.0), "last": (96, 0.6), "pixels": (48, 0.7)}
"""For each kind of reading, the directions that are kept and its weight in the whole."""


def seen_again(image: Image, random: np.random.Generator) -> Image:
    """Mirrored, in another box, and through another camera."""
    height, width = image.shape[:2]
    left, top, right, bottom = random.normal((0, 0, 1, 1), (0.1, 0.04) * 2) * (width, height, width, height)
    across, down = width / (left - right), height / (bottom - top)
    matrix = np.array([[across, 0, -right * across], [0, down, -top * down]])
    moved = cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return other_camera(moved, np.exp(random.uniform(np.log(55), np.log(200))), random)


def evening_out(deviations: Floats, floor: float) -> Floats:
    """A map that shrinks each direction by how much these vary along it, beyond `floor` times the mean."""
    variances, axes = np.linalg.eigh(deviations.T @ deviations / len(deviations))
    return axes / np.sqrt(variances.clip(0) + floor * variances.mean())


def axes_of(kind: str, deviations: Floats, changes: Floats) -> Floats:
    # The alterations change colours more than real cameras do, and playing that down would leave the pixels little.
    if kind == "pixels":
        axes = evening_out(deviations, 0.5)
    else:
        axes = evening_out(changes, 1)
        axes = axes @ np.linalg.eigh(np.cov((deviations @ axes).T))[1]
    kept = axes[:, -KINDS[kind][0] :]
    return kept / np.abs(kept).max()


def save(people: Sequence[Mapping[str, Floats]], again: Sequence[Mapping[str, Floats]]) -> None:
    fitted: dict[str, Any] = {}
    for name in people[0]:
        kind, rows = name.rpartition("/")[2], np.ma.masked_invalid([each[name] for each in people])
        mean = rows.mean(axis=0).filled(0)
        changes = np.nan_to_num(rows.filled(np.nan)[::EVERY] - [each[name] for each in again])
        axes = axes_of(kind, (rows - mean).filled(0), changes).astype(np.float16)
        fitted |= {f"{name}/mean": mean, f"{name}/axes": axes, f"{name}/weight": np.float32(KINDS[kind][1])}
    vectors = np.array([join(each, fitted) for each in people])
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    np.savez_compressed(FITTED_CLOTHING, spread=cosines.std(), **fitted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    describer, random = SiglipDescriber(Runtime(default_models())), np.random.default_rng(0)
    with zipfile.ZipFile(parser.parse_args().data / "pa100k-2k.zip") as files:
        names = sorted(name for name in files.namelist() if name.endswith(".jpg"))
        images = [cv2.imdecode(np.frombuffer(files.read(name), np.uint8), cv2.IMREAD_COLOR) for name in names]

    def read(images: Sequence[Image]) -> list[dict[str, Floats]]:
        return [describer.read(View(0, (0, 0, x.shape[1], x.shape[0]), x)).clothing for x in track(images, "people")]

    save(read(images), read([seen_again(image, random) for image in images[::EVERY]]))


if __name__ == "__main__":
    main()

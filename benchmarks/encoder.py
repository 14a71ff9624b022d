"""What SigLIP's towers cost in 8 bits and in floats, and how well the two agree.

python benchmarks/encoder.py DATA

Run it with ONEDNN_MAX_CPU_ISA=AVX2 to see what a CPU without VNNI gives.
"""

import argparse
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from passerby.core.config import default_models
from passerby.core.sdk import Floats, Image, Runtime
from passerby.plugins.attributes.siglip.features import BODY_GRID
from passerby.plugins.attributes.siglip.towers import TextTower, VisionTower

CASES = 40


def viewer(tower: VisionTower) -> Callable[[Image], Floats]:
    return lambda image: tower.pool(tower.tokens(image, BODY_GRID), np.ones((1, len(BODY_GRID.positions))))[0]


def report(name: str, towers: Sequence[Callable[[Any], Floats]], cases: Sequence[Any]) -> None:
    """The towers take turns, so that a busy machine slows both alike."""
    vectors, cpu_ms = np.empty((2, len(cases), 768)), np.empty((2, len(cases)))
    for case, tower in np.ndindex(len(cases), 2):
        started = time.process_time()
        vectors[tower, case] = towers[tower](cases[case])
        cpu_ms[tower, case] = 1000 * (time.process_time() - started)
    cosines, (floats, integers) = np.vecdot(*vectors), np.median(cpu_ms, axis=1)
    print(f"| {name} | {floats:.0f} ms | {integers:.0f} ms | {cosines.mean():.4f} | {cosines.min():.4f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds witness-dev.zip")
    with zipfile.ZipFile(parser.parse_args().data / "witness-dev.zip") as files:
        names = [name for name in files.namelist() if name.endswith(".jpg")][::12][:CASES]
        crops = [cv2.imdecode(np.frombuffer(files.read(name), np.uint8), cv2.IMREAD_COLOR) for name in names]
        texts = files.read("more-descriptions.txt").decode().splitlines()[::100][:CASES]
    runtime, kinds = Runtime(default_models()), (False, True)
    print("| Input | Floats | 8 bits | Mean cosine | Lowest |\n|---|---|---|---|---|")
    report("A view", [viewer(VisionTower(runtime, eight_bit=kind)) for kind in kinds], crops)
    report("A text", [TextTower(runtime, eight_bit=kind) for kind in kinds], texts)


if __name__ == "__main__":
    main()

"""Scores searches for movement against true paths: python benchmarks/movement.py DATA

It indexes the PETS clip and tud-stadtmitte, draws zones and lines at random, and types each question. A result is right
if the true track that most of its boxes lie on did that. A true track is recalled if such a result stands for it.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mot_scores import MATCH_IOU, by_frame
from true_movement import draw, questions, true_paths

from passerby import Passerby
from passerby.core.config import Camera
from passerby.core.geometry import Look, iou

SHAPES = 20
HELD_OUT_SEED = 2027
"""The rules were developed on the PETS clip with the seed 0."""


@dataclass(frozen=True)
class Clip:
    video: str
    truth: str
    rate: int
    size_wh: tuple[int, int]
    seconds: tuple[int, ...]
    """The times in view to ask for."""


CLIPS = {
    "pets": Clip("pets09/s2l1.avi", "pets09/gt.txt", 10, (768, 576), (3, 5, 10, 15, 20, 30)),
    "tud": Clip("field/tud-stadtmitte.mp4", "field/tud-stadtmitte.txt", 25, (640, 480), (1, 2, 3, 4, 5, 6)),
}


def owner(frames: dict, looks: list[Look]) -> int | None:
    votes = Counter[int]()
    for look in looks:
        overlap, track = max(((iou(look.box_xyxy, box), n) for n, box in frames[look.frame + 1]), default=(0, 0))
        votes[track] += overlap >= MATCH_IOU
    return max(+votes, key=votes.__getitem__, default=None)


def score(site: Passerby, data: Path, name: str, seed: int, *, verbose: bool) -> dict[str, np.ndarray]:
    """By kind: the right results, all results, the recalled tracks and all that should be."""
    clip = CLIPS[name]
    truth = np.loadtxt(data / clip.truth, delimiter=",")
    site.index(data / clip.video, camera=name)
    zones, lines = draw(paths := true_paths(truth, clip.rate, clip.size_wh), SHAPES, seed)
    site.camera_book.change(name, Camera(zones=zones, lines=lines))
    frames, sightings = by_frame(truth), site.store.sightings
    owners = {row.id: owner(frames, sightings.looks(row.number)) for row in sightings.find(camera=name)}
    counts = defaultdict(lambda: np.zeros(4, int))
    for kind, words, did in questions(paths, zones, lines, clip.seconds):
        found = [owners[result.id] for result in site.search(words, camera=name, limit=100).results if result.likely]
        counts[kind] += sum(track in did for track in found), len(found), len(did.keys() & found), len(did)
        if verbose and set(found) != did.keys():
            print(f"{name}, {words}: wrong {[x for x in found if x not in did]}, missed {sorted(did.keys() - found)}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--store", type=Path, help="keep the indexed clips here, and use them again")
    parser.add_argument("--seed", type=int, default=HELD_OUT_SEED)
    parser.add_argument("--clips", nargs="+", choices=CLIPS, default=list(CLIPS))
    parser.add_argument("--verbose", action="store_true", help="list each error")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Passerby(given.store or scratch) as site:
        scores = {name: score(site, given.data, name, given.seed, verbose=given.verbose) for name in given.clips}
    print(f"| Precision, recall (true cases) | {' | '.join(scores)} | together |\n{'|---' * (len(scores) + 2)}|")
    for kind in scores[given.clips[0]]:
        rows = [counts[kind] for counts in scores.values()]
        cells = (
            f"{right / found:.3f}, {recalled / true:.3f} ({true})"
            for right, found, recalled, true in (*rows, sum(rows))
        )
        print(f"| {kind} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

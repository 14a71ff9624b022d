"""Searches the PETS clip from end to end, for the descriptions in its descriptions.csv.

python benchmarks/descriptions.py DATA [--store FOLDER]

A result is right when its box overlaps, at that frame, the true box of a person who fits the description.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import av
import numpy as np
from mot_scores import MATCH_IOU, by_frame

from passerby import Passerby
from passerby.core.geometry import iou
from passerby.core.search.answer import Result


def report(site: Passerby, folder: Path) -> None:
    site.index([folder / "s2l1.avi"])
    with av.open(folder / "s2l1.avi") as video:
        frames_per_s = float(video.streams.video[0].average_rate)
    truth = by_frame(np.loadtxt(folder / "gt.txt", delimiter=","))

    def person(result: Result) -> int | None:
        boxes = truth.get(round(result.offset * frames_per_s) + 1, [])
        overlap, number = max(((iou(result.box, box), number) for number, box in boxes), default=(0, None))
        return number if overlap >= MATCH_IOU else None

    print(
        "| Description | First is right | Likely | Of those, right | Right tracks among them |\n|---|---|---|---|---|"
    )
    with (folder / "descriptions.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            wanted = set(map(int, row["people"].split()))
            results = site.search(row["query"], limit=2000).results
            likely = [person(result) for result in results if result.likely]
            right = [number for number in likely if number in wanted]
            first = "nobody is" if not wanted else "yes" if person(results[0]) in wanted else "no"
            print(f"| {row['query']} | {first} | {len(likely)} | {len(right)} | {len(set(right))} of {len(wanted)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds pets09")
    parser.add_argument("--store", type=Path, help="keep the indexed clip here, and use it again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Passerby(arguments.store or scratch) as site:
        report(site, arguments.data / "pets09")


if __name__ == "__main__":
    main()

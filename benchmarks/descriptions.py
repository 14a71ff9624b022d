"""Searches the PETS clip from end to end, for the descriptions in its descriptions.csv.

python benchmarks/descriptions.py DATA [--store FOLDER]

A result is right when its box overlaps, at that frame, the true box of a person who fits the description.
"""

import argparse
import csv
import tempfile
from itertools import permutations
from pathlib import Path

import av
import numpy as np
from mot_scores import MATCH_IOU, by_frame

from passerby import Passerby
from passerby.core.geometry import iou
from passerby.core.search.answer import Result

WITNESS = "woman in a red jacket"
EVERYDAY = ("tall", "slim", "walking", "holding papers", "heading left", "no glasses")
ABSENT = ("dog", "bicycle", "pram", "guitar", "ladder", "wheelchair")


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

    print(f"\n| {WITNESS}, ... | Likely | The same as without |\n|---|---|---|")
    plain = likely_for(site, WITNESS)
    for more in EVERYDAY:
        found = likely_for(site, f"{WITNESS}, {more}")
        print(f"| {more} | {len(found)} | {'yes' if found == plain else 'no'} |")
    print("\nLikely, of things that nobody has:", {thing: len(likely_for(site, f"with a {thing}")) for thing in ABSENT})

    people = {result.id: person(result) for result in site.search(limit=2000).results}
    alike = {example: likely_for(site, like=example) - {example} for example in people}
    same = [
        other in alike[one] for one, other in permutations(people, 2) if people[one] and people[one] == people[other]
    ]
    print(
        f"More like this: {np.mean(list(map(len, alike.values()))):.1f} of {len(people) - 1} others are likely on "
        f"average, and {sum(same)} of {len(same)} sightings of the same track"
    )


def likely_for(site: Passerby, text: str = "", **options: object) -> set[str]:
    return {result.id for result in site.search(text, limit=2000, **options).results if result.likely}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds pets09")
    parser.add_argument("--store", type=Path, help="keep the indexed clip here, and use it again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Passerby(arguments.store or scratch) as site:
        report(site, arguments.data / "pets09")


if __name__ == "__main__":
    main()

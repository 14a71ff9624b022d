"""What teaching adds to search on Market-1501: taught on all crops of half a, searched on views 0 and 1 of half b.

python benchmarks/teach_retrieval.py DATA
"""

import argparse
import csv
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from retrieval import ALWAYS_SAID, CARRIED, Gallery, average_precision, sentence

from passerby import Passerby


def write_sheet(path: Path, rows: list[dict[str, str]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def score(gallery: Gallery, ranker: str) -> tuple[float, float]:
    found = [gallery.relevant(gallery.search(sentence(d), ranker=ranker), d) for d in gallery.descriptions]
    return 100 * np.mean([average_precision(each) for each in found]), 100 * np.mean([each[0] for each in found])


def report(site: Passerby, folder: Path) -> None:
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    examples = write_sheet(folder / "examples.csv", [row for row in rows if row["half"] == "a"])
    searched = {Path(row["file"]).name: row for row in rows if row["half"] == "b" and row["view"] in ("0", "1")}
    site.index([folder / row["file"] for row in searched.values()], detector="whole-person", camera="market")
    gallery = Gallery(site, searched)
    scores = {"`sentence`": score(gallery, "sentence"), "built-in": score(gallery, "likelihood")}

    print("| Attribute | Error before | Cross-validated error | Used |\n|---|---|---|---|")
    for attribute in (*ALWAYS_SAID, *CARRIED):
        outcome = site.teach(attribute, examples)
        print(f"| {attribute} | {outcome.lesson.error_before:.1%} | {outcome.lesson.error:.1%} | {outcome.used} |")
    scores["taught"] = score(gallery, "likelihood")
    print(f"\n{len(searched)} crops, {len(gallery.descriptions)} queries\n")
    print("| Search | mAP | Times `sentence` | Rank-1 |\n|---|---|---|---|")
    for name, (mean_ap, first) in scores.items():
        print(f"| {name} | {mean_ap:.1f} | {mean_ap / scores['`sentence`'][0]:.2f} | {first:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds market1501-dev.zip")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Passerby(scratch) as site:
        with zipfile.ZipFile(arguments.data / "market1501-dev.zip") as archive:
            archive.extractall(site.store.folder / "crops")
        report(site, site.store.folder / "crops")


if __name__ == "__main__":
    main()

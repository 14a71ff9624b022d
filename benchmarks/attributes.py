"""Each attribute's AUC beside that of free text, on sets that nothing was fitted to.

python benchmarks/attributes.py DATA [--photos FOLDER...] [--store FOLDER]

In witness-dev.zip, a person has a value if two of their descriptions say so, and lacks it if none does. The photos are
the two sets of workers and riders that training/labels/README.md names. Their people are shrunk to a camera's size.
"""

import argparse
import csv
import io
import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from passerby import Passerby
from passerby.core.analysis.views.crop import make_view
from passerby.core.sdk import Term

FEWEST = 8
"""Crops that have a value, for it to be scored."""
HEIGHT_PX = 160
COLOURS = {name: name for name in ("black", "white", "red", "orange", "yellow", "green", "blue", "pink", "brown")}
COLOURS["gray"] = "gr[ae]y"
SHOES, BAGS = "(shoe|sneaker|sandal|boot|heel|flat|flip)", "(bag|back ?pack|purse|handbag|tote)"
# The term, the same in free text, and how writers say it.
SAID = [
    *((Term("shoe_color", name), f"{name} shoes", rf"{word} (\w+ )?{SHOES}") for name, word in COLOURS.items()),
    *((Term("bag_color", name), f"{name} bag", rf"{word} (\w+ )?{BAGS}") for name, word in COLOURS.items()),
    (Term("shoe_kind", "sneakers"), "sneakers", "sneaker|(tennis|running|athletic) shoe"),
    (Term("shoe_kind", "sandals"), "sandals", "sandal|flip"),
    (Term("shoe_kind", "dress_shoes"), "dress shoes", "dress shoe|flats|heel|loafer"),
    (Term("upper_kind", "t_shirt"), "t-shirt", r"\bt.?shirt|\btee\b|polo"),
    (Term("upper_kind", "sleeveless"), "sleeveless top", "sleeveless|tank"),
    (Term("upper_kind", "shirt"), "button-down shirt", "button|dress shirt"),
    (Term("upper_kind", "jacket"), "jacket", "jacket"),
    (Term("upper_print", "striped"), "striped top", r"striped (\w+ )?(shirt|t-shirt|top|dress|polo)"),
    (Term("upper_print", "checked"), "plaid top", r"(plaid|check\w+) (\w+ )?(shirt|top|dress)"),
    (Term("upper_print", "floral"), "floral top", "floral|flower|polka"),
    (Term("upper_print", "graphic"), "graphic top", "graphic|logo|writing|letter"),
    (Term("dress", "yes"), "dress", r"dress\b(?! (shoe|shirt|pant|slack))"),
    (Term("jeans", "yes"), "jeans", "jean|denim"),
    (Term("phone", "yes"), "phone", r"\b(cell)?phone"),
]
SEEN = [
    (Term("helmet", "yes"), "helmet"),
    (Term("safety_vest", "yes"), "hi-vis vest"),
    (Term("bicycle", "yes"), "bicycle"),
    *((Term("vest_color", name), f"{name} hi-vis vest") for name in ("yellow", "orange", "red")),
]

Case = tuple[Term, str, dict[str, bool]]
"""With the truth for each crop that has one, by the name of its file."""


def witness_cases(rows: Sequence[dict[str, str]]) -> Iterator[Case]:
    for term, phrase, pattern in SAID:
        says = defaultdict[str, int](int)
        for row in rows:
            says[row["person"]] += bool(re.search(pattern, row["description"].lower()))
        yield (
            term,
            phrase,
            {Path(row["file"]).name: says[row["person"]] > 1 for row in rows if says[row["person"]] != 1},
        )


def photo_cases(rows: Sequence[dict[str, str]]) -> Iterator[Case]:
    for term, phrase in SEEN:
        known = "safety_vest" if term.attribute == "vest_color" else term.attribute
        yield (
            term,
            phrase,
            {f"{at}.png": row[term.attribute] == term.value for at, row in enumerate(rows) if row[known]},
        )


def write_crops(rows: Sequence[dict[str, str]], photos: Sequence[Path], folder: Path) -> None:
    paths = {path.name: path for root in photos for path in root.rglob("*.jpg")}
    folder.mkdir(parents=True, exist_ok=True)
    for at, row in enumerate(rows):
        crop = make_view(cv2.imread(paths[row["file"]]), 0, np.array(row["box_xyxy"].split(), float)).widest
        scale = HEIGHT_PX / len(crop)
        cv2.imwrite(folder / f"{at}.png", cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def report(site: Passerby, name: str, cases: Iterator[Case]) -> None:
    def auc(truth: dict[str, bool], text: str = "", **options: object) -> float:
        files = [Path(result.source).name for result in site.search(text, limit=2000, **options).results]
        ranked = [truth[file] for file in files if file in truth]
        return roc_auc_score(ranked, -np.arange(len(ranked)))

    scored = defaultdict[str, list[tuple[int, float, float]]](list)
    for term, phrase, truth in cases:
        if (count := sum(truth.values())) >= FEWEST:
            scored[term.attribute].append((count, auc(truth, terms=[term]), auc(truth, f'"{phrase}"')))
    for attribute, rows in scored.items():
        (count, _, _), (_, own, free) = np.sum(rows, axis=0), np.mean(rows, axis=0)
        print(f"| `{attribute}` | {name} | {len(rows)} | {count:.0f} | {own:.3f} | {free:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds witness-dev.zip")
    parser.add_argument("--photos", type=Path, nargs="+", help="folders that hold the photos of workers and riders")
    parser.add_argument("--store", type=Path, help="keep the indexed crops here, and use them again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Passerby(arguments.store or scratch) as site:
        crops = site.store.folder / "crops"
        with zipfile.ZipFile(arguments.data / "witness-dev.zip") as files:
            said = list(csv.DictReader(io.TextIOWrapper(files.open("labels.csv"))))
            files.extractall(crops, {row["file"] for row in said})
        seen = list(csv.DictReader(Path(__file__).with_name("workers_and_riders.csv").read_text().splitlines()))
        if arguments.photos:
            write_crops(seen, arguments.photos, crops / "photos")
        site.index([crops], detector="whole-person")
        print("| Attribute | Set | Values | Crops that have them | AUC | Free text |\n|---|---|---|---|---|---|")
        report(site, "witnesses", witness_cases(said))
        if arguments.photos:
            report(site, "photos", photo_cases(seen))


if __name__ == "__main__":
    main()

"""How well descriptions that people wrote find their person among the crops of witness-dev.zip.

python benchmarks/witness.py DATA [--store FOLDER] [--only REPORT...]

Each description is typed as it stands, and the crops of its person are relevant. One that is refused is left out, and
any other error scores 0. Methods are chosen on the descriptions of every second person, and the rest are held out.
Both halves search all crops.
"""

import argparse
import csv
import io
import random
import re
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from retrieval import average_precision

from passerby import Passerby
from passerby.core.alerts.models import Rule
from passerby.core.errors import PasserbyError, RefusedError
from passerby.core.search.answer import Result

HALVES = ("Chosen on", "Held out")
KINDRED = (
    "black gray grey blue navy brown green purple",
    "white gray grey beige tan cream pink yellow",
    "red orange pink purple maroon brown",
    "yellow orange green beige tan",
    "blue green teal purple white",
)
"""Colours that share a line may be mistaken for each other. All others are clearly different."""
SWAPPED_IN = ("black", "white", "red", "yellow", "green", "blue")
COLOUR = "|".join(sorted({colour for line in KINDRED for colour in line.split()}))
TOP = r"(?:t-?|tee ?|sweat)?shirt|top|tee|blouse|jacket|coat|sweater|hoodie|polo|jersey"
BETWEEN = r"colou?red|short|long|sleeved?|sleeveless|collared|button|up|down|tank|t|tee|polo|dress"
COLOURED_TOP = re.compile(rf"\b({COLOUR})(?=(?:[ ,-]+(?:{BETWEEN}))*[ ,-]+(?:{TOP})\b)", re.IGNORECASE)
TIMED = 40


@dataclass(frozen=True)
class Statement:
    text: str
    person: str
    half: str


@dataclass(frozen=True)
class Gallery:
    site: Passerby
    people: dict[str, str]
    """By the name of the file."""
    statements: list[Statement]

    def search(self, text: str, **options: object) -> list[Result]:
        return self.site.search(text, limit=len(self.people), **options).results

    def relevant(self, results: Sequence[Result], statement: Statement) -> NDArray[np.bool_]:
        return np.array([self.people[Path(result.source).name] == statement.person for result in results], np.bool_)

    def shares(self, chosen: Sequence[Result], statement: Statement) -> tuple[float, float]:
        """Whether the person is among the chosen, and the share of other people's crops that are."""
        relevant = self.relevant(chosen, statement)
        return relevant.any(), (~relevant).sum() / sum(person != statement.person for person in self.people.values())


def index(site: Passerby, archive: Path, folder: Path) -> Gallery:
    """Crops that the store already holds are not indexed again."""
    with zipfile.ZipFile(archive) as files:
        rows = list(csv.DictReader(io.TextIOWrapper(files.open("labels.csv"), "utf-8")))
        files.extractall(folder, {row["file"] for row in rows})
    site.index([folder], detector="whole-person")
    people = {Path(row["file"]).name: row["person"] for row in rows}
    if site.search().total != len(people):
        raise SystemExit("The store does not hold exactly one sighting for each crop.")
    halves = {person: HALVES[place % 2] for place, person in enumerate(sorted(set(people.values())))}
    return Gallery(site, people, [Statement(row["description"], row["person"], halves[row["person"]]) for row in rows])


def swapped(statement: Statement) -> Statement | None:
    """With a clearly different colour for the top, if the text gives it one."""
    if not (found := COLOURED_TOP.search(statement.text)):
        return None
    near = {colour for line in map(str.split, KINDRED) if found[1].lower() in line for colour in line}
    colour = random.Random(statement.text).choice([colour for colour in SWAPPED_IN if colour not in near])
    return Statement(COLOURED_TOP.sub(colour, statement.text, 1), statement.person, statement.half)


def measure(name: str, statements: Sequence[Statement], score: Callable[[Statement], tuple[float, float]]) -> None:
    """Prints a row for each half and one for all, of two figures in percent."""
    scored = []
    for statement in statements:
        try:
            scored.append((statement.half, score(statement)))
        except RefusedError:
            continue
        except PasserbyError:
            scored.append((statement.half, (0, 0)))
    for wanted in (*HALVES, "All"):
        rows = [figures for half, figures in scored if wanted in (half, "All")]
        print("| {} | {} | {} | {:.1f} | {:.2f} |".format(name, wanted, len(rows), *100 * np.mean(rows, 0)), flush=True)


def report_ranking(gallery: Gallery) -> None:
    print("\n| Ranker | People | Descriptions | mAP | Rank-1 |\n|---|---|---|---|---|")
    for ranker in (gallery.site.registry.ranker, "sentence"):

        def score(statement: Statement, ranker: str = ranker) -> tuple[float, float]:
            relevant = gallery.relevant(gallery.search(statement.text, ranker=ranker), statement)
            return average_precision(relevant), relevant[0]

        measure(f"`{ranker}`", gallery.statements, score)


def report_likely(gallery: Gallery) -> None:
    def searched(statement: Statement) -> tuple[float, float]:
        return gallery.shares([result for result in gallery.search(statement.text) if result.likely], statement)

    def watched(statement: Statement) -> tuple[float, float]:
        trial = gallery.site.watches.test(Rule(query=statement.text), limit=len(gallery.people))
        return gallery.shares(trial.results, statement)

    print("\n| | People | Descriptions | Their person, % | Other people's crops, % |\n|---|---|---|---|---|")
    measure("Likely", gallery.statements, searched)
    measure("Likely, top's colour swapped", list(filter(None, map(swapped, gallery.statements))), searched)
    measure("A watch fires", gallery.statements, watched)


def report_speed(gallery: Gallery) -> None:
    """Each ranker has a site of its own, whose models are loaded and which has not seen the descriptions before."""
    texts = [statement.text for statement in random.Random(0).sample(gallery.statements, TIMED)]
    print(f"\n| Median of {TIMED} searches | CPU time, ms |\n|---|---|")
    for ranker in (gallery.site.registry.ranker, "sentence"):
        with Passerby(gallery.site.store.folder) as site:
            site.search('man with a "kite"', ranker=ranker)
            times_s = []
            for text in texts:
                began_s = time.process_time()
                try:
                    site.search(text, ranker=ranker)
                except PasserbyError:
                    continue
                times_s.append(time.process_time() - began_s)
        print(f"| `{ranker}` | {1000 * np.median(times_s):.0f} |", flush=True)


def main() -> None:
    named = {"ranking": report_ranking, "likely": report_likely, "speed": report_speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds witness-dev.zip")
    parser.add_argument("--store", type=Path, help="keep the indexed gallery here, and use it again")
    parser.add_argument("--only", nargs="+", choices=named, default=named)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.store or Path(scratch)
        with Passerby(folder) as site:
            gallery = index(site, arguments.data / "witness-dev.zip", folder / "crops")
            for name in arguments.only:
                named[name](gallery)


if __name__ == "__main__":
    main()

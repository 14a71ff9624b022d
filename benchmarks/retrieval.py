"""How well descriptions find people in Market-1501, typed as sentences and read by the real parser.

python benchmarks/retrieval.py DATA [--store FOLDER]

The gallery is views 0 and 1 of each person. The queries are its distinct descriptions, and a crop is relevant when
its labels satisfy every term.
"""

import argparse
import csv
import io
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from passerby import Passerby
from passerby.core.sdk import Term
from passerby.core.search.answer import Result

ALWAYS_SAID = ("gender", "hair_length", "sleeves", "lower_kind", "upper_color", "lower_color")
CARRIED = {"hat": "a hat", "backpack": "a backpack", "shoulder_bag": "a shoulder bag", "handbag": "a handbag"}
COLOURS = ("upper_color", "lower_color")
RANKERS = ("sentence", "tfidf", "product", "pairwise", "likelihood")
MARKED = 10

Description = tuple[tuple[str, str], ...]


def describe(labels: dict[str, str]) -> Description:
    said = [(name, labels[name]) for name in ALWAYS_SAID if labels[name]]
    return (*said, *((name, "yes") for name in CARRIED if labels[name] == "yes"))


def sentence(description: Description) -> str:
    said = dict(description)
    shirt = f"{said.get('upper_color', '')} {said['sleeves']} sleeve shirt"
    text = f"{said['gender']} with {said['hair_length']} hair wearing a {shirt}"
    text += f" and {said.get('lower_color', '')} {said['lower_kind']}"
    if carried := [words for name, words in CARRIED.items() if name in said]:
        text += f", with {' and '.join(carried)}"
    return " ".join(text.split())


def average_precision(relevant: NDArray[np.bool_]) -> float:
    ranks = np.flatnonzero(relevant) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


@dataclass
class Gallery:
    site: Passerby
    labels: dict[str, dict[str, str]]
    """By the name of the file."""

    @property
    def descriptions(self) -> list[Description]:
        return sorted({describe(labels) for labels in self.labels.values()})

    def search(self, text: str = "", **options: object) -> list[Result]:
        return self.site.search(text, limit=len(self.labels), **options).results

    def column(self, results: Sequence[Result], name: str) -> NDArray[np.str_]:
        return np.array([self.labels[result.source.rpartition("/")[2]][name] for result in results])

    def relevant(self, results: Sequence[Result], description: Description) -> NDArray[np.bool_]:
        return np.all([self.column(results, name) == value for name, value in description], axis=0)


def index(site: Passerby, archive: Path, folder: Path) -> Gallery:
    """Crops that the store already holds are not indexed again."""
    with zipfile.ZipFile(archive) as files:
        rows = [row for row in csv.DictReader(io.TextIOWrapper(files.open("labels.csv"))) if row["view"] in ("0", "1")]
        files.extractall(folder, [row["file"] for row in rows])
    site.index([folder], detector="whole-person")
    gallery = Gallery(site, {Path(row["file"]).name: row for row in rows})
    if site.search().total != len(rows):
        raise SystemExit("The store does not hold exactly one sighting for each crop.")
    return gallery


def report_reading(gallery: Gallery) -> None:
    misread = 0
    for description in gallery.descriptions:
        query = gallery.site.search(sentence(description), limit=1).query
        read = {(term.attribute, term.value) for term in query.terms if not term.negated}
        misread += read != set(description) or query.text is not None
    print(f"{len(gallery.labels)} crops, {len(gallery.descriptions)} queries, {misread} misread\n")


def report_rankers(gallery: Gallery, rankers: Sequence[str] = RANKERS) -> None:
    print("| Ranker | mAP | Times `sentence` | Rank-1 | Mean rank percentile |\n|---|---|---|---|---|")
    baseline = None
    for ranker in rankers:
        found = [gallery.relevant(gallery.search(sentence(d), ranker=ranker), d) for d in gallery.descriptions]
        mean_ap = 100 * np.mean([average_precision(relevant) for relevant in found])
        baseline = baseline or mean_ap
        first = 100 * np.mean([relevant[0] for relevant in found])
        percentile = 100 * np.mean([(np.flatnonzero(relevant) + 1).mean() / len(relevant) for relevant in found])
        print(f"| `{ranker}` | {mean_ap:.1f} | {mean_ap / baseline:.2f} | {first:.1f} | {percentile:.1f} |", flush=True)


def report_calibration(gallery: Gallery) -> None:
    """Over ten bins of equal width, each labelled value against the rest. What is unknown counts as the base rate."""
    errors = {}
    for name in (*ALWAYS_SAID, *CARRIED):
        labelled = {labels[name] for labels in gallery.labels.values()}
        of_values = []
        for value in (value for value in gallery.site.registry.attributes[name].values if value.name in labelled):
            results = gallery.search(terms=[Term(name, value.name)])
            given = [result.matches[0].probability for result in results]
            truth = gallery.column(results, name)
            said = np.array([value.base_rate if p is None else p for p in given])[truth != ""]
            excess = said - (truth[truth != ""] == value.name)
            of_values.append(np.abs(np.bincount(np.minimum(said * 10, 9).astype(int), excess)).sum() / len(said))
        errors[name] = np.mean(of_values)
    each = ", ".join(f"{name} {error:.3f}" for name, error in errors.items())
    print(f"\nCalibration error: mean {np.mean(list(errors.values())):.3f} ({each})")


def report_likely(gallery: Gallery) -> None:
    """Crops whose upper colour is not labelled are left out."""
    print("\n| Upper colour | Precision of `likely` | Recall |\n|---|---|---|")
    rows = []
    for colour in sorted({labels["upper_color"] for labels in gallery.labels.values()} - {""}):
        results = gallery.search(f"{colour} shirt")
        truth = gallery.column(results, "upper_color")
        likely = np.array([result.likely for result in results]) & (truth != "")
        hits = (likely & (truth == colour)).sum()
        rows.append((hits / max(likely.sum(), 1), hits / (truth == colour).sum()))
        print(f"| {colour} | {rows[-1][0]:.2f} | {rows[-1][1]:.2f} |")
    print("| mean | {:.2f} | {:.2f} |".format(*np.mean(rows, axis=0)))


def report_negation(gallery: Gallery) -> None:
    """Each query is typed as it is, and again with a phrase that says nothing, which brings in the whole sentence."""
    everyone = gallery.search()
    worn = set(zip(*(gallery.column(everyone, name).tolist() for name in COLOURS), strict=True))
    tops = sorted({top for top, _ in worn} - {""})
    negations = [
        (f"{top} shirt, without {words}", (("upper_color", top), (name, "no")), (("upper_color", top), (name, "yes")))
        for top, (name, words) in product(tops, CARRIED.items())
    ]
    bindings = [
        (f"{top} shirt and {legs} bottoms", *(tuple(zip(COLOURS, x, strict=True)) for x in ((top, legs), (legs, top))))
        for top, legs in sorted(worn)
        if top and legs and top != legs and (legs, top) in worn
    ]
    print("\n| Test | Queries | Right before its opposite, % | Likely: right, % | Opposite, % |\n|---|---|---|---|---|")
    for (name, queries), ending in product((("Negation", negations), ("Colours", bindings)), ("", ', "pedestrian"')):
        rows = []
        for text, *descriptions in queries:
            results = gallery.search(text + ending)
            right, opposite = (np.flatnonzero(gallery.relevant(results, each)) for each in descriptions)
            if len(right) and len(opposite):
                likely = np.array([result.likely for result in results])
                rows.append(((right[:, None] < opposite).mean(), likely[right].mean(), likely[opposite].mean()))
        figures = " | ".join(f"{100 * figure:.1f}" for figure in np.mean(rows, axis=0))
        print(f"| {name}{', with free text' * bool(ending)} | {len(rows)} | {figures} |", flush=True)


def report_feedback(gallery: Gallery) -> None:
    """The marked results are left out of both rankings, and so are queries with no other relevant crop."""
    rows = []
    for description in gallery.descriptions:
        text = sentence(description)
        results = gallery.search(text)
        relevant = gallery.relevant(results, description)
        if not relevant[MARKED:].any():
            continue
        try:
            for result, right in zip(results[:MARKED], relevant.tolist(), strict=False):
                gallery.site.mark(text, result.id, right)
            rest = [result for result in gallery.search(text) if result.mark is None]
        finally:
            for result in results[:MARKED]:
                gallery.site.mark(text, result.id, None)
        rows.append((average_precision(relevant[MARKED:]), average_precision(gallery.relevant(rest, description))))
    before, after = 100 * np.mean(rows, axis=0)
    print(f"\nFeedback, {len(rows)} queries: mAP {before:.1f} before, {after:.1f} after ({after / before - 1:+.0%})")


def report_alike(gallery: Gallery) -> None:
    """Each person's view 0 is the example, and their view 1 is to be found. Methods were chosen on half a."""
    everyone, rows = gallery.search(), {"a": [], "b": []}
    columns = (gallery.column(everyone, name) for name in ("view", "person", "half"))
    for example, view, person, half in zip(everyone, *columns, strict=True):
        if view == "0":
            answer = gallery.site.search(like=example.id, limit=200)
            others = [result for result in answer.results if result.id != example.id]
            same = gallery.column(others, "person") == person
            is_likely = np.any(same & [result.likely for result in others])
            rows[half].append((same[0], same[:20].any(), is_likely, answer.likely / answer.total))
    print("\n| More like this | First, % | In the top 20 | Likely | All crops that are likely |\n|---|---|---|---|---|")
    for name, own in (("Half a", rows["a"]), ("Half b", rows["b"]), ("All", rows["a"] + rows["b"])):
        print(f"| {name} | {' | '.join(f'{share:.1f}' for share in 100 * np.mean(own, axis=0))} |")


def main() -> None:
    reports = [report_reading, report_rankers, report_calibration, report_likely]
    reports += [report_negation, report_feedback, report_alike]
    named = {report.__name__.removeprefix("report_"): report for report in reports}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds market1501-dev.zip")
    parser.add_argument("--store", type=Path, help="keep the indexed gallery here, and use it again")
    parser.add_argument("--only", nargs="+", choices=named, default=named)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.store or Path(scratch)
        with Passerby(folder) as site:
            gallery = index(site, arguments.data / "market1501-dev.zip", folder / "crops")
            for name in arguments.only:
                named[name](gallery)


if __name__ == "__main__":
    main()

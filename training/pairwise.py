"""Fits the weights of the `pairwise` ranker to PA-100K: python training/pairwise.py DATA [--store FOLDER]

For each labelled value, a logistic regression starts from the log-odds of its own reading and learns how much the
readings of the other attributes add. Run it again when the attribute plugins change.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from passerby import Passerby
from passerby.core.sdk import Floats, Term
from passerby.plugins.rankers.pairwise import WEIGHTS, log_odds

PUBLISHED = {
    "gender=woman": "Female",
    "hat=yes": "Hat",
    "handbag=yes": "HandBag",
    "shoulder_bag=yes": "ShoulderBag",
    "backpack=yes": "Backpack",
    "sleeves=short": "ShortSleeve",
    "lower_kind=trousers": "Trousers",
    "lower_kind=shorts": "Shorts",
    "lower_kind=skirt": "Skirt&Dress",
}
OPPOSITES = {"gender=woman": "gender=man", "sleeves=short": "sleeves=long"}
OPPOSITES |= {column: column.replace("=yes", "=no") for column in PUBLISHED if column.endswith("=yes")}
MODEL_LABELLED = ("upper_color", "lower_color", "upper_pattern", "hair_length", "hair_color")
FEWEST_EXAMPLES = 30
PENALTY = 100.0
"""Strong, since the same people recur among the crops and the attribute plugins were fitted to them too."""
SMALLEST_WEIGHT = 0.05
"""Smaller ones are mostly chance, and each costs a pass over the candidates."""


def read_labels(folder: Path) -> dict[str, dict[str, bool]]:
    """For each `attribute=value`, whether it holds for each file that is labelled for it."""
    with (folder / "labels.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    labels = {column: {row["file"]: row[name] == "1" for row in rows} for column, name in PUBLISHED.items()}
    with (Path(__file__).parent / "labels/pa100k.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for name in MODEL_LABELLED:
        said = {row["file"]: row[name].split("+") for row in rows if row[name]}
        for value in sorted({value for values in said.values() for value in values}):
            labels[f"{name}={value}"] = {file: value in values for file, values in said.items()}
    return {column: of for column, of in labels.items() if sum(of.values()) >= FEWEST_EXAMPLES}


def read_surprises(site: Passerby, column: str) -> dict[str, float]:
    """Each file's log-odds above those of the base rate, as the ranker sees them."""
    term = Term(*column.split("="))
    rate = next(v.base_rate for v in site.registry.attributes[term.attribute].values if v.name == term.value)
    results = site.search(terms=[term], limit=2000).results
    read = np.array([result.matches[0].probability for result in results], float)
    surprises = np.nan_to_num(log_odds(read) - log_odds(np.array(rate)))
    return dict(zip(("/".join(Path(result.source).parts[-2:]) for result in results), surprises, strict=True))


def fit(own: Floats, others: Floats, truth: Floats) -> Floats:
    """The weights of the others. The intercept only stands for the base rate, so it is not kept."""
    sign = 2 * truth - 1

    def loss(parameters: Floats) -> tuple[float, Floats]:
        intercept, weights = parameters[0], parameters[1:]
        margin = sign * (intercept + own + others @ weights)
        slope = -sign * expit(-margin)
        gradient = np.append(slope.sum(), others.T @ slope + 2 * PENALTY * weights)
        return PENALTY * weights @ weights - log_expit(margin).sum(), gradient

    return minimize(loss, np.zeros(1 + others.shape[1]), jac=True, method="L-BFGS-B").x[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds pa100k-2k.zip")
    parser.add_argument("--store", type=Path, help="keep the indexed crops here, and use them again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Passerby(arguments.store or scratch) as site:
        folder = site.store.folder / "crops"
        with ZipFile(arguments.data / "pa100k-2k.zip") as archive:
            archive.extractall(folder)
        site.index([folder / "images"], detector="whole-person")
        labels = read_labels(folder)
        surprises = {column: read_surprises(site, column) for column in labels}

    table = {}
    for column, truth in labels.items():
        files = [file for file in truth if file in surprises[column]]
        others = [other for other in labels if other.split("=")[0] != column.split("=")[0]]
        own, *rest = np.array([[surprises[name][file] for file in files] for name in (column, *others)])
        weights = fit(own, np.transpose(rest), np.array([truth[file] for file in files], float))
        table[column] = {o: round(w, 3) for o, w in zip(others, weights, strict=True) if abs(w) >= SMALLEST_WEIGHT}
        if column in OPPOSITES:
            table[OPPOSITES[column]] = {other: -weight for other, weight in table[column].items()}
    lines = (f"{json.dumps(column)}: {json.dumps(weights)}" for column, weights in table.items())
    WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()

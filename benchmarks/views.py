"""Compares ways to combine a sighting's views, taking four crops of each person in Market-1501 as one sighting.

python benchmarks/views.py DATA

Each distinct description is a query, ranked by the product of its terms' probabilities.
"""

import argparse
import csv
import zipfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from retrieval import average_precision, describe
from scipy.special import expit, logit

from passerby.core.analysis.views.crop import make_view
from passerby.core.config import Config
from passerby.core.ingest.describe import combine
from passerby.core.registry import Registry

VIEWS = 4
WAYS = {
    "The first view alone": lambda views: views[0],
    "Maximum (Feris et al.)": lambda views: views.max(axis=0),
    "Mean of logarithms": lambda views: np.exp(np.log(views).mean(axis=0)),
    "Mean of log-odds": lambda views: expit(logit(views).mean(axis=0)),
    "Mean (in use)": lambda views: combine(views, np.ones(len(views))),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds market1501-dev.zip")
    views, descriptions = defaultdict(list), {}
    with zipfile.ZipFile(parser.parse_args().data / "market1501-dev.zip") as archive:
        for row in csv.DictReader(archive.read("labels.csv").decode().splitlines()):
            if int(row["view"]) < VIEWS:
                crop = cv2.imdecode(np.frombuffer(archive.read(row["file"]), np.uint8), cv2.IMREAD_COLOR)
                views[row["person"]].append(make_view(crop, 0, (0, 0, *crop.shape[1::-1])))
                descriptions[row["person"]] = frozenset(f"{name}={value}" for name, value in describe(row))
    describer = Registry(Config()).describers["siglip"]
    readings = [describer.describe(views[person]).probabilities for person in descriptions]

    print("| Way to combine | mAP |\n|---|---|")
    for name, way in WAYS.items():
        columns = dict(zip(describer.schema.columns, np.array([way(each) for each in readings]).T, strict=True))
        precisions = []
        for query in set(descriptions.values()):
            relevant = np.array([query <= description for description in descriptions.values()])
            precisions.append(average_precision(relevant[np.argsort(-sum(np.log(columns[term]) for term in query))]))
        print(f"| {name} | {100 * np.mean(precisions):.1f} |")


if __name__ == "__main__":
    main()

"""Times journeys and folded searches, with their JSON, on a store that `synthetic.py` filled.

python benchmarks/following_speed.py FOLDER

Nothing is asked twice. The index is loaded first, as `serve` does. A day's first journey loads the bits of its vectors.
"""

import argparse
import random
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from search_speed import description, examples

from passerby import Passerby

TIMED = 40


def report(name: str, asks: Iterable[Callable[[], BaseModel]]) -> None:
    times_ms = []
    for ask in asks:
        began = np.array([time.perf_counter(), time.process_time()])
        ask().model_dump_json()
        times_ms.append(1000 * ([time.perf_counter(), time.process_time()] - began))
    (median, cpu), (high, high_cpu) = np.percentile(times_ms, [50, 95], axis=0)
    print(f"{name:16} median {median:.0f} ms ({cpu:.0f} of CPU), 95th percentile {high:.0f} ms ({high_cpu:.0f} of CPU)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    dice = random.Random(0)
    with Passerby(parser.parse_args().folder) as site:
        list(site.searcher.prepare())
        print(f"{site.search().total:,} sightings")
        for name in ("First journeys", "Later journeys"):
            report(name, [partial(site.follow, sighting) for sighting in examples(site, dice, TIMED)])
        report("Folding 240", [partial(site.search, description(dice), fold=True, limit=240) for _ in range(TIMED)])


if __name__ == "__main__":
    main()

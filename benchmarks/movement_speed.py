"""Times searches for movement on a large store: python benchmarks/movement_speed.py VIDEO STORES [--size N]

The store is that of sites.py, with copies of real paths. It is kept in the folder STORES and used again. Each
round draws another zone and another line on every camera, so that no answer can be remembered.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sites import make_stores

from passerby import Passerby
from passerby.core.alerts.models import Rule
from passerby.core.config import Camera

QUERIES = (
    "anyone",
    "in the door",
    "entering the door",
    "crossing the kerb inward",
    "for more than 10 seconds",
    "moving left",
    "red jacket, moving left",
    "running",
    "in a group",
)
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
TRIAL = "red jacket, entering the door"


def draw(site: Passerby, random: np.random.Generator) -> None:
    with site.store.write():
        for name in site.cameras():
            corners = random.uniform(0.3, 0.7, 2) + random.uniform(0.05, 0.3, (4, 2)) * CORNERS
            kerb = tuple(zip(random.uniform(0.2, 0.8, 2), (0.9, 0.2), strict=True))
            site.camera_book.change(name, Camera(zones={"door": corners.tolist()}, lines={"kerb": kerb}))


def cpu_ms(work: Callable[[], object]) -> float:
    began_s = time.process_time()
    work()
    return 1000 * (time.process_time() - began_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    make_stores(given.video, given.stores, [given.size])
    with Passerby(given.stores / str(given.size)) as site:
        began_s = time.process_time()
        list(site.searcher.prepare())
        print(f"Bringing the snapshot up to date, as `serve` does: {time.process_time() - began_s:.1f} s of CPU")
        works = {f"`{words}`": partial(site.search, words) for words in QUERIES}
        works[f"A trial of `{TRIAL}`"] = partial(site.watches.test, Rule(query=TRIAL, visit_s=0))
        random, times_ms = np.random.default_rng(0), defaultdict(list)
        for _ in range(given.rounds):
            draw(site, random)
            for name, work in works.items():
                times_ms[name].append([cpu_ms(work), cpu_ms(work)])
        print("| Search | CPU time after drawing, ms | From then on |\n|---|---|---|")
        for name, each in times_ms.items():
            print("| {} | {:.0f} | {:.0f} |".format(name, *np.median(each, axis=0)))


if __name__ == "__main__":
    main()

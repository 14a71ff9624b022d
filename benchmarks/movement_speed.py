"""Times searches for movement on a large store: python benchmarks/movement_speed.py VIDEO STORES [--size N]

The store is that of sites.py, with copies of real paths. It is kept in the folder STORES and used again.
"""

import argparse
import statistics
import time
from pathlib import Path

from sites import make_stores

from passerby import Passerby
from passerby.core.config import Camera

QUERIES = (
    "anyone",
    "for more than 10 seconds",
    "moving left",
    "red jacket, moving left",
    "entering the door",
    "crossing the kerb inward",
    "in a group",
    "running",
    "running, yesterday",
    "in the door",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    given = parser.parse_args()
    make_stores(given.video, given.stores, [given.size])
    with Passerby(given.stores / str(given.size)) as site:
        for name in site.cameras():
            site.camera_book.change(name, Camera(lines={"kerb": ((0.6, 1), (0.6, 0))}))
        print("| Search | CPU time, ms | Found | Exact |\n|---|---|---|---|")
        for words in QUERIES:
            times_s = []
            for _ in range(3):
                began_s, answer = time.process_time(), site.search(words)
                times_s.append(time.process_time() - began_s)
            print(f"| `{words}` | {1000 * statistics.median(times_s):.0f} | {answer.total:,} | {answer.exact} |")


if __name__ == "__main__":
    main()

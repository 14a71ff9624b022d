"""Measures PostgreSQL beside SQLite: python benchmarks/databases.py VIDEO STORES [--size N]

Copies of real sightings, with their paths, crops and vectors, are appended through the log on 100 cameras over 20
days. The real ones are kept in the folder STORES. PostgreSQL runs on loopback, and flushes its commits as SQLite does.
"""

import argparse
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from search_speed import THINGS, description
from sites import SPAN_US, add_feed, make_stores
from store import read_samples

from passerby import Passerby
from passerby.core.config import Camera
from passerby.core.store import events as e
from passerby.core.store.packing import now_us

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from postgres import running_postgres

CAMERAS, PER_FEED, SINGLY, SEARCHES = 100, 50, 200, 20


def seconds(work):
    began_s = time.monotonic()
    work()
    return time.monotonic() - began_s


def measure(folder, real, size):
    """Gives each figure's name and value."""
    (others, samples), dice, first_us = read_samples(real), random.Random(0), now_us() - SPAN_US
    with Passerby(folder) as site:

        def append(number):
            add_feed(
                site.store,
                "live",
                f"cam{number % CAMERAS}",
                first_us + SPAN_US * number * PER_FEED // size,
                samples,
                dice,
            )

        def append_together(numbers):
            for number in numbers:
                with site.store.write():
                    append(number)

        site.store.append(event for event in others if isinstance(event, e.LayoutAdded))
        for number in range(CAMERAS):
            site.camera_book.add(f"cam{number}", Camera(zones={"door": [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]}))
        singly, together = range(SINGLY // PER_FEED), range(SINGLY // PER_FEED, size // PER_FEED)
        yield "Appends a second, each in its own transaction", SINGLY / seconds(lambda: list(map(append, singly)))
        yield f"The same, {PER_FEED} to a transaction", (size - SINGLY) / seconds(partial(append_together, together))
        yield "Making the snapshot, s", seconds(lambda: list(site.searcher.prepare()))
    began_s = time.monotonic()
    with Passerby(folder) as site:
        site.search(description(dice))
        yield "From opening the store to the first answer, s", time.monotonic() - began_s
        searches = {
            "Six terms": [{"text": description(dice)} for _ in range(SEARCHES + 1)],
            "Two terms in a zone": [{"text": description(dice, 2), "zone": "door"} for _ in range(SEARCHES + 1)],
            "Free text": [{"text": f"big {thing}"} for thing in THINGS[:6]],
            "More like this": [{"like": result.id} for result in site.search(limit=6).results],
        }
        for name, some in searches.items():
            _, *times_s = (seconds(partial(site.search, limit=50, **search)) for search in some)
            yield f"{name}, median ms", 1000 * np.median(times_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000, help="sightings, of about 17 kB each in each database")
    given = parser.parse_args()
    make_stores(given.video, given.stores, [])
    with running_postgres(durable=True) as postgres:
        for name, settings in {"PostgreSQL": f'database = "{postgres.new_url()}"', "SQLite": ""}.items():
            with tempfile.TemporaryDirectory(dir=given.stores) as folder:
                Path(folder, "passerby.toml").write_text(settings)
                for figure, value in measure(folder, given.stores / "real", given.size):
                    print(f"{name:12}{figure:48}{value:10,.1f}", flush=True)


if __name__ == "__main__":
    main()

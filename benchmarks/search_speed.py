"""Times searches of a synthetic store: python benchmarks/search_speed.py [SIGHTINGS...]

Probabilities and vectors are random, on 100 cameras over 30 days. They are written straight to the query tables.
Times are the CPU's, in milliseconds, and the medians of several runs.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
from sqlalchemy import Connection, text

from passerby import Passerby
from passerby.core.sdk import Term
from passerby.core.search.engine import Search
from passerby.core.store import tables
from passerby.core.store.packing import PROBABILITY, pack_probabilities, to_us

CAMERAS = 100
START, SPAN = datetime(2026, 1, 1, tzinfo=UTC), timedelta(days=30)
BATCH = 10_000
SIX_TERMS = "woman with long hair, red top, blue bottoms, hat and backpack"
DIMENSIONS = 768
MOST_WITH_VECTORS = 100_000
"""Larger stores get no vectors, which would fill gigabytes."""


def fill(connection: Connection, columns: tuple[str, ...], size: int) -> None:
    random = np.random.default_rng(0)
    since_us, until_us = to_us(START), to_us(START + SPAN)
    connection.execute(tables.layouts.insert(), {"id": "l", "plugin": "siglip", "model": "random", "columns": columns})
    for name in (f"cam{number}" for number in range(CAMERAS)):
        feed = {"id": name, "camera": name, "location": f"/{name}.mp4", "kind": "recording", "detector": "scout"}
        feed |= {"start_us": since_us, "start_is_guess": False, "resume_offset_us": 0, "finished": True}
        connection.execute(tables.feeds.insert(), feed)
        covered = {"feed": name, "camera": name, "since_us": since_us, "until_us": until_us}
        connection.execute(tables.coverage.insert(), covered)
    alike = {"ended": True, "width": 640, "height": 480, "view_offset_us": 0, "view_box": [0, 0, 40, 100]}
    for first in range(1, size + 1, BATCH):
        sightings, descriptions, vectors, blobs = [], [], [], []
        for number in range(first, min(first + BATCH, size + 1)):
            name, start_us = f"cam{random.integers(CAMERAS)}", since_us + (until_us - since_us) * number // size
            own = {"number": number, "id": str(number), "changed": number, "feed": name, "camera": name}
            sightings.append(alike | own | {"start_us": start_us, "end_us": start_us + 5_000_000})
            packed = pack_probabilities(random.beta(0.3, 1, len(columns)))
            descriptions.append({"sighting": number, "plugin": "siglip", "layout": "l", "probabilities": packed})
            for part in ("person", "torso", "legs") if size <= MOST_WITH_VECTORS else ():
                vectors.append({"sighting": number, "plugin": "siglip", "part": part, "blob": f"{number}/{part}"})
                blobs.append({"key": f"{number}/{part}", "sighting": str(number), "data": random.bytes(DIMENSIONS)})
        filled = {tables.sightings: sightings, tables.descriptions: descriptions}
        for table, rows in (filled | {tables.vectors: vectors, tables.blobs: blobs}).items():
            if rows:
                connection.execute(table.insert(), rows)


def rank_in_sql(site: Passerby, columns: tuple[str, ...], terms: list[Term]) -> Callable[[], object]:
    """The baseline: the same product, over a table with a number for each of the terms."""
    places = [columns.index(f"{term.attribute}={term.value}") for term in terms]
    names = [f"c{place}" for place in places]
    with site.store.write() as writer:
        packed = b"".join(writer.connection.scalars(text("SELECT probabilities FROM descriptions")))
        rows = PROBABILITY[np.frombuffer(packed, np.uint8).reshape(-1, len(columns))[:, places]].tolist()
        writer.connection.exec_driver_sql(f"CREATE TABLE plain ({', '.join(names)})")
        marks = ", ".join("?" * len(names))
        writer.connection.exec_driver_sql(f"INSERT INTO plain VALUES ({marks})", list(map(tuple, rows)))

    def rank() -> object:
        with site.store.read() as connection:
            return connection.execute(text(f"SELECT rowid FROM plain ORDER BY {'*'.join(names)} DESC LIMIT 50")).all()

    return rank


def cpu_ms(work: Callable[[], object], runs: int = 9) -> float:
    times = []
    for _ in range(runs):
        began = time.process_time()
        work()
        times.append(1000 * (time.process_time() - began))
    return statistics.median(times)


def measure(site: Passerby, size: int) -> dict[str, float]:
    columns = site.registry.describers["siglip"].schema.columns
    with site.store.write() as writer:
        fill(writer.connection, columns, size)

    def search(q: str = SIX_TERMS, **options: object) -> object:
        return site.searcher.search(Search.model_validate({"q": q, "limit": 50, **options}))

    terms = list(site.searcher.read(Search(q=SIX_TERMS)).query.terms)
    one_day = {"since": START + SPAN / 2, "until": START + SPAN / 2 + timedelta(days=1)}
    times = {
        "First search, which loads the index": cpu_ms(search, 1),
        "Six terms": cpu_ms(search),
        "Six terms, in SQL": cpu_ms(rank_in_sql(site, columns, terms), 3),
        "Six terms, one day": cpu_ms(partial(search, **one_day)),
        "Six terms, one camera": cpu_ms(partial(search, camera=["cam7"])),
        "No description": cpu_ms(partial(search, "")),
    }
    if size <= MOST_WITH_VECTORS:
        times["Free text"] = cpu_ms(partial(search, "umbrella"), 3)
        times["Free text, one day"] = cpu_ms(partial(search, "umbrella", **one_day))
        times["More like this"] = cpu_ms(partial(search, "", like="1"), 3)
        site.searcher.mark(Search(q=SIX_TERMS), "1", True)
        times["Six terms, with feedback"] = cpu_ms(search)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sightings", type=int, nargs="*", default=[100_000, 1_000_000])
    for size in parser.parse_args().sightings:
        with tempfile.TemporaryDirectory() as folder, Passerby(folder) as site:
            print(f"{size:,} sightings")
            for name, ms in measure(site, size).items():
                print(f"  {name:40}{ms:8.1f}")


if __name__ == "__main__":
    main()

"""Times teaching from 40 crops, and applying the lesson to a synthetic store.

python benchmarks/teach_speed.py DATA [--sightings N]
"""

import argparse
import csv
import io
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from search_speed import fill

from passerby import Passerby

EACH = 20


def timed(name: str, work: Callable[[], object]) -> None:
    cpu_s, wall_s = sum(os.times()[:4]), time.perf_counter()
    work()
    print(f"| {name} | {time.perf_counter() - wall_s:.1f} | {sum(os.times()[:4]) - cpu_s:.1f} |", flush=True)


def unpack(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as files:
        rows = [row for row in csv.DictReader(io.TextIOWrapper(files.open("labels.csv"))) if row["view"] == "0"]
        for value in ("yes", "no"):
            files.extractall(folder / value, [row["file"] for row in rows if row["backpack"] == value][:EACH])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds market1501-dev.zip")
    parser.add_argument("--sightings", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        examples, store = Path(scratch, "examples"), Path(scratch, "store")
        unpack(arguments.data / "market1501-dev.zip", examples)
        command = [sys.executable, "-m", "passerby.cli", "teach", "daypack", examples, "--data", Path(scratch, "empty")]
        print("| Step | Seconds | CPU seconds |\n|---|---|---|")
        for name in (f"`passerby teach` from {2 * EACH} new crops", "The same command again"):
            timed(name, lambda: subprocess.run(command, check=True, capture_output=True))
        with Passerby(store) as site:
            with site.store.write() as connection:
                fill(connection, site.registry.describers["siglip"].schema.columns, arguments.sightings)
            for number in range(1, 2 * EACH + 1):
                site.teacher.label("daypack", str(number), "yes" if number % 2 else "no")
            name = f"Teach from {2 * EACH} labels and apply to {arguments.sightings:,} sightings"
            timed(name, lambda: site.teach("daypack"))
            timed("The first search after that", lambda: site.search("daypack"))


if __name__ == "__main__":
    main()

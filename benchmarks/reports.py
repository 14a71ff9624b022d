"""Times counts, and measures an export's memory, on a store that `synthetic.py` filled.

python benchmarks/reports.py counts FOLDER                    through HTTP, with the whole answer read
python benchmarks/reports.py export FOLDER [--format jsonl]   `passerby export sightings`
"""

import argparse
import json
import random
import secrets
import subprocess
import time
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil
from search_speed import PASSERBY, description, filters

from passerby import Passerby

RUNS = 15
COUNTS = [("day", "site"), ("hour", "site"), ("day", "camera"), ("hour", "camera")]


def counts(arguments):
    dice, name = random.Random(0), secrets.token_hex(4)

    def ask(search):
        began_s, began_cpu_s = time.perf_counter(), sum(process.cpu_times()[:2])
        connection.request("GET", f"/api/counts?{urlencode(search, True)}", headers=headers)
        answer = connection.getresponse().read()
        took_s = time.perf_counter() - began_s, sum(process.cpu_times()[:2]) - began_cpu_s
        return *np.multiply(took_s, 1000), len(json.loads(answer)["counts"])

    with Passerby(arguments.folder) as site:
        headers = {"Authorization": f"Bearer {site.tokens.add(name, 'viewer')}"}
        words = [PASSERBY, "serve", "--data", arguments.folder, "--port", "0"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
            try:
                connection = HTTPConnection(urlsplit(server.stdout.readline().split()[-1]).netloc)
                process = psutil.Process(server.pid)
                ask({"q": description(dice)})
                while process.cpu_percent(1) > 5:  # It is still preparing its index.
                    pass
                print("| Every | By | Of | Rows | Median | 95th percentile | Median CPU |\n" + "|---" * 7 + "|")
                for kind in ("everything", "time and cameras"):
                    for every, by in COUNTS:
                        searches = ({"q": description(dice, 2), **filters(dice, kind)} for _ in range(RUNS))
                        wall_ms, cpu_ms, rows = np.transpose([ask(x | {"every": every, "by": by}) for x in searches])
                        times = (f"{ms:.0f} ms" for ms in (*np.percentile(wall_ms, [50, 95]), np.median(cpu_ms)))
                        print(f"| {every} | {by} | {kind} | {np.median(rows):,.0f} | {' | '.join(times)} |", flush=True)
            finally:
                server.terminate()
                site.tokens.revoke(name)


def export(arguments):
    words = [PASSERBY, "export", "sightings", "red top", "--data", arguments.folder, "--format", arguments.format]
    with psutil.Popen(words, stdout=subprocess.PIPE) as process:
        began_s, most_bytes = time.perf_counter(), 0
        for rows, _ in enumerate(process.stdout, 1):
            if rows % 1000 == 0:
                most_bytes = max(most_bytes, process.memory_info().rss)
            if rows in (20_000, 100_000) or rows % 250_000 == 0:
                print(f"After {rows:,} rows, at most {most_bytes / 1e6:.0f} MB", flush=True)
        took = f"{time.perf_counter() - began_s:.0f} s, {sum(process.cpu_times()[:2]):.0f} s of CPU"
        print(f"{rows:,} lines in {took}, at most {most_bytes / 1e6:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    works = {work.__name__: work for work in (counts, export)}
    parser.add_argument("work", choices=works)
    parser.add_argument("folder")
    parser.add_argument("--format", choices=("csv", "jsonl"), default="csv")
    arguments = parser.parse_args()
    works[arguments.work](arguments)


if __name__ == "__main__":
    main()

"""Measures the store: how fast it appends, what a sighting takes on disk, and whether `kill -9` harms an import.

    python benchmarks/store.py appends VIDEO [--sightings 2000] [--runs 5]
    python benchmarks/store.py kills VIDEO [--kills 50]

`appends` indexes the start of the video, and then appends synthetic copies of its sightings, with all their events,
crops and vectors. Figures are medians of the runs. `kills` needs no model.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import av
import numpy as np
import psutil
from sqlalchemy import select

from passerby import Passerby
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.events import Blob, blob_key, sighting_id
from passerby.core.store.projections import PROJECTIONS
from passerby.core.store.store import Store

BATCH = 200
"""Sightings to a transaction."""


def write_clip(video, path, frames, repeats=1, pause_s=0):
    """The video's first frames at 10 a second, with nobody in between their repeats."""
    with av.open(str(video)) as source:
        pictures = [frame.to_ndarray(format="bgr24") for frame in islice(source.decode(video=0), frames)]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, {"preset": "ultrafast", "g": "20"})
        stream.height, stream.width = pictures[0].shape[:2]
        for picture in (pictures + [np.full_like(pictures[0], 90)] * 10 * pause_s) * repeats:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode())
    return path


def read_samples(folder):
    """The events that are about no sighting, and each sighting's events as JSON, with its blobs."""
    with (store := Store(folder)).read() as connection:
        log = [event for _, event in store.events()]
        blobs = [Blob(*row) for row in connection.execute(select(t.blobs))]
    samples = {event.sighting: ([], []) for event in log if isinstance(event, e.TrackStarted)}
    for event in log:
        if isinstance(event, e.SightingEvent) and event.sighting in samples:
            samples[event.sighting][0].append(event)
    for blob in blobs:
        if blob.sighting in samples:  # and is not the picture of an unexplained movement
            samples[blob.sighting][1].append(blob)
    return [event for event in log if not isinstance(event, e.SightingEvent)], list(samples.values())


def copied(events, blobs):
    sighting, keys = sighting_id(), {blob.key: blob_key() for blob in blobs}

    def renamed(event):
        fields = {"sighting": sighting}
        if isinstance(event, e.Viewed):
            fields |= {"person": keys.get(event.person), "face": keys.get(event.face)}
        elif isinstance(event, e.Described):
            fields["vectors"] = {part: keys[key] for part, key in event.vectors.items()}
        return event.model_copy(update=fields)

    return [renamed(event) for event in events], [Blob(keys[blob.key], sighting, blob.data) for blob in blobs]


def append(real, folder, count):
    """In a process of its own, so that its memory is the writer's alone."""
    (others, samples), store, dice = read_samples(real), Store(folder), random.Random(0)
    store.append(others)
    cpu_s = wall_s = peak_bytes = 0
    for _ in range(count // BATCH):
        batch = [copied(*dice.choice(samples)) for _ in range(BATCH)]
        began = time.process_time(), time.perf_counter()
        with store.write():
            for events, blobs in batch:
                store.append(events, blobs)
        cpu_s, wall_s = cpu_s + time.process_time() - began[0], wall_s + time.perf_counter() - began[1]
        peak_bytes = max(peak_bytes, psutil.Process().memory_info().rss)
    store.close()
    return cpu_s, wall_s, peak_bytes


def bytes_by_part(samples):
    parts = Counter()
    for events, blobs in samples:
        vectors = {key for event in events if isinstance(event, e.Described) for key in event.vectors.values()}
        for blob in blobs:
            parts["vectors" if blob.key in vectors else "crops"] += len(blob.data) / len(samples)
        for event in events:
            parts["boxes" if isinstance(event, e.Detected) else "other events"] += len(event.model_dump_json()) / len(
                samples
            )
    return parts


def appends(arguments, scratch):
    real = arguments.store or scratch / "real"
    with Passerby(real) as site:
        if not site.store.position():
            site.index(write_clip(arguments.video, scratch / "clip.mp4", arguments.frames))
    samples = read_samples(real)[1]
    events, blobs = (np.mean([len(sample[side]) for sample in samples]) for side in (0, 1))
    print(f"{len(samples)} real sightings, with {events:.1f} events and {blobs:.1f} blobs each.")
    counts, runs = (arguments.sightings, 10 * arguments.sightings), []
    for count in counts * arguments.runs:
        shutil.rmtree(scratch / str(count), ignore_errors=True)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            runs.append(pool.submit(append, real, scratch / str(count), count).result())
    small, large = np.array(runs[::2]), np.array(runs[1::2])
    for count, figures in zip(counts, (small, large), strict=True):
        cpu_s, wall_s, peak_bytes = np.median(figures, axis=0)
        print(
            f"{count:,} sightings: {count / cpu_s:,.0f} a second of CPU ({cpu_s:.2f} s), "
            f"{count / wall_s:,.0f} a second of wall time ({wall_s:.2f} s), {peak_bytes / 1e6:.0f} MB of memory."
        )
    for name, ratios in zip(("CPU time", "Wall time", "Memory"), (large / small).T, strict=True):
        print(f"{name} grew {np.median(ratios):.1f}-fold. Each run: {', '.join(f'{each:.1f}' for each in ratios)}.")
    parts, total = bytes_by_part(samples), (scratch / str(count) / "passerby.db").stat().st_size / count
    parts = {**parts, "tables, indexes and slack": total - parts.total(), "all": total}
    print("Bytes per sighting:", ", ".join(f"{name} {size:,.0f}" for name, size in parts.items()))
    with Passerby(scratch / str(count)) as site:
        with site.store.read() as connection:
            sighting = connection.scalar(select(t.sightings.c.id))
        began_s = time.perf_counter()
        site.erase(sighting=sighting)
        print(f"Erasing one of them from {count * total / 1e9:.1f} GB: {time.perf_counter() - began_s:.1f} s.")


def found(site):
    """Each sighting's times, path and description, which do not depend on its id."""
    row = t.sightings.c
    described = select(row.start_us, row.end_us, row.ended, row.view_offset_us, t.descriptions.c.probabilities)
    with site.store.read() as connection:
        rows = sorted(connection.execute(described.where(t.descriptions.c.sighting == row.number)))
    return rows, sorted(line.split(",", 2)[::2] for line in site.export_mot("clip")), site.search().coverage


def is_sound(site):
    def tables():
        with site.store.read() as connection:
            return [connection.execute(select(table).order_by(*table.primary_key)).all() for table in PROJECTIONS]

    with site.store.read() as connection:
        faults = site.store.database.damage(connection)
    before = tables()
    site.rebuild()
    return not faults and tables() == before


def kills(arguments, scratch):
    """Each run is killed at random after its first write, more often early. A finished import is begun anew."""
    clip = write_clip(arguments.video, scratch / "clip.mp4", 15, repeats=2, pause_s=61)
    (config := scratch / "passerby.toml").write_text('attributes = ["colours"]')
    dice, killed, sound, equal = random.Random(0), 0, 0, []

    def index(site, kill_after_s=None):
        words = ["index", clip, "--start", "2026-01-01 12:00", "--data", site.store.folder, "--config", config]
        position = site.store.position()
        with subprocess.Popen([sys.executable, "-m", "passerby.cli", *words], stdout=subprocess.DEVNULL) as process:
            while site.store.position() == position and process.poll() is None:
                time.sleep(0.005)
            began_s = time.monotonic()
            try:
                process.wait(kill_after_s)
            except subprocess.TimeoutExpired:
                process.kill()
        return process.returncode, time.monotonic() - began_s

    with Passerby(scratch / "calm", config) as site:
        took_s, expected = index(site)[1], found(site)
    while killed < arguments.kills:
        with Passerby(scratch / str(len(equal)), config) as site:
            while killed < arguments.kills and index(site, took_s * dice.random() ** 4)[0] == -9:
                killed, sound = killed + 1, sound + is_sound(site)
            site.index(clip, start="2026-01-01 12:00")
            equal.append(found(site) == expected)
    print(f"{killed} kills: sound after {sound}. {sum(equal)} of {len(equal)} imports equal the undisturbed one.")
    print(f"That has {len(expected[0])} sightings.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["appends", "kills"])
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=150, help="how many of the video's frames to index")
    parser.add_argument("--store", type=Path, help="keep the real sightings here, or take those that are here")
    parser.add_argument("--sightings", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=5, help="of both sizes, in turn")
    parser.add_argument("--kills", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"appends": appends, "kills": kills}[arguments.measure](arguments, Path(scratch))

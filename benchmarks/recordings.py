"""Times the list of recordings, and changes to it, on an archive of photos: python benchmarks/recordings.py FOLDER

FOLDER is filled on the first run with small files and a store that has indexed them, and is used again after that.
"""

import argparse
import hashlib
import os
import statistics
import time
from pathlib import Path

from passerby import Passerby
from passerby.core.imports.reader import LocalReader
from passerby.core.sdk import stamp_of
from passerby.core.store import events as e

START_US, APART_US, CAMERAS, AT_ONCE = 1_600_000_000_000_000, 600_000_000, 5, 1000


def add_photo(folder: Path, number: int) -> list[e.Event]:
    """With one person in it. Nothing here reads the picture."""
    (path := folder / f"{number // AT_ONCE}/IMG_{number}.jpg").parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content := str(number).encode())
    digest, box = hashlib.sha256(content).hexdigest(), (0, 0, 64, 128)
    feed, sighting = digest[:16], digest[16:32]
    file = {"fingerprint": digest, "location": str(path), "stamp": stamp_of(path), "kind": "photo"}
    known = {"camera": f"phone{number % CAMERAS}", "start_us": START_US + number * APART_US, "start_is_guess": False}
    return [
        e.FeedStarted(feed=feed, detector="whole-person", **file, **known),
        e.TrackStarted(sighting=sighting, feed=feed, offset_us=0, size_wh=(64, 128)),
        e.Viewed(sighting=sighting, offset_us=0, box_xyxy=box, quality=1, person=None),
        e.Covered(feed=feed, since_offset_us=0, until_offset_us=0),
        e.FeedFinished(feed=feed),
    ]


def report(name: str, action, rounds: int = 5) -> None:
    times = []
    for _ in range(rounds):
        began = time.perf_counter(), time.process_time()
        action()
        times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    wall_s, cpu_s = map(statistics.median, zip(*times, strict=True))
    print(f"{name:45} {wall_s * 1000:9,.0f} ms {cpu_s * 1000:9,.0f} ms of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=100_000)
    arguments = parser.parse_args()
    photos, data = (arguments.folder.resolve() / name for name in ("photos", "data"))
    data.mkdir(parents=True, exist_ok=True)
    (data / "passerby.toml").write_text("attributes = []")
    with Passerby(data) as site:
        recordings, store = site.recordings, site.store
        for first in range(0 if store.position() == 0 else arguments.photos, arguments.photos, AT_ONCE):
            numbers = range(first, min(first + AT_ONCE, arguments.photos))
            store.append([event for number in numbers for event in add_photo(photos, number)])
        print(f"{recordings.page().total:,} recordings, at a load of {os.getloadavg()[0]:.1f}")
        late = recordings.page(until="2020-10-01").next
        for name, filters in {
            "the first page": {},
            "a late page": {"cursor": late},
            "of one camera": {"camera": "phone3"},
            "by name": {"name": "img_777"},
            "the unfinished": {"state": "unfinished"},
        }.items():
            report(f"List {name}", lambda filters=filters: site.viewer.json(recordings.page(**filters)))
        report("List all", lambda: sum(1 for _ in recordings.all()), 1)
        some = recordings.page(limit=103).recordings
        ids = [each.id for each in some]
        report("Change one's time", lambda: recordings.change(ids[0], start="2020-01-01 12:00"))
        report("Give 100 to another camera", lambda: recordings.move(ids[:100], "other"), 1)
        report("Remove one", lambda: recordings.remove(ids.pop()), 3)
        report("Remove 100", lambda: recordings.remove(*ids), 1)
        store.append([event for each in some for event in add_photo(photos, int(Path(each.name).stem[4:]))])
        del LocalReader.open  # A file that is read now ends the run.
        report("Index the untouched folder again", lambda: site.index(photos), 1)


if __name__ == "__main__":
    main()

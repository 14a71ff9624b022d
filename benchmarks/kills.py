"""Sends `kill -9` to passerby at random moments, and checks the store after each. It needs no downloaded model.

    python benchmarks/kills.py serve VIDEO [--kills 50]
    python benchmarks/kills.py migration FOLDER [--kills 50]

`serve` is killed while it records two cameras, receives uploads and erases. `migration` opens copies of a data folder
that an earlier version wrote.
"""

import argparse
import hashlib
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import requests
from store import is_sound, write_clip

from passerby import Passerby

OWN_FILES = r"passerby\.(db|toml)(-wal|-shm)?|removals\.jsonl|reserve|\w+\.lock|locks/\w\w"


@contextmanager
def served(folder, token, *cameras):
    words = [sys.executable, "-m", "passerby.cli", "serve", "--data", folder, "--port", "0", *cameras]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        url = process.stdout.readline().split()[-1]

        def call(method, path, **options):
            with requests.Session() as session:
                session.trust_env, session.headers["Authorization"] = False, f"Bearer {token}"
                return session.request(method, f"{url}api/{path}", timeout=60, **options)

        try:
            yield call
        finally:
            os.killpg(process.pid, signal.SIGKILL)


class Users:
    """They upload and erase until the server is gone, and note what it confirmed."""

    def __init__(self, clip):
        self.clip, self.dice = clip.read_bytes(), random.Random(0)
        self.sent, self.erased, self.busy = set(), set(), set()

    def upload(self, call):
        def slowly(data):
            for first in range(0, len(data), step := len(data) // 8):
                time.sleep(0.15)
                yield data[first : first + step]

        data = self.clip + b"\x47\x1f\xff\x10" + self.dice.randbytes(184)  # An empty packet makes it another file.
        if call("POST", "uploads", params={"name": "a.ts", "camera": "sent"}, data=slowly(data)).ok:
            self.sent.add(hashlib.sha256(data).hexdigest())

    def erase(self, call):
        time.sleep(self.dice.random() / 4)
        results = call("GET", "search", params={"limit": 50}).json()["results"]
        if len(results) > 30:
            self.busy.add("erasing")
            if call("POST", "erasures", json={"sighting": (chosen := self.dice.choice(results)["id"])}).ok:
                self.erased.add(chosen)
            self.busy.discard("erasing")

    def keep_on(self, work, call):
        with suppress(requests.RequestException):
            while True:
                work(call)


def strays(site):
    store = site.store
    known = {*store.blob_files.own_files()}
    known |= {
        Path(feed.location).relative_to(store.folder) for feeds in store.uploads.feeds().values() for feed in feeds
    }
    files = {path.relative_to(store.folder) for path in store.folder.rglob("*") if path.is_file()}
    return [path for path in files - known if not re.fullmatch(OWN_FILES, str(path))]


def is_whole(site, users):
    store = site.store
    has_clips = all(store.sightings.blob(row.blob) for row in store.clips.find())
    held = {hashlib.sha256(path.read_bytes()).hexdigest() for path in store.folder.glob("uploads/*/a.ts")}
    has_uploads = users.sent <= held | {row.fingerprint for row in store.erased_files.find()}
    is_erased = not users.erased & {row.id for row in store.sightings.find()}
    return is_sound(site) and not store.sightings.lacking_data() and has_clips and has_uploads and is_erased


def serve(arguments, scratch):
    (folder := scratch / "data").mkdir()
    (folder / "passerby.toml").write_text('attributes = ["colours"]')
    # One camera always has people in view. The other soon ends, and so gives clips.
    repeats = {"gate": 8, "yard": 1}
    cameras = [f"replay://{write_clip(arguments.source, scratch / f'{x}.mp4', 12, n, 1)}" for x, n in repeats.items()]
    users, dice, tally = Users(write_clip(arguments.source, scratch / "a.ts", 10)), random.Random(1), Counter()
    with Passerby(folder) as site:
        token = site.tokens.add("user", "admin")
    for _ in range(arguments.kills):
        parts = set(folder.glob("uploads/*.part"))
        with served(folder, token, *cameras) as call:
            tally["old parts left"] += any(part.exists() for part in parts)
            threads = [threading.Thread(target=users.keep_on, args=(x, call)) for x in (users.upload, users.erase)]
            for thread in threads:
                thread.start()
            time.sleep(dice.uniform(4, 8))
            deadline_s = time.monotonic() + dice.choice([0, 1])
            while not users.busy and time.monotonic() < deadline_s:
                time.sleep(0.001)
            time.sleep(dice.random() * 0.02)
        for thread in threads:
            thread.join()
        tally["in an erasure"] += bool(users.busy)
        tally["in an upload"] += any(folder.glob("uploads/*.part"))
        users.busy.clear()
        with Passerby(folder) as site:
            tally["with someone in view"] += bool(site.store.sightings.get(ended=False))
            tally["with clips in files"] += any(folder.glob("clips/*/*"))
            tally["sound and whole"] += is_whole(site, users)
    with served(folder, token) as call:
        while any(job["state"] in ("waiting", "running") for job in call("GET", "jobs").json()["jobs"]):
            time.sleep(0.5)
        time.sleep(5)
    with Passerby(folder) as site:
        store = site.store
        print(f"{arguments.kills} kills:", ", ".join(f"{name}: {count}" for name, count in tally.items()))
        print(f"{len(users.sent)} uploads, of which {len(store.erased_files.find())} went with their last sighting.")
        print(f"{len(users.erased)} erasures. Left: {store.bulk.count()} sightings, {len(store.clips.find())} clips.")
        print(f"After a quiet start: sound and whole: {is_whole(site, users)}; stray files: {strays(site)}.")


def migration(arguments, scratch):
    """Each copy is killed again and again until it opens, and then compared with the original."""
    program = "import sys, alembic.command, fsspec; from passerby import Passerby; print(flush=True)\n"
    program += "store = Passerby(sys.argv[1]).store\nwhile store.blob_files.move(): pass"

    def run(folder, kill_after_s=None):
        with subprocess.Popen([sys.executable, "-c", program, folder], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            began_s = time.monotonic()
            with suppress(subprocess.TimeoutExpired):
                process.wait(kill_after_s)
            process.kill()
        assert process.returncode in (0, -signal.SIGKILL)
        return process.returncode, time.monotonic() - began_s

    with closing(sqlite3.connect(shutil.copytree(arguments.source, scratch / "old") / "passerby.db")) as old:
        blobs, events = dict(old.execute("SELECT key, data FROM blobs")), old.execute("SELECT * FROM events").fetchall()
        (revision,), (clips,) = (
            old.execute("SELECT * FROM alembic_version").fetchone(),
            old.execute("SELECT count(*) FROM clips").fetchone(),
        )
    took_s, dice, killed, equal = run(shutil.copytree(scratch / "old", scratch / "calm"))[1], random.Random(0), 0, []
    while killed < arguments.kills:
        folder = shutil.copytree(scratch / "old", scratch / "copy")
        while run(folder, took_s * dice.random() if killed < arguments.kills else None)[0]:
            killed += 1
        with Passerby(folder) as site, site.store.read() as connection:
            is_equal = connection.exec_driver_sql("SELECT * FROM events").all()[: len(events)] == events
            is_equal &= all(site.store.sightings.blob(key) == data for key, data in blobs.items())
        with Passerby(folder) as site:
            equal.append(is_equal and is_sound(site) and len(list(folder.glob("clips/*/*"))) == clips)
        shutil.rmtree(folder)
    print(f"Format {revision}: {len(blobs):,} blobs of {sum(map(len, blobs.values())) / 1e6:.0f} MB, {clips} clips.")
    print(f"It takes {took_s:.1f} s. After {killed} kills, {sum(equal)} of {len(equal)} copies are whole.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["serve", "migration"])
    parser.add_argument("source", type=Path)
    parser.add_argument("--kills", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"serve": serve, "migration": migration}[arguments.measure](arguments, Path(scratch).resolve())

"""Sightings whose every stored part can be recognised in a file, and ways to look for them."""

import time
from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import select
from stores import add_sighting, projections

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.events import Blob

RED = {"upper_color=red": 0.9}


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def add_person(store, feed, at_s=0, clip_bytes=20_000):
    random = np.random.default_rng(store.position())
    sighting = add_sighting(store, feed, RED, at_s=at_s, plugin="paint", vectors={"torso": random.normal(size=768)})
    clip = Blob(f"{sighting}/clip", sighting, random.bytes(clip_bytes))
    store.append([e.ClipKept(sighting=sighting, blob=clip.key, start_offset_us=0)], [clip])
    return sighting


def collect(store, sighting, note=""):
    case = e.CaseSaved(case="c", name="theft", note="", author="a", areas=None, opened_us=0)
    store.append([case, e.Collected(case="c", sighting=sighting, note=note, author="a", finding="{}")])


def samples(store, *keys):
    """Short runs from all over some blobs, since pages cut a blob into pieces."""
    return [data[at : at + 24] for data in map(store.sightings.blob, keys) for at in range(0, len(data) - 24, 300)]


def files_holding(folder, needles):
    contents = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return [name for name, content in contents.items() if any(needle in content for needle in needles)]


def stored_ids(store):
    with store.read() as connection:
        return set(connection.scalars(select(t.sightings.c.id)))


def rebuilds_alike(store):
    before = projections(store)
    store.rebuild()
    return projections(store) == before


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result

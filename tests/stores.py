"""Appends made-up feeds and sightings to a store."""

import secrets
from datetime import UTC, datetime
from types import SimpleNamespace

import cv2
import numpy as np
from sqlalchemy import select

from passerby.core.analysis.steps import Unexplained
from passerby.core.ingest.draft import Draft
from passerby.core.store import events as e
from passerby.core.store.events import Blob
from passerby.core.store.packing import pack_probabilities, pack_vector, to_us
from passerby.core.store.projections import PROJECTIONS

NOON = datetime(2026, 12, 26, 12, tzinfo=UTC)
JPEG = cv2.imencode(".jpg", np.full((64, 32, 3), 128, np.uint8))[1].tobytes()


def add_feed(store, camera="lobby", start=NOON, seconds=3600, kind="recording", location=None):
    feed = secrets.token_hex(8)
    started = e.FeedStarted(
        feed=feed,
        fingerprint=feed,
        location=location or f"/footage/{feed}.mp4",
        kind=kind,
        camera=camera,
        detector="scout",
        start_us=to_us(start),
        start_is_guess=False,
    )
    store.append([started, e.Covered(feed=feed, since_offset_us=0, until_offset_us=seconds * 10**6)])
    return feed


def add_sighting(store, feed, values, *, at_s=0, seconds=5, box=(100, 100, 140, 200), vectors=None, plugin="siglip"):
    """`values` maps columns such as "hat=yes" to probabilities; the rest are unknown. The picture is 640x480."""
    sighting, offset_us = secrets.token_hex(8), round(at_s * 10**6)
    layout = ",".join([plugin, *values])
    keys = {part: f"{sighting}/{part}" for part in vectors or {}}
    packed = pack_probabilities(np.array(list(values.values()), float))
    store.append(
        [
            e.LayoutAdded(layout=layout, plugin=plugin, model="made-up", columns=tuple(values)),
            e.TrackStarted(sighting=sighting, feed=feed, offset_us=offset_us, size_wh=(640, 480)),
            e.Detected(sighting=sighting, looks=((offset_us, 0, box), (offset_us + seconds * 10**6, 10, box))),
            e.Viewed(sighting=sighting, offset_us=offset_us, box_xyxy=box, quality=1, person=f"{sighting}/view"),
            e.Described(sighting=sighting, plugin=plugin, layout=layout, probabilities=packed, vectors=keys),
            e.TrackEnded(sighting=sighting),
        ],
        [Blob(f"{sighting}/view", sighting, JPEG)]
        + [Blob(key, sighting, pack_vector(vectors[part])) for part, key in keys.items()],
    )
    return sighting


def add_unexplained(store, feed, *, at_s=0, seconds=5, picture=JPEG):
    draft = Draft(feed, vetoes=True)
    draft.note(Unexplained(at_s * 10**6, (at_s + seconds) * 10**6, (100, 100, 140, 200), (640, 480), picture))
    store.erased_spans.append_unless_erased(feed, draft.batch.events, draft.batch.blobs)
    return draft.batch.events[0].sighting


def kept_clip(store, sighting):
    row = store.sightings.get(id=sighting)
    clip = row and store.clips.get(sighting=row.number)
    return clip and SimpleNamespace(mp4=store.sightings.blob(clip.blob), start_offset_us=clip.start_offset_us)


def projections(store):
    with store.read() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all() for table in PROJECTIONS
        }

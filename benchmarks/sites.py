"""Fills a store like that of a site in use, through the log, with synthetic copies of real sightings.

For each thousand sightings there are a camera (four at least), a hundred recordings, a hundred photos, ten connections
to live cameras with five stretches of coverage each, fifty alerts, a case of ten, and a thousand audit rows.
"""

import random
import secrets
import shutil

import av
from store import copied, read_samples, write_clip

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.alerts.watcher import FOLLOWER
from passerby.core.cases.cases import CaseFiles
from passerby.core.config import Camera
from passerby.core.search.options import Search
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.packing import now_us
from passerby.core.store.projections import put

SPAN_US = 20 * 86_400 * 10**6
"""Within the default terms of retention."""
FILE_US = 300 * 10**6
FEEDS = {"recording": (100, 4, FILE_US), "photo": (100, 1, 0), "live": (10, 50, 50 * FILE_US)}
"""How many there are for each thousand sightings, and the sightings and the length of each."""
STRETCHES = 5
WATCHES = ("red top", "backpack and hat", "yellow top", "shorts", "woman with a handbag")


def moved(event, feed, by_us):
    if isinstance(event, e.TrackStarted):
        return event.model_copy(update={"feed": feed, "offset_us": event.offset_us + by_us})
    if isinstance(event, e.Viewed):
        return event.model_copy(update={"offset_us": event.offset_us + by_us})
    if isinstance(event, e.Detected):
        return event.model_copy(update={"looks": tuple((at_us + by_us, *rest) for at_us, *rest in event.looks)})
    return event


def add_feed(store, kind, camera, start_us, samples, dice):
    """Gives the events of each of its sightings."""
    (_, count, length_us), feed, sightings = FEEDS[kind], secrets.token_hex(8), []
    about = {"kind": kind, "camera": camera, "detector": "scout", "start_us": start_us, "start_is_guess": False}
    location = f"rtsp://{camera}/stream" if kind == "live" else f"/footage/{camera}/{feed}"
    fingerprint = None if kind == "live" else secrets.token_hex(32)
    store.append([e.FeedStarted(feed=feed, fingerprint=fingerprint, location=location, **about)])
    for number in range(count):
        events, blobs = copied(*dice.choice(samples))
        store.append([moved(event, feed, length_us * number // count) for event in events], blobs)
        sightings.append(events)
    step_us, gap_us = (length_us // STRETCHES, 5 * 10**6) if kind == "live" else (length_us, 0)
    for since_us in range(0, length_us, step_us) if length_us else [0]:
        store.append([e.Covered(feed=feed, since_offset_us=since_us, until_offset_us=since_us + step_us - gap_us)])
    store.append([e.FeedFinished(feed=feed)])
    return sightings


def add_thousand(site, cameras, first_us, span_us, samples, dice):
    """Half of the cameras are live. Gives some of the sightings."""
    result, alerted = site.search(WATCHES[0], limit=1).results[0].model_dump(mode="json"), []
    with site.store.write() as connection:
        for kind, (feeds, _, _) in FEEDS.items():
            for number in range(feeds):
                camera, at_us = dice.choice(cameras[kind == "live" :: 2]), first_us + span_us * number // feeds
                sightings = add_feed(site.store, kind, camera, at_us, samples, dice)
                for events in sightings[::10] if kind == "live" else ():
                    view = next(event for event in events if isinstance(event, e.Viewed))
                    alert = {"alert": secrets.token_hex(12), "watch": dice.choice(WATCHES), "picture": view.person}
                    alert |= {"sighting": view.sighting, "result": result | {"id": view.sighting, "camera": camera}}
                    site.store.append([e.AlertRaised(camera=camera, at_us=at_us, **alert)])
                    alerted.append(view.sighting)
        row = {"at_us": first_us, "action": "search", "detail": f'{{"q": "{WATCHES[1]} yesterday afternoon"}}'}
        connection.execute(t.audit.insert(), [row | {"actor": f"user{n % 20}"} for n in range(1000)])
    return alerted


def make_site(real, folder, size):
    """`real` is a data folder with real sightings, which the new one holds too."""
    shutil.copytree(real, folder)
    samples, dice, thousands = read_samples(real)[1], random.Random(0), size // 1000
    cameras, first_us = [f"cam{number}" for number in range(max(thousands, 4))], now_us() - SPAN_US - 50 * FILE_US
    zones = {"door": [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]}
    with Passerby(folder) as site:
        for number, name in enumerate(cameras):
            place = {"area": f"site/block{number // 10}", "location": (52.5 + number / 1000, 13.4)}
            site.camera_book.add(name, Camera(zones=zones, **place))
        for words in WATCHES:
            site.watches.save(Watch(name=words, query=words))
        site.tokens.add("investigator", "admin")
        book, span_us = CaseFiles(site.store, site.searcher, site.viewer), SPAN_US // thousands
        for number in range(thousands):
            sightings = add_thousand(site, cameras, first_us + number * span_us, span_us, samples, dice)
            case = book.open(f"case {number}", "").id
            for sighting in sightings[:10]:
                book.collect(case, sighting, Search(q=WATCHES[0]), "")
        judged = site.store.position()
        with site.store.write() as connection:
            put(connection, t.followers, name=FOLLOWER, position=judged)


def make_stores(video, stores, sizes):
    """A data folder for each size, named after it, unless that is there already."""
    stores.mkdir(exist_ok=True)
    if not (real := stores / "real").exists():
        with av.open(str(write_clip(video, stores / "clip.mp4", 150))) as clip:
            next(clip.decode(video=0)).to_image().save(stores / "photo.jpg")
        with Passerby(real) as site:
            site.index([stores / "clip.mp4", stores / "photo.jpg"])
    for size in sizes:
        if not (stores / str(size)).exists():
            make_site(real, stores / str(size), size)

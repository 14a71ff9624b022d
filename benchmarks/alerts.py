"""Measures whom alerts fire for and how soon, from RTSP to MQTT: python benchmarks/alerts.py DATA

It sends the PETS clip through mediamtx once, in real time, after an empty scene that lasts until passerby is connected.
"""

import argparse
import csv
import itertools
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from mot_scores import MATCH_IOU, by_frame
from sqlalchemy import select

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.geometry import iou
from passerby.core.store import tables

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from living import mqtt_settings, serve
from servers import Listener, Mediamtx, Mosquitto

from passerby.core.geometry import Look

RATE = 10
WATCHES = {
    # The true tracks that it must fire for, and those that it may.
    "red jacket": ({6, 10}, {3, 11}),
    "white hat": ({16}, set()),
    "man in a blue jacket and gray trousers": ({7}, set()),
    "yellow jacket": (set(), set()),
}


def encode(source: Path, path: Path) -> None:
    """One second of the scene with nobody in it, then the clip, with a keyframe every second."""
    with av.open(str(source)) as given:
        samples = [frame.to_ndarray(format="bgr24") for frame in itertools.islice(given.decode(video=0), 0, None, 40)]
    empty = np.median(samples, axis=0).astype(np.uint8)
    with av.open(str(source)) as given, av.open(str(path), "w") as made:
        options = {"preset": "veryfast", "crf": "20", "g": str(RATE), "bf": "0", "sc_threshold": "0"}
        stream = made.add_stream("libx264", RATE, options)
        stream.height, stream.width = empty.shape[:2]
        pictures = (frame.to_ndarray(format="bgr24") for frame in given.decode(video=0))
        for picture in itertools.chain([empty] * RATE, pictures):
            made.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        made.mux(stream.encode())


def play(path: Path, url: str, is_watched: Callable[[], bool]) -> float:
    """Gives the moment at which the clip's first frame was due."""
    with av.open(str(path)) as given, av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as sent:
        stream = sent.add_stream_from_template(given.streams.video[0])
        packets = [packet for packet in given.demux() if packet.size]
        began_s, numbers = time.time(), itertools.count()

        def send(part: list[av.Packet]) -> float:
            dues_s = []
            for packet in part:
                copy, number = av.Packet(bytes(packet)), next(numbers)
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                copy.pts = copy.dts = round(number / RATE / packet.time_base)
                dues_s.append(began_s + number / RATE)
                time.sleep(max(dues_s[-1] - time.time(), 0))
                sent.mux(copy)
            return dues_s[0]

        while not is_watched():
            send(packets[:RATE])
        first_s = send(packets[RATE:])
        for _ in range(5):
            send(packets[:RATE])
    return first_s


def true_track(truth: np.ndarray, path: list[Look], offset_s: float) -> int | None:
    """The one that most of a sighting's boxes lie on. `offset_s` is when its feed began, on the clip's clock.

    The alert's own box would not do: the truth starts a track late, when the person is wholly in the picture.
    """
    frames, votes = by_frame(truth), Counter[int]()
    for look in path:
        there = frames.get(round((offset_s + look.at_us / 1e6) * RATE) + 1, [])
        overlap, track = max(((iou(look.box_xyxy, box), track) for track, box in there), default=(0, 0))
        votes[track] += overlap >= MATCH_IOU
    return max(+votes, key=votes.__getitem__, default=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    pets = parser.parse_args().data / "pets09"
    truth = np.loadtxt(pets / "gt.txt", delimiter=",")
    with (pets / "descriptions.csv").open() as file:
        in_black = {int(n) for row in csv.DictReader(file) if "black" in row["query"] for n in row["people"].split()}

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        encode(pets / "s2l1.avi", folder / "clip.mp4")
        with Mosquitto(folder / "broker") as broker, Mediamtx(folder / "camera", {}) as camera:
            (folder / "data").mkdir()
            settings = f'{mqtt_settings(broker)}[cameras.campus]\nurl = "{camera.url("published")}"'
            (folder / "data/passerby.toml").write_text(settings)
            with Passerby(folder / "data") as site, Listener(broker) as listener:

                def feed_starts_s() -> list[float]:
                    with site.store.read() as connection:
                        return [us / 1e6 for us in connection.scalars(select(tables.feeds.c.start_us))]

                for text in WATCHES:
                    site.watches.save(Watch(name=text, query=text, visit_s=0))
                with serve(site.store.folder):
                    url = camera.url("published", encoded=True)
                    first_s = play(folder / "clip.mp4", url, lambda: bool(feed_starts_s()))
                (feed_s,), answer = feed_starts_s(), site.search()
                with site.store.read() as connection:
                    paths = {
                        row.id: site.store.sightings.looks(row.number)
                        for row in connection.execute(select(tables.sightings))
                    }

    alerts = [(at_s, json.loads(m.payload)) for at_s, m in listener.messages if m.topic.startswith("passerby/alerts/")]
    delays_s = []
    for text, (needed, allowed) in WATCHES.items():
        fired: dict[int | None, float] = {}
        print(text)
        for at_s, alert in (each for each in alerts if each[1]["watch"] == text):
            sighting = alert["sighting"]
            track = true_track(truth, paths[sighting["id"]], feed_s - first_s)
            delay_s = at_s - first_s - (truth[truth[:, 1] == track, 0].min(initial=np.inf) - 1) / RATE
            fired.setdefault(track, delay_s)
            evidence = " ".join(f"{match['probability']:.2f}" for match in sighting["matches"])
            print(f"  track {track} after {delay_s:.1f} s, on {evidence}")
        delays_s += [delay_s for track, delay_s in fired.items() if track in needed | allowed]
        print(f"  missed: {sorted(needed - fired.keys())}; others: {list(fired.keys() - needed - allowed)}", end="; ")
        print(f"dressed in black: {sorted(fired.keys() & in_black)}")
    doubles = Counter((alert["watch"], alert["sighting"]["id"]) for _, alert in alerts)
    print(f"fired twice for one sighting: {sum(count > 1 for count in doubles.values())}")
    print(f"median delay from a true track's first frame: {statistics.median(delays_s):.1f} s")
    lost_s = sum(
        (gap.until - gap.since).total_seconds()
        for gap in answer.coverage[0].gaps
        if gap.until < answer.coverage[0].until
    )
    print(f"sightings: {answer.total}; seconds lost to load: {lost_s:.0f}")


if __name__ == "__main__":
    main()

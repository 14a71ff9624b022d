"""Measures how soon watches for movement fire, from RTSP to MQTT: python benchmarks/movement_live.py DATA

It sends the PETS clip through mediamtx once, in real time. A delay counts from the frame in which the true path first
meets the watch. Each sighting alerts, since the same few people come back again and again.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from alerts import RATE, Listener, Mediamtx, Mosquitto, encode, mqtt_settings, play, serve, true_track
from movement import CLIPS, HELD_OUT_SEED
from true_movement import draw, questions, true_paths

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.config import Camera

SHAPES, SECONDS, WITHIN_S = 2, (5, 10), 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, clip = parser.parse_args().data, CLIPS["pets"]
    truth = np.loadtxt(data / clip.truth, delimiter=",")
    zones, lines = draw(paths := true_paths(truth, RATE, clip.size_wh), SHAPES, HELD_OUT_SEED)
    asked = list(questions(paths, zones, lines, SECONDS))

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        encode(data / clip.video, folder / "clip.mp4")
        with Mosquitto(folder / "broker") as broker, Mediamtx(folder / "camera", {}) as camera:
            (folder / "data").mkdir()
            (folder / "data/passerby.toml").write_text(mqtt_settings(broker))
            with Passerby(folder / "data") as site, Listener(broker) as listener:
                site.camera_book.add("campus", Camera(url=camera.url("published"), zones=zones, lines=lines))
                for _, words, _ in asked:
                    site.watches.save(Watch(name=words, query=words, visit_s=0))
                with serve(site.store.folder):
                    url = camera.url("published", encoded=True)
                    first_s = play(folder / "clip.mp4", url, lambda: bool(site.store.feeds.get()))
                sightings, starts_s = site.store.sightings, {x.id: x.start_us / 1e6 for x in site.store.feeds.find()}
                owners = {
                    row.id: true_track(truth, sightings.looks(row.number), starts_s[row.feed] - first_s)
                    for row in sightings.find()
                }

    fired, wrong, delays_s = defaultdict(list), defaultdict(int), defaultdict(list)
    for at_s, message in listener.messages:
        if message.topic.startswith("passerby/alerts/"):
            alert = json.loads(message.payload)
            fired[alert["watch"]].append((owners[alert["sighting"]["id"]], at_s - first_s))
    for kind, words, did in asked:
        wrong[kind] += sum(track not in did for track, _ in fired[words])
        for track, true_s in did.items():
            delays_s[kind].append(min((at_s for who, at_s in fired[words] if who == track), default=np.inf) - true_s)
    print(f"{len(asked)} watches\n\n| | True | Fired | Within {WITHIN_S} s | Median, s | 90th percentile, s | Wrong |")
    print("|---" * 7 + "|")
    for kind, every in delays_s.items():
        late_s = np.array([each for each in every if np.isfinite(each)])
        counts = f"{len(every)} | {len(late_s)} | {np.count_nonzero(late_s <= WITHIN_S)}"
        print(f"| {kind} | {counts} | {np.median(late_s):.1f} | {np.percentile(late_s, 90):.1f} | {wrong[kind]} |")


if __name__ == "__main__":
    main()

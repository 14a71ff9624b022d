"""Measures alerts, coverage and stopping while searches keep the server busy: python benchmarks/search_load.py DATA

`serve` follows the PETS clip as a live camera, with a watch for anyone and one in free text. Meanwhile each of some
clients searches again and again, every time for 12 phrases that the server has not encoded before.
"""

import argparse
import itertools
import json
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import requests

from passerby import Passerby
from passerby.core.alerts.models import Watch

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from living import mqtt_settings, serve
from servers import Listener, Mosquitto, transcode
from serving import Client

THINGS = "lantern ladder kite guitar balloon bucket basket folder banner bottle camera stroller"
LOAD_S = 75


def keep_searching(client: Client, numbers: itertools.count, statuses: Counter, stop: threading.Event) -> None:
    while not stop.is_set():
        number = next(numbers)
        words = ", ".join(f'with "{thing} number {number}"' for thing in THINGS.split())
        with suppress(requests.ConnectionError):
            statuses[client.get("/api/search", params={"q": words}, timeout=600).status_code] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds pets09")
    parser.add_argument("--clients", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(Path(scratch, "broker")) as broker:
        data, clip = Path(scratch, "data"), transcode(arguments.data / "pets09/s2l1.avi", Path(scratch, "clip.mp4"))
        data.mkdir()
        (data / "passerby.toml").write_text(mqtt_settings(broker))
        with Passerby(data) as site:
            site.index(transcode(clip, Path(scratch, "earlier.mp4"), frames=50), start="2020-01-01 12:00")
            for name, words in {"anyone": "anyone", "dog": "with a dog"}.items():
                site.watches.save(Watch(name=name, query=words, visit_s=0))
            busy, other = site.tokens.add("busy"), site.tokens.add("other", "admin")
        with Listener(broker) as listener, serve(data) as process:
            while not (url := re.search(r"Serving on (\S+)/", Path(scratch, "serve.log").read_text())):
                time.sleep(0.1)
            admin, stop, statuses, numbers = Client(url[1], other), threading.Event(), Counter(), itertools.count()
            admin.ok("GET", "/api/search", q="with a kite")
            admin.ok("POST", "/api/cameras", {"name": "campus", "url": f"replay://{clip}"})
            while not any((each["health"] or {}).get("frames") for each in admin.ok("GET", "/api/cameras")["cameras"]):
                time.sleep(0.1)
            began_s, waits_s = time.time(), []
            for _ in range(arguments.clients):
                given = Client(url[1], busy), numbers, statuses, stop
                threading.Thread(target=keep_searching, args=given, daemon=True).start()
            while (asked_s := time.time()) < began_s + LOAD_S:
                with suppress(requests.Timeout):
                    admin.get("/api/search", params={"q": "red jacket"}, timeout=began_s + LOAD_S - asked_s)
                    waits_s.append(time.time() - asked_s)
                time.sleep(1)
            stop.set()
            stopping_s = time.time()
            process.terminate()
            while process.poll() is None and time.time() < stopping_s + 60:
                time.sleep(0.05)
            print(f"SIGTERM: {time.time() - stopping_s:.1f} s, status {process.poll()}")
            process.kill()
        with Passerby(data) as site:
            answer = site.search(camera="campus", until=datetime.fromtimestamp(stopping_s).astimezone())
    delays_s = [
        heard_s - datetime.fromisoformat(json.loads(message.payload)["sighting"]["start"]).timestamp()
        for heard_s, message in listener.messages
        if message.topic == "passerby/alerts/anyone"
    ]
    (coverage,) = answer.coverage
    print(f"Sightings: {answer.total}. Alerts: {len(delays_s)}.")
    if delays_s:
        print(
            "From first frame to subscriber: median {:.1f} s, p95 {:.1f} s".format(*np.quantile(delays_s, (0.5, 0.95)))
        )
    print(f"Coverage: {coverage.searched_s:.1f} s, with {coverage.gap_count} gaps of {coverage.gap_s:.1f} s in all")
    print(f"The clients' searches, by status: {dict(statuses)}")
    print(f"Another token's {len(waits_s)} searches took at most {max(waits_s, default=np.nan):.1f} s")


if __name__ == "__main__":
    main()

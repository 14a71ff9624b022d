"""Counts the alerts of a watch for anyone, on clips that play as live cameras: python benchmarks/visitors.py DATA

Who is who is model-labelled, by clothing. Name clips after DATA to play only those.
"""

import argparse
import asyncio
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from alerts import true_track

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.service import Service

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from living import state
from servers import until

PETS = "pets09/s2l1.avi"
PEOPLE = {
    "field/carport-box-on-head.mp4": 1,
    "field/night-moving-camera.mp4": 1,
    "field/doorbell-courier-near.mp4": 1,
    "field/night-colour-driveway.mp4": 1,
    "field/high-angle-pavement.mp4": 1,
    "field/dusk-park.mp4": 2,
    "clips/one-by-one.mp4": 6,
    PETS: 10,
}
PETS_PEOPLE = ({1, 19}, {2, 13}, {3, 11}, {4, 12}, {5, 9}, {6, 10}, {7}, {8, 14, 15, 18}, {16}, {17})
"""The true tracks of each."""


async def play(site: Passerby) -> None:
    async with Service(site) as service:
        await until(lambda: (camera := state(service, "clip")) and camera.state == "ended", 600)
        await until(lambda: site.store.feeds.get(finished=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("clips", nargs="*")
    arguments = parser.parse_args()
    for clip, people in PEOPLE.items():
        if arguments.clips and Path(clip).stem not in arguments.clips:
            continue
        with tempfile.TemporaryDirectory() as folder:
            url = json.dumps(f"replay://{(arguments.data / clip).absolute()}")
            Path(folder, "passerby.toml").write_text(f"[cameras.clip]\nurl = {url}")
            with Passerby(folder) as site:
                site.watches.save(Watch(name="anyone", query="anyone"))
                asyncio.run(play(site))
                alerts = site.watches.alerts()
                print(f"{clip}: people {people}, sightings {site.search().total}, alerts {len(alerts)}", flush=True)
                if clip == PETS:
                    truth = np.loadtxt(arguments.data / "pets09/gt.txt", delimiter=",")
                    numbers = (site.store.sightings.get(id=alert.sighting.id).number for alert in alerts)
                    tracks = {true_track(truth, site.store.sightings.looks(number), 0) for number in numbers} - {None}
                    found = sum(bool(person & tracks) for person in PETS_PEOPLE)
                    print(f"  with an alert: {found} of {people} people, {len(tracks)} of 19 true tracks")


if __name__ == "__main__":
    main()

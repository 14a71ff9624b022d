"""Measures what outages cost: python benchmarks/outages.py DATA

The PETS clip loops over RTSP and a watch fires for anyone, while the broker, passerby and the camera fail in turn.
"""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import func, select

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.store import tables as t

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from living import mqtt_settings, serve
from servers import Listener, Mediamtx, Mosquitto, transcode, until

BROKER_DOWN_S = 60
CAMERA_DOWN_S = 20
KILLS = 8


async def measure(site: Passerby, broker: Mosquitto, camera: Mediamtx, listener: Listener) -> None:
    def ask(statement):
        with site.store.read() as connection:
            return connection.scalar(statement)

    def count(table, *conditions) -> int:
        return ask(select(func.count()).select_from(table).where(*conditions))

    async def next_alert() -> None:
        before = count(t.alerts)
        await until(lambda: count(t.alerts) > before, 120)

    async def resumed_after_s() -> float:
        back_us = time.time_ns() // 1000
        first = select(func.min(t.coverage.c.since_us)).where(t.coverage.c.until_us > back_us)
        return (await until(lambda: ask(first), 120) - back_us) / 1e6

    with serve(site.store.folder):
        await next_alert()
        broker.stop()
        await asyncio.sleep(BROKER_DOWN_S)
        print(f"alerts waiting after {BROKER_DOWN_S} s without the broker: {count(t.outbox)}")
        broker.start()
        began_s = time.monotonic()
        await until(lambda: not count(t.outbox))
        print(f"  all delivered {time.monotonic() - began_s:.1f} s after its return")
        for name, away, back in (("killed", camera.kill, camera.start), ("frozen", camera.freeze, camera.thaw)):
            away()
            await asyncio.sleep(CAMERA_DOWN_S)
            back()
            print(f"camera {name} for {CAMERA_DOWN_S} s: resumed {await resumed_after_s():.1f} s after its return")

    chance, unpublished = random.Random(0), 0
    for kill in range(KILLS):
        with serve(site.store.folder) as process:
            await next_alert()
            if kill % 2:  # It holds the alert between match and publish for certain.
                broker.freeze()
                await next_alert()
            else:
                await asyncio.sleep(chance.uniform(0, 2))
            process.kill()
        unpublished += bool(count(t.outbox))
        broker.thaw()
    killed = t.feeds.c.start_us < time.time_ns() // 1000
    with serve(site.store.folder):
        await until(lambda: not count(t.feeds, killed, ~t.feeds.c.finished), 120)
        await next_alert()
    await asyncio.sleep(1)

    recorded, heard = site.watches.alerts(limit=10**6), [alert["id"] for alert in listener.alerts()]
    print(f"kill -9: {KILLS} times, {unpublished} of them between match and acknowledgement")
    print(f"sightings: {site.search().total}; left open: {count(t.sightings, ~t.sightings.c.ended)}")
    print(f"alerts recorded: {len(recorded)}, for {len({alert.sighting.id for alert in recorded})} sightings")
    print(
        f"lost: {len({alert.id for alert in recorded} - set(heard))}; delivered again: {len(heard) - len(set(heard))}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clip = transcode(data / "pets09/s2l1.avi", folder / "clip.mp4", frames=300)
        with Mosquitto(folder / "broker") as broker, Mediamtx(folder / "camera", {"campus": clip}) as camera:
            (folder / "data").mkdir()
            settings = (
                f'attributes = ["colours"]\n{mqtt_settings(broker)}[cameras.campus]\nurl = "{camera.url("campus")}"'
            )
            (folder / "data/passerby.toml").write_text(settings)
            with Passerby(folder / "data") as site, Listener(broker) as listener:
                site.watches.save(Watch(name="anyone", query="anyone", visit_s=0))
                try:
                    asyncio.run(measure(site, broker, camera, listener))
                except AssertionError:
                    print((folder / "serve.log").read_text())
                    raise


if __name__ == "__main__":
    main()

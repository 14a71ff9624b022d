"""Measures passerby past one machine, with every server on loopback: python benchmarks/nodes.py DATA PART

failover  Two `serve` nodes share four RTSP cameras that loop the PETS clip. One is killed, and later one is frozen.
dask      Imports three videos on two Dask workers and locally, and compares all that is stored.
"""

import argparse
import asyncio
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sqlalchemy import select

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.health import Health
from passerby.core.store import tables as t

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from dask_cluster import findings, running_cluster
from living import mqtt_settings, serve
from postgres import running_postgres
from servers import Listener, Mediamtx, Mosquitto, transcode, until

CAMERAS = ("north", "east", "south", "west")
PATIENCE_S = 180


def open_site(folder: Path, settings: str) -> Passerby:
    folder.mkdir(parents=True)
    (folder / "passerby.toml").write_text(settings)
    return Passerby(folder)


async def fail_in_turn(first: Passerby, second: Passerby, camera: Mediamtx, listener: Listener) -> None:
    def rows(statement):
        with first.store.read() as connection:
            return connection.execute(statement).all()

    def loads() -> list[int]:
        reports = [Health.model_validate_json(health) for (health,) in rows(select(t.nodes.c.health))]
        return [sum(camera.state == "live" for camera in report.cameras) for report in reports]

    def open_feeds():
        return rows(select(t.feeds).filter_by(finished=False))

    async def settle() -> None:
        await until(lambda: loads() == [2, 2] and len(open_feeds()) == len(CAMERAS), PATIENCE_S)
        await asyncio.sleep(5)

    async def fail(process, how: signal.Signals) -> None:
        await settle()
        before, failed_us = {feed.id for feed in open_feeds()}, time.time_ns() // 1000
        process.send_signal(how)
        moved = await until(
            lambda: len(new := [f for f in open_feeds() if f.id not in before]) == 2 and new, PATIENCE_S
        )
        covered = select(t.coverage.c.feed).where(t.coverage.c.feed.in_([feed.id for feed in moved])).distinct()
        await until(lambda: len(rows(covered)) == 2, PATIENCE_S)
        first_s, stored_s = (max(feed.start_us for feed in moved) - failed_us) / 1e6, time.time() - failed_us / 1e6
        await until(lambda: len(open_feeds()) == len(CAMERAS), PATIENCE_S)
        stayed = len(before & {feed.id for feed in open_feeds()})
        print(
            f"{how.name}: both cameras connected after {first_s:.1f} s, and had coverage stored after {stored_s:.1f} s."
            f" Connections of the other node left alone: {stayed} of 2."
        )

    seen, after = [], 0

    def read() -> bool:
        nonlocal after
        entries = second.store.log.entries(after)
        after = entries[-1].position if entries else after
        seen.extend(entry.position for entry in entries)
        return bool(entries)

    async def follow() -> None:
        while True:
            await asyncio.to_thread(read)
            await asyncio.sleep(0.02)

    following = asyncio.create_task(follow())
    with serve(first.store.folder) as leader:
        await until(lambda: loads() == [4], PATIENCE_S)
        with serve(second.store.folder) as heir:
            await fail(leader, signal.SIGKILL)
            with serve(first.store.folder):
                try:
                    await fail(heir, signal.SIGSTOP)
                finally:
                    heir.send_signal(signal.SIGCONT)
                await asyncio.sleep(5)
                await settle()
                camera.stop()
                await until(lambda: not open_feeds(), PATIENCE_S)
                await asyncio.sleep(5)
                await until(lambda: not rows(select(t.outbox)), PATIENCE_S)
    following.cancel()
    await asyncio.sleep(1)
    while read():
        pass

    logged = {position for (position,) in rows(select(t.events.c.position))}
    alerts, heard = rows(select(t.alerts.c.id, t.alerts.c.sighting)), [alert["id"] for alert in listener.alerts()]
    print(f"Events: {len(logged)}; missed by the reader: {len(logged - set(seen))}.")
    print(f"Sightings: {first.search().total}; left open: {len(rows(select(t.sightings).filter_by(ended=False)))}.")
    twice = sum(count > 1 for count in Counter(alert.sighting for alert in alerts).values())
    lost = {alert.id for alert in alerts} - set(heard)
    print(f"Alerts: {len(alerts)}; recorded twice: {twice}; not delivered: {len(lost)}.")
    print(f"Delivered again: {len(heard) - len(set(heard))}.")


def failover(data: Path, folder: Path) -> None:
    clip = transcode(data / "pets09/s2l1.avi", folder / "clip.mp4", frames=300)
    with (
        running_postgres(durable=True) as postgres,
        Mosquitto(folder / "broker") as broker,
        Mediamtx(folder / "camera", {"campus": clip}) as camera,
    ):
        settings = f'database = "{postgres.new_url()}"\nattributes = ["colours"]\n{mqtt_settings(broker)}'
        settings += "".join(f'[cameras.{name}]\nurl = "{camera.url("campus")}"\n' for name in CAMERAS)
        first, second = (open_site(folder / name / "data", settings) for name in ("first", "second"))
        with first, second, Listener(broker) as listener:
            first.watches.save(Watch(name="anyone", query="anyone", visit_s=0))
            asyncio.run(fail_in_turn(first, second, camera, listener))


def dask(data: Path, folder: Path) -> None:
    videos = [data / "pets09/s2l1.avi", *sorted(data.glob("clips/*.mp4"))]
    with running_postgres(durable=True) as postgres, running_cluster() as cluster:
        sites = {
            "Local, into SQLite": (open_site(folder / "local", ""), None),
            "Two Dask workers, into PostgreSQL": (
                open_site(folder / "spread", f'database = "{postgres.new_url()}"'),
                cluster.scheduler_address,
            ),
        }
        found = []
        for name, (site, address) in sites.items():
            with site:
                began_s, began_cpu_s = time.monotonic(), time.process_time()
                summary = site.index(videos, cluster=address)
                took = f"{time.monotonic() - began_s:.0f} s, with {time.process_time() - began_cpu_s:.1f} s of CPU here"
                print(f"{name}: {summary.sightings} sightings in {took}. Failures: {summary.failures}.")
                found.append(findings(site))
    print(f"Equal in time, path, picture, description and vectors: {found[0] == found[1]}.")


def main() -> None:
    parts = {part.__name__: part for part in (failover, dask)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()

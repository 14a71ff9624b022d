"""Measures how soon a webhook gets its picture, and what outages cost: python benchmarks/notifications.py DATA

The PETS clip is sent through mediamtx once for the delay. It then loops while the hook is down and `serve` is killed.
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from alerts import RATE, encode, play, true_track

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.analysis.views.outlined import SCENE_PX

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from living import serve
from receivers import SECRET, Webhook
from servers import Mediamtx, transcode, until

DOWN_S = 60
KILLS = 4


@contextmanager
def watched(folder: Path, url: str, hook: Webhook, **rule: object) -> Iterator[Passerby]:
    folder.mkdir()
    target = f'public_url = "https://cameras.example.org"\n[notify.hook]\nurl = "{hook.url}"'
    (folder / "passerby.toml").write_text(f'{target}\n[cameras.campus]\nurl = "{url}"')
    with Passerby(folder) as site:
        site.watches.save(Watch(name="anyone", query="anyone", notify=["hook"], **rule))
        yield site


def ids_of(hook: Webhook) -> list[str]:
    """Of the alerts, in the order of the posts. A notice has none."""
    return [text.partition("open=")[2] for text in hook.texts()]


def measure_delay(folder: Path, pets: Path) -> None:
    encode(pets / "s2l1.avi", folder / "clip.mp4")
    truth, delays_s = np.loadtxt(pets / "gt.txt", delimiter=","), dict[int, float]()
    with (
        Webhook() as hook,
        Mediamtx(folder / "camera", {}) as camera,
        watched(folder / "delay", camera.url("published"), hook) as site,
    ):
        with serve(site.store.folder):
            url = camera.url("published", encoded=True)
            first_s = play(folder / "clip.mp4", url, lambda: bool(site.store.feeds.find()))
        (feed,), own_s = site.store.feeds.find(), []
        for (at_s, *_), alert in zip(hook.posts, ids_of(hook), strict=True):
            if alert:
                row = site.store.sightings.get(id=site.inbox.get(alert).sighting.id)
                own_s.append(at_s - row.start_us / 1e6)
                looks = site.store.sightings.looks(row.number)
                if track := true_track(truth, looks, feed.start_us / 1e6 - first_s):
                    delays_s.setdefault(track, at_s - first_s - (truth[truth[:, 1] == track, 0].min() - 1) / RATE)
    widths = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape[1] for jpeg in hook.pictures()]
    print(
        f"notifications: {len(own_s)}, with the whole scene: {widths.count(SCENE_PX)}; load: {os.getloadavg()[0]:.1f}"
    )
    for what, seconds in (("true track", list(delays_s.values())), ("sighting", own_s)):
        print(f"from the {what}'s first frame: median {statistics.median(seconds):.1f} s, most {max(seconds):.1f} s")


async def measure_outages(site: Passerby, hook: Webhook) -> None:
    def waiting() -> int:
        return site.store.outbox.count("hook")

    with serve(site.store.folder):
        await until(lambda: hook.posts, 120)
        hook.stop()
        await asyncio.sleep(DOWN_S)
        print(f"waiting after {DOWN_S} s without the webhook: {waiting()}")
        hook.start()
        began_s = time.monotonic()
        await until(lambda: not waiting())
        print(f"  all delivered {time.monotonic() - began_s:.1f} s after its return")
    for kill in range(KILLS):
        # Every other time, it dies while the webhook holds a request that it will then refuse.
        hook.status = (lambda _: time.sleep(2) or 503) if kill % 2 else 200
        before = len(site.watches.alerts(limit=10**6))
        with serve(site.store.folder) as process:
            await until(lambda before=before: len(site.watches.alerts(limit=10**6)) > before, 120)
            await asyncio.sleep(kill % 2)
            process.kill()
    hook.status = 200
    with serve(site.store.folder):
        raised = {alert.id for alert in site.watches.alerts(limit=10**6)}
        await until(lambda: not waiting())
    heard = list(filter(None, ids_of(hook)))
    print(f"kill -9: {KILLS} times; alerts: {len(raised)}; lost: {len(raised - set(heard))}", end="; ")
    print(f"sent twice: {len(heard) - len(set(heard))}; without a picture: {len(heard) - len(hook.pictures())}")
    print(f"the URL's secret is in the log: {SECRET in (site.store.folder.parent / 'serve.log').read_text()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("delay", "outages"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, pets = Path(scratch), arguments.data / "pets09"
        if arguments.only != "outages":
            measure_delay(folder, pets)
        if arguments.only != "delay":
            clip = transcode(pets / "s2l1.avi", folder / "loop.mp4", frames=300)
            with (
                Webhook() as hook,
                Mediamtx(folder / "looping", {"campus": clip}) as camera,
                watched(folder / "outages", camera.url("campus"), hook, visit_s=0) as site,
            ):
                asyncio.run(measure_outages(site, hook))


if __name__ == "__main__":
    main()

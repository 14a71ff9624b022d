"""Times the page and its previews: python benchmarks/page.py DATA [--sightings N]

Thumbnails: in Chromium, from Enter until the first row of new thumbnails has been drawn, over the synthetic store of
sites.py. Previews: the frame of a sighting at the end of an hour of video, which is the PETS clip as 1080p H.264,
repeated by stream copy into MP4 and MPEG-TS. The first is a wall time, so run it on an idle machine.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import psutil
from playwright.sync_api import sync_playwright
from sites import make_stores

from passerby import Passerby
from passerby.cli.serve import sign_in_link
from passerby.core.access.sessions import Sessions
from passerby.core.media import cutting

COLOURS = ("red", "blue", "green", "yellow", "black", "white", "gray", "brown", "pink", "orange", "purple")
SIX_TERMS = "woman with long hair, red top, blue bottoms, hat and backpack"
HOUR_S = 3600
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
TIME_THUMBNAILS = """() => { window.elapsed = new Promise((resolve) => addEventListener("keydown", (key) => {
  const old = document.querySelector(".tile[data-id]");
  const check = () => {
    const tiles = [...document.querySelectorAll(".tile[data-id]")];
    const row = tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop);
    const isLoaded = !old.isConnected && row.length && row.every((tile) => tile.querySelector("img").naturalWidth);
    requestAnimationFrame(isLoaded ? () => resolve(performance.now() - key.timeStamp) : check);
  };
  check();
}, { once: true, capture: true })); }"""


def cpu_ms(work: Callable[[], object], runs: int) -> float:
    return 1000 * statistics.median(timeit.repeat(work, timer=time.process_time, repeat=runs, number=1))


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """Gives a sign-in link."""
    with Passerby(folder) as site:
        code = Sessions(site.store).link()
    command = [sys.executable, "-m", "passerby.cli", "serve", "--data", str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout or () if (found := re.search(r"http\S+", line)))
            yield sign_in_link(url, code)
        finally:
            server.terminate()


def children_cpu_ms() -> float:
    return 1000 * sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def time_thumbnails(link: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(link)
        wall_ms, used_ms = [], []
        for colour in COLOURS:
            page.wait_for_selector(".bars:not([aria-busy]) span", timeout=120_000)
            page.get_by_role("combobox").fill(SIX_TERMS.replace("red", colour))
            page.wait_for_timeout(1000)
            page.evaluate(TIME_THUMBNAILS)
            before_ms = children_cpu_ms()
            page.keyboard.press("Enter")
            wall_ms.append(page.evaluate("window.elapsed"))
            used_ms.append(children_cpu_ms() - before_ms)
    print(f"Enter to thumbnails: median {statistics.median(wall_ms):.0f} ms, slowest {max(wall_ms):.0f} ms")
    print(f"  CPU time of the server and the browser meanwhile: median {statistics.median(used_ms):.0f} ms")


def make_hour(source: Path, path: Path) -> None:
    short = path.with_name("short.mp4")
    with av.open(str(source)) as pets, av.open(str(short), "w") as container:
        options = {"preset": "ultrafast"}
        stream = container.add_stream("libx264", 25, options, width=1920, height=1080, bit_rate=4_000_000)
        for number, frame in enumerate(islice(pets.decode(video=0), 50)):
            frame.pts, frame.time_base = number, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    with av.open(str(short)) as part, av.open(str(path), "w") as container:
        copy = container.add_stream_from_template(part.streams.video[0])
        for second in range(0, HOUR_S, 2):
            part.seek(0)
            for packet in (packet for packet in part.demux(video=0) if packet.size):
                packet.pts = packet.dts = packet.pts + int(second / packet.time_base)
                packet.stream = copy
                container.mux(packet)


def time_preview(folder: Path, path: Path) -> None:
    with Passerby(folder) as site:
        files, at_us = site.registry.sources["files"], (HOUR_S - 11) * 10**6
        feed = replace(files.open(str(path)), read_us=HOUR_S * 10**6)
        times_ms = {
            "Frame of the best view": cpu_ms(lambda: next(cutting.still(site.registry, feed, at_us, 880)), 3),
            "Reading the packets before it, which seeking spares": cpu_ms(lambda: sum(1 for _ in files.read(feed)), 1),
            "Hashing the file, which an unchanged stamp spares": cpu_ms(lambda: files.open(str(path)), 1),
        }
    print(f"An hour of 1080p as {path.suffix}, {path.stat().st_size / 1e9:.1f} GB, in CPU time")
    for name, ms in times_ms.items():
        print(f"  {name}: {ms:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sightings", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        video, folder = arguments.data / "pets09/s2l1.avi", Path(name, str(arguments.sightings))
        make_stores(video, folder.parent, [arguments.sightings])
        with served(folder) as link:
            time_thumbnails(link)
        for path in (folder / "hour.mp4", folder / "hour.ts"):
            make_hour(video, path)
            time_preview(folder, path)


if __name__ == "__main__":
    main()

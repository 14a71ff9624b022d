"""All figures of what footage and cameras cost: python benchmarks/capacity.py DATA SCRIPTS CLIPS

SCRIPTS holds the Frigate baseline and the maker of clips, which docs/benchmarks.md describes. CLIPS keeps the clips
between runs. It takes about half an hour.
"""

import argparse
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import cameras
import cpu
from tracking import score_scenes

from passerby.core.config import default_models
from passerby.core.sdk import Runtime
from passerby.plugins.detectors.scout import Scout

RECIPES = {
    "busy": "busy",
    "quiet": "quiet",
    "constant-rate": "quiet --constant-rate",
    "camera": "quiet --height 720 --visits 30",
}
ROUNDS = 5


def made(scripts: Path, clips: Path, name: str) -> tuple[Path, list[cpu.Span]]:
    """The clip, and when its visits begin and end."""
    clip, told = clips / f"{name}.mp4", clips / f"{name}.txt"
    if not told.exists():
        clips.mkdir(parents=True, exist_ok=True)
        told.write_bytes(
            subprocess.check_output([sys.executable, scripts / "make_clip.py", *RECIPES[name].split(), clip])
        )
    return clip, [(float(since), float(until)) for since, until in re.findall(r"(\S+) s to (\S+) s", told.read_text())]


def visits_found(visits: list[cpu.Span], spans_s: list[cpu.Span]) -> str:
    found = sum(any(start_s < until_s and since_s < end_s for start_s, end_s in spans_s) for since_s, until_s in visits)
    return f"; {found} of {len(visits)} visits" if visits else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "scripts", "clips"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cameras", type=int, default=32, help="how many to run for ten minutes")
    parser.add_argument("--more", type=int, nargs="*", default=[40, 48, 56, 64], help="and for two minutes each")
    options = parser.parse_args()
    pets, clips = options.data / "pets09", {name: made(options.scripts, options.clips, name) for name in RECIPES}
    floor_s = partial(cpu.script_s, options.scripts / "region_floor.py", pets / "gt.txt")
    print(f"PETS, against Frigate's floor: {cpu.measure(pets / 's2l1.avi', floor_s, ROUNDS)}", flush=True)
    costs = {name: cpu.measure(clip, cpu.decode_s, 3) for name, (clip, _) in clips.items()}
    for name, cost in costs.items():
        print(f"{name}, against decoding: {cost}{visits_found(clips[name][1], cost.spans_s)}", flush=True)
    score_scenes(options.data, Scout(Runtime(default_models())))
    for count, seconds in [(options.cameras, 600), *((count, 120) for count in options.more)]:
        print(cameras.measure(clips["camera"][0], costs["camera"].spans_s, count, seconds), flush=True)


if __name__ == "__main__":
    main()

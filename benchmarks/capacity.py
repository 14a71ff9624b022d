"""All figures of what footage and cameras cost: python benchmarks/capacity.py DATA CLIPS

The folder CLIPS keeps the clips of make_clip.py between runs. It takes about half an hour.
"""

import argparse
import re
from pathlib import Path

import cameras
import cpu
from tracking import default_detector, score_scenes

RECIPES = {
    "busy": "busy",
    "quiet": "quiet",
    "constant-rate": "quiet --constant-rate",
    "camera": "quiet --height 720 --visits 30",
}
ROUNDS = 5


def made(data: Path, clips: Path, name: str) -> tuple[Path, list[cpu.Span]]:
    """The clip, and when its visits begin and end."""
    clip, told = clips / f"{name}.mp4", clips / f"{name}.txt"
    if not told.exists():
        clips.mkdir(parents=True, exist_ok=True)
        told.write_text(cpu.run_script("make_clip.py", data, *RECIPES[name].split(), clip))
    return clip, [(float(since), float(until)) for since, until in re.findall(r"(\S+) s to (\S+) s", told.read_text())]


def visits_found(visits: list[cpu.Span], spans_s: list[cpu.Span]) -> str:
    found = sum(any(start_s < until_s and since_s < end_s for start_s, end_s in spans_s) for since_s, until_s in visits)
    return f"; {found} of {len(visits)} visits" if visits else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "clips"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cameras", type=int, default=32, help="how many to run for ten minutes")
    parser.add_argument("--more", type=int, nargs="*", default=[40, 48, 56, 64], help="and for two minutes each")
    options = parser.parse_args()
    clips = {name: made(options.data, options.clips, name) for name in RECIPES}
    print(f"PETS, against Frigate's floor: {cpu.against_frigate(options.data, ROUNDS)}", flush=True)
    costs = {name: cpu.measure(clip, cpu.decode_s, 3) for name, (clip, _) in clips.items()}
    for name, cost in costs.items():
        print(f"{name}, against decoding: {cost}{visits_found(clips[name][1], cost.spans_s)}", flush=True)
    score_scenes(options.data, default_detector())
    for count, seconds in [(options.cameras, 600), *((count, 120) for count in options.more)]:
        print(cameras.measure(clips["camera"][0], costs["camera"].spans_s, count, seconds), flush=True)


if __name__ == "__main__":
    main()

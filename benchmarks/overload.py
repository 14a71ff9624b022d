"""What overload costs: python benchmarks/overload.py DATA

Brief visitors: the PETS clip is cut into narrow strips, which its people cross in about a second. Each is analysed
at full effort and at overload's first step, and held against the true boxes.
Dropped frames: clips in which people stay are analysed with 4 s of every 6 left out, and their sightings are counted.
"""

import argparse
import time
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from zoneinfo import ZoneInfo

import av
import cv2
import numpy as np

from passerby.core.analysis.effort import EFFORTS, Effort, Throttle
from passerby.core.analysis.options import AnalysisOptions
from passerby.core.analysis.steps import TrackStep
from passerby.core.analysis.video import analyse
from passerby.core.config import Config
from passerby.core.geometry import Look, iou
from passerby.core.registry import Registry
from passerby.core.sdk import Detector, Item, Picture
from passerby.plugins.sources.files.videos import Files

STRIP_PX, STRIPS_X = 64, range(128, 704, 64)
BRIEF_FRAMES = range(6, 14)
STAYS = ("office-reception-wide.mp4", "office-cdnet.mp4", "site-helmets.mp4")


def tracks(items: Iterable[Item], detector: Detector, effort: Effort = EFFORTS[0]) -> list[list[Look]]:
    found, going = [], dict[int, list[Look]]()
    for step in analyse(items, detector, AnalysisOptions(live=True), Throttle(effort)):
        if isinstance(step, TrackStep):
            going.setdefault(step.track, []).extend(step.looks)
            found += [going.pop(step.track)] if step.ended else []
    return found


def pictures(clip: Path, columns: slice = slice(None)) -> Iterable[Picture]:
    with av.open(str(clip)) as container:
        for frame in container.decode(video=0):
            yield Picture(round(frame.time * 1e6), frame.to_ndarray(format="bgr24")[:, columns].copy())


def cost_s(clip: Path, detector: Detector, step: int) -> float:
    files, began_s = Files(ZoneInfo("UTC")), time.process_time()
    tracks(files.read(files.open(str(clip))), detector, EFFORTS[step])
    return time.process_time() - began_s


def brief_passes(truth: np.ndarray, left: int) -> list[dict[int, tuple[float, ...]]]:
    """Each as its boxes by frame, while the person's middle is in the strip."""
    passes = []
    for person in np.unique(truth[:, 1]):
        rows = truth[truth[:, 1] == person]
        for is_inside, run in groupby(rows, lambda row: 0 <= row[2] + row[4] / 2 - left < STRIP_PX):
            boxes = {int(n) - 1: (x - left, y, x - left + w, y + h) for n, _, x, y, w, h in run}
            passes += [boxes] if is_inside and len(boxes) in BRIEF_FRAMES else []
    return passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, registry = parser.parse_args().data, Registry(Config(timezone=ZoneInfo("UTC")))
    cv2.setNumThreads(1)
    detector = registry.detectors[registry.detectors.name_for("default")]
    truth = np.loadtxt(data / "pets09/gt.txt", delimiter=",")[:, :6]
    found, total = [0, 0], 0
    for left in STRIPS_X:
        strip, passes = (
            list(pictures(data / "pets09/s2l1.avi", slice(left, left + STRIP_PX))),
            brief_passes(truth, left),
        )
        total += len(passes)
        for step in (0, 1):
            looks = [look for track in tracks(strip, detector, EFFORTS[step]) for look in track]
            found[step] += sum(
                any(look.frame in boxes and iou(look.box_xyxy, boxes[look.frame]) > 0.5 for look in looks)
                for boxes in passes
            )
    for step in (0, 1):
        print(f"step {step}: found {found[step]} of {total} brief visitors")
    for clip in (data / "pets09/s2l1.avi", data / "clips/one-by-one.mp4", data / "field/office-cdnet.mp4"):
        print(f"{clip.name}: step 1 takes {cost_s(clip, detector, 1) / cost_s(clip, detector, 0):.0%} of the CPU")
    for name in STAYS:
        clip = data / "field" / name
        broken = (each for each in pictures(clip) if each.at_us % 6_000_000 < 2_000_000)
        whole, split = (len(tracks(items, detector)) for items in (pictures(clip), broken))
        print(f"{name}: {whole} sightings, and {split} with frames dropped")


if __name__ == "__main__":
    main()

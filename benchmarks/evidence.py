"""Whom an export blurs, judged from its pixels against the true boxes.

python benchmarks/evidence.py DATA [--clip tud-stadtmitte|pets] [--keep FOLDER]

Each true person's longest sighting is exported. A region's "detail" is the share of the source's fine texture that the
exported frame still holds there. A head is blurred below a quarter, and the subject is clear when head and body each
keep over two thirds. The settings were chosen on PETS and on the subjects with odd numbers in tud-stadtmitte.
"""

import argparse
import io
import os
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from zipfile import ZipFile

import av
import cv2
import numpy as np

from passerby import Passerby
from passerby.core.geometry import covered, iou, shared_area

CLIPS = {
    "tud-stadtmitte": ("field/tud-stadtmitte.mp4", "field/tud-stadtmitte.txt"),
    "pets": ("pets09/s2l1.avi", "pets09/gt.txt"),
}
BLURRED, CLEAR = 1 / 4, 2 / 3
RATIOS = {
    "Other people's heads that are blurred": ("blurred", "heads"),
    "  of those that the subject does not hide": ("shown blurred", "shown heads"),
    "Frames in which the subject is clear, with nobody in front": ("clear", "unobstructed"),
    "  during the sighting itself": ("tracked clear", "tracked unobstructed"),
    "  with nobody touching their box": ("alone clear", "alone"),
    "Background that is left sharp": ("sharp cells", "cells"),
}


def read_truth(path):
    """For each frame from 0, each person's box."""
    truth = defaultdict(dict)
    for frame, person, x, y, width, height, *_ in np.loadtxt(path, delimiter=",").tolist():
        truth[int(frame) - 1][int(person)] = (x, y, x + width, y + height)
    return truth


def texture(image):
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 1.6)


def detail(exported, source, box):
    """None for a box that is mostly outside the picture."""
    x1, y1, x2, y2 = (max(round(side), 0) for side in box)
    a, b = exported[y1:y2, x1:x2], source[y1:y2, x1:x2]
    return float((a * b).sum() / ((b * b).sum() + 1e-6)) if 2 * b.size > (box[2] - box[0]) * (box[3] - box[1]) else None


def head(box):
    middle, height = (box[0] + box[2]) / 2, box[3] - box[1]
    return middle - height / 16, box[1], middle + height / 16, box[1] + height / 7


def body(box):
    width, height = box[2] - box[0], box[3] - box[1]
    return box[0] + width / 6, box[1] + height / 7, box[2] - width / 6, box[3] - height / 5


def judge(exported, source, people, subject, is_tracked):
    """Counts for one frame. The yellow outline's own edges are not the source's detail."""
    line = cv2.dilate(cv2.inRange(exported, (0, 170, 210), (80, 255, 255)), np.ones((9, 9), np.uint8)) > 0
    exported, source, counts = texture(exported) * ~line, texture(source) * ~line, Counter()
    own, others = people.get(subject), [box for person, box in people.items() if person != subject]
    for box in others:
        if (left := detail(exported, source, head(box))) is not None:
            is_hidden = own and box[3] < own[3] and covered(head(box), head(own)) + covered(head(box), body(own)) > 0.5
            for kind in ("", "shown ")[: 2 - bool(is_hidden)]:
                counts.update({f"{kind}heads": 1, f"{kind}blurred": left < BLURRED})
    touching = [box for box in others if own and shared_area(box, own)]
    kept = [detail(exported, source, part(own)) for part in (head, body)] if own else [None]
    if None not in kept and all(box[3] < own[3] for box in touching):
        is_clear = min(kept) > CLEAR
        counts.update({"unobstructed": 1, "clear": is_clear})
        counts.update({"tracked unobstructed": is_tracked, "tracked clear": is_tracked and is_clear})
        counts.update({"alone": not touching, "alone clear": not touching and is_clear})
    for x, y in np.ndindex(source.shape[1] // 64, source.shape[0] // 64):
        cell = (64 * x, 64 * y, 64 * x + 64, 64 * y + 64)
        if not any(shared_area(cell, box) for box in people.values()):
            counts.update({"cells": 1, "sharp cells": detail(exported, source, cell) > 0.5})
    return counts


def subjects(site, camera, truth):
    """For each true person, the id and the looks of the sighting that follows them longest."""
    best = {}
    for result in site.search(camera=camera, limit=500).results:
        looks = site.store.sightings.looks(site.store.sightings.get(id=result.id).number)
        votes = Counter(
            person for look in looks for person, box in truth[look.frame].items() if iou(box, look.box_xyxy) >= 0.5
        )
        for person, count in votes.most_common(1):
            best[person] = max(best.get(person, (0,)), (count, result.id, looks))
    return {person: best[person][1:] for person in sorted(best)}


def frames_of(file):
    with av.open(file) as container:
        for frame in container.decode(video=0):
            yield frame.time, frame.to_ndarray(format="bgr24")


def show(title, counts):
    print(title)
    for words, (part, whole) in RATIOS.items():
        print(f"  {words}: {counts[part] / max(counts[whole], 1):.1%} of {counts[whole]:,}")


def measure(data, clip, folder):
    video, truth = data / CLIPS[clip][0], read_truth(data / CLIPS[clip][1])
    times, source = zip(*frames_of(str(video)), strict=True)
    (folder / "passerby.toml").write_text('attributes = ["colours"]\n')
    with Passerby(folder) as site:
        site.index(video, camera=clip)
        chosen, case = subjects(site, clip, truth), site.cases.open(clip).id
        site.cases.collect(case, [sighting for sighting, _ in chosen.values()])
        began_s, began_cpu_s = time.monotonic(), sum(os.times()[:4])
        manifest = site.export_case(case, path := folder / f"{case}.zip")
        wall_s, cpu_s = time.monotonic() - began_s, sum(os.times()[:4]) - began_cpu_s
    exhibits, totals = {each.item.sighting.id: each for each in manifest.sightings}, defaultdict(Counter)
    with ZipFile(path) as archive:
        for person, (sighting, looks) in chosen.items():
            (exported,), counts = exhibits[sighting].clips, Counter()
            for at_s, image in frames_of(io.BytesIO(archive.read(exported.file))):
                number = int(np.searchsorted(np.array(times) - times[0], exported.offset_s + at_s - 0.001))
                is_tracked = looks[0].frame <= number <= looks[-1].frame
                counts += judge(image, source[number], truth[number], person, is_tracked)
            print(f"person {person}:", *(f"{counts[part]}/{counts[whole]}" for part, whole in RATIOS.values()))
            totals["Set aside" if clip != "pets" and person % 2 == 0 else "Tuned on"] += counts
    for title, counts in [*totals.items(), ("All", sum(totals.values(), Counter()))]:
        show(title, counts)
    length_s = sum(each.length_s for exhibit in manifest.sightings for each in exhibit.clips)
    print(
        f"{length_s:.0f} s of clips took {cpu_s:.0f} s of CPU and {wall_s:.0f} s, at a load of {os.getloadavg()[0]:.1f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--clip", choices=CLIPS, default="tud-stadtmitte")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the store and the zip")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        measure(arguments.data, arguments.clip, folder)


if __name__ == "__main__":
    main()

"""How well frames become sightings: python benchmarks/tracking.py DATA

Scores the PETS clip and altered copies of it, counts the sightings in the other clips, and stages scenes that
have one right answer.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import av
import cv2
import numpy as np
from mot_scores import Scores, score

from passerby.core.analysis.options import AnalysisOptions
from passerby.core.analysis.steps import TrackStep
from passerby.core.analysis.video import analyse
from passerby.core.config import Config
from passerby.core.geometry import Look
from passerby.core.media.mot import mot_rows
from passerby.core.registry import Registry
from passerby.core.sdk import Detector, Floats, Image, Item, Picture
from passerby.plugins.sources.files.videos import Files

FRAME_US = 100_000
Move = Callable[[int], Floats]
"""For a frame's number, the 2 x 3 matrix that is applied to it."""


def default_detector() -> Detector:
    """As `index` makes it, with its second opinion."""
    detectors = Registry(Config()).detectors
    return detectors[detectors.name_for("default")]


def sightings(items: Iterable[Item], detector: Detector, **options: Any) -> list[list[Look]]:
    found: list[list[Look]] = []
    is_open: dict[int, list[Look]] = {}
    for step in analyse(items, detector, AnalysisOptions(**options)):
        if isinstance(step, TrackStep):
            is_open.setdefault(step.track, []).extend(step.looks)
            if step.ended:
                found.append(is_open.pop(step.track))
    return found


def packets(path: Path) -> Iterator[Item]:
    files = Files(ZoneInfo("UTC"))
    return files.read(files.open(str(path)))


def images(path: Path) -> Iterator[Image]:
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="bgr24")


def rows(tracks: list[list[Look]]) -> Floats:
    return np.array([row.split(",") for row in mot_rows(tracks)], float).reshape(-1, 10)


def altered(
    video: Path, truth: Floats, move: Move | None = None, *, grey: bool = False, skip: int = 0, frame_us: int = FRAME_US
) -> tuple[Iterator[Item], Floats]:
    def pictures() -> Iterator[Item]:
        for number, image in enumerate(images(video)):
            if move:
                size_wh = np.abs(move(number)[:, :2] @ image.shape[1::-1]).round().astype(int).tolist()
                image = cv2.warpAffine(image, move(number), size_wh, borderMode=cv2.BORDER_REPLICATE)
            if grey:
                image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
            if number >= skip:
                yield Picture(number * frame_us, image)

    truth = truth[truth[:, 0] > skip].copy()
    for row in truth if move else ():
        corners = np.array([[*row[2:4], 1], [*(row[2:4] + row[4:6]), 1]]) @ move(int(row[0]) - 1).T
        row[2:6] = *corners.min(axis=0), *np.ptp(corners, axis=0)
    truth[:, 0] -= skip
    return pictures(), truth


def score_as_it_is(data: Path, detector: Detector) -> Scores:
    truth = np.loadtxt(data / "pets09/gt.txt", delimiter=",")
    return score(rows(sightings(packets(data / "pets09/s2l1.avi"), detector)), truth)


def score_pets(data: Path, detector: Detector) -> None:
    video, truth = data / "pets09/s2l1.avi", np.loadtxt(data / "pets09/gt.txt", delimiter=",")
    copies = {
        "one frame later": altered(video, truth, skip=1),
        "mirrored": altered(video, truth, lambda _: np.array([[-1.0, 0, 768], [0, 1, 0]])),
        "at 360 lines": altered(video, truth, lambda _: np.eye(2, 3) * 0.625),
        "at 1,152 lines": altered(video, truth, lambda _: np.eye(2, 3) * 2),
        "at 7 frames a second": altered(video, truth, frame_us=142_857),
        "in grey": altered(video, truth, grey=True),
        "panned": altered(video, truth, lambda n: np.array([[1, 0, 40 * np.sin(n / 9)], [0, 1, 20 * np.sin(n / 14)]])),
    }
    print(f"PETS, as it is: {score_as_it_is(data, detector)}")
    for name, (items, true_rows) in copies.items():
        print(f"PETS, {name}: {score(rows(sightings(items, detector)), true_rows)}")


def spans(tracks: list[list[Look]]) -> str:
    times = ", ".join(f"{looks[0].at_us / 1e6:.0f}-{looks[-1].at_us / 1e6:.0f} s" for looks in tracks)
    return f"{len(tracks)} sightings" + (f" ({times})" if tracks else "")


def poster(room: list[Image]) -> Iterator[Image]:
    """The room's six visits, under changing light, with a life-size picture of the last visitor on the wall."""
    picture = room[1290][:400, 330:530]
    for number, image in enumerate(room):
        image = image.copy()
        image[:400, 20:220] = picture
        light = 0.03 if 700 <= number < 740 else (0.8 + 0.25 * np.sin(number / 40)) * (0.6 if number // 150 % 2 else 1)
        yield cv2.convertScaleAbs(image, alpha=light)


def standing(room: list[Image]) -> Iterator[Image]:
    """The first visit, with the visitor frozen for five minutes in the middle of it."""
    return (room[number] for number in [*range(140), *[140] * 3000, *range(140, 220)])


def encoded(frames: Iterable[Image], path: Path) -> Path:
    """With sensor noise, and a keyframe every two seconds."""
    noise = np.random.default_rng(0).normal(0, 2, (7, 432, 768, 1)).round().astype(np.int8).repeat(3, axis=3)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, {"preset": "veryfast", "g": "20", "bf": "0", "threads": "1"})
        stream.width, stream.height = 768, 432
        for number, image in enumerate(frames):
            noisy = cv2.add(image, noise[number % len(noise)], dtype=cv2.CV_8U)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "bgr24")))
        container.mux(stream.encode())
    return path


def score_scenes(data: Path, detector: Detector) -> None:
    room = list(images(data / "clips/one-by-one.mp4"))
    with tempfile.TemporaryDirectory() as folder:
        for name, scene in {"six visits and a poster": poster, "someone still for five minutes": standing}.items():
            print(f"{name}: {spans(sightings(packets(encoded(scene(room), Path(folder, 'scene.mp4'))), detector))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, detector = parser.parse_args().data, default_detector()
    score_pets(data, detector)
    for clip in sorted(data.glob("clips/*")):
        print(f"{clip.name}: {spans(sightings(packets(clip), detector))}")
    score_scenes(data, detector)


if __name__ == "__main__":
    main()

"""Cuts the PETS clip into files and scores the joins between them: python benchmarks/segments.py DATA"""

import argparse
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path

import av
import numpy as np
from sqlalchemy import select

from passerby import Passerby
from passerby.core.geometry import Look, iou
from passerby.core.sdk import Floats
from passerby.core.store import tables as t

RATE, SEGMENT_S = 7, 6
START = datetime(2026, 12, 26, 14, tzinfo=UTC)


def cut(video: Path, folder: Path) -> None:
    with av.open(str(video)) as source:
        frames, start = source.decode(video=0), START
        while batch := list(islice(frames, RATE * SEGMENT_S)):
            with av.open(str(folder / f"campus.{start:%Y%m%d_%H%M%S}Z.mp4"), "w") as container:
                stream = container.add_stream("libx264", RATE, {"preset": "ultrafast"})
                stream.width, stream.height = batch[0].width, batch[0].height
                for frame in batch:
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(format="bgr24"), "bgr24")))
                container.mux(stream.encode())
            start += timedelta(seconds=SEGMENT_S)


def who(truth: Floats, segment: int, path: list[Look]) -> int | None:
    """The true track that most of these looks lie on."""
    votes = Counter(
        int(track)
        for look in path
        for _, track, x, y, width, height in truth[truth[:, 0] == segment * RATE * SEGMENT_S + look.frame + 1, :6]
        if iou(look.box_xyxy, (x, y, x + width, y + height)) >= 0.5
    )
    return votes.most_common(1)[0][0] if votes else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    pets = parser.parse_args().data / "pets09"
    truth = np.loadtxt(pets / "gt.txt", delimiter=",")
    groups = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        cut(pets / "s2l1.avi", Path(folder))
        Path(folder, "passerby.toml").write_text('attributes = ["colours"]')
        with Passerby(folder) as site:
            summary = site.index(folder)
            with site.store.read() as connection:
                for piece in connection.execute(select(t.sightings).order_by("start_us")).all():
                    segment = int((piece.start_us / 1e6 - START.timestamp()) // SEGMENT_S)
                    groups[piece.whole or piece.number].append((segment, site.store.sightings.looks(piece.number)))
    joins = [
        (who(truth, before, leaving[-3:]), who(truth, after, arriving[:3]))
        for pieces in groups.values()
        for (before, leaving), (after, arriving) in pairwise(pieces)
    ]
    seams = range(RATE * SEGMENT_S, int(truth[:, 0].max()), RATE * SEGMENT_S)
    crossings = sum(len(np.intersect1d(*(truth[truth[:, 0] == seam + side, 1] for side in (0, 1)))) for seam in seams)
    right, wrong = (sum(None not in join and (join[0] == join[1]) == same for join in joins) for same in (True, False))
    print(f"{summary.indexed} files, {crossings} true crossings from one into the next")
    print(f"{len(joins)} joins: {right} right, {wrong} wrong, the rest with a box on no true track")
    print(f"{sum(map(len, groups.values()))} pieces make {len(groups)} sightings")


if __name__ == "__main__":
    main()

"""Who is found on real cameras, with default settings: python benchmarks/field.py DATA

It indexes the clips of DATA/field, each as a camera of its own. field_scores.py says what the columns mean. CPU is
that of all processes, less that of a blank clip, so a model that is loaded only when needed counts against the clip.
time-lapse.mp4 mostly repeats three frames, so time-lapse-even is made here, of every tenth frame of PETS. Those two
and the crowd are in no total. field_extra.csv says where to get the clips for --extra, which are for testing only.
"""

import argparse
import asyncio
import io
import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median

import av
import cpu
import mot_scores
import numpy as np
import psutil
from field_scores import (
    EXTRA,
    SET_ASIDE,
    Scores,
    Sighting,
    as_recorded,
    heads_in_boxes,
    pets_rows,
    read_csv,
    read_heads,
    read_truth,
    score,
    shown,
    true_rows,
)
from PIL import Image, ImageDraw, ImageOps

from passerby import Passerby
from passerby.core.config import Camera
from passerby.core.search.answer import Answer, Result
from passerby.core.service import Service

EVEN_LAPSE, LAPSE_STEP, LAPSE_RATE = "time-lapse-even", 10, 25
IN_NO_TOTAL = {"mall", "time-lapse", EVEN_LAPSE}
HEADINGS = "Clip", "People", "Passes", "Sightings", "Per pass", "False", "Mixed", "Unexplained", "CPU, s", "Notes"
TILE_WH, CAPTION_PX, COLUMNS = (150, 220), 26, 8
LONGEST_REPLAY_S = 300


@dataclass
class Outcome:
    scores: Scores
    unexplained: int = 0
    cpu_s: float = 0

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(self.scores + other.scores, self.unexplained + other.unexplained, self.cpu_s + other.cpu_s)

    def cells(self) -> list[object]:
        got = self.scores
        per_pass = f"{got.pieces / got.passes_found:.2f}" if got.passes_found else ""
        found = f"{got.people_found}/{got.people}", f"{got.passes_found}/{got.passes}"
        return [*found, got.sightings, per_pass, got.false, got.mixed, self.unexplained, f"{self.cpu_s:.2f}"]


def print_row(name: str, *cells: object) -> None:
    figures = (f"{cell:>{len(heading)}}" for cell, heading in zip(cells[:-1], HEADINGS[1:-1], strict=True))
    print(f"| {name:28} | {' | '.join(figures)} | {cells[-1]} |", flush=True)


def tree_cpu_s() -> float:
    """With the workers that are still running."""
    total_s = cpu.cpu_s()
    for worker in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total_s += sum(worker.cpu_times()[:4])
    return total_s


async def index(site: Passerby, clip: Path) -> float:
    """Gives the CPU that it took."""
    before_s = tree_cpu_s()
    summary = await site.index_async(clip, camera=clip.stem, start=cpu.START, again=True)
    if summary.failures:
        raise SystemExit(str(summary.failures))
    return tree_cpu_s() - before_s


async def replay(site: Passerby, service: Service, clip: Path) -> int:
    """Gives the number of frames that were dropped, as they are on a busy machine."""
    site.camera_book.add(clip.stem, Camera(url=f"replay://{clip}"))
    async with asyncio.timeout(LONGEST_REPLAY_S):
        while True:
            await asyncio.sleep(0.5)
            for camera in service.health(site.viewer).cameras:
                has_ended = camera.name == clip.stem and camera.state == "ended"
                if has_ended and all(feed.finished for feed in site.store.feeds.find(camera=clip.stem)):
                    return camera.dropped_frames


def everyone(site: Passerby, clip: Path) -> Answer:
    return site.search(camera=clip.stem, limit=2000)


def read_sighting(site: Passerby, result: Result) -> Sighting:
    row = site.store.sightings.get(id=result.id)
    # Earlier versions, which this also measures, know no turn and count no unexplained movement.
    picture = (row.width, row.height), getattr(row, "turn", 0)
    looks = [
        (look.at_us / 1e6, as_recorded(look.box_xyxy, *picture)) for look in site.store.sightings.looks(row.number)
    ]
    return Sighting(looks, (result.offset, as_recorded(result.box, *picture)))


def judge(site: Passerby, clip: Path, cpu_s: float) -> tuple[Outcome, str]:
    """With notes for its row."""
    answer = everyone(site, clip)
    sightings = [read_sighting(site, result) for result in answer.results]
    unexplained = sum(getattr(each, "unexplained", 0) for each in answer.coverage)
    if heads := read_heads(clip):
        outcome = Outcome(Scores(sightings=len(sightings)), unexplained, cpu_s)
        return outcome, f"{heads_in_boxes(sightings, heads):.1%} of heads in a box"
    scores = score(sightings, read_truth(clip))
    notes = [f"missed {', '.join(scores.missed)}"] if scores.missed else []
    if sightings and (truth := true_rows(clip)) is not None:
        rows = np.array([row.split(",") for row in site.export_mot(clip.stem)], float)
        notes.append(f"frame by frame: {mot_scores.score(rows, truth)}")
    return Outcome(scores, unexplained, cpu_s), "; ".join(notes)


def write_sheet(site: Passerby, clip: Path, folder: Path) -> None:
    """Each thumbnail, with whom it shows and when."""
    if not (results := sorted(everyone(site, clip).results, key=lambda result: result.start)):
        return
    truth, (width, height) = read_truth(clip), TILE_WH
    sheet = Image.new("RGB", (width * min(len(results), COLUMNS), (height + CAPTION_PX) * -(-len(results) // COLUMNS)))
    for number, result in enumerate(results):
        x, y = number % COLUMNS * width, number // COLUMNS * (height + CAPTION_PX)
        sheet.paste(ImageOps.pad(Image.open(io.BytesIO(site.thumbnail(result.id))), TILE_WH), (x, y))
        sighting = read_sighting(site, result)
        who = shown(truth, *sighting.best)
        times = f"{sighting.looks[0][0]:.1f}-{sighting.looks[-1][0]:.1f} s, best {result.offset:.1f}"
        caption = f"{who.person if who else 'no label'}\n{times}"
        ImageDraw.Draw(sheet).text((x + 2, y + height), caption, "white" if who else "red", spacing=1)
    folder.mkdir(parents=True, exist_ok=True)
    sheet.save(folder / f"{clip.stem}.png")


async def measure(site: Passerby, clips: dict[Path, str], sheets: Path | None) -> dict[Path, Scores]:
    totals, scores = defaultdict(lambda: Outcome(Scores())), {}
    print_row(*HEADINGS)
    print("|---" * len(HEADINGS) + "|")
    async with site.writer.describers:  # which keeps the encoder loaded between clips
        blank = cpu.write_blank(site.store.folder.parent / "blank.mp4")
        start_up_s = median([await index(site, blank) for _ in range(4)][1:])
        for clip, group in clips.items():
            outcome, notes = judge(site, clip, await index(site, clip) - start_up_s)
            print_row(clip.stem, *outcome.cells(), notes)
            scores[clip] = outcome.scores
            if clip.stem not in IN_NO_TOTAL:
                totals[group] += outcome
                if not outcome.scores.people:
                    totals[f"{group}, with nobody"] += outcome
            if sheets:
                write_sheet(site, clip, sheets)
    for group, total in sorted(totals.items()):
        people = total.scores.people
        print_row(
            f"Total: {group}", *total.cells(), f"{total.scores.people_found / people:.1%} found" if people else ""
        )
    return scores


async def compare_live(site: Passerby, indexed: dict[Path, Scores]) -> None:
    """One clip at a time, at its own pace."""
    print("\n| Clip | Same people | Only indexed | Only live | Sightings, indexed and live | Dropped frames |")
    print("|---" * 6 + "|")
    async with Service(site) as service:
        for clip, scores in indexed.items():
            dropped = await replay(site, service, clip)
            live = judge(site, clip, 0)[0].scores
            lost, gained = (", ".join(sorted({*a.found} - {*b.found})) for a, b in ((scores, live), (live, scores)))
            same = "no labels" if read_heads(clip) else "no" if lost or gained else "yes"
            counts = f"{scores.sightings}, {live.sightings}"
            print(f"| {clip.stem} | {same} | {lost} | {gained} | {counts} | {dropped} |", flush=True)


def write_even_lapse(data: Path, path: Path) -> None:
    """With its MOTChallenge rows beside it."""
    with av.open(str(data / "pets09/s2l1.avi")) as source, av.open(str(path), "w") as container:
        stream, pets = container.add_stream("libx264", LAPSE_RATE, {"threads": "1"}), source.streams.video[0]
        stream.width, stream.height = pets.width, pets.height
        for frame in islice(source.decode(pets), 0, None, LAPSE_STEP):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")))
        container.mux(stream.encode())
        np.savetxt(path.with_suffix(".txt"), pets_rows(data, range(0, pets.frames, LAPSE_STEP)), delimiter=",")


def choose_clips(options: argparse.Namespace, scratch: Path) -> dict[Path, str]:
    """Each with the total that it belongs to."""
    field = options.data.absolute() / "field"
    paths = [*(field / row["file"] for row in read_csv(field / "clips.csv")), scratch / f"{EVEN_LAPSE}.mp4"]
    clips = {path: "aside" if path.stem in SET_ASIDE else "tuning" for path in paths}
    if options.extra:
        clips |= {options.extra.absolute() / row["file"]: f"extra {row['set']}" for row in read_csv(EXTRA)}
    if not options.only:
        return {path: group for path, group in clips.items() if options.set in ("all", *group.split())}
    names = {Path(name).stem for name in options.only}
    if unknown := names - {path.stem for path in clips}:
        raise SystemExit(f"There is no clip named {', '.join(sorted(unknown))}. Extra clips need --extra.")
    return {path: group for path, group in clips.items() if path.stem in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", metavar="CLIP", help="these clips, whichever set they are in")
    parser.add_argument("--set", choices=("tuning", "aside", "all"), default="tuning", help="by default, tuning")
    parser.add_argument("--extra", type=Path, metavar="FOLDER", help="also the clips of field_extra.csv, from here")
    parser.add_argument("--sheets", type=Path, metavar="FOLDER", help="write each clip's thumbnails here")
    parser.add_argument("--replay", action="store_true", help="also play each clip as a camera, and compare")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clips = choose_clips(options, Path(folder))
        if (lapse := Path(folder, f"{EVEN_LAPSE}.mp4")) in clips:
            write_even_lapse(options.data, lapse)
        with Passerby(Path(folder, "indexed")) as site:
            scores = asyncio.run(measure(site, clips, options.sheets))
        if options.replay:
            with Passerby(Path(folder, "live")) as site:
                asyncio.run(compare_live(site, scores))


if __name__ == "__main__":
    main()

"""How right and how whole journeys are, on clips in which people leave and return.

python benchmarks/following.py DATA [--store FOLDER] [--verbose]

A journey is started from each sighting whose best view shows a labelled person. A step is right when its best view
shows the same person. A journey is then tried again after one decision, as by a user who puts the first mistake right.
Identities are model-labelled, in field_labels.csv and below. PETS and TUD-Stadtmitte come with their true tracks.
"""

import argparse
import tempfile
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

import numpy as np
from field_scores import IGNORED, Pass, as_recorded, format_of, pets_rows, read_truth, shown

from passerby import Passerby
from passerby.core.geometry import scaled

SITES = {"shop": [f"field/shop-{camera}.mp4" for camera in (1, 2, 3)], "pets": ["pets09/s2l1.avi"]}
SITES |= {name: [f"field/{name}.mp4"] for name in ("tud-stadtmitte", "office-reception-wide", "overhead-bus-door")}
"""In the last three, strangers cross and follow each other closely."""
PETS_PEOPLE = {
    "long-black-coat": (1, 19),
    "black-jacket-jeans": (2, 13),
    "red-and-blue-jacket": (3, 11),
    "black-coat-jeans": (4, 12),
    "brown-jacket-jeans": (5, 9),
    "red-jacket": (6, 10),
    "blue-jacket": (7,),
    "leather-jacket": (8, 14, 15, 18),
    "white-hat": (16,),
    "striped-top": (17,),
}
"""The true tracks of each person."""
PETS_FRAMES = 795
START = "2026-01-05T12:00"


def pets_truth(clip: Path) -> list[Pass]:
    (width, height, rate), rows = format_of(clip), pets_rows(clip.parents[1], range(PETS_FRAMES))

    def places(track: int) -> list:
        own = rows[rows[:, 1] == track, :6].tolist()
        return [((n - 1) / rate, scaled((x, y, x + w, y + h), 1 / width, 1 / height)) for n, _, x, y, w, h in own]

    return [Pass(name, places(track), 0.5 / rate) for name, tracks in PETS_PEOPLE.items() for track in tracks]


def index(site: Passerby, clips: list[Path]) -> dict[str, str | None]:
    """Whom each sighting shows. The clips of one site were filmed at the same time."""
    people = {}
    for clip in clips:
        site.index([clip], camera=clip.stem, start=START)
        truth, size_wh = pets_truth(clip) if clip.stem == "s2l1" else read_truth(clip), format_of(clip)[:2]
        for result in site.search(camera=clip.stem, limit=2000).results:
            found = shown(truth, result.offset, as_recorded(result.box, size_wh))
            people[result.id] = found and found.person
    return {sighting: person for sighting, person in people.items() if person != IGNORED}


def follow(site: Passerby, people: Mapping[str, str | None], start: str, decisions: int) -> tuple[list[str], list[str]]:
    """Its steps and those that are offered, after a user has put right so many of the mistakes that were on show."""
    decided = []
    for left in range(decisions, -1, -1):
        journey = site.follow(start)
        steps, possible = ([x.id for x in some if x.id in people] for some in (journey.results, journey.possible))
        mistakes = [x for x in steps if people[x] != people[start]]
        mistakes += [x for x in possible if people[x] == people[start]]
        if not (left and mistakes):
            break
        site.follower.confirm(start, mistakes[0], people[mistakes[0]] == people[start])
        decided.append(mistakes[0])
    for step in decided:
        site.follower.confirm(start, step, None)
    return [step for step in steps if step != start], possible


def report(name: str, site: Passerby, people: Mapping[str, str | None], *, verbose: bool) -> None:
    for decisions in (0, 1):
        counts = []
        for start, person in ((start, person) for start, person in people.items() if person):
            steps, possible = follow(site, people, start, decisions)
            right, offered = (sum(people[x] == person for x in some) for some in (steps, possible))
            counts.append((len(steps), right, offered, list(people.values()).count(person) - 1))
            if verbose and not decisions:
                print(start, person, [people[x] for x in steps], "?", [people[x] for x in possible])
        steps, right, offered, others = np.sum(counts, axis=0)
        shares = " | ".join(
            f"{x:.0%}" for x in (right / max(steps, 1), *np.divide((right, right + offered), max(others, 1)))
        )
        print(f"| {name} | {decisions} | {len(counts)} | {steps} | {others} | {shares} |")


def folding(name: str, site: Passerby, people: Mapping[str, str | None]) -> str:
    results = site.search(fold=True, limit=500).results
    groups = [[people[x.id] for x in (result, *result.folded) if x.id in people] for result in results]
    pairs = [one == other for group in groups for one, other in combinations(group, 2)]
    count, folded = len(set(people.values()) - {None}), sum(map(bool, groups))
    return f"{name}: {len(people)} sightings of {count} people, {folded} folded, {sum(pairs)}/{len(pairs)} pairs right"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds field and pets09")
    parser.add_argument("--store", type=Path, help="keep the indexed clips here, and use them again")
    parser.add_argument("--verbose", action="store_true", help="list each journey")
    arguments, folded = parser.parse_args(), []
    print("| Site | Decisions | Journeys | Steps | Others | Right | Others held | Held or offered |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, clips in SITES.items():
            with Passerby((arguments.store or Path(scratch)) / name) as site:
                people = index(site, [arguments.data / clip for clip in clips])
                report(name, site, people, verbose=arguments.verbose)
                folded.append(folding(name, site, people))
    print("", *folded, sep="\n")


if __name__ == "__main__":
    main()

"""Following made-up people, whose outfits are directions. Two views of one outfit have a cosine of about 0.97."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import numpy as np
import pytest
from stores import NOON, add_feed, add_sighting
from worlds import RED, World

from passerby.cli import main
from passerby.core.errors import UsageError
from passerby.core.media.boxes import BoxReader
from passerby.core.search.follow import journeys
from passerby.core.search.ranking import crowding

PLACES = "[cameras.gate]\nlocation = [53.54, 9.98]\n[cameras.abroad]\nlocation = [48.1, 11.6]\n"
LEFT, RIGHT = (100, 100, 140, 200), (400, 100, 440, 200)
COAT, DRESS, SUIT, *OTHERS = np.eye(64)


class Day:
    def __init__(self, world):
        self.world, self.site, self._feeds, self._random = world, world.site, {}, np.random.default_rng(0)

    def add(self, outfit, camera, at_s, box=LEFT, part="clothing", **more):
        feed = self._feeds[camera] = self._feeds.get(camera) or add_feed(self.site.store, camera)
        vectors = {part: outfit / np.linalg.norm(outfit) + self._random.normal(0, 0.02, len(outfit))}
        return add_sighting(self.site.store, feed, RED, at_s=at_s, box=box, vectors=vectors | more)

    def steps(self, sighting, kind="results"):
        return [step.id for step in getattr(self.site.follow(sighting), kind)]


@pytest.fixture
def day(tmp_path):
    with ExitStack() as stack:
        yield Day(World(tmp_path, stack, PLACES))


def test_a_journey_crosses_cameras_in_order_of_time_by_clothing_and_never_by_the_face(day):
    last, first = day.add(COAT, "gate", 300, face=SUIT, person=SUIT), day.add(COAT, "lobby", 0)
    middle = day.add(COAT, "vault", 100, face=DRESS, person=DRESS, head=DRESS)
    day.add(SUIT, "lobby", 120, face=DRESS, person=DRESS, head=DRESS)
    journey = day.world.client("viewer").ok("GET", f"/api/sightings/{middle}/journey")
    steps = [(step["id"], step["link"], step["place"]) for step in journey["results"]]
    assert steps == [(first, "clothing", None), (middle, "start", None), (last, "clothing", [53.54, 9.98])]
    assert journey["possible"] == []
    of_a_face = day.site.follow(
        day.world.sighting("gate", {"beard=yes": 0.9}, vectors={"face": DRESS, "person": DRESS})
    )
    assert (len(of_a_face.results), of_a_face.possible) == (1, [])
    assert "faces never are" in of_a_face.notes[0]

    limited = day.world.client("operator", ["downtown/station"])
    assert [step["id"] for step in limited.ok("GET", f"/api/sightings/{first}/journey")["results"]] == [first]
    assert limited.put(f"/api/sightings/{first}/journey/{middle}", json={"right": True}).status_code == 404


def test_the_same_clothes_are_someone_else_beside_the_person_too_far_away_or_on_another_day(day):
    start, beside = day.add(COAT, "gate", 0), day.add(COAT, "gate", 1, RIGHT)
    day.add(COAT, "abroad", 600)
    tomorrow = day.add(COAT, "gate", 13 * 3600)
    assert (day.steps(start), day.steps(start, "possible")) == ([start], [])
    assert [result.id for result in day.site.follower.company(start).results] == [beside]
    with pytest.raises(UsageError, match="12 hours"):
        day.site.follower.confirm(start, tomorrow, True)


def test_a_path_that_goes_on_needs_less_likeness_and_older_sightings_are_followed_by_their_garments(day):
    start, turned = day.add(COAT, "lobby", 0, part="torso"), day.add(COAT, "lobby", 6, part="torso")
    assert [(step.id, step.link) for step in day.site.follow(start).results] == [(start, "start"), (turned, "path")]
    start, _ = day.add(DRESS, "vault", 0), day.add(DRESS, "vault", 6, RIGHT)
    day.add(OTHERS[0], "vault", 7)
    assert day.steps(start) == [start]
    feed, blue = add_feed(day.site.store, "gate"), {"upper_color=red": 0.01, "upper_color=blue": 0.97}
    without_vectors = [add_sighting(day.site.store, feed, x, at_s=6 * at) for at, x in enumerate((RED, RED, blue))]
    assert day.steps(without_vectors[0]) == without_vectors[:2]


def test_decisions_refine_the_rest_hold_from_any_confirmed_step_and_can_be_taken_back(day):
    start, alike = day.add(COAT, "lobby", 0), [day.add(COAT + 0.3 * SUIT, *x) for x in (("vault", 50), ("gate", 60))]
    changed = [day.add(DRESS, "gate", 200), day.add(DRESS, "vault", 300)]
    assert day.steps(start) == [start, *alike]
    day.site.follower.confirm(start, alike[0], False)
    assert (day.steps(start), day.steps(start, "rejected")) == ([start], alike[:1])
    assert day.steps(start, "possible") == alike[1:]
    day.world.client().ok("PUT", f"/api/sightings/{start}/journey/{changed[0]}", {"right": True})
    day.site.rebuild()
    assert day.steps(start) == day.steps(changed[0]) == [start, *changed]
    day.site.erase(sighting=changed[0])
    day.site.follower.confirm(start, alike[0], None)
    assert day.steps(start) == [start, *alike]


def test_in_a_crowd_the_same_likeness_counts_for_less_and_the_search_goes_on_from_the_ends(day, monkeypatch):
    monkeypatch.setattr(journeys, "WEIGHED", 12)
    start, soon = day.add(COAT, "lobby", 0), day.add(COAT + 0.25 * SUIT, "vault", 30)
    late = day.add(COAT + 0.5 * DRESS, "gate", 3000)
    assert day.steps(start) == [start, soon, late]
    with day.site.store.write():
        for at, outfit in enumerate(OTHERS):
            day.add(outfit, "gate", 200 + 40 * at)
    assert (day.steps(start), day.steps(start, "possible")) == ([start, soon], [late])


def test_folding_puts_each_person_under_their_first_result_and_loses_nobody(day):
    coats, suit = (
        [day.add(COAT, camera, at_s) for camera, at_s in (("lobby", 0), ("gate", 90))],
        day.add(SUIT, "gate", 40),
    )
    next_week = add_feed(day.site.store, "lobby", NOON + timedelta(days=7))
    again = add_sighting(day.site.store, next_week, RED, vectors={"clothing": COAT})
    answer = day.world.client().ok("GET", "/api/search", q="red top", order="time", fold="true")
    folded = [(result["id"], [each["id"] for each in result["folded"]]) for result in answer["results"]]
    assert (answer["total"], folded) == (4, [(again, []), (coats[1], coats[:1]), (suit, [])])
    with pytest.raises(UsageError, match="At most 500"):
        day.site.search(fold=True, limit=501)


def test_the_command_follows_decides_and_fills_a_case(day, capsys):
    start, step, other = day.add(COAT, "lobby", 0), day.add(DRESS, "gate", 60), day.add(SUIT, "lobby", 1, RIGHT)
    case, site = day.site.cases.open("Theft", "").id, ["--data", str(day.site.store.folder)]
    assert main([*site, "follow", start, "--confirm", step, "--case", "Theft"]) == 0
    assert "2 steps on 2 cameras" in capsys.readouterr().out
    assert [item.sighting.id for item in day.site.cases.get(case).items] == [start, step]
    assert main([*site, "follow", start, "--company", "--json"]) == 0
    assert [result["id"] for result in json.loads(capsys.readouterr().out)["results"]] == [other]


def test_someone_dressed_like_many_comes_after_someone_who_is_as_alike_and_stands_out(day, monkeypatch):
    example, rare = day.add(COAT, "lobby", 0), day.add(COAT + 0.52 * DRESS, "gate", 10)
    common = day.add(COAT + 0.38 * SUIT, "gate", 20)
    for at in range(4):
        day.add(0.3 * COAT + SUIT, "vault", at)
    for fewest, order in ((200, [common, rare]), (5, [rare, common])):
        monkeypatch.setattr(crowding, "FEWEST_SAMPLED", fewest)
        assert [result.id for result in day.site.search(like=example, limit=3).results] == [example, *order]


def test_a_box_must_lie_in_the_footage_and_goes_with_a_restart(day):
    sighting, client = day.world.filmed(day.world.video()), day.world.client("viewer")
    for body, why in (({"box": [700, 0, 800, 90]}, "640 by 480"), ({"box": LEFT, "at": "2020-01-01"}, "no frame")):
        assert why in client.post(f"/api/sightings/{sighting}/boxes", json=body).json()["error"]["message"]
    assert "Draw it again" in client.get("/api/search", params={"like": f"{sighting}@0:0,0,9,9"}).text


def test_folding_keeps_to_what_was_decided_in_a_journey(day):
    start, twin, changed = day.add(COAT, "lobby", 0), day.add(COAT, "gate", 90), day.add(DRESS, "vault", 200)

    def folded():
        return [[x.id for x in (first, *first.folded)] for first in day.site.search(order="time", fold=True).results]

    assert folded() == [[changed], [twin, start]]
    day.site.follower.confirm(start, twin, False)
    day.site.follower.confirm(start, changed, True)
    assert folded() == [[changed, start], [twin]]
    assert day.site.search(camera="gate", fold=True).results[0].id == twin


def test_company_in_a_photo_is_found_among_many_photos_of_the_same_moment(day, monkeypatch):
    monkeypatch.setattr(journeys, "MOST_COMPANY", 1)
    store = day.site.store
    photos = [add_feed(store, kind="photo", seconds=0) for _ in range(3)]
    for one, other in [[add_sighting(store, photo, RED, seconds=0, box=x) for x in (LEFT, RIGHT)] for photo in photos]:
        assert [result.id for result in day.site.follower.company(one).results] == [other]


def test_boxes_are_read_one_at_a_time(day, monkeypatch):
    steps, client = [], day.world.client("viewer")

    async def read(*_):
        steps.append("begin")
        await asyncio.sleep(0.1)
        steps.append("end")
        return "a name"

    monkeypatch.setattr(BoxReader, "read", read)
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: client.ok("POST", "/api/sightings/a/boxes", {"box": LEFT}), range(3)))
    assert steps == ["begin", "end"] * 3

"""Searches, trials and watches agree on what people did."""

from datetime import UTC, datetime

import numpy as np
import pytest
from searching import Site
from stores import JPEG, add_feed, add_sighting
from viewers import OWNER

from passerby.core.alerts.models import Rule, Watch
from passerby.core.alerts.watcher import Watcher
from passerby.core.alerts.watches import SavedWatches
from passerby.core.config import Camera
from passerby.core.errors import UsageError
from passerby.core.search.movement import narrowing
from passerby.core.search.options import Search
from passerby.core.store import events as e

LATER = datetime(2097, 1, 7, tzinfo=UTC)
LOBBY = {
    "zones": {"porch": [(0.4, 0.4), (0.6, 0.4), (0.6, 0.7), (0.4, 0.7)]},
    "lines": {"kerb": [(0.75, 0.9), (0.75, 0.4)]},
}
PEOPLE = {
    # The second at which each appears, and then seconds and the place of the feet. They are 100 pixels tall.
    "enters": (0, [(0, 100, 280), (3, 320, 280), (20, 320, 280)]),
    "leaves": (100, [(0, 320, 280), (3, 100, 280)]),
    "runs out": (200, [(0, 400, 400), (1.2, 630, 400)]),
    "walks in": (300, [(0, 600, 400), (3, 400, 400)]),
    "goes round": (400, [(0, 420, 150), (3, 600, 150)]),
    "sways on the line": (500, [(0, 470, 400), *((n, 480 + 3 * (-1) ** n, 400) for n in range(1, 6))]),
    "comes near": (600, [(0, 60, 200), (4, 70, 400)]),
    "friend": (700, [(0, 60, 400), (4, 60, 200)]),
    "other friend": (700, [(0, 110, 400), (4, 110, 200)]),
}
ANSWERS = {
    "entering the porch": "enters",
    "leaving the porch": "leaves",
    "entering or leaving the porch": "enters, leaves",
    "crossing the kerb": "runs out, walks in",
    "crossing the kerb inward": "walks in",
    "crossing the line outward": "runs out",
    "moving left": "leaves, walks in",
    "moving right, not running": "enters, goes round",
    "moving towards the camera": "comes near",
    "walking away": "friend, other friend",
    "running": "runs out",
    "standing": "enters, sways on the line",
    "standing for more than 10 seconds": "enters",
    "for more than 4.5 seconds": "enters, sways on the line",
    "for less than 2 seconds": "runs out",
    "in the porch for less than 5 seconds": "leaves",
    "loitering at the porch": "enters",
    "in a group": "friend, other friend",
    "alone, moving towards the camera or moving away from the camera": "comes near",
}


def looks(start_s, corners):
    at_s, *feet = np.transpose(corners)
    times_s = np.linspace(0, at_s[-1], round(at_s[-1] * 5) + 1)
    xs, ys = (np.interp(times_s, at_s, each) for each in feet)
    return tuple(
        (round((start_s + s) * 1e6), 0, (x - 20, y - 100, x + 20, y)) for s, x, y in zip(times_s, xs, ys, strict=True)
    )


def appear(store, feed, name, path):
    at_us, _, box = path[0]
    started = e.TrackStarted(sighting=name, feed=feed, offset_us=at_us, size_wh=(640, 480))
    viewed = e.Viewed(sighting=name, offset_us=at_us, box_xyxy=box, quality=1, person=name)
    store.append([started, e.Detected(sighting=name, looks=path), viewed], [e.Blob(name, name, JPEG)])


def populated(folder):
    site = Site(folder, cameras={"lobby": LOBBY, "dock": {}})
    site.feeds["lobby"] = feed = add_feed(site.store)
    for name, way in PEOPLE.items():
        appear(site.store, feed, name, looks(*way))
        site.store.append([e.TrackEnded(sighting=name)])
    site.watches = SavedWatches(site.store, site.searcher, site.config, OWNER)
    return site


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    site = populated(tmp_path_factory.mktemp("movement"))
    yield site
    site.store.close()


@pytest.fixture
def site(tmp_path):
    site = populated(tmp_path)
    yield site
    site.store.close()


@pytest.mark.parametrize(("words", "names"), ANSWERS.items())
def test_a_search_and_a_trial_find_those_who_did_it(shared, words, names):
    answer, trial = shared.search(words), shared.watches.test(Rule(query=words, visit_s=0))
    for results in (answer.results, trial.results):
        assert ", ".join(sorted(result.id for result in results)) == names
        evidence = [(match.words, match.probability) for match in results[0].matches]
        assert evidence == [(movement.words, 1) for movement in answer.query.movement]
    assert answer.likely == answer.total == trial.count


def test_the_evidence_says_when(shared):
    (result,) = shared.search("entering the porch").results
    assert (result.matches[0].at - result.start).total_seconds() == pytest.approx(2.3, abs=0.2)
    assert [each.camera for each in shared.search("crossing the kerb").coverage] == ["lobby"]


@pytest.mark.usefixtures("database")
def test_a_pass_that_spans_files_has_one_path_and_keeps_its_company(site):
    for name in ("a", "b"):
        appear(site.store, site.feeds["lobby"], name, looks(900, [(0, 320, 280 + (name == "b")), (2, 320, 280)]))
    feed = add_feed(site.store)
    for name in ("a", "b"):
        appear(site.store, feed, f"{name} later", looks(902.2, [(0, 320, 280), (2, 150, 280)]))
        whole = site.store.sightings.get(id=name).number
        joins = (
            e.Joined(sighting=name, whole=whole, trail_us=2_200_000),
            e.Joined(sighting=f"{name} later", whole=whole),
        )
        site.store.append(joins)
    assert sorted(site.ids("leaving the porch, in a group")) == ["a", "b"]


def test_a_photo_is_not_ruled_out_but_comes_after_those_who_were_seen_to(site):
    photo = site.add({"hat=yes": 0.99}, seconds=0, at_s=2000)
    answer = site.search("anyone moving left")
    assert [(x.id, x.verdict) for x in answer.results] == [("walks in", "fits"), ("leaves", "fits"), (photo, "unseen")]
    assert (answer.likely, answer.results[-1].matches[0].probability) == (2, None)
    stander = site.add({"hat=yes": 0.8}, at_s=1000)
    first, second, *_ = site.search("hat, standing").results
    assert (first.id, second.id, second.likely, second.unconfirmed) == (stander, photo, True, ["standing"])


def test_photos_alone_are_ranked_as_if_no_movement_were_asked_for_but_running_is_looked_for(site):
    for chance in (0.2, 0.9, 0.6):
        site.add({"hat=yes": chance}, "dock", seconds=0, vectors={"person": np.eye(8)[0]})
    plain, moving = (site.search(words, camera=["dock"]).results for words in ("hat", "hat, walking left"))
    assert [(x.id, x.score, x.likely) for x in plain] == [(x.id, x.score, x.likely) for x in moving]
    assert site.search("standing", camera=["dock"]).obstacle.unseen
    assert site.search("running", camera=["dock"]).query.text == "running"


def test_a_mark_holds_only_for_the_movement_that_it_was_made_for(site):
    site.searcher.mark(Search(q="moving left"), "leaves", False, OWNER)
    assert [site.search(words).likely for words in ("walking to the left", "anyone")] == [1, len(PEOPLE)]


def test_a_statement_rules_nobody_out_by_movement(site):
    stander = site.add({"hat=yes": 0.9}, at_s=1000)
    best = site.search("He wore a hat and walked off to the left.").results[0]
    assert (best.id, best.verdict, best.matches[-1].probability) == (stander, "fits", 0)


def test_of_very_many_paths_only_the_best_are_read_and_the_answer_says_so(shared, monkeypatch):
    monkeypatch.setattr(narrowing, "FOLLOWED", 2)
    answer = shared.search("walking away", limit=1)
    assert (answer.exact, answer.results[0].id, "Only 2 of 9" in answer.query.notes[0]) == (
        False,
        "other friend",
        True,
    )
    assert shared.ids("walking away", limit=1, cursor=answer.next) == ["friend"]
    assert shared.ids("entering the porch") == ["enters"]
    assert shared.search("for more than 2 seconds", limit=1).exact
    assert not shared.searcher.histogram(Search(q="running"), OWNER).exact


def test_a_watch_fires_when_it_comes_true_and_for_a_denial_when_the_person_has_gone(site):
    for words in ("entering the porch", "leaving the porch", "not running", "crossing the kerb"):
        site.watches.save(Watch(name=words, query=words))
    watcher, feed = Watcher(site.store, site.searcher, site.config), add_feed(site.store, start=LATER, kind="live")
    path = looks(0, [(0, 100, 280), (5, 420, 280)])

    def fired():
        watcher.catch_up()
        return [alert.watch for alert in site.watches.alerts(after=0)]

    appear(site.store, feed, "live", path[:10])
    assert fired() == []
    site.store.append([e.Detected(sighting="live", looks=path[10:20])])
    assert fired() == ["entering the porch"]
    site.store.append([e.Detected(sighting="live", looks=path[20:])])
    assert fired() == ["entering the porch", "leaving the porch"]
    site.store.append([e.TrackEnded(sighting="live")])
    assert fired()[2:] == ["not running"]
    first = site.watches.alerts(after=0)[0]
    assert [(match.words, match.at) for match in first.sighting.matches] == [("entering the porch", first.at)]
    assert (first.at - LATER).total_seconds() == pytest.approx(2.6, abs=0.1)


@pytest.mark.parametrize(("moved", "why"), [({}, "no line named 'kerb'"), ({"lines": LOBBY["lines"]}, "None of its")])
def test_a_watch_whose_line_goes_stops_and_says_why(site, moved, why):
    site.watches.save(Watch(name="w", query="anyone crossing the line at the lobby"))
    site.config.cameras.update(lobby=Camera(lines={"new": LOBBY["lines"]["kerb"]}), dock=Camera(**moved))
    assert why in site.watches.get("w").problem


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (" ", 'type "anyone"'),
        ("someone tall", "would alert for everyone"),
        ("man crossing the street", '"crossing the kerb"'),
        ("anyone entering", '"entering the porch"'),
        ("anyone leaving the lobby", '"leaving the porch"'),
        ("loitering at the door", "draw a zone"),
        ("crossing the kerb at the dock", "No camera in that place"),
        ("nobody entering the porch", "Ask for those who did it"),
    ],
)
def test_a_watch_that_cannot_work_is_refused_with_what_to_type(shared, words, advice):
    for attempt in (shared.watches.save, shared.watches.test):
        with pytest.raises(UsageError, match=advice):
            attempt(Watch(name="w", query=words))


def test_a_blank_watch_of_an_earlier_release_goes_on(site):
    site.store.append([e.WatchSaved(name="old", saved_us=0, settings={"query": ""})])
    site.watches.save(Watch(name="new", query="anyone walking past"))
    add_sighting(site.store, add_feed(site.store, start=LATER, kind="live"), {})
    assert Watcher(site.store, site.searcher, site.config).catch_up() == 2

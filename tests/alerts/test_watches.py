"""Which sightings alert, on made-up descriptions."""

import json
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from searching import PLAIN, UMBRELLA, KnowsUmbrellas
from sqlalchemy import select
from stores import JPEG, add_feed, add_sighting, projections
from viewers import seeing

from passerby import NotFoundError, RefusedError, UsageError
from passerby.cli import main
from passerby.core.alerts.models import Hours, Rule, Watch
from passerby.core.alerts.topics import level
from passerby.core.alerts.watcher import Watcher
from passerby.core.alerts.watches import SavedWatches
from passerby.core.config import Camera
from passerby.core.search.options import Search
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.packing import pack_probabilities

RED, BLACK = {"upper_color=red": 0.9}, {"upper_color=red": 0.02}
MONDAY_NOON = datetime(2097, 1, 7, 11, tzinfo=UTC)
"""On the site's clock, and later than any watch of these tests is saved."""
LEFT, RIGHT = (100, 100, 140, 200), (500, 100, 540, 200)
HOUR = 3600


@pytest.fixture
def site(make_site):
    zones = "[cameras.lobby]\nzones.door = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]"
    return make_site(f'[mqtt]\nurl = "mqtt://127.0.0.1:1"\n{zones}', attributes=["siglip"])


@pytest.fixture
def feed(site):
    return add_feed(site.store, start=MONDAY_NOON, kind="live")


def fired(site):
    """A new watcher each time, as after a restart."""
    Watcher(site.store, site.searcher, site.config).catch_up()
    return [alert.sighting.id for alert in site.watches.alerts(after=0)]


def watches_of(site, cameras):
    return SavedWatches(site.store, site.searcher, site.config, seeing(cameras))


def watch(site, query="red top", **rule):
    return site.watches.save(Watch(name="w", query=query, **rule))


@pytest.mark.usefixtures("database")
def test_a_match_raises_one_alert_with_a_picture_however_often_it_is_judged(site, feed):
    watch(site)
    red = add_sighting(site.store, feed, RED)
    add_sighting(site.store, feed, BLACK)
    assert fired(site) == [red]
    with site.store.write() as connection:
        connection.execute(t.followers.delete())
    assert fired(site) == [red]
    assert site.watches.picture(site.watches.alerts()[0].id) == JPEG


def test_a_sighting_is_judged_again_when_it_is_described_again_and_not_when_it_only_moves(site, feed, monkeypatch):
    watch(site)
    watcher, judged, judge = Watcher(site.store, site.searcher, site.config), [], site.searcher.judge
    monkeypatch.setattr(site.searcher, "judge", lambda *arguments: judged.append(1) or judge(*arguments))
    with monkeypatch.context() as patch:
        append = site.store.append
        patch.setattr(site.store, "append", lambda events, blobs: append(events[:-1], blobs))
        sighting = add_sighting(site.store, feed, BLACK)
    watcher.catch_up()
    site.store.append([e.Detected(sighting=sighting, looks=((6_000_000, 12, LEFT),))])
    assert (watcher.catch_up(), len(judged)) == (0, 1)
    red = {"layout": "siglip,upper_color=red", "probabilities": pack_probabilities(np.array([0.9])), "vectors": {}}
    site.store.append([e.Described(sighting=sighting, plugin="siglip", **red)])
    assert watcher.catch_up() == 1


def test_a_backlog_that_a_stop_cuts_short_is_judged_at_the_next_start(site, feed):
    watch(site)
    red, watcher = add_sighting(site.store, feed, RED), Watcher(site.store, site.searcher, site.config)
    watcher.abandoned.set()
    assert watcher.catch_up() == 0
    assert fired(site) == [red]


@pytest.mark.parametrize("query", ["red top with a backpack", "red top without a backpack"])
def test_what_could_not_be_seen_never_alerts(site, feed, query):
    watch(site, query, sensitivity="high")
    add_sighting(site.store, feed, RED)
    assert fired(site) == []


@pytest.mark.parametrize(("sensitivity", "count"), [("low", 1), ("normal", 2), ("high", 3)])
def test_sensitivity_sets_how_sure_a_match_must_be(site, feed, sensitivity, count):
    watch(site, sensitivity=sensitivity)
    sightings = [add_sighting(site.store, feed, {"upper_color=red": p}, at_s=1 - p) for p in (0.95, 0.6, 0.25, 0.05)]
    assert fired(site) == sightings[:count]


WITNESS = "woman with long hair, red top, blue shorts and a backpack"
SEEN = dict.fromkeys(["gender=woman", "hair_length=long", "lower_color=blue", "lower_kind=shorts", "backpack=yes"], 0.9)


@pytest.mark.parametrize(
    ("query", "is_likely", "fires"),
    [
        (f'{WITNESS}, "holding papers"', True, True),
        (f"{WITNESS}, glasses", True, True),
        (f"{WITNESS}, no glasses", True, False),
        (f"{WITNESS}, no hat", True, False),
        ("woman in a red top, glasses", True, False),
        ('woman in a red top, with a "dog"', True, False),
        ('with a "dog"', False, False),
    ],
)
def test_a_watch_does_without_a_detail_only_if_the_rest_singles_someone_out_and_never_without_an_absence(
    site, feed, query, is_likely, fires
):
    site.registry.active_describers = {"siglip": KnowsUmbrellas()}
    watch(site, query)
    her = add_sighting(site.store, feed, RED | SEEN, vectors={"person": PLAIN})
    assert (site.search(query).likely, fired(site)) == (is_likely, [her] * fires)
    assert site.watches.test(Rule(query=query)).count == fires


def test_a_watch_for_one_object_fires_for_whoever_has_it(site, feed):
    site.registry.active_describers = {"siglip": KnowsUmbrellas()}
    watch(site, 'with a "dog"')
    _, with_it = (add_sighting(site.store, feed, RED, vectors={"person": x}) for x in (PLAIN, UMBRELLA))
    assert fired(site) == [with_it]


@pytest.mark.parametrize("sensitivity", ["low", "normal", "high"])
def test_a_watch_for_an_example_needs_its_likeness_and_not_only_its_colour(site, feed, sensitivity):
    site.registry.active_describers = {"siglip": KnowsUmbrellas()}
    coat, other = ({"torso": x, "legs": x} for x in (UMBRELLA, PLAIN))
    example = add_sighting(site.store, add_feed(site.store), RED, vectors=coat)
    watch(site, Search(like=example), sensitivity=sensitivity)
    same, _ = (add_sighting(site.store, feed, RED, vectors=each) for each in (coat, other))
    assert fired(site) == [same]


def test_an_alert_from_before_there_were_verdicts_still_opens(site, feed):
    sighting = add_sighting(site.store, feed, RED)
    old = {"verdict", "failed", "unconfirmed", "resemblance"}
    result = site.search("red top").results[0].model_dump(mode="json", exclude=old)
    del result["matches"][0]["implied"]
    about = {"alert": "a", "watch": "w", "camera": "lobby", "at_us": 0, "picture": f"{sighting}/view"}
    site.store.append([e.AlertRaised(sighting=sighting, result=result, **about)])
    (alert,) = site.watches.alerts()
    assert (alert.sighting.likely, alert.sighting.verdict, alert.sighting.matches[0].words) == (True, None, "red top")


def test_a_hidden_watch_does_not_show_its_words_in_a_verdict(site, feed):
    watch(site, f"{WITNESS}, glasses")
    add_sighting(site.store, feed, RED | SEEN)
    assert len(fired(site)) == 1
    assert site.watches.alerts()[0].sighting.unconfirmed == ["glasses"]
    assert "glasses" not in watches_of(site, ["lobby"]).alerts()[0].model_dump_json()


def test_imports_rebuilds_and_people_from_before_the_watch_never_alert(site, feed):
    earlier = add_feed(site.store, kind="live", start=datetime.now(UTC) - timedelta(minutes=1))
    watch(site)
    add_sighting(site.store, earlier, RED)
    add_sighting(site.store, add_feed(site.store, start=MONDAY_NOON), RED)
    live = add_sighting(site.store, feed, RED)
    assert fired(site) == [live]
    with site.store.write() as connection:
        connection.execute(t.outbox.delete())
    before = projections(site.store)
    site.rebuild()
    assert fired(site) == [live]
    assert projections(site.store) == before
    with site.store.read() as connection:
        assert not connection.execute(select(t.outbox)).all()


def test_describing_an_ended_sighting_again_does_not_alert(site, feed):
    watch(site)
    sighting = add_sighting(site.store, feed, BLACK)
    assert fired(site) == []
    red = e.Described(sighting=sighting, plugin="siglip", layout="siglip,upper_color=red", probabilities=b"\xf0")
    site.store.append([red])
    assert site.search("red top").likely == 1
    assert fired(site) == []


@pytest.mark.usefixtures("database")
def test_only_an_alert_starts_the_cooldown_and_only_on_its_camera(site, feed):
    rule = {"query": "red top", "cooldown_s": 60, "dwell_s": 3}
    watch(site, **rule)
    add_sighting(site.store, feed, RED, at_s=0, seconds=1)
    add_sighting(site.store, feed, BLACK, at_s=2)
    first = add_sighting(site.store, feed, RED, at_s=10)
    elsewhere = add_sighting(site.store, add_feed(site.store, "yard", MONDAY_NOON, kind="live"), RED, at_s=20)
    add_sighting(site.store, feed, RED, at_s=50)
    later = add_sighting(site.store, feed, RED, at_s=80)
    assert fired(site) == [first, elsewhere, later]
    assert [result.id for result in site.watches.test(Rule(**rule)).results] == [later, elsewhere, first]


@pytest.mark.usefixtures("database")
def test_dwell_counts_the_time_inside_the_zone(site, feed):
    watch(site, zones=["door"], dwell_s=4)
    add_sighting(site.store, feed, RED, box=RIGHT, seconds=30)
    passing = add_sighting(site.store, feed, RED, box=LEFT, seconds=2)
    site.store.append([e.Detected(sighting=passing, looks=((3_000_000, 0, RIGHT), (30_000_000, 0, RIGHT)))])
    waiting = add_sighting(site.store, feed, RED, box=LEFT, seconds=5)
    assert fired(site) == [waiting]


@pytest.mark.usefixtures("database")
@pytest.mark.parametrize(
    "rule",
    [
        {"zones": ["door"], "dwell_s": 25, "schedule": "12:05 to 12:40"},
        {"zones": ["door"], "sensitivity": "high"},
        {"dwell_s": 30, "sensitivity": "low"},
    ],
)
def test_a_trial_of_a_crowd_finds_those_who_would_alert_one_by_one(site, feed, rule):
    dice = random.Random(0)
    watch(site, **rule)
    for at_s in range(0, HOUR, 90):
        red = {"upper_color=red": dice.choice([0.1, 0.3, 0.6, 0.9])}
        sighting = add_sighting(site.store, feed, red, at_s=at_s, box=dice.choice([LEFT, RIGHT]))
        steps = range(1, dice.randint(2, 9))
        looks = tuple(((at_s + 10 * step) * 10**6, 0, dice.choice([LEFT, LEFT, RIGHT])) for step in steps)
        site.store.append([e.Detected(sighting=sighting, looks=looks)])
    trial, alerted = site.watches.test(Rule(query="red top", **rule), limit=100), fired(site)
    assert 2 <= trial.count == len(trial.results) < 40
    assert [result.id for result in reversed(trial.results)] == alerted


@pytest.mark.parametrize(
    ("rule", "hours"),
    [
        ({"query": "red top after 10pm"}, [11, 13, 131]),
        ({"query": "red top from 10pm to midnight"}, [11, 131]),
        ({"schedule": "weekdays 10pm to 6am"}, [11, 13]),
        ({"schedule": Hours(weekdays=[0], start="09:00", end="17:00")}, [0]),
    ],
)
def test_a_watch_is_on_only_in_its_hours(site, feed, rule, hours):
    watch(site, **rule)
    after_noon = {hour: add_sighting(site.store, feed, RED, at_s=hour * HOUR) for hour in (0, 11, 13, 131)}
    assert fired(site) == [after_noon[hour] for hour in hours]


def test_today_means_the_day_on_which_the_watch_was_saved(site, feed):
    assert watch(site, "red top today").reading.until <= datetime.now(UTC) + timedelta(hours=25)
    add_sighting(site.store, feed, RED)
    assert fired(site) == []


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"query": "red top yesterday"}, "cannot alert"),
        ({"query": "red top in the last 2 hours"}, "cannot alert"),
        ({"schedule": "whenever"}, "not hours that recur"),
        ({"query": "red top at night", "schedule": "weekends"}, "Keep one"),
        ({"zones": ["gate"]}, "no zone named 'gate'"),
    ],
)
def test_a_watch_that_could_never_work_is_refused(site, rule, words):
    with pytest.raises(UsageError, match=words):
        watch(site, **rule)
    assert site.watches.list() == []


def test_a_watch_on_race_is_refused(site):
    with pytest.raises(RefusedError):
        watch(site, "asian man")


def test_a_watch_stays_within_the_cameras_of_its_maker(site, feed):
    site.watches.save(Watch(name="everywhere", query="blue top"))
    yard = add_feed(site.store, "yard", MONDAY_NOON, kind="live")
    watches_of(site, ["yard"]).save(Watch(name="mine", query="red top"))
    add_sighting(site.store, feed, RED)
    inside = add_sighting(site.store, yard, RED)
    assert fired(site) == [inside]
    assert [each.name for each in watches_of(site, ["yard"]).list()] == ["mine"]
    assert watches_of(site, ["lobby"]).alerts() == []
    with pytest.raises(NotFoundError):
        watches_of(site, ["lobby"]).picture(site.watches.alerts()[0].id)
    with pytest.raises(NotFoundError):
        watches_of(site, ["yard"]).remove("everywhere")
    watches_of(site, ["yard"]).save(Watch(name="everywhere", query="hat"), replace=True)
    assert site.watches.get("everywhere").query == "blue top"
    assert site.watches.get("everywhere (desk)").allowed == ["yard"]


def test_a_camera_added_to_an_area_joins_its_watches(site):
    site.camera_book.add("gate", Camera(area="harbour"))
    watch(site, "red top in the harbour")
    watcher = Watcher(site.store, site.searcher, site.config)
    quay = add_feed(site.store, "quay", MONDAY_NOON, kind="live")
    add_sighting(site.store, quay, RED)
    assert watcher.catch_up() == 0
    site.camera_book.change("quay", Camera(area="harbour"))
    add_sighting(site.store, quay, RED)
    assert watcher.catch_up() == 1


@pytest.mark.usefixtures("database")
def test_erasing_a_sighting_takes_its_alert(site, feed):
    watch(site)
    add_sighting(site.store, feed, RED)
    assert fired(site)
    site.store.erasure.erase(t.sightings.c.camera == "lobby", "asked")
    site.rebuild()
    assert fired(site) == []


def test_the_command_line_adds_tries_lists_and_removes_and_is_audited(site, capsys):
    recording = add_feed(site.store, seconds=6 * HOUR)
    for values in (RED, RED, BLACK):
        add_sighting(site.store, recording, values)

    def run(*words):
        return main(["--data", str(site.store.folder), "watch", *words]), *capsys.readouterr()

    assert "2 times in 6:00:00 of video: 8.0 a day" in run("test", "red top")[1]
    assert "passerby/alerts/red" in run("add", "red", "red top", "--cooldown", "30")[1]
    assert run("add", "red", "hat")[0] == run("add", "x", "hat", "--dwell", "-1")[0] == 2
    assert [(each["query"], each["cooldown_s"]) for each in json.loads(run("list", "--json")[1])] == [("red top", 30)]
    assert [run("remove", "red")[0] for _ in range(2)] == [0, 2]
    assert site.watches.alerts() == []
    with site.store.read() as connection:
        assert connection.scalars(select(t.audit.c.action)).all() == ["watch.test", "watch.save", "watch.remove"]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.text("a/#+%2F35B", max_size=5), unique=True))
def test_each_name_is_one_topic_level_of_its_own(names):
    levels = [level(name) for name in names]
    assert len(set(levels)) == len(names)
    assert not set("".join(levels)) & set("/#+")


@pytest.mark.parametrize("name", ["red-jacket", "Loading dock", "Tür_1", "100% sure"])
def test_a_plain_name_is_its_own_topic_level(name):
    assert level(name) == name

from datetime import timedelta

import numpy as np
import pytest
from searching import PLAIN, UMBRELLA
from stores import NOON, add_feed, add_sighting
from viewers import OWNER, seeing

from passerby.core.alerts.models import Rule
from passerby.core.alerts.rule import RuleReader
from passerby.core.errors import NotFoundError, UsageError
from passerby.core.search.options import Search
from passerby.core.store import events

HOUR = timedelta(hours=1)
RED = "upper_color=red"


@pytest.mark.parametrize("words", ["red top", "kite"])
def test_a_match_that_ranks_last_overall_comes_first_when_time_and_camera_hold_nothing_else(site, words):
    for second in range(120):
        site.add({RED: 0.95}, "lobby", at_s=second * 20, vectors={"person": UMBRELLA})
        site.add({RED: 0.95}, "dock", at_s=second, vectors={"person": UMBRELLA})
    weak = site.add({RED: 0.6}, "dock", at_s=2000, vectors={"person": UMBRELLA + PLAIN})
    assert site.ids(words, limit=2000)[-1] == weak
    answer = site.search(words, camera=["dock"], since=NOON + HOUR / 2, until=NOON + HOUR, limit=1)
    assert (answer.total, answer.likely, answer.results[0].id) == (1, 1, weak)


def test_a_sighting_that_overlaps_the_time_counts(site):
    site.add(at_s=0)
    entering, leaving = site.add(at_s=58), site.add(at_s=118)
    site.add(at_s=120)
    assert site.ids(since=NOON + HOUR / 60, until=NOON + HOUR / 30) == [leaving, entering]


def test_weekly_hours_follow_the_sites_clock(site):
    # It is one o'clock on a Saturday in Berlin.
    _, monday, _ = site.add(), site.add(at_s=48 * 3600), site.add(at_s=47 * 3600)
    assert site.ids("weekdays 1-2pm") == [monday]


def test_words_and_options_narrow_each_other(site):
    site.add(camera="lobby")
    dock = site.add(camera="dock")
    assert site.ids("at dock", area="station") == [dock]
    nowhere = site.search("at dock", camera=["lobby"])
    assert (nowhere.total, nowhere.query.cameras, len(nowhere.query.notes)) == (0, [], 1)
    assert site.search("2026-12-26", since=NOON - 99 * HOUR, until=NOON).query.until == NOON


@pytest.mark.usefixtures("database")
def test_a_circle_on_the_map_picks_cameras(site):
    site.add(camera="lobby")
    dock = site.add(camera="dock")
    assert site.ids(area={"center": (52.52, 13.401), "radius_m": 200}) == [dock]


@pytest.mark.usefixtures("database")
def test_a_zone_goes_by_where_the_feet_are(site):
    within = site.add(box=(250, 100, 370, 480))
    site.add(box=(300, 100, 400, 300))
    site.add(camera="dock", box=(10, 10, 50, 100))
    assert site.ids(zone=["till"]) == [within]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"camera": ["roof"]}, "no camera named 'roof'.*dock, lobby"),
        ({"zone": ["gate"]}, "no zone named 'gate'.*till"),
        ({"since": NOON, "until": NOON - HOUR}, "before"),
        ({"since": NOON.replace(year=1)}, "year"),
        ({"like": "gone"}, "no sighting"),
    ],
)
def test_a_wrong_option_is_named(site, options, message):
    with pytest.raises(UsageError, match=message):
        site.search(**options)


def test_cameras_that_were_only_indexed_can_be_asked_for_in_any_case(site):
    assert [site.add(camera="Phone")] == site.ids(camera=["phone"])


def test_a_user_limited_to_some_cameras_learns_nothing_of_the_others(site):
    mine, hidden = site.add({RED: 0.9}, "lobby"), site.add({RED: 0.9}, "dock")
    answer = site.search("red top", allowed=["lobby"])
    assert (answer.total, answer.likely, answer.results[0].id) == (1, 1, mine)
    assert "dock" not in answer.model_dump_json()
    assert site.search(allowed=[]).total == 0
    assert site.ids(area="station", allowed=["lobby"]) == [mine]
    with pytest.raises(UsageError, match=r"Choose from: lobby\.$"):
        site.search(camera=["dock"], allowed=["lobby"])
    with pytest.raises(NotFoundError):
        site.search(like=hidden, allowed=["lobby"])
    with pytest.raises(NotFoundError):
        site.searcher.sighting(hidden, seeing(["lobby"]))
    with pytest.raises(NotFoundError):
        site.searcher.mark(Search(), hidden, True, seeing(["lobby"]))


def test_a_watch_judges_one_sighting_as_a_search_would(site):
    sighting, elsewhere = site.add({RED: 0.9}), site.add({RED: 0.9}, box=(500, 100, 540, 200))
    search, rules = Search(q="red top", zone=["till"]), RuleReader(site.store, site.searcher, site.config.timezone)
    rule = rules.apply(Rule(query=search), rules.understand("w", Rule(query=search), OWNER, 0), OWNER)
    own, other = (np.array([site.store.sightings.get(id=each).number]) for each in (sighting, elsewhere))
    (judged,) = site.searcher.results(site.searcher.judge(rule.request.query, own), np.arange(1))
    (found,) = site.searcher.search(search, OWNER).results
    # A search also weighs how common red is among those whom it searches.
    assert judged == found.model_copy(update={"score": judged.score})
    assert judged.score == pytest.approx((1 + judged.matches[0].probability) / 2, abs=0.001)
    assert [len(rule.stays(site.store, each, site.config.cameras)) for each in (own, other)] == [1, 0]
    assert len(site.searcher.judge(rule.request.query, np.array([10**6])).candidates) == 0


@pytest.mark.usefixtures("database")
def test_coverage_names_the_gaps_inside_the_asked_time(site):
    for hour in (0, 0.5, 3):
        add_feed(site.store, "lobby", NOON + hour * HOUR)
    dock, lobby = site.search(since=NOON + HOUR, until=NOON + 5 * HOUR).coverage
    assert [((gap.since - NOON) / HOUR, (gap.until - NOON) / HOUR) for gap in lobby.gaps] == [(1.5, 3), (4, 5)]
    assert (lobby.searched_s, lobby.since, lobby.until) == (1.5 * 3600, NOON + HOUR, NOON + 4 * HOUR)
    assert (dock.since, dock.searched_s, dock.gap_s) == (None, 0, 4 * 3600)
    assert [camera.gap_count for camera in site.search().coverage] == [0, 1]


def test_hours_outside_the_weekly_ones_and_time_to_come_are_no_gaps(site):
    for day in (0, 1):
        add_feed(site.store, "lobby", NOON.replace(year=2020) + day * 24 * HOUR)
    (weekends,) = site.search("weekends 1-2pm", camera=["lobby"]).coverage
    assert (weekends.searched_s, weekends.gaps) == (7200, [])
    (future,) = site.search(camera=["lobby"], since="2150-01-01", until="2150-02-01").coverage
    assert future.gaps == []


def test_coverage_stays_small_however_many_files_there_are(site):
    for number in range(40):
        add_feed(site.store, "lobby", NOON + 2 * number * HOUR)
        photo = add_feed(site.store, "album", NOON + number * HOUR, seconds=0, kind="photo")
        add_sighting(site.store, photo, {RED: 0.5}, seconds=0)
        site.store.append([events.FeedFinished(feed=photo)])
    album, _, lobby = site.search().coverage
    assert (album.photos, album.gaps, lobby.gap_count, len(lobby.gaps)) == (40, [], 39, 20)


def test_in_order_of_time_only_the_likely_are_listed_and_pages_follow_on(site):
    red = [site.add({"upper_color=red": sure}, at_s=10 * at) for at, sure in enumerate((0.99, 0.7, 0.9))]
    site.add({"upper_color=red": 0.01}, at_s=15)
    first = site.search("red top", order="time", limit=2)
    site.restart()
    last = site.search("red top", order="time", limit=2, cursor=first.next)
    assert [result.id for result in first.results + last.results] == red[::-1]
    assert (first.total, first.likely, last.next) == (4, 3, None)
    assert "the other 1" in first.query.notes[0]
    assert site.ids("blue top", order="time") == []


def test_a_search_of_one_recording_finds_and_covers_only_that(site):
    wanted, _ = site.add(), site.add(camera="dock")
    add_sighting(site.store, add_feed(site.store, "lobby", NOON + timedelta(hours=2)), {"hat=yes": 0.5})
    answer = site.search(recording=[site.feeds["lobby"]])
    assert [result.id for result in answer.results] == [wanted]
    assert [(each.camera, each.searched_s, each.gap_count) for each in answer.coverage] == [("lobby", 3600, 0)]
    with pytest.raises(NotFoundError):
        site.search(recording=[site.feeds["dock"]], allowed=["lobby"])

"""Unexplained movement and blind time: counted in answers, and kept and erased as sightings are."""

import json
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest
from stores import JPEG, NOON, add_feed, add_sighting, add_unexplained, projections

from passerby.cli import main
from passerby.core.errors import NotFoundError, UsageError
from passerby.core.search.options import Search
from passerby.core.store import events as e
from passerby.core.viewer import Viewer

S = 10**6
SECRET = JPEG + b"a face in the picture"


def at(seconds):
    return NOON + timedelta(seconds=seconds)


def counted(site, text="", **options):
    counts = {each.camera: each.unexplained for each in site.search(text, **options).coverage if each.unexplained}
    assert len(site.unexplained(text, **options).unexplained) == sum(counts.values())
    return counts


def blind(feed, since_s, until_s, why):
    return e.Covered(feed=feed, since_offset_us=since_s * S, until_offset_us=until_s * S, blind=why)


def test_an_answer_counts_those_of_its_time_cameras_and_viewer(site):
    lobby, yard = add_feed(site.store, seconds=9000), add_feed(site.store, "yard")
    names = [add_unexplained(site.store, lobby, at_s=at_s) for at_s in (10, 100, 7200)]
    hidden = add_unexplained(site.store, yard)
    assert counted(site) == {"lobby": 3, "yard": 1}
    assert counted(site, camera="lobby", since=at(12), until=at(101)) == {"lobby": 2}
    assert counted(site, "every day between 2:30pm and 4pm") == {"lobby": 1}
    first = site.unexplained(camera="lobby", limit=2)
    rest = site.unexplained(camera="lobby", limit=2, cursor=first.next)
    assert ([each.id for each in first.unexplained + rest.unexplained], rest.next) == (names[::-1], None)
    with pytest.raises(UsageError, match="cursor"):
        site.unexplained(cursor="a_" + "9" * 30)

    guard = site.unexplained_for(Viewer("guard", "viewer", ("inside",), frozenset({"lobby"})))
    assert (len(guard.find(Search()).unexplained), guard.picture(names[0])) == (3, JPEG)
    with pytest.raises(NotFoundError):
        guard.picture(hidden)


def test_they_move_with_their_recording_and_outlive_a_rebuild_and_a_restore(site, open_at, tmp_path):
    add_unexplained(site.store, feed := add_feed(site.store), at_s=10)
    site.recordings.change(feed, camera="yard", start=at(600))
    (moved,) = site.unexplained().unexplained
    assert (moved.camera, moved.start) == ("yard", at(610))
    before = projections(site.store)
    site.rebuild()
    assert projections(site.store) == before
    site.backup(tmp_path / "backup")
    (other := open_at(tmp_path / "other")).restore(tmp_path / "backup")
    assert other.unexplained_picture(moved.id) == JPEG


@pytest.mark.parametrize("how", ["time", "sighting", "recording", "a new analysis"])
def test_their_pictures_leave_no_byte_behind(site, how):
    feed, other = add_feed(site.store), add_feed(site.store, "yard")
    sighting = add_sighting(site.store, feed, {}, at_s=8)
    add_unexplained(site.store, feed, at_s=10, picture=SECRET)
    add_unexplained(site.store, other, at_s=10)
    match how:
        case "time":
            site.erase(camera="lobby", since=at(14), until=at(20))
            add_unexplained(site.store, feed, at_s=18, picture=SECRET)  # as an import that was still running would
        case "sighting":
            site.erase(sighting=sighting)
        case "recording":
            site.recordings.remove(feed)
        case "a new analysis":
            site.store.reanalysis.clear(feed, None)
            site.store.wipe()
    site.rebuild()
    assert counted(site) == {"yard": 1}
    assert not [path for path in site.store.folder.rglob("*") if path.is_file() and SECRET[-21:] in path.read_bytes()]


def test_a_restore_erases_them_again(site, open_at, tmp_path):
    add_unexplained(site.store, add_feed(site.store), at_s=10)
    site.backup(tmp_path / "backup")
    site.erase(camera="lobby", until=at(60))
    (other := open_at(tmp_path / "other")).restore(tmp_path / "backup", previous=site.store.folder)
    assert counted(other) == {}


@pytest.mark.parametrize("terms", ["days = 1", "camera_gb = 0.00015"])
def test_those_of_a_camera_expire_by_age_and_by_budget_and_imported_ones_stay(open_at, tmp_path, terms):
    site, start = open_at(tmp_path / "data", f"[retention]\n{terms}"), datetime.now(UTC) - timedelta(days=2)
    live, imported = (
        add_feed(site.store, x, start, 2 * 86_400, kind) for x, kind in (("door", "live"), ("old", "recording"))
    )
    for feed, at_s in ((live, 10), (live, 170_000), (imported, 10)):
        add_unexplained(site.store, feed, at_s=at_s, picture=JPEG.ljust(100_000))
    site.expire()
    assert counted(site) == {"door": 1, "old": 1}
    assert site.unexplained(camera="door").unexplained[0].start > start + timedelta(days=1)


def test_blind_time_is_a_gap_with_its_reason_unless_another_recording_saw_it(site):
    feed = add_feed(site.store, seconds=100)
    site.store.append([blind(feed, 100, 130, "covered"), blind(feed, 140, 90_000, "dark")])
    add_feed(site.store, start=at(120), seconds=10)
    (coverage,) = site.search().coverage
    expected = [(at(100), at(120), "covered"), (at(130), at(140), None), (at(140), at(90_000), "dark")]
    assert [(gap.since, gap.until, gap.reason) for gap in coverage.gaps] == expected
    assert (coverage.searched_s, coverage.blind_s, coverage.gap_s) == (110, 89_880, 89_890)


def test_the_command_line_says_what_could_not_be_seen(site, capsys, tmp_path):
    def run(*words):
        assert main(["--data", str(site.store.folder), *words]) == 0
        return capsys.readouterr().out

    door = add_feed(site.store, "door", datetime.now(UTC) - timedelta(seconds=95), 0, "live")
    site.store.append([blind(door, 0, 90, "dark")])
    movement = add_unexplained(site.store, add_feed(site.store))
    said = run("search")
    assert "Searched door: nothing could be seen" in said
    assert "Nobody could be seen for 1:30 on door: it was too dark." in said
    assert "moved through once and was not recognised" in said
    assert movement in run("unexplained", "--pictures", str(tmp_path / "moved"))
    assert (tmp_path / f"moved/{movement}.jpg").read_bytes() == JPEG
    assert json.loads(run("unexplained", "--camera", "door", "--json")) == {"unexplained": [], "next": None}
    assert "door is too dark" in run("camera", "list")
    site.store.append([blind(door, 90, 93, None)])
    assert "too dark" not in run("camera", "list")


def test_a_nearly_black_picture_is_brightened_only_as_it_is_shown(site):
    dark = cv2.imencode(".jpg", np.random.default_rng(0).integers(5, 25, (64, 32, 3), np.uint8))[1].tobytes()
    movement = add_unexplained(site.store, add_feed(site.store), picture=dark)
    assert cv2.imdecode(np.frombuffer(site.unexplained_picture(movement), np.uint8), 0).mean() > 70
    assert site.store.sightings.blob(site.store.unexplained.get().picture) == dark


def test_an_erasures_preview_counts_them(site):
    sighting = add_sighting(site.store, feed := add_feed(site.store), {}, at_s=8)
    for each, at_s in ((feed, 10), (feed, 100), (add_feed(site.store, "yard"), 10)):
        add_unexplained(site.store, each, at_s=at_s)
    scopes = {"sighting": sighting}, {"camera": "lobby", "until": at(200)}, {"since": at(0), "until": at(200)}
    assert [site.erase(**scope, preview=True).unexplained for scope in scopes] == [1, 2, 3]


@pytest.mark.parametrize("how", ["erase", "expire"])
def test_one_that_came_after_a_killed_cameras_last_coverage_goes_too(database, open_site, how):
    site, start = open_site("[retention]\ndays = 1"), datetime.now(UTC) - timedelta(hours=30)
    add_unexplained(site.store, feed := add_feed(site.store, "door", start, 60, "live"), at_s=65)
    site.store.append([e.FeedFinished(feed=feed)])
    site.expire() if how == "expire" else site.erase(camera="door", since=start, until=start + timedelta(hours=1))
    assert site.store.unexplained.find() == []

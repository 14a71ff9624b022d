"""The states of alerts and the pauses of watches, through the API and the command line."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import cv2
import numpy as np
import pytest
from stores import JPEG, NOON, add_feed, add_sighting, projections
from worlds import RED, World

from passerby import UsageError
from passerby.cli import main
from passerby.core.alerts.models import Watch
from passerby.core.alerts.pausing import read_end
from passerby.core.alerts.watcher import Watcher

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def world(tmp_path):
    with ExitStack() as stack:
        yield World(tmp_path, stack)


def test_states_are_shared_filtered_counted_and_set_in_bulk(world):
    first, second, third = (world.alert(world.sighting(camera)) for camera in ("lobby", "lobby", "vault"))
    operator, viewer = world.client(), world.client("viewer")

    def listed(**filters):
        return [alert["id"] for alert in viewer.ok("GET", "/api/alerts", **filters)["alerts"]]

    assert operator.ok("PATCH", f"/api/alerts/{first}", {"state": "false"})["state"] == "false"
    assert listed(state="new") == [third, second]
    assert listed(state=["new", "false"], camera="lobby") == [second, first]
    assert listed(since=(NOON + timedelta(seconds=1)).isoformat()) == []
    assert viewer.ok("GET", "/api/alerts", state="seen", camera="lobby")["counts"] == {"new": 1, "seen": 0, "false": 1}

    matching = {"before": viewer.ok("GET", f"/api/alerts/{third}")["position"]}
    assert operator.ok("PATCH", "/api/alerts", {"state": "seen", "matching": matching}) == {"changed": 1}
    assert (listed(state="seen"), listed(state="false")) == ([second], [first])
    assert operator.ok("PATCH", "/api/alerts", {"state": "seen", "ids": [first, second, "gone"]}) == {"changed": 1}
    for body in ({"state": "false", "matching": {}}, {"state": "seen"}, {"state": "old", "ids": [first]}):
        assert operator.patch("/api/alerts", json=body).status_code == 400

    before = projections(world.store)
    world.store.rebuild()
    assert projections(world.store) == before


def test_an_operator_of_one_area_changes_no_other_alert_and_teaches_no_hidden_watch(world):
    world.site.watches.save(Watch(name="red", query="red top"))
    own, other = (world.alert(world.sighting(camera)) for camera in ("lobby", "vault"))
    operator = world.client(areas=["downtown"])
    assert operator.ok("PATCH", "/api/alerts", {"state": "seen", "ids": [own, other]}) == {"changed": 1}
    assert operator.ok("GET", f"/api/alerts/{own}")["sentence"].startswith("A watch saw someone on lobby at ")
    assert "beyond your areas" in operator.patch(f"/api/alerts/{own}", json={"state": "false"}).text
    world.site.inbox.mark(own, "false")
    assert operator.ok("PATCH", "/api/alerts", {"state": "new", "matching": {"state": ["false"]}}) == {"changed": 0}
    assert [alert.state for alert in world.site.watches.alerts()] == ["new", "false"]


def test_the_scene_is_cut_from_the_file_or_else_is_the_crop(world):
    filmed, bare = world.alert(world.filmed(world.video())), world.alert(world.sighting())
    client = world.client("viewer")
    scene = cv2.imdecode(np.frombuffer(client.get(f"/api/alerts/{filmed}/scene").content, np.uint8), cv2.IMREAD_COLOR)
    assert scene.shape == (720, 960, 3)
    assert ((scene[..., 2] > 200) & (scene[..., 0] < 80)).sum() > 200
    assert client.get(f"/api/alerts/{bare}/scene").content == JPEG


def test_an_alert_outlives_a_new_analysis_of_its_file(world):
    old = world.sighting()
    alert, row = world.alert(old), world.store.sightings.get(id=old)
    world.site.inbox.mark(alert, "seen")
    world.store.outbox.add(["phone"], alert=world.site.inbox.get(alert).position)
    assert world.store.reanalysis.clear(row.feed, None) == [row]
    world.store.reanalysis.replace(row, longer := add_sighting(world.store, row.feed, RED, seconds=9))
    (kept,) = world.site.watches.alerts()
    assert (kept.id, kept.state, kept.sighting.id, world.site.watches.picture(alert)) == (alert, "seen", longer, JPEG)
    assert world.store.outbox.oldest("phone").alert == kept.position


def test_erasing_a_sighting_leaves_no_byte_of_its_scene(make_site):
    site, scene = make_site(attributes=["siglip"]), b"the whole picture " * 500
    site.watches.save(Watch(name="w", query="red top"))
    feed = add_feed(site.store, start=datetime.now(UTC), kind="live")
    site.store.scenes.keep({add_sighting(site.store, feed, RED): scene})
    Watcher(site.store, site.searcher, site.config).catch_up()
    assert (site.store.sightings.blob(site.store.alerts.get().scene), site.store.scenes.find()) == (scene, [])
    site.store.scenes.keep({add_sighting(site.store, feed, RED): scene})
    site.erase(camera="lobby")
    assert not [path for path in site.store.folder.glob("*.db*") if scene[:100] in path.read_bytes()]


def test_a_paused_watch_passes_over_whoever_comes_and_goes_meanwhile(make_site, capsys):
    site = make_site(attributes=["siglip"])
    site.watches.save(Watch(name="w", query="red top", visit_s=0))

    def alerts_after(sighted_in):
        add_sighting(site.store, add_feed(site.store, start=datetime.now(UTC) + sighted_in, kind="live"), RED)
        return Watcher(site.store, site.searcher, site.config).catch_up()

    def run(*words):
        assert main(["--data", str(site.store.folder), "watch", *words]) == 0
        return capsys.readouterr().out

    assert "paused until" in run("pause", "w", "--until", "2 hours")
    assert timedelta(minutes=119) < site.watches.get("w").paused_until - datetime.now(UTC) <= timedelta(hours=2)
    assert alerts_after(timedelta(0)) == 0
    assert run("pause", "w") == "w: paused\n"
    edited = site.watches.save(Watch(name="w", query="red top", visit_s=0, cooldown_s=1), replace=True)
    assert (edited.state, edited.paused, edited.paused_until) == ("paused", True, None)
    assert alerts_after(timedelta(0)) == 0
    assert run("resume", "w") == "w: watching\n"
    assert alerts_after(timedelta(0)) == 1
    assert "Marked 1 alert seen" in run("mark", "seen", site.watches.alerts()[0].id)
    assert "no alerts" in run("alerts", "--state", "new")

    site.watches.pause("w")
    site.watches.remove("w")
    assert not site.watches.save(Watch(name="w", query="red top")).paused


@pytest.mark.parametrize(
    ("until", "end"),
    [
        ("2 hours", "2027-01-06 17:00"),
        ("in 30 minutes", "2027-01-06 15:30"),
        ("2h", "2027-01-06 17:00"),
        ("half an hour", "2027-01-06 15:30"),
        ("6pm", "2027-01-06 18:00"),
        ("7am", "2027-01-07 07:00"),
        ("07:30", "2027-01-07 07:30"),
        ("tomorrow 8:00", "2027-01-07 08:00"),
        ("Monday 9am", "2027-01-11 09:00"),
        ("Wednesday 9am", "2027-01-13 09:00"),
        ("20 January", "2027-01-20 00:00"),
        ("2027-02-01T10:00:00Z", "2027-02-01 11:00"),
        *((past, None) for past in ("yesterday", "2 hours ago", "today 9am", "2026-01-01", "soon", "", "99 years")),
    ],
)
def test_a_pause_ends_at_the_next_such_time(until, end):
    now = datetime(2027, 1, 6, 15, tzinfo=BERLIN).astimezone(UTC)
    if end:
        assert f"{read_end(until, BERLIN, now).astimezone(BERLIN):%Y-%m-%d %H:%M}" == end
    else:
        with pytest.raises(UsageError, match="not a time within the coming year"):
            read_end(until, BERLIN, now)

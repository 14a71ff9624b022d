"""Frigate, played by a stand-in that follows its API and its MQTT messages."""

import time
from contextlib import closing
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest
from frigates import BOX_NOW, NAME, PICTURE, SNAPSHOT_BOX, Frigate
from living import coverage, mqtt_settings, state
from servers import PASSWORD, Listener, until
from stores import kept_clip

from passerby.core.alerts.models import Watch
from passerby.core.broker import Broker
from passerby.core.config import Mqtt
from passerby.core.sdk import Idle, PasswordError, SourceError
from passerby.core.sdk.contracts import check_source
from passerby.core.service import Service
from passerby.plugins.sources.frigate import Frigate as Source
from passerby.plugins.sources.frigate import FrigateOptions, api, live, people

LAST_YEAR_S = 1_767_225_600
SPEED = 40


@pytest.fixture
def frigate():
    with Frigate(speed=SPEED).serving() as frigate:
        yield frigate


@pytest.fixture
def follow(frigate, broker, monkeypatch):
    """The items of the camera `porch`, at the stand-in's speed."""
    for name in ("TICK_S", "PROBE_EVERY_S", "FROZEN_S"):
        monkeypatch.setattr(live, name, getattr(live, name) / SPEED)
    source = Source(FrigateOptions(), None, Broker(Mqtt(url=broker.url)))
    with Listener(broker) as listener:
        frigate.connect(listener.client)
        yield lambda: closing(source.read(source.open(frigate.url)))


def followed(frigate):
    client = api.Api(frigate.url, True, api.KeptLogins())
    return people.People(client, client.config().detect)


def message(kind, name="a", at_s=LAST_YEAR_S, **more):
    times = {"frame_time": at_s, "start_time": LAST_YEAR_S, "snapshot": {"frame_time": at_s, "box": BOX_NOW}}
    after = people.State(id=name, camera="porch", label="person", box=BOX_NOW, **times, **more)
    return people.Message(type=kind, after=after)


def past(name, start_s, **changes):
    data = {"box": [40 / 320, 60 / 240, 60 / 320, 150 / 240], "snapshot_frame_time": start_s + 2}
    event = {"id": name, "camera": "porch", "label": "person", "sub_label": NAME, "has_snapshot": True, "data": data}
    return {name: event | {"start_time": start_s, "end_time": start_s + 5} | changes}


async def test_a_person_in_frigate_alerts_once_and_links_back(make_site, broker, frigate):
    site = make_site(mqtt_settings(broker), porch=frigate.url)
    site.watches.save(Watch(name="red", query="red jacket"))
    with Listener(broker) as listener:
        frigate.connect(listener.client)
        async with Service(site) as service:
            await until(lambda: state(service, "porch").state == "live")
            start_s = time.time() - 0.2
            for kind in ("new", "end"):
                frigate.announce(kind, "unpictured", start_s)
            frigate.tracked = dict.fromkeys(["1.5-abc", "car", "other", "no-clip"], start_s + 0.1)
            listener.client.publish("frigate/events", "not json")
            frigate.announce("new", "car", start_s, label="car")
            frigate.announce("new", "other", start_s, camera="garden")
            for kind in ("new", "update", "update"):
                frigate.announce(kind, "1.5-abc", start_s)
            (alert,) = await until(listener.alerts)
            frigate.announce("end", "1.5-abc", start_s)
            assert service.snapshot("porch")
            assert 0 < time.time() - state(service, "porch").picture_at.timestamp() < 60
            frigate.announce("end", "no-clip", start_s, has_clip=False)
            await until(lambda: site.search().total == 2)
            assert state(service, "porch").reconnects == 0
            listener.client.publish("frigate/available", "offline")
            await until(lambda: "Frigate is offline" in (state(service, "porch").problem or ""))
    moment = datetime.fromtimestamp(start_s, UTC)
    assert any(gap.since < moment < gap.until for gap in coverage(site, "porch").gaps)
    assert alert["sighting"]["box"] == SNAPSHOT_BOX
    assert alert["sighting"]["clip_url"] == f"http://127.0.0.1:{frigate.port}/api/events/1.5-abc/clip.mp4"
    assert kept_clip(site.store, alert["sighting"]["id"]) is None
    assert [each.sighting.id for each in site.watches.alerts()].count(alert["sighting"]["id"]) == 1
    assert {result.clip_url for result in site.search().results} == {alert["sighting"]["clip_url"], None}
    assert not any(NAME.encode() in path.read_bytes() for path in site.store.folder.glob("passerby.db*"))

    frigate.events = past("1.5-abc", start_s) | past("no-clip", start_s, has_clip=False)
    assert (await site.index_async(f"{frigate.url}/events")).skipped == 2
    site.erase(camera="porch")
    assert (await site.index_async(f"{frigate.url}/events")).skipped == 2


def test_past_events_are_indexed_once_over_several_pages(make_site, frigate, monkeypatch):
    monkeypatch.setattr(api, "PAGE", 3)
    for number, after_s in enumerate([-10, 10, 20, 20, 30, 40]):
        frigate.events |= past(str(number), LAST_YEAR_S + after_s)
    frigate.events |= past("dog", LAST_YEAR_S + 1, label="dog") | past("dark", LAST_YEAR_S + 2, has_snapshot=False)
    site, url = make_site(), f"{frigate.url}/events?after=2026-01-01T00:00+00:00"
    check_source(site.registry.sources["frigate"], url)
    summary = site.index(url)
    assert (summary.indexed, site.index(url).indexed) == (5, 0)
    assert ["no picture" in failure.cause and PASSWORD not in str(failure) for failure in summary.failures] == [True]
    answer = site.search("red jacket", camera="porch")
    assert answer.likely == 5
    assert {(list(result.box) == SNAPSHOT_BOX, result.offset) for result in answer.results} == {(True, 2)}
    assert "refused the user or password" in site.index(url.replace(PASSWORD, "wrong")).failures[0].cause


def test_an_older_frigates_clean_picture_is_used_and_never_its_cropped_one(frigate):
    frigate.events, frigate.clean = past("old", LAST_YEAR_S), "snapshot-clean.png"
    source = Source(FrigateOptions(), None, None)
    feed = source.open(f"{frigate.url}/events/old")
    (shown,) = (person for person in source.read(feed) if person.image is not None)
    assert (shown.image == PICTURE).all()
    frigate.clean = None
    with pytest.raises(SourceError, match="no picture"):
        list(source.read(feed))


def test_a_box_is_never_laid_on_a_later_picture_of_the_person(frigate):
    frigate.events, frigate.tracked = past("a", LAST_YEAR_S, end_time=None), {"a": LAST_YEAR_S + 1}
    heard = followed(frigate)

    def pictures(shown_s):
        return sum(person.image is not None for person in heard.hear([message("update", at_s=shown_s)]))

    assert (pictures(LAST_YEAR_S), pictures(LAST_YEAR_S + 1)) == (0, 1)


def test_a_broker_that_frigate_does_not_use_is_a_fault_and_not_an_empty_camera(broker, frigate, monkeypatch):
    monkeypatch.setattr(live, "GREETING_S", 0.2)
    source = Source(FrigateOptions(topic_prefix="other"), None, Broker(Mqtt(url=broker.url)))
    with pytest.raises(SourceError, match="nothing on other/available"):
        next(source.read(source.open(frigate.url)))


@pytest.mark.parametrize(("version", "has_previews"), [(16, False), (17, False), (18, False), (18, True)])
def test_a_lost_camera_is_never_vouched_for_until_it_is_back(frigate, follow, version, has_previews):
    frigate.version, frigate.has_previews = version, has_previews
    frigate.add("porch", (1920, 1080) if version == 17 else (320, 240))  # The size of the error picture.
    with follow() as items:
        vouched = [next(items)]
        lost_s = frigate.lost_s["porch"] = time.time()
        with pytest.raises(SourceError, match="lost the camera"):
            vouched.extend(items)
    assert all(isinstance(item, Idle) and item.at_us < (lost_s + 10 / SPEED) * 1e6 for item in vouched)
    for _ in range(2):
        with follow() as items, pytest.raises(SourceError, match="lost the camera"):
            next(items)
    del frigate.lost_s["porch"]
    back_s = time.time()
    with follow() as items:
        assert next(items).at_us > back_s * 1e6


def test_a_camera_on_which_frigate_seeks_nobody_is_down_and_says_why(frigate, follow):
    for name, cause in (("detect", "Detection is off"), ("enabled", "turned off in Frigate")):
        with follow() as items:
            next(items)
            frigate.switch("porch", name, False)
            with pytest.raises(SourceError, match=cause):
                list(items)
        with follow() as items, pytest.raises(SourceError, match=cause):
            next(items)
        frigate.switch("porch", name, True)
    with follow() as items:
        next(items)
        frigate.client.publish("frigate/porch/status/detect", "offline")
        with pytest.raises(SourceError, match="lost the camera"):
            list(items)
    frigate.cameras["porch"]["objects"]["track"] = ["car"]
    with follow() as items, pytest.raises(SourceError, match="does not look for people"):
        next(items)
    frigate.cameras = {"yard": frigate.cameras["porch"]}
    with follow() as items, pytest.raises(SourceError, match="It has: yard"):
        next(items)


def test_a_crop_is_at_the_detect_size_while_the_error_picture_shows(frigate):
    frigate.version, frigate.lost_s, frigate.tracked = 16, {"porch": 0}, {"a": LAST_YEAR_S}
    (shown,) = (person for person in followed(frigate).hear([message("new")]) if person.image is not None)
    assert shown.image.shape == PICTURE.shape


def test_a_login_is_kept_until_it_expires_and_the_rate_limit_is_named(frigate, monkeypatch):
    monkeypatch.setattr(api, "RATE_LIMIT_WAIT_S", 0.01)
    for number in range(12):
        frigate.events |= past(str(number), LAST_YEAR_S + number, has_clip=bool(number))
    source = Source(FrigateOptions(), None, None)
    ends = [list(source.read(source.open(each)))[-1] for each in source.find(f"{frigate.url}/events")]
    assert (frigate.logins, [end.track for end in ends if not end.clip_url]) == (1, ["0"])
    frigate.token, frigate.refusals = "d.e.f", 3
    assert source.open(f"{frigate.url}/events/1")
    frigate.token, frigate.refusals = "g.h.i", 1000
    with pytest.raises(PasswordError, match="no more logins for now"):
        list(source.find(f"{frigate.url}/events"))


@pytest.mark.parametrize(("stationary", "stayed_s"), [(True, [2, 29]), (False, [24])])
def test_someone_of_whom_frigate_says_nothing_still_stands_there(frigate, monkeypatch, stationary, stayed_s):
    heard, now_s, looks = followed(frigate), time.monotonic(), []
    list(heard.hear([message("new", stationary=stationary)]))
    for silent_s in (0.5, 3, 30, 100):
        monkeypatch.setattr(people, "time", Mock(monotonic=Mock(return_value=now_s + silent_s)))
        looks += heard.still_there()
    assert [round(look.at_us / 1e6) - LAST_YEAR_S for look in looks] == stayed_s


def test_only_one_person_after_another_without_a_picture_is_a_problem(frigate):
    heard, problems, frigate.tracked = followed(frigate), [], {"c": LAST_YEAR_S}
    for name in "abc":
        list(heard.hear([message("new", name), message("end", name)]))
        problems.append(bool(heard.problem))
    assert problems == [False, True, False]

"""Frigate, played by a stand-in that follows its API and its MQTT messages."""

import json
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

import cv2
import numpy as np
import pytest
from living import mqtt_settings, state
from servers import PASSWORD, Listener, until, web_server
from stores import kept_clip

from passerby.core.alerts.models import Watch
from passerby.core.broker import Broker
from passerby.core.config import Mqtt
from passerby.core.sdk import SourceError
from passerby.core.sdk.contracts import check_source
from passerby.core.service import Service
from passerby.plugins.sources.frigate import Frigate as Source
from passerby.plugins.sources.frigate import FrigateOptions, api, live

SNAPSHOT_BOX, BOX_NOW = [40, 60, 100, 210], [200, 60, 260, 210]
PICTURE = np.full((240, 320, 3), (200, 40, 40), np.uint8)
PICTURE[60:210, 40:100] = (30, 30, 210)
NAME = "a name from face recognition"
LAST_YEAR_S = 1_767_225_600


class Frigate(BaseHTTPRequestHandler):
    def do_POST(self):
        is_right = json.loads(self.rfile.read(int(self.headers["Content-Length"]))) == {
            "user": "u",
            "password": PASSWORD,
        }
        self.reply(
            200 if is_right else 401, b"", {"Set-Cookie": "frigate_token=a.b.c; HttpOnly; Path=/"} if is_right else {}
        )

    def do_GET(self):
        url, events = urlsplit(self.path), self.server.events
        query = dict(parse_qsl(url.query))
        if self.headers["Authorization"] != "Bearer a.b.c":
            return self.reply(401)
        match url.path.split("/")[2:]:
            case ["events"]:
                after, before = float(query.get("after", 0)), float(query.get("before", "inf"))
                found = [
                    event
                    for event in sorted(events.values(), key=lambda event: -event["start_time"])
                    if after < event["start_time"] < before
                    and (event["camera"], event["label"]) == (query["cameras"], query["labels"])
                ]
                return self.reply(200, json.dumps(found[: int(query["limit"])]).encode())
            case ["events", name] if name in events:
                return self.reply(200, json.dumps(events[name]).encode())
            case ["events", name, file] if file == self.server.clean and events.get(name, {}).get("has_snapshot"):
                return self.reply(200, cv2.imencode(file, PICTURE)[1].tobytes())
            case ["events", name, "snapshot.jpg"] if name in self.server.tracked and query["bbox"] == "0":
                height = int(query.get("height", 120))  # The camera's `snapshots.height` is 120.
                jpeg = cv2.imencode(".jpg", cv2.resize(PICTURE, (height * 4 // 3, height)))[1].tobytes()
                return self.reply(200, jpeg, {"X-Frame-Time": self.server.tracked[name]})
            case ["events", name, "snapshot.jpg"] if events.get(name, {}).get("has_snapshot"):
                # Before 0.18, as it was saved with `snapshots.crop`.
                return self.reply(200, cv2.imencode(".jpg", PICTURE[40:230, :190])[1].tobytes())
            case ["porch", "latest.jpg"]:
                return self.reply(200, cv2.imencode(".jpg", PICTURE)[1].tobytes())
        return self.reply(404)

    def reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def frigate():
    with web_server(Frigate) as server:
        server.events, server.tracked, server.clean = {}, {}, "snapshot-clean.webp"
        server.url = f"frigate://u:{PASSWORD}@127.0.0.1:{server.server_port}/porch"
        yield server


def past(name, start_s, **changes):
    data = {"box": [40 / 320, 60 / 240, 60 / 320, 150 / 240], "snapshot_frame_time": start_s + 2}
    event = {"id": name, "camera": "porch", "label": "person", "sub_label": NAME, "has_snapshot": True, "data": data}
    return {name: event | {"start_time": start_s, "end_time": start_s + 5} | changes}


def announce(listener, kind, name, start_s, **changes):
    after = {"id": name, "camera": "porch", "label": "person", "sub_label": [NAME, 0.9], "false_positive": False}
    after |= {"start_time": start_s, "frame_time": time.time(), "box": BOX_NOW}
    after |= {"snapshot": {"frame_time": start_s + 0.1, "box": SNAPSHOT_BOX}} | changes
    listener.client.publish("frigate/events", json.dumps({"type": kind, "before": after, "after": after}))


async def test_a_person_in_frigate_alerts_once_and_links_back(make_site, broker, frigate):
    site = make_site(mqtt_settings(broker), porch=frigate.url)
    site.watches.save(Watch(name="red", query="red jacket"))
    with Listener(broker) as listener:
        listener.client.publish("frigate/available", "online", retain=True)
        async with Service(site) as service:
            await until(lambda: state(service, "porch").state == "live")
            start_s = time.time() - 0.2
            frigate.tracked = dict.fromkeys(["1.5-abc", "car", "other"], start_s + 0.1)
            listener.client.publish("frigate/events", "not json")
            announce(listener, "new", "car", start_s, label="car")
            announce(listener, "new", "other", start_s, camera="garden")
            for kind in ("new", "update", "update"):
                announce(listener, kind, "1.5-abc", start_s)
            (alert,) = await until(listener.alerts)
            announce(listener, "end", "1.5-abc", start_s)
            assert service.snapshot("porch")
            listener.client.publish("frigate/available", "offline")
            await until(lambda: "Frigate is offline" in (state(service, "porch").problem or ""))
    assert alert["sighting"]["box"] == SNAPSHOT_BOX
    assert alert["sighting"]["clip_url"] == f"http://127.0.0.1:{frigate.server_port}/api/events/1.5-abc/clip.mp4"
    assert kept_clip(site.store, alert["sighting"]["id"]) is None
    assert len(site.watches.alerts()) == site.search().total == 1
    assert not any(NAME.encode() in path.read_bytes() for path in site.store.folder.glob("passerby.db*"))

    frigate.events = past("1.5-abc", start_s)
    assert (await site.index_async(f"{frigate.url}/events")).skipped == 1
    site.erase(camera="porch")
    assert (await site.index_async(f"{frigate.url}/events")).skipped == 1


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
    people = live.People(api.Api(frigate.url))

    def pictures(shown_s):
        times = {"frame_time": shown_s, "start_time": LAST_YEAR_S, "snapshot": {"frame_time": shown_s, "box": BOX_NOW}}
        after = live.State(id="a", camera="porch", label="person", box=BOX_NOW, **times)
        return sum(person.image is not None for person in people.hear([live.Message(type="update", after=after)]))

    assert (pictures(LAST_YEAR_S), pictures(LAST_YEAR_S + 1)) == (0, 1)


def test_a_broker_that_frigate_does_not_use_is_a_fault_and_not_an_empty_camera(broker, frigate, monkeypatch):
    monkeypatch.setattr(live, "GREETING_S", 0.2)
    source = Source(FrigateOptions(topic_prefix="other"), None, Broker(Mqtt(url=broker.url)))
    with pytest.raises(SourceError, match="nothing on other/available"):
        next(source.read(source.open(frigate.url)))

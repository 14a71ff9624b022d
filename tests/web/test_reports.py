import json

import pytest
import requests
from stores import add_feed, add_sighting
from worlds import RED

from passerby.core.errors import PasserbyError
from passerby.web.routes import reports


def test_counts_and_exports_show_a_token_only_its_own_and_are_audited(world):
    own = add_sighting(world.store, add_feed(world.store, location="frigate://ann:***@nvr/gate"), RED)
    world.sighting("vault")
    desk = world.client("operator", ["downtown"], "desk")
    (counted,) = desk.ok("GET", "/api/counts", q="red top", every="day")["counts"]
    assert counted.items() >= {"since": "2026-12-25T23:00:00Z", "camera": "lobby", "likely": 1}.items()
    assert [counted] == world.site.counts("red top", every="day", camera="lobby").model_dump(mode="json")["counts"]
    assert json.loads(desk.get("/api/export/counts?q=red+top&every=day&format=jsonl").text) == counted
    assert desk.ok("GET", "/api/counts", circle="53.5,-9.9,100")["counts"] == []

    sheet = desk.get("/api/export/sightings?bom=true")
    assert sheet.content.startswith(b"\xef\xbb\xbfid,camera,")
    assert sheet.text.count("\n") == 2
    assert ",frigate://nvr/gate," in sheet.text
    line, sighting = desk.get("/api/export/sightings?format=jsonl").json(), desk.ok("GET", f"/api/sightings/{own}")
    assert line.items() <= sighting.items()
    assert (round(line["description"]["upper_color"]["red"], 2), line["description"]["hat"]) == (0.97, None)
    assert desk.get("/api/export/sightings?q=black+man").json()["error"]["code"] == "refused"
    actions = [row["action"] for row in world.client("admin").ok("GET", "/api/audit")["entries"]]
    assert (actions.count("search.counts"), actions.count("export")) == (4, 3)


def test_an_export_that_fails_on_the_way_does_not_pass_for_whole(world, monkeypatch):
    def failing(*_):
        yield "id\r\n"
        raise PasserbyError("The disk has gone.")

    monkeypatch.setattr(reports, "sightings_text", failing)
    with pytest.raises(requests.RequestException):
        world.client().get("/api/export/sightings")

"""What a token must not learn."""

import gzip
import json
import sqlite3
from contextlib import closing
from itertools import islice
from pathlib import Path

from serving import events
from stores import NOON, add_feed, add_sighting, projections
from worlds import RED

from passerby import Passerby
from passerby.core.store import tables as t

URL = "rtsp://gatekeeper:***@10.0.0.7/s3cr3t-path"


def stream(client, count, **parameters):
    with client.get("/api/events", params={"after": 0} | parameters, stream=True) as response:
        return [data for _, _, data in islice(events(response), count)]


def as_the_release_stored_it(connection):
    """The log holds a live camera's URL."""
    for position, data in connection.execute("SELECT position, data FROM events").fetchall():
        changed = data.replace("camera://lobby", URL)
        connection.execute("UPDATE events SET data = ? WHERE position = ?", (changed, position))


def test_nobody_is_shown_a_live_cameras_url_even_from_an_old_log(world):
    sighting = add_sighting(world.store, add_feed(world.store, kind="live", location=URL), RED)
    world.alert(sighting)
    with world.store.write() as connection:
        as_the_release_stored_it(connection.connection.driver_connection)
        assert "s3cr3t" in str(connection.execute(t.events.select()).all())
    world.site.rebuild()
    for role in ("viewer", "admin"):
        client = world.client(role)
        answers = [client.ok("GET", path) for path in ("/api/search", "/api/alerts", f"/api/sightings/{sighting}")]
        text = json.dumps([*answers, stream(client, 2, type=["feed.started", "alert.raised"])])
        assert text.count('"camera://lobby"') == 5
        assert "s3cr3t" not in text
        assert "gatekeeper" not in text


def test_migration_takes_the_urls_out_of_a_released_stores_tables(tmp_path):
    path = tmp_path / "passerby.db"
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / "released/0003.db.gz").read_bytes()))
    with closing(sqlite3.connect(path)) as old, old:
        ((number, sighting, camera, key),) = old.execute("SELECT number, id, camera, thumbnail FROM sightings LIMIT 1")
        old.execute("UPDATE feeds SET kind = 'live', location = ?", (URL,))
        live = "json_set(data, '$.kind', 'live', '$.location', ?)"
        old.execute(f"UPDATE events SET data = {live} WHERE type = 'feed.started'", (URL,))
        alert = {"alert": "a", "watch": "red", "sighting": sighting, "camera": camera, "at_us": 0, "picture": key}
        row = sighting, json.dumps(alert | {"result": {"source": URL}})
        position = old.execute("INSERT INTO events VALUES (NULL, 'alert.raised', 1, 0, ?, ?)", row).lastrowid
        row = position, number, camera, key, json.dumps({"source": URL})
        old.execute("INSERT INTO alerts VALUES (?, 'a', 'red', ?, ?, 0, ?, ?)", row)
    with Passerby(tmp_path) as site:
        opened = projections(site.store)
        site.rebuild()
        assert projections(site.store) == opened
        assert opened["alerts"][-1].result == {"source": f"camera://{camera}"}
        assert "s3cr3t" not in str(opened)


def test_only_an_admin_sees_the_user_name_of_an_imported_url(world):
    add_sighting(world.store, add_feed(world.store, start=NOON, location="frigate://ann:***@nvr/gate/events/1"), RED)
    sources = [world.client(role).ok("GET", "/api/search")["results"][0]["source"] for role in ("operator", "admin")]
    assert sources == ["frigate://nvr/gate/events/1", "frigate://ann:***@nvr/gate/events/1"]
    assert "ann" not in stream(world.client("viewer"), 1)[0]["event"]["location"]


def test_a_limited_token_learns_no_hidden_watchs_name(world):
    desk, admin = world.client("operator", ["downtown"], "desk"), world.client("admin")
    admin.ok("POST", "/api/watches", {"name": "suspect cashier", "query": "red jacket"})
    world.alert(world.sighting("lobby"), "suspect cashier")
    (listed,), (streamed,) = desk.ok("GET", "/api/alerts")["alerts"], stream(desk, 1, type="alert.raised")
    assert listed == streamed
    assert (listed["watch"], listed["sighting"]["camera"]) == (None, "lobby")
    assert desk.ok("GET", "/api/alerts", watch="suspect cashier")["alerts"] == []

    taken, free = (desk.ok("POST", "/api/watches", {"name": x, "query": "hat"}) for x in ("suspect cashier", "other"))
    assert taken | {"name": "other", "saved": free["saved"]} == free
    assert desk.post("/api/watches", json={"name": "suspect cashier", "query": "hat"}).status_code == 400
    world.alert(world.sighting("lobby"), "suspect cashier (desk)")
    assert [alert["watch"] for alert in desk.ok("GET", "/api/alerts")["alerts"]] == ["suspect cashier", None]
    desk.ok("DELETE", "/api/watches/suspect cashier")
    assert admin.ok("GET", "/api/watches/suspect cashier")["query"] == "red jacket"

"""Two people who edit one thing, and what outlives a camera or a case."""

from datetime import timedelta

import pytest
from serving import Client, running
from stores import NOON, add_feed, add_sighting
from traces import files_holding, rebuilds_alike

from passerby.core.store import events as e

DOOR, TILL, DESK = ([[0, 0], [1, 0], [side, 1]] for side in (0, 0.5, 1))


@pytest.fixture
def two(site):
    with running(site) as (url, *_):
        yield [Client(url, site.tokens.add(name, "admin")) for name in ("ann", "bob")]


def test_a_client_that_sends_back_what_it_read_is_told_of_a_newer_note(two):
    ann, bob = two
    route = f"/api/cases/{ann.ok('POST', '/api/cases', {'name': 'theft', 'note': 'old'})['id']}"
    read = ann.ok("GET", route)
    bob.ok("PUT", route, {"name": "theft", "note": "newer"})
    refused = ann.put(route, json={"name": "burglary", "note": read["note"]})
    assert (refused.status_code, bob.ok("GET", route)["note"]) == (409, "newer")
    assert (refused.json()["error"]["code"], "newer" in refused.text) == ("conflict", True)
    assert ann.ok("PUT", route, {"name": "burglary"})["note"] == "newer"


def test_a_client_that_sends_back_the_zones_it_read_erases_no_new_one(two):
    ann, bob = two
    ann.ok("POST", "/api/cameras", {"name": "shop"})
    zones = ann.ok("GET", "/api/cameras")["cameras"][0]["zones"]
    bob.ok("PATCH", "/api/cameras/shop", {"zones": {"till": TILL}})
    assert ann.patch("/api/cameras/shop", json={"zones": zones | {"door": DOOR}}).status_code == 409
    assert list(ann.ok("PATCH", "/api/cameras/shop", {"area": "town"})["zones"]) == ["till"]
    assert list(bob.ok("PATCH", "/api/cameras/shop", {"zones": {"desk": DESK}})["zones"]) == ["desk"]


def test_edits_that_say_what_they_are_based_on_merge_unless_they_clash(two):
    ann, bob = two
    was = {"zones": {"door": DOOR, "old": DESK}, "masks": [DOOR]}
    ann.ok("POST", "/api/cameras", {"name": "shop", **was})
    bob.ok("PATCH", "/api/cameras/shop", {"zones": {"door": DOOR, "till": TILL}, "masks": [DOOR, TILL], "was": was})
    both = ann.ok("PATCH", "/api/cameras/shop", {"zones": was["zones"] | {"desk": DESK}, "masks": [DESK], "was": was})
    assert (both["zones"], both["masks"]) == ({"door": DOOR, "till": TILL, "desk": DESK}, [TILL, DESK])
    clash = ann.patch("/api/cameras/shop", json={"zones": was["zones"] | {"till": DESK}, "was": was})
    assert (clash.status_code, "zone till" in clash.text) == (409, True)

    was, across, down = {"lines": {}}, [[0, 0.5], [1, 0.5]], [[0.5, 0], [0.5, 1]]
    bob.ok("PATCH", "/api/cameras/shop", {"lines": {"gate": across}, "was": was})
    both = ann.ok("PATCH", "/api/cameras/shop", {"lines": {"kerb": down}, "was": was})
    assert both["lines"] == {"gate": across, "kerb": down}
    clash = ann.patch("/api/cameras/shop", json={"lines": {"gate": down}, "was": was})
    assert (clash.status_code, "line gate" in clash.text) == (409, True)

    was = {"query": "anyone", "cooldown_s": 0, "dwell_s": 0}
    ann.ok("POST", "/api/watches", {"name": "w", **was})
    bob.ok("PUT", "/api/watches/w", was | {"cooldown_s": 9, "was": was})
    both = ann.ok("PUT", "/api/watches/w", was | {"dwell_s": 3, "was": was})
    assert (both["cooldown_s"], both["dwell_s"]) == (9, 3)
    assert bob.put("/api/watches/w", json=was | {"dwell_s": 4, "was": was}).status_code == 409


def test_collecting_again_keeps_the_note_and_who_collected_and_a_removed_case_leaves_no_word(site, two):
    ann, bob = two
    route = f"/api/cases/{ann.ok('POST', '/api/cases', {'name': 'Roe inquiry'})['id']}"
    item = f"{route}/sightings/{add_sighting(site.store, add_feed(site.store), {})}"
    for client, note in ((ann, "at Roe's door"), (bob, ""), (bob, "limps"), (bob, "limps")):
        client.ok("PUT", item, {"note": note})
    assert [(x["author"], x["note"]) for x in ann.ok("GET", route)["items"]] == [("ann", "at Roe's door\nbob: limps")]
    ann.ok("DELETE", route)
    assert rebuilds_alike(site.store)
    site.expire()
    assert files_holding(site.store.folder, [b"Roe inquiry", b"Roe's door"]) == []


@pytest.mark.parametrize("in_config", [False, True])
def test_a_removed_cameras_history_stays_in_its_area(open_at, tmp_path, in_config):
    site = open_at(tmp_path, '[cameras.lobby]\narea = "town"' * in_config)
    person = add_sighting(site.store, add_feed(site.store), {})
    site = open_at(tmp_path, "")
    with running(site) as (url, *_):
        admin = Client(url, site.tokens.add("a", "admin"))
        if not in_config:
            admin.ok("POST", "/api/cameras", {"name": "lobby", "area": "town"})
            admin.ok("DELETE", "/api/cameras/lobby")
        guard = Client(url, site.tokens.add("g", "viewer", "town"))
        assert [result["id"] for result in guard.ok("GET", "/api/search", q="in town")["results"]] == [person]
        admin.ok("POST", "/api/cameras", {"name": "lobby", "area": "port"})
        assert guard.ok("GET", "/api/search")["results"] == []


def test_a_mark_and_a_label_follow_a_person_into_the_next_file(site):
    store = site.store
    early, late = (add_feed(store, start=NOON + timedelta(seconds=10 * n), seconds=10) for n in range(2))
    first, second = add_sighting(store, early, {}, at_s=5), add_sighting(store, late, {})
    store.append(
        [e.Marked(sighting=first, search="hat", right=True), e.Labelled(sighting=first, attribute="a", value="yes")]
    )
    store.append([e.Viewed(sighting=second, offset_us=0, box_xyxy=(0, 0, 1, 1), quality=2, person=f"{second}/view")])
    store.append(e.FeedFinished(feed=feed) for feed in (early, late))
    assert store.joins.join(late) == 1
    shown = store.sightings.get(id=site.search().results[0].id).number
    assert [row.sighting for row in (*store.marks.find(), *store.labels.find())] == [shown, shown]

"""Collecting sightings in a case, and changing one's mind."""


def test_many_sightings_are_added_together_or_not_at_all(world):
    client, ids = world.client(), [world.sighting(at_s=at_s) for at_s in (1, 2, 3)]
    case = f"/api/cases/{client.ok('POST', '/api/cases', {'name': 'theft'})['id']}"
    assert client.post(f"{case}/sightings", json={"sightings": [*ids, "gone"]}).status_code == 404
    assert client.ok("GET", case)["items"] == []
    client.ok("POST", f"{case}/sightings", {"sightings": ids[::-1] + ids, "note": "same coat"})
    items = client.ok("GET", case)["items"]
    assert [(item["sighting"]["id"], item["note"]) for item in items] == [(each, "same coat") for each in ids]


def test_a_note_is_edited_and_taking_out_is_undone_and_audited(world):
    ann, bob, sighting = world.client(name="ann"), world.client("admin", name="bob"), world.sighting()
    case = f"/api/cases/{ann.ok('POST', '/api/cases', {'name': 'theft'})['id']}"
    item = f"{case}/sightings/{sighting}"
    assert ann.post(f"{item}/return").status_code == ann.patch(item, json={"note": "x"}).status_code == 404
    ann.ok("PUT", item, {"note": "frist", "search": {"q": "red top"}})
    ann.ok("PATCH", item, {"note": "first", "was": "frist"})
    assert bob.patch(item, json={"note": "mine", "was": "frist"}).json()["error"]["code"] == "conflict"
    before = ann.ok("GET", case)["items"]
    assert (before[0]["note"], before[0]["author"]) == ("first", "ann")

    for _ in range(2):
        bob.ok("DELETE", item)
    assert ann.ok("GET", case)["items"] == []
    bob.ok("POST", f"{item}/return")
    assert ann.ok("GET", case)["items"] == before
    trail = [(row["actor"], row["action"]) for row in bob.ok("GET", "/api/audit", text=sighting)["entries"]]
    assert trail == [("bob", "case.put_back"), ("bob", "case.take_out"), ("ann", "case.note")]

"""Who may put a recording right, and who sees it afterwards."""

from stores import NOON, add_sighting
from worlds import RED

from passerby.core.store import events as e
from passerby.core.store.packing import to_us


def guessed(world, **more):
    fields = {"fingerprint": "f", "location": "/footage/a.mp4", "kind": "recording", "detector": "scout"}
    started = e.FeedStarted(feed="a", camera="lobby", start_us=to_us(NOON), start_is_guess=True, **fields, **more)
    world.store.append([started, e.FeedFinished(feed="a")])
    return "/api/recordings/a", add_sighting(world.store, "a", RED)


def test_an_operator_corrects_a_guess_and_undoes_that_until_an_admin_has_settled_it(world):
    (path, _), desk = guessed(world), world.client()
    assert desk.patch(path, json={"start": "2062-12-26T10:00"}).status_code == 400
    for start in ("2026-12-01T10:00", "2026-12-02T10:00"):
        assert not desk.ok("PATCH", path, {"start": start})["start_is_guess"]
    undone = desk.ok("PATCH", path, {"undo_start": True})
    assert (undone["start"], undone["start_is_guess"], undone["may"]) == (
        "2026-12-26T12:00:00Z",
        True,
        ["change_start"],
    )
    assert desk.patch(path, json={"camera": "vault"}).status_code == desk.delete(path).status_code == 403
    world.client("admin").ok("PATCH", path, {"start": "2026-12-03T10:00"})
    assert desk.patch(path, json={"undo_start": True}).status_code == 403


def test_a_recording_takes_its_alerts_out_of_the_old_cameras_area(world):
    path, sighting = guessed(world)
    alert, (station, bank) = world.alert(sighting), (world.client("admin", [x]) for x in ("downtown", "downtown-bank"))
    assert station.patch(path, json={"camera": "vault"}).status_code == 400
    world.client("admin").ok("PATCH", path, {"camera": "vault"})
    for each in (path, f"/api/sightings/{sighting}/thumbnail", f"/api/alerts/{alert}/picture"):
        assert (station.get(each).status_code, bank.get(each).status_code) == (404, 200)
    assert station.ok("GET", "/api/recordings")["total"] == station.ok("GET", "/api/search")["total"] == 0
    assert bank.ok("GET", f"/api/alerts/{alert}")["sighting"]["camera"] == "vault"


def test_only_an_admin_of_the_whole_site_removes_what_a_case_holds(world):
    (path, sighting), desk, admin = guessed(world, uploader="desk"), world.client(name="desk"), world.client("admin")
    case = admin.ok("POST", "/api/cases", {"name": "theft"})["id"]
    admin.ok("PUT", f"/api/cases/{case}/sightings/{sighting}", {})
    assert desk.delete(path).status_code == world.client("admin", ["downtown"]).delete(path).status_code == 403
    assert admin.ok("POST", "/api/removals", {"recordings": ["a"]})["in_cases"] == 1
    assert admin.ok("GET", f"/api/cases/{case}")["items"] == []

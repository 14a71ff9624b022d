"""Every route refuses no token, a lower role and another area."""

import asyncio
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from serving import events
from stores import NOON, add_feed, add_sighting, add_unexplained
from worlds import World

from passerby.core.alerts.watches import SavedWatches
from passerby.core.imports.queue import ImportJob
from passerby.core.viewer import ROLES, Viewer
from passerby.web import limits
from passerby.web.app import make_app
from passerby.web.routes import ROUTES

OPEN = {("POST", "/api/session"), ("GET", "/healthz")}
VAULT = {"camera": ["vault"]}
# What is sent to the routes that take a body or name a camera. Those with no path parameter aim at the other area.
SENT = {
    "search": {"params": VAULT},
    "structured_search": {"json": VAULT},
    "read_search": {"json": VAULT},
    "histogram": {"json": VAULT},
    **{name: {"params": VAULT} for name in ("counts", "export_counts", "export_sightings")},
    "list_unexplained": {"params": VAULT},
    "search_unexplained": {"json": VAULT},
    "try_watch": {"json": {"query": {"q": "red top"} | VAULT}},
    "add_watch": {"json": {"name": "new", "query": {"q": "red top"} | VAULT}},
    "upload": {"params": {"name": "a.mp4"} | VAULT, "data": b"not a video"},
    "mark": {"json": {"search": {"q": "red top"}, "right": True}},
    "decide_step": {"json": {"right": True}},
    "draw_box": {"json": {"box": [0, 0, 1, 1]}},
    "change_camera": {"json": {"masks": []}},
    "replace_watch": {"json": {"query": "hat"}},
    "pause_watch": {"json": {}},
    "mark_alert": {"json": {"state": "seen"}},
    "change_case": {"json": {"name": "renamed"}},
    "collect": {"json": {}},
    "start_export": {"json": {}},
    "change_note": {"json": {"note": "seen"}},
    "change_recording": {"json": {"start": "2026-12-26T10:00"}},
    "set_time": {"json": {"start": "2026-12-26T10:00"}},
}
OF_RECORDINGS = {"move_recordings": {"camera": "lobby"}, "remove_recordings": {}}
# These name nothing, so they answer, and must leave the other area out.
LISTS = {
    "completions": {"params": {"q": "v"}},
    "mark_alerts": {"json": {"state": "seen", "matching": VAULT}},
    "open_case": {"json": {"name": "mine"}},
    "events": {"params": {"after": 0}, "stream": True},
    **{f"list_{name}": {} for name in ("cameras", "watches", "alerts", "targets", "jobs", "cases", "recordings")},
    **{name: {} for name in ("attributes", "whoami", "sign_out", "openapi", "metrics", "get_health")},
}


@pytest.fixture
def things(world):
    """One of everything, all in the area of the vault."""
    sighting, banker = world.filmed(world.video(), "vault"), world.client("admin", ["downtown-bank"], "banker")
    banker.ok("POST", "/api/watches", {"name": "vault watch", "query": "red top"})
    case = banker.ok("POST", "/api/cases", {"name": "vault case"})["id"]
    banker.ok("PUT", f"/api/cases/{case}/sightings/{sighting}", {})
    job = ImportJob("vault.mp4", [], Viewer("banker", "admin", None, None), {}, state="done")
    world.server.service.imports.jobs[job.id] = job
    found = {"sighting": sighting, "case": case, "alert": world.alert(sighting), "job": job.id}
    return found | {
        "movement": add_unexplained(world.store, world.store.sightings.get(id=sighting).feed),
        "recording": world.store.sightings.get(id=sighting).feed,
        "step": add_sighting(world.store, add_feed(world.store, "vault", NOON.replace(hour=9)), {"hat=yes": 0.5}),
        "camera": "vault",
        "watch": "vault watch",
        "token": "banker",
        "attribute": "vault_badge",
        "target": "vault_pager",
    }


def send(client, route, things):
    name = route.handler.__name__
    sent = {"params": {"sighting": things["sighting"]}} if name == "download_pictures" else (SENT | LISTS).get(name, {})
    sent = {"json": {"sightings": [things["sighting"]]}} if name == "collect_many" else sent
    if name in OF_RECORDINGS:
        sent = {"json": {"recordings": [things["recording"]]} | OF_RECORDINGS[name]}
    return client.request(route.method, route.path.format(**things), **sent)


def test_the_router_holds_only_declared_routes_and_the_page(world):
    served = {(route.method, route.resource.canonical) for route in make_app(world.server).router.routes()}
    static = Path(make_app.__code__.co_filename).parent / "static"
    others = served - {(route.method, route.path) for route in ROUTES}
    assert all(method in ("GET", "HEAD") and (static / path[1:]).exists() for method, path in others)
    assert {(route.method, route.path) for route in ROUTES if route.role is None} == OPEN


def test_every_route_refuses_no_token_a_wrong_one_and_a_revoked_one(world, things):
    nobody, wrong, revoked = world.client(None), world.client(None), world.client("admin", name="gone")
    wrong.headers["Authorization"] = "Bearer pby_wrong"
    world.site.tokens.revoke("gone")
    for route in (route for route in ROUTES if route.role):
        for client in (nobody, wrong, revoked):
            response = send(client, route, things)
            assert (response.status_code, response.json()["error"]["code"]) == (401, "unauthorized"), route


def test_every_route_refuses_a_lower_role(world, things):
    clients = {role: world.client(role) for role in ROLES}
    for route in (route for route in ROUTES if route.role):
        for role in ROLES[: ROLES.index(route.role)]:
            assert send(clients[role], route, things).status_code == 403, route


def test_viewers_change_nothing_and_only_admins_manage_cameras_paths_and_tokens():
    writes = {route.handler.__name__ for route in ROUTES if route.role == "viewer" and route.method != "GET"}
    assert writes == {
        "structured_search",
        "read_search",
        "histogram",
        "search_unexplained",
        "try_watch",
        "sign_out",
        "draw_box",
    }
    for route in ROUTES:
        manages = route.method != "GET" and (route.path.startswith("/api/cameras") or route.path == "/api/jobs")
        assert (route.role == "admin") == (
            manages or route.path.startswith(("/api/tokens", "/api/erasures", "/api/audit"))
        ), route


def test_every_route_refuses_or_leaves_out_another_area(world, things):
    own = world.sighting("lobby")
    outsider = world.client("admin", ["Downtown"])
    secrets = {*things.values(), "strongroom", "downtown-bank"}
    for route in (route for route in ROUTES if route.role):
        response, name = send(outsider, route, things), route.handler.__name__
        if route.whole_site or name == "upload":
            assert response.status_code == 403, route
        elif "{" in route.path or name in ("download_pictures", *OF_RECORDINGS):
            assert response.status_code == 404, route
        elif name in SENT:
            assert response.status_code == 400, route
            assert "no camera named 'vault'. Choose from: lobby." in response.text, route
        else:
            assert name in LISTS, f"Say in this test how {name} keeps to an area."
            assert response.ok, route
            with response:
                text = str(until_ended(response, own)) if name == "events" else response.text
            assert not [secret for secret in secrets if secret in text], route


def until_ended(response, sighting):
    seen = []
    for _, kind, data in events(response):
        seen.append(data)
        if kind == "track.ended" and data["event"]["sighting"] == sighting:
            return seen
    raise AssertionError("The stream ended early.")


def in_turn(route):
    """What is deleted goes last, each thing before that which holds it."""
    return route.method == "DELETE", "recording" in route.path, -len(route.path)


def test_the_same_requests_succeed_inside_the_area(world, things):
    insider = world.client("admin", ["downtown-bank"])
    # That job is someone else's, the sighting is no photo, the config file holds the camera, and has no target.
    # The box is too small, which spares loading a model.
    apart = {"draw_box", "get_job", "cancel_job", "retry_job", "original", "remove_camera", "try_target"}
    apart |= {"download_export"}  # The zip is not ready yet.
    asyncio.run_coroutine_threadsafe(world.server.service.imports.aclose(), world.loop).result()  # No job runs.
    routes = [route for route in ROUTES if "{" in route.path and not route.whole_site]
    for route in sorted(routes, key=in_turn):
        assert send(insider, route, things).ok != (route.handler.__name__ in apart), route


def test_counts_and_examples_keep_to_the_area(world, things):
    own, outsider = world.sighting("lobby"), world.client("operator", ["downtown/station"])
    answer = outsider.ok("GET", "/api/search", q="red top")
    assert (answer["total"], answer["likely"], [result["id"] for result in answer["results"]]) == (1, 1, [own])
    assert [camera["camera"] for camera in answer["coverage"]] == ["lobby"]
    assert sum(bin["total"] for bin in outsider.ok("POST", "/api/search/histogram", {})["bins"]) == 1
    assert outsider.ok("POST", "/api/trials", {"query": "red top"})["count"] == 1
    assert outsider.get("/api/search", params={"like": things["sighting"]}).status_code == 404
    case = outsider.ok("POST", "/api/cases", {"name": "mine"})["id"]
    assert outsider.put(f"/api/cases/{case}/sightings/{things['sighting']}", json={}).status_code == 404
    world.client().ok("PUT", f"/api/cases/{case}/sightings/{things['sighting']}", {})
    assert outsider.ok("GET", f"/api/cases/{case}")["items"] == []
    assert b"vault" not in outsider.get(f"/api/cases/{case}/export").content


def test_a_limited_token_learns_only_of_the_map_areas_that_hold_its_cameras(tmp_path):
    places = "[cameras.gate]\narea = 'north'\nlocation = [1, 1]\n"
    places += "[areas.harbour]\ncenter = [1, 1]\nradius_m = 9\n[areas.hideout]\ncenter = [5, 5]\nradius_m = 9\n"
    with ExitStack() as stack:
        world = World(tmp_path, stack, places)
        for areas, knows in ((None, True), (["north"], False)):
            client = world.client(areas=areas)
            for response in (
                client.get("/api/cameras"),
                client.get("/api/search/completions", params={"q": "h"}),
                client.get("/api/search", params={"area": "nowhere"}),
            ):
                assert ("harbour" in response.text, "hideout" in response.text) == (True, knows), response.url
            for asked in ({"area": "hideout"}, {"q": "in the hideout area"}):
                assert client.get("/api/search", params=asked).ok == knows


def test_a_limited_admin_cannot_widen_their_own_view(world):
    world.sighting("yard")
    admin = world.client("admin", ["downtown"])
    assert admin.patch("/api/cameras/yard", json={"area": "downtown"}).status_code == 404
    assert admin.patch("/api/cameras/lobby", json={"url": f"replay://{world.folder}/a.mp4"}).status_code == 403


def test_tokens_are_stored_only_as_hashes(world):
    secret = world.client("admin").ok("POST", "/api/tokens", {"name": "script"})["secret"]
    assert not any(secret.encode() in path.read_bytes() for path in world.store.folder.glob("passerby.db*"))
    assert world.site.tokens.find(secret).role == "operator"


def test_a_sign_in_link_works_once_and_its_cookie_is_useless_elsewhere(world):
    sighting, browser, code = world.sighting(), world.client(None), world.server.guard.sessions.first_link()
    assert browser.post("/api/session", data=f'{{"secret": "{code}"}}').status_code == 403  # as a form would
    response = browser.post("/api/session", json={"secret": code})
    assert re.search("HttpOnly; SameSite=Strict", response.headers["Set-Cookie"])
    assert browser.post("/api/session", json={"secret": code}).status_code == 401
    assert world.server.guard.sessions.first_link() is None

    # Another port of the host is sent the cookie, but cannot read the key.
    for route in (route for route in ROUTES if route.role and not route.embedded):
        assert browser.request(route.method, re.sub("{.*?}", "x", route.path)).status_code == 401, route
    thumbnail, key = f"/api/sightings/{sighting}/thumbnail", response.json()["key"]
    assert browser.get(thumbnail).ok
    assert browser.get(thumbnail, headers={"Sec-Fetch-Site": "same-site"}).status_code == 401
    assert browser.ok("GET", "/api/search", key=key)["total"] == 1

    cookies = browser.cookies.copy()
    browser.ok("DELETE", "/api/session", key=key)
    assert not browser.cookies
    assert browser.get(thumbnail, cookies=cookies).status_code == 401


def test_revoking_a_token_ends_its_browsers_and_streams(world):
    browser, secret = world.client(None), world.site.tokens.add("night shift", "viewer")
    browser.headers["X-Passerby-Key"] = browser.ok("POST", "/api/session", {"secret": secret})["key"]
    with browser.get("/api/events", stream=True) as stream:
        assert stream.ok
        world.client("admin").ok("DELETE", "/api/tokens/night shift")
        assert list(events(stream)) == []
    world.site.tokens.add("night shift", "admin")
    assert browser.get("/api/session").status_code == 401


def test_every_failure_has_one_form(world, monkeypatch):
    client = world.client(name="script")
    monkeypatch.setattr(SavedWatches, "list", lambda _: 1 / 0)
    responses = {
        400: client.post("/api/search", data="{"),
        404: client.get("/api/nothing"),
        405: client.delete("/api/search"),
        413: client.post("/api/search", data=b" " * (limits.LARGEST_BODY_BYTES + 1)),
        500: client.get("/api/watches"),
    }
    world.server.guard.allowances["script"] = limits.Allowance(burst=0)
    responses[429] = client.get("/api/search")
    for status, response in responses.items():
        assert (response.status_code, set(response.json()["error"])) == (status, {"code", "message"})
    assert responses[429].headers["Retry-After"]
    assert "division" not in responses[500].text
    assert world.client().get("/api/search").ok


def test_a_search_with_its_histogram_is_one_audit_row_and_any_other_histogram_is_its_own(world):
    desk, gate = world.client(name="desk"), world.client(name="gate")
    desk.ok("POST", "/api/search", {"q": "red top", "limit": 60})
    gate.ok("POST", "/api/search/histogram", {"q": "red top"})
    desk.ok("POST", "/api/search/histogram", {"q": "red top"})
    desk.ok("POST", "/api/search", {"q": "hat"})
    desk.ok("POST", "/api/search/histogram", {"q": "beard"})
    entries = reversed(world.client("admin").ok("GET", "/api/audit")["entries"])
    assert [(entry["actor"], entry["action"]) for entry in entries if entry["actor"] in ("desk", "gate")] == [
        ("desk", "search"),
        ("gate", "search.histogram"),
        ("desk", "search"),
        ("desk", "search.histogram"),
    ]


def test_searches_exports_and_watches_are_audited_by_token(world):
    client = world.client(name="desk")
    client.ok("GET", "/api/search", q="red top")
    client.ok("POST", "/api/watches", {"name": "red", "query": "red top"})
    client.get(f"/api/cases/{client.ok('POST', '/api/cases', {'name': 'theft'})['id']}/export")
    entries = world.client("admin").ok("GET", "/api/audit", actor="desk")["entries"]
    assert [entry["action"] for entry in entries] == ["export", "watch.save", "search"]
    assert "red top" in entries[-1]["detail"]

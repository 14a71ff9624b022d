"""What a program that uses the API can rely on."""

import json
import re
from itertools import islice
from pathlib import Path

import pytest
from serving import events

from passerby.web.routes import ROUTES, jobs


@pytest.mark.usefixtures("database")
def test_search_answers_as_the_python_api_does(world):
    red, client = world.sighting(), world.client("viewer")
    world.sighting(values={"upper_color=red": 0.02})
    answer = client.get("/api/search?q=red+jacket&limit=2000&cursor=&ranker=&camera=&area=&since=&until=").json()
    assert answer == json.loads(world.site.search("red jacket", limit=2000).model_dump_json())
    assert (answer["total"], answer["likely"], answer["results"][0]["id"]) == (2, 1, red)
    assert client.get(answer["results"][0]["thumbnail"]).headers["Content-Type"] == "image/jpeg"
    query = {name: answer["query"][name] for name in ("terms", "text", "cameras", "since", "until")}
    assert client.ok("POST", "/api/search", query)["results"] == answer["results"]
    assert client.ok("POST", "/api/search/reading", {"q": "red jacket"}) == answer["query"]


@pytest.mark.parametrize(
    ("parameters", "code"),
    [("limit=2001", "invalid"), ("camra=lobby", "invalid"), ("q=a&q=b", "invalid"), ("q=asian+man", "refused")],
)
def test_a_search_that_cannot_be_run_says_why(world, parameters, code):
    response = world.client().get(f"/api/search?{parameters}")
    assert (response.status_code, response.json()["error"]["code"]) == (400, code)


def test_paging_is_stable_while_sightings_arrive(world):
    client, known = world.client(), {world.sighting(at_s=second) for second in range(5)}
    seen, cursor = [], ""
    while cursor is not None:
        page = client.ok("GET", "/api/search", q="red jacket", limit=2, cursor=cursor)
        seen, cursor = seen + [result["id"] for result in page["results"]], page["next"]
        world.sighting(values={"upper_color=red": 0.99})
    assert sorted(seen) == sorted(known)


def test_the_histogram_counts_matches_and_marks_and_shows_gaps(world):
    client, search = world.client(), {"q": "red jacket", "since": "2026-12-26T12:00Z", "until": "2026-12-26T14:00Z"}
    world.sighting(at_s=10)
    world.sighting(at_s=20, values={"upper_color=red": 0.02})
    wrong = world.sighting(at_s=1810)
    client.ok("PUT", f"/api/sightings/{wrong}/mark", {"search": search, "right": False})
    answer = client.ok("POST", "/api/search/histogram", search | {"camera": ["lobby"]})
    counts = [(bin["since"][11:16], bin["total"], bin["likely"]) for bin in answer["bins"] if bin["total"]]
    assert counts == [("12:00", 2, 1), ("12:30", 1, 0)]
    assert answer["bins"][-1]["until"] == "2026-12-26T14:00:00Z"
    gap = {"since": "2026-12-26T13:00:00Z", "until": "2026-12-26T14:00:00Z", "reason": None}
    assert answer["coverage"][0]["gaps"] == [gap]


def test_the_form_and_completion_give_words_that_search_reads(world):
    client = world.client()
    attributes = {attribute["name"]: attribute for attribute in client.ok("GET", "/api/attributes")["attributes"]}
    red = next(value for value in attributes["upper_color"]["values"] if value["name"] == "red")
    assert red["swatch"]
    assert client.ok("POST", "/api/search/reading", {"q": red["phrase"]})["terms"][0]["attribute"] == "upper_color"
    for typed, first in (("man in a red jac", "man in a red jacket"), ("hat at Lob", "hat at lobby")):
        assert client.ok("GET", "/api/search/completions", q=typed)["suggestions"][0]["text"] == first


@pytest.mark.usefixtures("database")
def test_a_stream_resumes_with_nothing_lost_or_repeated(world):
    client = world.client("viewer")
    with client.get("/api/events", stream=True) as stream:
        sighting = world.sighting()
        first = list(islice(events(stream), 3))
    alert = world.alert(sighting)
    with client.get("/api/events?after=0", stream=True, headers={"Last-Event-ID": str(first[-1][0])}) as stream:
        rest = list(islice(events(stream), world.store.position() - 3))
    assert [position for position, _, _ in first + rest] == list(range(1, world.store.position() + 1))
    with client.get("/api/events?after=0&type=alert.raised", stream=True) as stream:
        assert [next(events(stream))[2]] == client.ok("GET", "/api/alerts")["alerts"] == [rest[-1][2]]
    assert rest[-1][2]["id"] == alert


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(world, monkeypatch):
    monkeypatch.setattr(jobs, "LARGEST_UPLOAD_BYTES", 1000)
    for body in (b"x" * 1001, iter([b"x" * 600] * 2)):
        assert world.client().post("/api/uploads?name=a.mp4", data=body).status_code == 413
    assert not list((world.store.folder / "uploads").iterdir())


def test_a_list_of_files_cannot_be_uploaded(world):
    assert world.client().post("/api/uploads?name=a.CSV", data=b"file\na.mp4\n").status_code == 400


def test_the_page_is_served_with_a_strict_policy(world):
    response = world.client(None).get("/")
    assert response.headers["Content-Type"].startswith("text/html")
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]
    assert response.headers["Referrer-Policy"] == "no-referrer"


def test_metrics_count_sightings_and_requests(world):
    world.sighting()
    client = world.client("viewer")
    client.get("/api/search")
    text = client.get("/metrics").text
    assert 'passerby_sightings{camera="lobby"} 1.0' in text
    assert 'passerby_request_seconds_count{method="GET",route="/api/search",status="200"} 1.0' in text


def test_every_route_is_documented_with_its_role():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()
    documented = set(re.findall(r"^\| `(\w+) (/\S+)` \| (\w+)", page, re.MULTILINE))
    assert documented == {(route.method, route.path, route.role or "none") for route in ROUTES}

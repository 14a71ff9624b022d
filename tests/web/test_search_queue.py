"""Searches take turns, and a plugin that is late costs only its search."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from searching import PLAIN
from traces import until

from passerby.core.sdk import Provider
from passerby.core.search import deadline
from passerby.web import search_queue


class Held:
    """A ranker that ranks one search for each permit."""

    def __init__(self):
        self.permits, self.asked = threading.Semaphore(0), []

    def score(self, query, candidates):
        self.asked.append(query.terms[0].value)
        self.permits.acquire()
        return np.ones(len(candidates))


@pytest.fixture
def held(world):
    world.sighting(vectors={"person": PLAIN})
    ranker = Held()
    world.site.registry.rankers.providers["held"] = Provider("held", lambda: ranker)
    yield ranker
    ranker.permits.release(100)


def test_tokens_take_turns_and_too_many_are_refused_while_the_rest_of_the_api_answers(world, held, monkeypatch):
    monkeypatch.setattr(search_queue, "WAITING_SEARCHES_PER_TOKEN", 6)
    queue, busy, other = world.server.searches, world.client(name="busy"), world.client(name="other")
    slots = queue._threads._max_workers

    def ask(client, colour):
        return client.get("/api/search", params={"q": f"{colour} jacket", "ranker": "held"})

    with ThreadPoolExecutor(slots + 7) as clients:
        asked = [clients.submit(ask, busy, "red") for _ in range(slots)]
        until(lambda: len(held.asked) == slots)
        asked += [clients.submit(ask, busy, "red") for _ in range(6)]
        until(lambda: len(queue._waiting.get("busy", ())) == 6)
        refused = ask(busy, "red")
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert busy.get("/api/cameras").ok
        asked.append(clients.submit(ask, other, "blue"))
        until(lambda: "other" in queue._waiting)
        for count in (1, 2):
            held.permits.release()
            until(lambda count=count: len(held.asked) == slots + count)
        assert held.asked[-1] == "blue"
        held.permits.release(100)
    assert all(each.result().ok for each in asked)


def test_a_ranker_that_hangs_is_given_up_and_named(world, held, monkeypatch):
    monkeypatch.setattr(deadline, "DEADLINE_S", 0.3)
    client = world.client()
    for _ in range(deadline.MOST_STUCK):
        late = client.get("/api/search", params={"q": "hat", "ranker": "held"})
        assert (late.status_code, "ranker held gave no answer" in late.text) == (503, True)
    assert "still busy" in client.get("/api/search", params={"q": "hat", "ranker": "held"}).text
    monkeypatch.undo()
    assert client.ok("GET", "/api/search", q="hat")["total"] == 1
    held.permits.release(100)
    until(lambda: client.get("/api/search", params={"q": "hat", "ranker": "held"}).ok)


def test_a_text_encoder_that_hangs_is_given_up_and_named(world, held, monkeypatch):
    monkeypatch.setattr(deadline, "DEADLINE_S", 0.3)
    encoder, client = world.site.registry.active_describers["siglip"], world.client()
    monkeypatch.setattr(encoder, "probe", lambda phrase: held.permits.acquire())
    late = client.get("/api/search", params={"q": "with a kite"})
    assert (late.status_code, "text encoder siglip gave no answer" in late.text) == (503, True)
    monkeypatch.undo()
    assert client.ok("GET", "/api/search", q="with a kite")["total"] == 1

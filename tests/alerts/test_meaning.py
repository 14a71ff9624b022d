"""A saved watch keeps its meaning, whatever becomes of the site."""

import gzip
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
from stores import add_feed, add_sighting
from worlds import RED, World

from passerby import Passerby, UsageError
from passerby.core.alerts.models import Watch
from passerby.core.alerts.watcher import Watcher
from passerby.core.config import Camera
from passerby.core.search.lessons import Lesson, TaughtValue
from passerby.core.store.events import WatchSaved

LATER = datetime(2097, 1, 7, tzinfo=UTC)
EVERYWHERE = [(0, 0), (1, 0), (1, 1), (0, 1)]
DARK_COAT = Lesson(
    id="1",
    attribute="dark_coat",
    method="probe",
    adapts=False,
    part="torso",
    values=[
        TaughtValue(name=name, examples=5, accuracy=1, words=("dark coat",)[: name == "yes"]) for name in ("yes", "no")
    ],
    taught=LATER,
    features=[],
    **dict.fromkeys(["pictures", "error", "error_before", "calibration_error"], 0),
)


@pytest.fixture
def site(make_site):
    site = make_site(attributes=["siglip"])
    site.camera_book.add("shop", Camera(area="harbour", zones={"till": EVERYWHERE}))
    site.camera_book.add("yard", Camera())
    teach(site)
    return site


@pytest.fixture
def world(tmp_path):
    with ExitStack() as stack:
        yield World(tmp_path, stack)


def teach(site):
    site.store.lessons.put(attribute="dark_coat", id="1", about=DARK_COAT.model_dump_json(), model=b"")


def alerts_for_everyone(site):
    for camera in ("shop", "yard"):
        add_sighting(site.store, add_feed(site.store, camera, LATER, kind="live"), RED | {"upper_color=dark": 0.99})
    Watcher(site.store, site.searcher, site.config).catch_up()
    return [alert.sighting.camera for alert in site.watches.alerts()]


@pytest.mark.parametrize(
    ("words", "change", "gone"),
    [
        (
            "anyone at the till",
            lambda site: site.camera_book.change("shop", Camera(zones={"desk": EVERYWHERE})),
            "till",
        ),
        ("anyone at the shop", lambda site: site.camera_book.remove("shop"), "shop"),
        ("anyone, not at the shop", lambda site: site.camera_book.remove("shop"), "shop"),
        ("anyone in the harbour", lambda site: site.camera_book.change("shop", Camera(area="port")), "harbour"),
        ("dark coat", lambda site: site.store.lessons.drop(), "dark_coat"),
    ],
)
def test_a_watch_stops_and_says_why_when_something_that_it_names_is_gone(site, words, change, gone):
    assert site.watches.save(Watch(name="w", query=words)).problem is None
    add_feed(site.store, "shop", kind="live")
    change(site)
    assert alerts_for_everyone(site) == []
    assert repr(gone) in site.watches.get("w").problem
    with pytest.raises(UsageError, match=gone):
        site.watches.save(Watch(name="w", query=words, cooldown_s=5), replace=True)


def test_it_goes_on_once_that_is_back(site):
    site.watches.save(Watch(name="w", query="anyone at the till"))
    site.camera_book.change("shop", Camera(zones={}))
    site.camera_book.change("shop", Camera(zones={"till": EVERYWHERE}))
    assert (site.watches.get("w").problem, alerts_for_everyone(site)) == (None, ["shop"])


def test_a_later_lesson_does_not_change_its_words(site):
    site.store.lessons.drop()
    before = site.watches.save(Watch(name="w", query="dark coat")).reading.terms
    teach(site)
    after = site.watches.save(Watch(name="w", query="dark coat", cooldown_s=5), replace=True).reading.terms
    assert after == before
    assert {term.attribute for term in after} == {"upper_color", "upper_kind"}


def test_a_place_that_is_not_known_is_refused_and_not_taken_for_everywhere(site):
    with pytest.raises(UsageError, match="names no camera, area or zone"):
        site.watches.save(Watch(name="w", query="anyone at the entrance"))


def test_a_watch_that_was_stored_as_words_is_read_once(site):
    site.store.append([WatchSaved(name="old", saved_us=0, settings={"query": "anyone in the harbour"})])
    assert site.watches.get("old").reading.cameras == ["shop"]
    site.camera_book.change("shop", Camera(area="port"))
    assert "'harbour'" in site.watches.get("old").problem


def test_opening_a_released_store_stores_its_watches_meanings(tmp_path):
    released = Path(__file__).parents[1] / "released/0003.db.gz"
    (tmp_path / "passerby.db").write_bytes(gzip.decompress(released.read_bytes()))
    with Passerby(tmp_path) as site:
        (row,) = site.store.watches.find()
    assert [term["value"] for term in row.meaning["request"]["query"]["terms"]] == [
        "red",
        "hoodie",
        "jacket",
        "coat",
        "suit",
    ]


def test_an_admins_edit_leaves_a_watch_in_its_makers_area_and_hands(world):
    desk, admin = world.client("operator", ["downtown"]), world.client("admin")
    desk.ok("POST", "/api/watches", {"name": "red", "query": "red top"})
    admin.ok("PUT", "/api/watches/red", {"query": "red top", "cooldown_s": 9})
    kept = desk.ok("GET", "/api/watches/red")
    assert (kept["cooldown_s"], kept["allowed"], kept["reading"]["cameras"]) == (9, ["lobby"], ["lobby"])


def test_a_watch_is_judged_while_the_search_index_is_busy(site):
    site.watches.save(Watch(name="w", query="red top"))
    with site.searcher._index._lock:
        assert len(alerts_for_everyone(site)) == 2

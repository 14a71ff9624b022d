"""What large stores rely on: the snapshot, sifting and sketches. The limits are lowered, so small stores show them."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from searching import KnowsParts, Site, Wordless
from sqlalchemy import select
from stores import NOON, add_feed, add_sighting
from viewers import OWNER

from passerby.core.sdk import Attribute, Probe, Schema, Value
from passerby.core.search import filters
from passerby.core.search.index import table as index
from passerby.core.search.index.columns import Columns
from passerby.core.search.lessons import Lesson, TaughtValue
from passerby.core.search.options import Search
from passerby.core.search.ranking import candidates, shortlist
from passerby.core.search.ranking import similar as alike
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.events import Blob
from passerby.core.store.packing import pack_probabilities, pack_vector, to_us
from passerby.core.store.projections import put
from passerby.core.upkeep.backup import back_up, restore

HAT, PARTS = "hat=yes", ("person", "torso", "legs")
COLUMNS = [HAT, "backpack=yes", "handbag=yes", "gender=woman", "lower_kind=shorts", "lower_kind=skirt"]
COLUMNS += ["upper_color=red", "upper_color=blue", "upper_color=dark"]
TRAITS = ["hat", "no backpack", "bag", "woman", "shorts or skirt", "navy top", "not a navy top", "red top", "mask"]
TRAITS += ["red and blue top", "t-shirt", '"kite"', 'without "yoyo"']


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(t, "BLOCK", 16)
    for module in (index, filters):
        monkeypatch.setattr(module, "STRETCH", 2)
    monkeypatch.setattr(candidates, "MOST_COMPARED", 0)


def looks(random, size=8):
    return {part: random.normal(size=size) + 2 for part in PARTS}


def saved(site):
    with site.store.read() as connection:
        return connection.execute(select(t.snapshots)).all()


def erase(site, sighting):
    site.store.erasure.erase(t.sightings.c.id == sighting, "asked")


def answers(site):
    since = NOON + timedelta(seconds=2000)
    searches = [
        {"q": "hat"},
        {"q": "hat", "ranker": "tfidf"},
        {"since": since},
        {"camera": ["lobby"]},
        {"q": "kite"},
    ]
    return [site.search(limit=50, **search).model_dump(include={"total", "likely", "results"}) for search in searches]


def act(site, action, sightings, random):
    chosen = sightings[random.integers(len(sightings)) // 2] if sightings else None
    if action == "add" or not chosen:
        camera, at_s = str(random.choice(["lobby", "dock"])), int(random.integers(4000))
        sightings.append(site.add({HAT: random.random()}, camera, at_s=at_s, vectors=looks(random)))
    elif action == "describe":
        key, packed = str(random.random()), pack_probabilities(random.random(1))
        again = {"plugin": "siglip", "layout": f"siglip,{HAT}", "probabilities": packed, "vectors": {"person": key}}
        site.store.append([e.Described(sighting=chosen, **again)], [Blob(key, chosen, pack_vector(random.random(8)))])
    elif action == "erase":
        sightings.remove(chosen)
        erase(site, chosen)
    elif action == "retime":
        start_us = to_us(NOON) + int(random.integers(-3000, 3000)) * 10**6
        site.store.append([e.FeedRetimed(feed=site.feeds["lobby"], start_us=start_us, clock_offset_us=None)])
    elif action == "rebuild":
        site.store.rebuild()
    elif action == "search":
        answers(site)
    else:
        site.restart()
        list(site.searcher.prepare())


def check_snapshot_changes_nothing(site, actions, seed):
    random, sightings = np.random.default_rng(seed), []
    site.add(vectors=looks(random))
    for action in ["add"] * 6 + ["search", *actions]:
        act(site, action, sightings, random)
    followed = answers(site)
    site.restart()
    assert answers(site) == followed
    with site.store.write() as connection:
        assert connection.execute(t.snapshots.delete()).rowcount or "erase" in actions
    site.restart()
    assert answers(site) == followed


ACTIONS = ["add", "describe", "erase", "retime", "rebuild", "search", "restart"]


@settings(derandomize=True, deadline=None, max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(ACTIONS), min_size=3, max_size=10), st.integers(0, 99))
def test_the_log_the_snapshot_and_the_tables_give_the_same_answers(actions, seed):
    with tempfile.TemporaryDirectory() as folder, closing((site := Site(Path(folder))).store):
        check_snapshot_changes_nothing(site, actions, seed)


@pytest.mark.usefixtures("database")
@pytest.mark.parametrize("change", ["describe", "erase", "retime"])
def test_a_change_to_a_saved_block_shows_after_a_restart(site, change):
    check_snapshot_changes_nothing(site, [change], 0)


def test_a_restart_reads_only_the_last_block_from_the_tables(site, monkeypatch):
    for _ in range(20):
        site.add()
    before, read, original = site.ids(), [], Columns.spans
    monkeypatch.setattr(Columns, "spans", lambda self, numbers: read.extend(numbers) or original(self, numbers))
    site.restart()
    assert site.ids() == before
    assert len(read) <= 3


def test_a_change_while_a_block_is_being_read_is_not_lost(site, monkeypatch):
    (first, *_), original = [site.add() for _ in range(9)], Columns.spans

    def read_then_erase(self, numbers):
        monkeypatch.setattr(Columns, "spans", original)
        arrays = original(self, numbers)
        erase(site, first)
        return arrays

    monkeypatch.setattr(Columns, "spans", read_then_erase)
    assert site.search().total == 8
    assert 0 not in [row.block for row in saved(site)]


def test_other_plugins_do_not_get_the_snapshot_of_the_first(tmp_path):
    one, other = Site(tmp_path, {"one": Wordless()}), Site(tmp_path, {"other": Wordless()})
    for _ in range(9):
        one.add({HAT: 0.9}, plugin="one")
    assert [site.search("hat").likely for site in (one, other, one)] == [9, 0, 9]


def test_a_lesson_that_is_taught_or_replaced_is_never_answered_from_an_old_snapshot(site):
    def teach(attribute, name, probability):
        values = [
            TaughtValue(name=name, examples=9, accuracy=1, words=words)
            for name, words in (("yes", [attribute]), ("no", []))
        ]
        figures = {"pictures": 0, "error": 0, "error_before": 0, "calibration_error": 0, "features": [], "taught": NOON}
        lesson = Lesson(
            id=name, attribute=attribute, method="probe", adapts=False, part="torso", values=values, **figures
        )
        with site.store.write() as connection:
            put(connection, t.lessons, attribute=attribute, id=name, about=lesson.model_dump_json(), model=b"")
            for number in connection.scalars(select(t.sightings.c.number)).all():
                packed = pack_probabilities(np.array([probability, 1 - probability]))
                put(connection, t.taught, sighting=number, lesson=name, probabilities=packed)

    for _ in range(9):
        site.add()
    site.search()
    for attribute, name, probability in [("tabard", "a", 0.9), ("apron", "b", 0.9), ("tabard", "c", 0.1)]:
        teach(attribute, name, probability)
        assert site.search(attribute).likely == 9 * (probability > 0.5)
    before = saved(site)
    site.restart()
    assert (site.search("tabard").likely, site.search("apron").likely, saved(site)) == (0, 9, before)


def test_a_restored_backup_brings_its_own_snapshot(tmp_path):
    site = Site(tmp_path / "site")
    for _ in range(9):
        site.add()
    before = site.ids()
    back_up(site.store, tmp_path / "none.toml", tmp_path / "backup")
    erase(site, before[-1])
    restore(Site(tmp_path / "new").store, tmp_path / "backup")
    assert Site(tmp_path / "new").ids() == before


def test_erasing_leaves_none_of_the_snapshot_in_any_file_while_another_program_has_it_loaded(site, tmp_path):
    random = np.random.default_rng(0)
    first, *_ = [site.add({HAT: random.random()}, vectors=looks(random, 768)) for _ in range(9)]
    list(site.searcher.prepare())
    site.search(like=first)
    rows = [row for row in saved(site) if row.block == 0]
    assert {"columns", "attribute hat", "paths", *PARTS} <= {row.sheet for row in rows}

    def traces():
        content = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        pieces = (row.data[at : at + 24] for row in rows for at in range(0, len(row.data), 24))
        others = b"".join(row.data for row in saved(site) if row.block)
        return sum(piece in content for piece in pieces if len(set(piece)) > 16 and piece not in others)

    assert traces()
    other = Site(tmp_path)
    erase(other, first)
    other.store.wipe()
    other.store.close()
    assert not traces()
    assert first not in site.ids()


def test_the_index_keeps_up_when_it_outgrows_its_room_and_when_the_disk_is_full(site, monkeypatch):
    monkeypatch.setattr(site.store.disk_space, "lack", lambda: True)
    for count in range(1, 15):
        site.add(at_s=count)
        assert site.search("hat").total == count
    assert not saved(site)


class KnowsThings(KnowsParts):
    def probe_sentence(self, sentence):
        return [replace(self.probe(sentence), bias=1)]

    def probe(self, phrase):
        vector = np.random.default_rng(list(phrase.encode())).normal(size=96)
        return Probe(vector / np.linalg.norm(vector), 20, -3)


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Few distinct probabilities and times, so that there are many ties."""
    site, random = Site(tmp_path_factory.mktemp("crowd"), {"siglip": KnowsThings()}), np.random.default_rng(0)
    feeds = [add_feed(site.store, camera) for camera in ("lobby", "dock")]
    with site.store.write():
        for number in range(1200):
            values = dict(zip(COLUMNS, random.choice([0.001, 0.15, 0.6, 0.99, np.nan], len(COLUMNS)), strict=True))
            vectors = looks(random, 96) if number % 50 else None
            add_sighting(site.store, feeds[number % 2], values, at_s=number // 9 * 10, vectors=vectors)
    yield site
    site.store.close()


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(TRAITS), min_size=1, max_size=6, unique=True),
    st.sampled_from(["likelihood", "product"]),
    st.sampled_from([{}, {"camera": ["dock"]}, {"since": NOON + timedelta(seconds=300)}]),
    st.integers(1, 30),
)
def test_sifting_changes_no_answer(crowd, monkeypatch, traits, ranker, place, limit):
    def search(fewest, **more):
        monkeypatch.setattr(candidates, "FEWEST_SIFTED", fewest)
        return crowd.search(", ".join(traits), ranker=ranker, **place, **more)

    monkeypatch.setattr(t, "BLOCK", 2048)
    monkeypatch.setattr(candidates, "MOST_COMPARED", 10**9)
    whole, first = search(10**9, limit=2 * limit), search(0, limit=limit)
    assert (first.total, first.likely) == (whole.total, whole.likely)
    assert first.results + search(0, limit=limit, cursor=first.next).results == whole.results


@pytest.mark.parametrize(
    "search",
    [
        {"q": "kite"},
        {"q": "woman, no kite"},
        {"q": "kite", "camera": ["dock"]},
        {},
        {"q": "woman, hat, red top, skirt, kite"},
    ],
)
def test_a_shortlist_from_the_bits_finds_what_comparing_every_vector_finds(crowd, monkeypatch, search):
    monkeypatch.setattr(t, "BLOCK", 2048)
    monkeypatch.setattr(shortlist, "SHORTLIST", 150)
    monkeypatch.setattr(shortlist, "SHORTLIST_AFTER_TERMS", 60)
    monkeypatch.setattr(shortlist, "KEPT_BY_TERMS", 300)
    monkeypatch.setattr(alike.Likeness, "shortlist", 250)
    monkeypatch.setattr(alike, "PROMISING", 2)
    monkeypatch.setattr(candidates, "FEWEST_SIFTED", 0)
    search = search or {"like": crowd.ids()[1]}
    quick = crowd.search(limit=10, **search).results
    monkeypatch.setattr(candidates, "MOST_COMPARED", 10**9)
    exact = crowd.search(limit=10, **search).results
    assert len({result.id for result in quick} & {result.id for result in exact}) >= 9
    assert quick[0].matches == exact[0].matches


@pytest.mark.parametrize("words", ["", "hat", "no kite"])
def test_passing_over_those_who_look_different_changes_no_answer(crowd, monkeypatch, words):
    monkeypatch.setattr(t, "BLOCK", 2048)
    monkeypatch.setattr(candidates, "MOST_COMPARED", 10**9)
    example = crowd.ids()[1]
    assert crowd.ids(words, like=example, limit=10) == crowd.ids(words, like=example, limit=1000)[:10]


def test_marks_count_even_for_those_far_from_the_top(crowd, monkeypatch):
    monkeypatch.setattr(t, "BLOCK", 2048)
    monkeypatch.setattr(candidates, "FEWEST_SIFTED", 0)
    words = "hat, woman, handbag, skirt"
    before = crowd.search(words, limit=2000)
    crowd.searcher.mark(Search(q=words), before.results[-1].id, True, OWNER)
    after = crowd.search(words, limit=3)
    assert (after.results[0].id, after.likely) == (before.results[-1].id, before.likely + 1)
    crowd.searcher.mark(Search(q=words), before.results[-1].id, None, OWNER)


def test_a_search_does_not_wait_for_an_attribute_that_another_is_loading(site, monkeypatch):
    def load(self, attribute, *more):
        original(self, attribute, *more)
        if attribute == "mask":
            with ThreadPoolExecutor() as other:
                found.append(other.submit(site.ids, "hat", limit=1).result(10))
            site.store.append([e.Described(sighting=first, plugin="siglip", layout=f"siglip,{HAT},mask=yes", **masked)])
            site.add({"mask=yes": 0.9})

    (first, *_), found, original = [site.add({HAT: 0.9 - n / 20, "mask=yes": 0.01}) for n in range(9)], [], Columns.load
    masked = {"probabilities": pack_probabilities(np.array([0.9, 0.9]))}
    monkeypatch.setattr(Columns, "load", load)
    site.search("mask")
    assert (found, site.search("mask").likely) == ([[first]], 2)


def test_an_attribute_that_is_loaded_after_an_erasure_stays_with_its_sightings(site):
    sightings = [site.add({HAT: 0.99 if number in (2, 7) else 0.01}) for number in range(12)]
    site.search()
    for sighting in (sightings[1], *sightings[3:6]):
        erase(site, sighting)
    assert set(site.ids("hat", limit=2)) == {sightings[2], sightings[7]}
    list(site.searcher.prepare())
    assert (len(site.searcher._index.current()), set(site.ids("hat", limit=2))) == (8, {sightings[2], sightings[7]})


def test_a_new_plugin_leaves_the_other_attributes_in_the_snapshot(tmp_path, monkeypatch):
    class Badges:
        schema = Schema("badges", (Attribute("badge", "torso", (Value("yes", ("badge",)), Value("no"))),))

    site, read, original = Site(tmp_path), [], Columns.spans
    for _ in range(20):
        site.add({HAT: 0.9})
    list(site.searcher.prepare())
    monkeypatch.setattr(Columns, "spans", lambda self, numbers: read.extend(numbers) or original(self, numbers))
    assert Site(tmp_path, site.registry.active_describers | {"badges": Badges()}).search("hat").likely == 20
    assert len(read) <= 3

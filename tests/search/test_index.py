from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from searching import Site, Wordless
from stores import add_feed

from passerby.core.errors import UsageError
from passerby.core.search.paging import best
from passerby.core.store import events, tables
from passerby.core.store.packing import pack_probabilities

HAT = "hat=yes"


def describe(site, sighting, values, plugin="siglip"):
    layout, packed = ",".join([plugin, *values]), pack_probabilities(np.array(list(values.values())))
    site.store.append(
        [
            events.LayoutAdded(layout=layout, plugin=plugin, model="made-up", columns=tuple(values)),
            events.Described(sighting=sighting, plugin=plugin, layout=layout, probabilities=packed),
        ]
    )


def erase(site, sighting):
    site.store.erasure.erase(tables.sightings.c.id == sighting, "asked")


@pytest.mark.usefixtures("database")
def test_search_follows_new_changed_and_erased_sightings(site):
    assert site.ids("hat") == []
    first, second = site.add({HAT: 0.9}), site.add({HAT: 0.6})
    assert site.ids("hat") == [first, second]
    describe(site, first, {"mask=yes": 0.5, HAT: 0.1})
    assert site.ids("hat") == [second, first]
    erase(site, second)
    assert (site.ids("hat"), site.search().total) == ([first], 1)


def test_a_track_is_found_once_it_has_a_view(site):
    feed = add_feed(site.store)
    site.store.append([events.TrackStarted(sighting="early", feed=feed, offset_us=0, size_wh=(640, 480))])
    later = site.add(at_s=9)
    assert site.ids() == [later]
    site.store.append([events.Viewed(sighting="early", offset_us=0, box_xyxy=(1, 1, 9, 9), quality=1, person="key")])
    assert site.ids() == [later, "early"]


@pytest.mark.parametrize("ranker", ["likelihood", "tfidf"])
def test_following_the_log_gives_the_same_answer_as_a_fresh_start(site, ranker):
    random, sightings = np.random.default_rng(0), []
    for step in range(30):
        sightings.append(site.add({HAT: random.random()}, random.choice(["lobby", "dock"]), at_s=step * 9000))
        describe(site, random.choice(sightings), {HAT: random.random()})
        if step % 4 == 3:
            erase(site, sightings.pop(random.integers(len(sightings))))
        followed = site.search("hat", ranker=ranker, limit=50)
    site.store.rebuild()
    site.restart()
    assert site.search("hat", ranker=ranker, limit=50) == followed


@pytest.mark.usefixtures("database")
def test_the_first_plugin_that_knows_counts(tmp_path):
    site = Site(tmp_path, {"first": Wordless(), "second": Wordless()})
    sighting = site.add({HAT: 0.1, "mask=yes": 0.8}, plugin="second")
    describe(site, sighting, {HAT: 0.9, "mask=yes": np.nan}, "first")
    describe(site, sighting, {"backpack=yes": 0.9}, "unused")
    matches = {match.attribute: match.probability for match in site.search("hat, mask, backpack").results[0].matches}
    assert matches == {"hat": pytest.approx(0.9, abs=0.01), "mask": pytest.approx(0.8, abs=0.01), "backpack": None}


@pytest.mark.usefixtures("database")
def test_threads_search_while_sightings_arrive(site):
    def work(_):
        sighting = site.add({HAT: 0.9})
        return sighting in site.ids("hat", limit=100)

    site.add()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(40)))
    assert site.search().total == 41


def test_pages_neither_repeat_nor_skip_while_sightings_arrive_and_change(site):
    random = np.random.default_rng(0)
    sightings = [site.add({HAT: random.choice([0.2, 0.5, 0.9])}) for _ in range(23)]
    seen, cursor = [], None
    for _ in range(5):
        answer = site.search("hat", limit=5, cursor=cursor)
        seen, cursor = seen + [result.id for result in answer.results], answer.next
        site.add({HAT: 0.99})
        describe(site, seen[0], {HAT: 0.01})
        describe(site, random.choice(sightings), {HAT: 0.999})
    assert (sorted(seen), cursor, answer.total) == (sorted(sightings), None, 23)


def test_a_cursor_outlives_a_restart(site):
    for second in range(6):
        site.add(at_s=second // 2)
    everything, cursor = site.ids(), site.search(limit=3).next
    site.add(at_s=99)
    site.restart()
    assert site.ids(cursor=cursor) == everything[3:]


@pytest.mark.parametrize("cursor", ["nonsense", "é", "e30", "A"])
def test_a_damaged_cursor_is_refused(site, cursor):
    with pytest.raises(UsageError, match="cursor"):
        site.search(cursor=cursor)


def test_a_cursor_fits_only_its_own_search(site):
    site.add(), site.add()
    with pytest.raises(UsageError, match="another search"):
        site.search("mask", cursor=site.search("hat", limit=1).next)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 3000), st.integers(1, 40), st.integers(1, 50), st.integers(1, 50))
def test_the_top_is_that_of_a_full_sort(size, count, distinct_scores, distinct_times):
    random = np.random.default_rng(size)
    scores, starts = random.integers(distinct_scores, size=size) / 50, random.integers(distinct_times, size=size)
    expected = sorted(range(size), key=lambda place: (scores[place], starts[place], place), reverse=True)
    assert best(scores, count, starts.take).tolist() == expected[:count]

import time
from datetime import UTC, datetime

import pytest
from living import coverage
from serving import running
from sqlalchemy import func, select
from stores import add_feed, kept_clip
from traces import add_person, collect, days_ago, files_holding, rebuilds_alike, samples, stored_ids, until

from passerby import UsageError
from passerby.core.store import events as e
from passerby.core.store import tables as t

DAY_S = 86_400


def live(store, days, camera="lobby"):
    return add_feed(store, camera, days_ago(days), round(days * DAY_S), "live")


@pytest.mark.usefixtures("database")
def test_by_default_live_sightings_last_30_days_and_clips_7_but_imports_and_cases_stay(site):
    store = site.store
    imported, feed = add_person(store, add_feed(store, start=days_ago(400))), live(store, 40)
    held, old, middling, young = (add_person(store, feed, day * DAY_S) for day in (0, 9, 11, 34))
    collect(store, held)
    needles = samples(store, f"{old}/torso", f"{old}/clip", f"{middling}/clip")
    with running(site):
        until(lambda: old not in stored_ids(store))
    assert stored_ids(store) == {imported, held, middling, young}
    assert [bool(kept_clip(store, each)) for each in (held, middling, young)] == [True, False, True]
    assert coverage(site, "lobby").searched_s == pytest.approx(30 * DAY_S + 3600, abs=60)
    assert rebuilds_alike(store)
    site.close()
    assert files_holding(store.folder, needles) == []


def test_a_camera_may_have_its_own_term_or_none(make_site):
    site = make_site(
        "[retention]\ndays = 10\n[retention.cameras.Vault]\ndays = inf\n[retention.cameras.door]\ndays = 1"
    )
    people = {name: add_person(site.store, live(site.store, age, name)) for name, age in (("vault", 999), ("door", 2))}
    people |= {name: add_person(site.store, live(site.store, age, name)) for name, age in (("yard", 11), ("hall", 9))}
    assert site.expire().sightings == 2
    assert stored_ids(site.store) == {people["vault"], people["hall"]}


@pytest.mark.parametrize(("setting", "kept"), [("camera_gb", [2, 3, 4, 5]), ("total_gb", [4, 5])])
@pytest.mark.usefixtures("database")
def test_over_a_budget_the_oldest_go_first(make_site, setting, kept):
    site = make_site(f"[retention]\n{setting} = 0.00025")
    feeds = [live(site.store, 1, camera) for camera in ("a", "b")]
    people = [add_person(site.store, feeds[n % 2], n * 60, clip_bytes=100_000) for n in range(6)]
    site.expire()
    assert stored_ids(site.store) == {people[n] for n in kept}


@pytest.mark.parametrize("setting", ["days = 0", "days = -1", "days = nan", "total_gb = 0", "dais = 3"])
def test_terms_that_make_no_sense_are_refused(make_site, setting):
    with pytest.raises(UsageError, match="retention"):
        make_site(f"[retention]\n{setting}")


def test_a_clock_that_leaps_ahead_erases_nothing_until_it_is_trusted(site, monkeypatch):
    add_person(site.store, live(site.store, 1))
    site.expire()
    later_ns = time.time_ns() + 3650 * DAY_S * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later_ns)
    assert [site.expire().sightings for _ in range(3)] == [0, 0, 0]
    assert site.expire(trust_clock=True).sightings == 1


def test_what_was_seen_while_the_clock_said_1970_is_not_old(site):
    add_person(site.store, live(site.store, 1))
    add_person(site.store, add_feed(site.store, start=datetime(1970, 1, 2, tzinfo=UTC), kind="live"))
    assert site.expire().sightings == 0


@pytest.mark.usefixtures("database")
def test_events_about_coverage_do_not_pile_up(site):
    store = site.store
    past, running_ = add_feed(store, start=days_ago(50), kind="live"), add_feed(store, start=days_ago(40), kind="live")
    add_person(store, past)
    store.append([e.FeedFinished(feed=past)])
    store.append(e.Covered(feed=running_, since_offset_us=0, until_offset_us=n * DAY_S * 10**5) for n in range(401))
    for number in range(401, 405):
        store.append([e.Covered(feed=running_, since_offset_us=0, until_offset_us=number * DAY_S * 10**5)])
        site.expire()
    with store.read() as connection:
        counts = dict(connection.execute(select(t.events.c.type, func.count()).group_by("type")).all())
    assert [counts[f"feed.{kind}"] for kind in ("started", "covered", "blanked")] == [1, 1, 1]
    assert rebuilds_alike(store)

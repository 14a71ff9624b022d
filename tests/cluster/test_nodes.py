"""Several nodes on one PostgreSQL."""

import asyncio
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st
from living import mqtt_settings, serve
from servers import Listener, until
from sqlalchemy import select
from viewers import OWNER

from passerby.core.alerts.models import Watch
from passerby.core.cameras.assignment import assign
from passerby.core.service import Service
from passerby.core.store import tables as t
from passerby.core.store.events import FeedFinished
from passerby.core.store.postgres import locks


def rows(site, table, **which):
    with site.store.read() as connection:
        return connection.execute(select(table).filter_by(**which)).all()


async def test_a_killed_nodes_camera_moves_and_the_survivors_own_track_stays_open(url, open_site, broker, tmp_path):
    (cue := tmp_path / "cue").write_text("stay")
    more = mqtt_settings(broker) + "".join(f'[cameras.{name}]\nurl = "act://{cue}"\n' for name in ("door", "gate"))
    doomed, site = (open_site(name, more, database=url) for name in "ab")
    site.watches.save(Watch(name="anyone", query="anyone", visit_s=0))

    def in_view():
        return {row.camera: row.id for row in rows(site, t.sightings, ended=False) if row.thumbnail}

    with Listener(broker) as listener, serve(doomed.store.folder) as process:
        await until(lambda: len(listener.alerts()) == 2)
        first = in_view()
        async with Service(site) as service:
            shared = await until(lambda: len((now := in_view()).items() - first.items()) == 1 and len(now) == 2 and now)
            await until(lambda: [camera.state for camera in service.health(OWNER).cameras] == ["live", "live"])
            process.kill()
            moved = await until(lambda: len(now := in_view()) == 2 and not now.items() & first.items() and now)
            assert len(moved.items() & shared.items()) == 1
            await until(lambda: len(rows(site, t.feeds, finished=False)) == 2 and listener.status() == "online")
            await until(lambda: len({alert["id"] for alert in listener.alerts()}) == 4)
    assert (
        len(rows(site, t.alerts)) == len(rows(site, t.sightings)) == len(rows(site, t.events, type="track.ended")) == 4
    )
    assert not rows(site, t.feeds, finished=False)


async def test_cameras_stay_where_they_are_when_the_database_restarts(postgres, url, open_site, tmp_path):
    (cue := tmp_path / "cue").write_text("stay")
    site = open_site("a", f'[cameras.door]\nurl = "act://{cue}"', database=url)
    async with Service(site):
        (before,) = await until(lambda: rows(site, t.sightings))
        await asyncio.to_thread(postgres.stop)
        await asyncio.sleep(1.5)
        await asyncio.to_thread(postgres.start)
        await until(lambda: rows(site, t.sightings)[0].end_us > before.end_us + 4e6)
        assert [row.ended for row in rows(site, t.sightings)] == [False]
        assert not open_site("b", database=url).store.database.lock("camera", "door").try_take()


async def test_a_node_that_was_taken_for_dead_leaves_no_track_open_in_a_finished_feed(url, open_site, tmp_path):
    site = open_site("a", f'[cameras.door]\nurl = "act://{tmp_path}/cue"', database=url)
    async with Service(site):
        (feed,) = await until(lambda: rows(site, t.feeds))
        site.store.append([FeedFinished(feed=feed.id)])
        before = len(rows(site, t.sightings))
        later = await until(lambda: len(now := rows(site, t.sightings)) > before and now)
        assert all(row.ended for row in later)


async def test_the_locks_of_a_node_that_falls_silent_come_free_and_it_learns_so(url, open_site, monkeypatch):
    frozen, other = (open_site(name, database=url).store.database.lock("camera", "door") for name in "ab")
    with monkeypatch.context() as patch:
        patch.setattr(locks, "SILENCE_S", 1)
        patch.setattr(locks.Locks, "_pulse", lambda *_: None)
        assert frozen.try_take()
    await until(other.try_take)
    assert not frozen.is_held()
    assert not frozen.try_take()


async def test_two_nodes_given_the_same_files_index_each_once(url, open_site, archive):
    sites = [open_site(name, database=url) for name in "ab"]
    summaries = await asyncio.gather(*(site.index_async(next(archive.glob("yard*"))) for site in sites))
    assert sorted((summary.indexed, summary.skipped) for summary in summaries) == [(0, 1), (1, 0)]
    assert len(rows(sites[0], t.sightings)) == sum(summary.sightings for summary in summaries) > 0


@settings(derandomize=True)
@given(st.integers(1, 6), st.integers(0, 60))
def test_cameras_are_spread_and_each_goes_to_a_node_that_knows_its_url(nodes, count):
    cameras = [f"camera {number}" for number in range(count)]
    offers = {f"node {number}": cameras for number in range(nodes)} | {"node 0": [*cameras, "own"]}
    owners = assign(offers)
    assert (set(owners), owners["own"]) == ({*cameras, "own"}, "node 0")
    assert max(Counter(owners.values()).values()) < (count + 1) / nodes + 1
    assert assign(dict(reversed(offers.items()))) == owners

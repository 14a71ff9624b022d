"""Plugins that raise, hang, crash or fall behind."""

import pytest
from living import coverage, state
from servers import until

from passerby import PasserbyError
from passerby.core.alerts.models import Watch
from passerby.core.analysis.steps import Analysed
from passerby.core.cameras import connection as camera
from passerby.core.cameras import recording
from passerby.core.errors import StoreError
from passerby.core.ingest import live_describe as describers
from passerby.core.ingest.coverage import LiveCoverage
from passerby.core.service import Service
from passerby.core.store import tables as t


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(camera, "STALL_S", 3)
    monkeypatch.setattr(describers, "OVERDUE_S", 4)
    monkeypatch.setattr(describers, "PATIENCE_S", 1)
    monkeypatch.setattr(recording, "COVERAGE_EVERY_S", 0.5)


async def more(count, by=1):
    wanted = count() + by
    await until(lambda: count() >= wanted)


@pytest.mark.parametrize("fault", ["raise", "hang", "crash"])
async def test_a_failing_source_leaves_a_gap_and_the_other_camera_goes_on(make_site, tmp_path, fault):
    cue = tmp_path / "cue"
    site = make_site(bad=f"act://{cue}", good=f"act://{tmp_path}/none")
    async with Service(site) as service:
        await until(lambda: coverage(site, "bad").searched_s and coverage(site, "good").searched_s)
        cue.write_text(fault)
        await until(lambda: state(service, "bad").reconnects >= (1 if fault == "hang" else 2))
        await more(lambda: site.search(camera="good").total)
        # A crash takes their shared process down, but only once.
        assert state(service, "good").reconnects == (fault == "crash")
        cue.unlink()
        await more(lambda: site.search(camera="bad").total, by=2)
    bad = coverage(site, "bad")
    assert any(bad.since < gap.since < gap.until < bad.until for gap in bad.gaps)


async def test_a_detector_that_hangs_costs_only_its_camera(make_site, tmp_path, monkeypatch):
    cue = tmp_path / "cue"
    site = make_site(f'[plugins.blind]\ncue = "{cue}"', bad="film://", good=f"act://{tmp_path}/none")
    monkeypatch.setattr(camera, "DEADLINE_S", 7)
    async with Service(site) as service:
        await until(lambda: state(service, "bad").frames and state(service, "good").state == "live")
        cue.write_text("hang")
        assert "no answer" in await until(lambda: state(service, "bad").problem)
        cue.unlink()
        await until(lambda: state(service, "bad").state == "live")
        assert (state(service, "good").state, state(service, "good").reconnects) == ("live", 0)


@pytest.mark.parametrize("fault", ["raise", "hang", "crash"])
async def test_a_failing_attribute_plugin_leaves_a_gap_and_the_other_goes_on_alerting(make_site, tmp_path, fault):
    cue = tmp_path / "cue"
    site = make_site(f'[plugins.moody]\ncue = "{cue}"', ["moody", "paint"], door=f"act://{tmp_path}/none")
    for name, query in (("red", "red jacket"), ("cape", "cape")):
        site.watches.save(Watch(name=name, query=query, visit_s=0))
    async with Service(site) as service:
        await until(lambda: len(site.watches.alerts(watch="cape")) >= 3)
        cue.write_text(fault)
        await until(lambda: state(service, "door").state == "impaired")
        assert "moody" in state(service, "door").problem
        await more(lambda: len(site.watches.alerts(watch="red")), by=2)
        missed = [alert.sighting for alert in site.watches.alerts(watch="red")[:3]]
        if fault != "hang":  # A hung worker is replaced only after a minute.
            cue.unlink()
            await more(lambda: len(site.watches.alerts(watch="cape")))
        assert state(service, "door").reconnects == 0
    gaps = coverage(site, "door").gaps
    assert any(gap.since <= each.start and each.end <= gap.until for gap in gaps for each in missed)


async def test_frames_are_dropped_and_counted_when_the_analysis_falls_behind(make_site, tmp_path):
    (cue := tmp_path / "cue").write_text("crawl")
    site = make_site(f'[plugins.blind]\ncue = "{cue}"', slow="film://")
    async with Service(site) as service:
        await until(lambda: state(service, "slow").dropped_frames)
        await more(lambda: state(service, "slow").frames, by=15)
        health = state(service, "slow")
    assert health.dropped_frames < health.frames
    seen = coverage(site, "slow")
    assert any(gap.until < seen.until for gap in seen.gaps)


async def test_a_store_that_cannot_be_written_for_a_while_loses_no_one(make_site, tmp_path, monkeypatch):
    site = make_site(door=f"act://{tmp_path}/none")
    async with Service(site) as service:
        await until(lambda: site.search().total)
        with monkeypatch.context() as patch:
            patch.setattr(site.store, "write", lambda: (_ for _ in ()).throw(StoreError("the disk is full")))
            await until(lambda: state(service, "door").problem == "the disk is full")
        await more(lambda: site.search().total, by=3)
    starts = sorted(result.start.timestamp() for result in site.search().results)
    assert max(later - earlier for earlier, later in zip(starts, starts[1:], strict=False)) < 1.9  # noqa: RUF007


async def test_someone_erased_while_in_view_stays_erased_and_the_camera_goes_on(make_site, tmp_path):
    (cue := tmp_path / "cue").write_text("stay")
    site = make_site(door=f"act://{cue}")
    async with Service(site) as service:
        (erased,) = await until(lambda: site.search().results)
        site.store.erasure.erase(t.sightings.c.id == erased.id, "asked")
        cue.unlink()
        await until(lambda: site.search().total)
        assert state(service, "door").reconnects == 0
    assert erased.id not in [result.id for result in site.search().results]


async def test_a_second_service_on_one_store_is_refused(make_site):
    site = make_site()
    async with Service(site):
        with pytest.raises(PasserbyError, match="serving this store already"):
            await Service(site).__aenter__()


def test_coverage_stays_exact_over_hours_of_late_losses():
    ledger, written, second = LiveCoverage("feed"), {}, 10**6
    for now in range(10, 7210, 10):
        ledger.add(Analysed(0, now * second))
        if now % 100 == 0:
            ledger.lose((now - 35) * second, (now - 30) * second)
        written |= {event.since_offset_us: event.until_offset_us for event in ledger.news()}
    assert sum(until - since for since, until in written.items()) == (7200 - 72 * 5) * second

"""What is no person is not stored, whether a file or a camera shows it."""

import asyncio
from types import SimpleNamespace

import numpy as np
import pytest
from servers import until
from stores import JPEG, add_feed

from passerby.core.analysis.steps import Analysed, TrackStep
from passerby.core.cameras import recording
from passerby.core.cameras.clip_buffer import LiveClip
from passerby.core.cameras.worker import StatusReport
from passerby.core.errors import PluginError
from passerby.core.geometry import Look
from passerby.core.ingest import live_describe
from passerby.core.ingest.draft import described_batches
from passerby.core.sdk import Readings, View
from passerby.core.store import tables as t
from passerby.core.supervisor import Lane

S = 10**6


@pytest.fixture
def plugin(site, monkeypatch):
    """The colours plugin, which here takes a view's brightness for the probability that it shows a person."""
    (workers,) = site.writer.describers.plugins
    cue = SimpleNamespace(says=True, fails=False, go=asyncio.Event())
    cue.go.set()

    async def read(views):
        await cue.go.wait()
        if cue.fails:
            raise PluginError("on cue")
        person = np.array([view.person.mean() / 100 for view in views]) if cue.says else None
        return Readings(np.full((len(views), len(workers.kept)), 0.5), person=person)

    monkeypatch.setattr(workers, "read", read)
    monkeypatch.setattr(recording, "COVERAGE_EVERY_S", 0)
    return cue


def step(at_s, *readings, track=0, x=None, ended=False, **more):
    """Each reading is a percentage, or that and the view's quality. Without `x`, it walks."""
    left = 50 * at_s if x is None else x
    box, pairs = (left, 0, left + 40, 100), (each if isinstance(each, tuple) else (each, 1) for each in readings)
    views = tuple(View(at_s * S, box, np.full((20, 8, 3), level, np.uint8), quality=q) for level, q in pairs)
    return TrackStep(track, (640, 480), (Look(at_s * S, at_s, box),), views, ended, **more)


def status(until_s, lost=(), since_s=0, **more):
    return StatusReport(Analysed(since_s * S, until_s * S, **more), lost, 0, 0, None, 0, None, None)


async def as_a_file(site, steps):
    async def given():
        for each in steps:
            yield each

    feed = add_feed(site.store)
    async for batch in described_batches(given(), feed, site.writer.describers, vetoes=True):
        site.writer.write(feed, batch)


def recorder(site):
    describers = live_describe.LiveDescribers(site.writer.describers, site.registry)
    shared = recording.Recording(site.writer, describers, Lane(1, "test"), lambda: None)
    return recording.LiveRecorder(shared, add_feed(site.store, kind="live", seconds=0))


async def as_a_camera(site, steps):
    camera = recorder(site)
    for each in steps:
        await camera.take(each)
        await asyncio.sleep(0.01)
    await camera.close()


def outcome(site):
    answer = site.search()
    return answer.total, answer.coverage[0].unexplained


@pytest.mark.parametrize("source", [as_a_file, as_a_camera])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([step(0), step(4, 80, ended=True)], (1, 0)),
        ([step(0), step(4, 20, ended=True)], (0, 1)),
        ([step(0, x=9), step(4, 20, x=20, ended=True)], (0, 0)),
        ([step(0), step(4, (90, 0.2), (30, 1), ended=True)], (0, 1)),
        ([step(0, 30), step(2, 90), step(4, 0, ended=True)], (1, 0)),
        ([step(0, 20, track=-1), step(4, track=-1, ended=True)], (1, 0)),
        ([step(0, 90, ended=True, is_doubtful=True, scene=JPEG)], (1, 0)),
        ([step(0, 70, ended=True, is_doubtful=True, scene=JPEG)], (0, 1)),
    ],
    ids=["person", "fox", "balloon", "a poor view", "a later view", "Frigate's", "motion of a person", "other motion"],
)
async def test_only_what_reads_as_a_person_is_a_sighting(site, plugin, source, steps, expected):
    await source(site, steps)
    assert outcome(site) == expected
    with site.store.read() as connection:
        owners = {row.sighting for row in connection.execute(t.blobs.select())}
    assert len(owners) == sum(expected)
    assert all(row.ended for row in site.store.sightings.find())


@pytest.mark.parametrize("source", [as_a_file, as_a_camera])
async def test_without_a_reading_the_detector_is_believed_and_mere_motion_is_not(site, plugin, source):
    plugin.says = False
    await source(site, [step(0, 0, ended=True, turn=90), step(1, 99, ended=True, is_doubtful=True, scene=JPEG)])
    assert outcome(site) == (1, 1)
    assert site.store.sightings.get().turn == 90
    assert site.unexplained_picture(site.unexplained().unexplained[0].id) == JPEG


async def test_a_live_sighting_is_stored_with_its_first_reading_and_keeps_its_start_and_clip(site, plugin):
    camera = recorder(site)
    plugin.go.clear()
    for report in (step(2), step(3, 80), LiveClip(0, 0, b"clip"), status(5)):
        await camera.take(report)
    assert (site.store.sightings.get(), site.search().coverage[0].searched_s) == (None, 2)
    plugin.go.set()
    row = await until(site.store.sightings.get)
    assert (row.end_us - row.start_us, bool(site.store.clips.get(sighting=row.number))) == (S, True)
    await camera.take(status(6))
    assert site.search().coverage[0].searched_s == 6
    await camera.close()


@pytest.mark.parametrize("fault", ["fails", "is late"])
async def test_a_plugin_that_gives_no_answer_vetoes_nobody(site, plugin, monkeypatch, fault):
    monkeypatch.setattr(live_describe, "PATIENCE_S", 0.05)
    plugin.fails = fault == "fails"
    if fault == "is late":
        plugin.go.clear()
    await (camera := recorder(site)).take(step(0, 0))
    await until(site.store.sightings.get, 5)
    plugin.go.set()
    await camera.close()
    assert site.store.sightings.get().ended


async def test_what_is_doubted_and_stays_is_reported_meanwhile(site, plugin):
    await (camera := recorder(site)).take(step(0, 10))
    await asyncio.sleep(0.05)
    for report in (*(step(at_s, x=min(50 * at_s, 300)) for at_s in range(1, 200)), status(200)):
        await camera.take(report)
    assert (outcome(site), site.search().coverage[0].searched_s) == ((0, 1), 200)
    await camera.close()
    assert outcome(site) == (0, 1)


async def test_the_ends_of_groups_of_pictures_that_overload_drops_are_gaps(site, plugin):
    await (camera := recorder(site)).take(status(10, [(at * S + 1_200_000, (at + 2) * S) for at in (0, 2, 4)]))
    await camera.close()
    assert site.search().coverage[0].gap_count == 3

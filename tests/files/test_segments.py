from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
from recordings import write_recording
from stores import NOON, add_feed, add_sighting, projections

from passerby.cli import main
from passerby.core.store import events as e
from passerby.core.store import tables as t

START = datetime(2026, 12, 26, 13, tzinfo=UTC)


@pytest.fixture(scope="module")
def segments(walkers, tmp_path_factory):
    """Three files of two seconds each."""
    folder = tmp_path_factory.mktemp("segments")
    return [
        write_recording(folder / f"yard_20261226_14000{2 * n}.mp4", walkers[10 * n : 10 * n + 10]) for n in range(3)
    ]


def spans_s(site, since=START):
    found = site.search(limit=100).results
    return sorted(((one.start - since).total_seconds(), (one.end - since).total_seconds()) for one in found)


def through_all(site, since=START):
    return sum(start < 1 and end > 4.5 for start, end in spans_s(site, since))


def assert_rebuilds_the_same(site):
    before = projections(site.store)
    site.rebuild()
    assert projections(site.store) == before


def test_people_who_walk_through_three_files_are_one_sighting_each(site, segments):
    summary = site.index([segments[2], segments[0], segments[1]])
    assert (summary.cameras, summary.sightings) == ({"yard"}, site.search().total)
    assert through_all(site) >= 2
    joined = spans_s(site)

    site.index(segments[1], again=True)
    assert spans_s(site) == joined
    assert_rebuilds_the_same(site)

    site.index(segments[1], camera="other", again=True)
    assert not [span for span in spans_s(site) if span[1] - span[0] > 2]
    assert {int(row.split(",")[0]) for row in site.export_mot("other")} <= set(range(1, 11))
    assert_rebuilds_the_same(site)


def test_times_can_be_corrected_without_the_video(open_site, walkers, tmp_path, capsys):
    first = write_recording(tmp_path / "yard/yard_20261226_140000.mp4", walkers[:15])
    second = write_recording(tmp_path / "yard/hiv00007.mp4", walkers[15:])
    site = open_site("[cameras.yard]\nclock_offset_s = -60")
    assert site.index(tmp_path / "yard").guessed_times == 1
    assert (spans_s(site)[0][0], through_all(site)) == (pytest.approx(-60, abs=0.5), 0)
    second.unlink()

    assert main(["--data", str(tmp_path / "data"), "retime", str(second), "--start", "2026-12-26 14:00:03"]) == 0
    assert open_site().correct_clock("yard") == 1
    answer = site.search(since="2026-12-26 14:00", until="2026-12-26 14:00:06")
    assert through_all(site) >= 2
    assert not any(result.start_is_guess for result in answer.results)
    assert answer.coverage[0].searched_s == pytest.approx(6, abs=0.5)
    assert_rebuilds_the_same(site)

    site.set_start(first, "2026-12-26 15:00")
    site.index(first, again=True)
    assert (spans_s(site)[-1][0], through_all(site)) == (pytest.approx(3600, abs=3), 0)
    assert main(["--data", str(tmp_path / "data"), "retime", "never.mp4", "--start", "2026-12-26 14:00"]) == 2
    assert "is not indexed" in capsys.readouterr().err


def finish(site, at_s, *boxes, camera="lobby"):
    """Ten seconds in which someone stands in each box."""
    feed = add_feed(site.store, camera, NOON + timedelta(seconds=at_s), seconds=10)
    sightings = [add_sighting(site.store, feed, {}, seconds=10, box=box) for box in boxes]
    with site.store.write():
        site.store.append([e.FeedFinished(feed=feed)])
        site.store.joins.join(feed)
    return sightings


HERE, BESIDE, THERE = (100, 100, 140, 200), (102, 100, 142, 200), (400, 100, 440, 200)


@pytest.mark.parametrize("order", list(permutations([0, 10, 20])))
def test_order_of_indexing_does_not_matter(site, order):
    for at_s in order:
        finish(site, at_s, HERE)
        site.search()
    assert spans_s(site, NOON) == [(0, 30)]
    assert site.search(since=NOON + timedelta(seconds=25)).total == 1


@pytest.mark.parametrize(
    ("at_s", "boxes", "camera"),
    [(10, [THERE], "lobby"), (15, [HERE], "lobby"), (10, [HERE], "gate"), (10, [HERE, BESIDE], "lobby")],
    ids=["elsewhere", "after a gap", "another camera", "either of two"],
)
def test_someone_who_may_be_another_person_is_not_joined(site, at_s, boxes, camera):
    finish(site, 0, HERE)
    finish(site, at_s, *boxes, camera=camera)
    assert site.search().total == 1 + len(boxes)


def test_erasing_a_joined_sighting_erases_it_in_every_file(site):
    finish(site, 0, HERE, THERE)
    finish(site, 10, HERE, THERE)
    shown = site.search().results[0]
    site.store.erasure.erase(t.sightings.c.id == shown.id, "asked")
    assert (site.search().total, len(projections(site.store)["sightings"])) == (1, 2)
    assert_rebuilds_the_same(site)

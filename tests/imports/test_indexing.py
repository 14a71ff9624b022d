import asyncio
import os
import shutil
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from servers import until
from stores import projections

from passerby import UsageError
from passerby.core.imports.queue import ImportQueue
from passerby.core.supervisor import Supervisor


def results(site):
    return site.search(limit=100).results


def test_the_same_file_under_another_name_adds_nothing(site, clip, tmp_path):
    copies = tmp_path / "copies"
    copies.mkdir()
    for name in ("a.mp4", "b.MP4"):
        shutil.copy(clip, copies / name)
    first = site.index(copies)
    assert (first.indexed, first.skipped, first.sightings) == (1, 1, 3)
    before = results(site)
    again = site.index(clip, camera="elsewhere")
    assert (again.indexed, again.skipped) == (0, 1)
    assert results(site) == before


def test_of_two_copies_the_one_whose_name_tells_the_time_counts(site, clip, tmp_path):
    for name in ("a/copy of it.mp4", "street/VID_20261226_141500.mp4"):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        shutil.copy(clip, tmp_path / "in" / name)
    summary = site.index(tmp_path / "in")
    assert (summary.indexed, summary.skipped, summary.guessed_times, summary.cameras) == (1, 1, 0, {"street"})


def test_a_copy_that_comes_later_and_tells_the_time_replaces_a_guess(site, clip, tmp_path):
    site.index(clip)
    assert site.index(shutil.copy(clip, tmp_path / "VID_20261226_141500.mp4")).retimed == 1
    assert {(result.start.hour, result.start.minute, result.start_is_guess) for result in results(site)} == {
        (13, 15, False)
    }


def test_again_replaces_the_sightings_and_keeps_what_was_not_corrected(site, clip):
    site.index(clip, camera="wrong", start="2026-12-26 14:00")
    old = {result.id for result in results(site)}
    site.index(clip, camera="right", again=True)
    answer = site.search()
    assert answer.total == len(old) == 3
    assert old.isdisjoint(result.id for result in answer.results)
    assert {result.camera for result in answer.results} == {camera.camera for camera in answer.coverage} == {"right"}
    start = datetime(2026, 12, 26, 13, tzinfo=UTC)
    assert all(start <= result.start < start + timedelta(seconds=3) for result in answer.results)
    live = projections(site.store)
    site.rebuild()
    assert projections(site.store) == live


def test_a_moved_file_is_found_at_its_new_place(site, clip, tmp_path):
    first = tmp_path / "first.mp4"
    shutil.copy(clip, first)
    site.index(first)
    site.index(moved := first.rename(tmp_path / "moved.mp4"))
    assert {result.source for result in results(site)} == {str(moved)}


def test_broken_files_are_named_and_the_rest_are_done(site, clip, tmp_path):
    (empty := tmp_path / "empty.mp4").touch()
    (text := tmp_path / "text.mp4").write_text("not a video\n" * 50)
    summary = site.index([empty, text, tmp_path / "absent.mp4", clip])
    assert (summary.indexed, summary.sightings) == (1, 3)
    causes = {failure.location.rpartition("/")[2]: failure.cause for failure in summary.failures}
    assert causes.keys() == {"empty.mp4", "text.mp4", "absent.mp4"}
    assert "empty" in causes["empty.mp4"].replace("empty.mp4", "")
    assert "no such file" in causes["absent.mp4"]


def test_a_file_whose_name_is_not_utf8_is_indexed(site, clip, tmp_path):
    shutil.copy(clip, path := tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    assert site.index(path).failures == []
    assert len(results(site)) == 3


def test_an_interrupted_run_resumes_and_finds_what_an_undisturbed_one_does(site, long_clip):
    def stop_after_the_checkpoint(summary):
        if summary.footage_s >= 60:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        site.index(long_clip, progress=stop_after_the_checkpoint)
    early = {result.id for result in results(site) if result.offset < 60}
    assert len(early) == 3

    assert site.index(long_clip).footage_s < 25
    assert early < {result.id for result in results(site)}
    resumed = list(site.export_mot("long")), site.search().coverage
    site.index(long_clip, again=True)
    assert (list(site.export_mot("long")), site.search().coverage) == resumed


async def test_two_runs_at_once_index_a_file_once(site, clip):
    summaries = await asyncio.gather(site.index_async(clip), site.index_async(clip))
    assert sorted(summary.indexed for summary in summaries) == [0, 1]
    assert len(results(site)) == 3


@pytest.mark.parametrize("options", [{"detector": "nonesuch"}, {"camera": " "}, {"start": "soon"}])
def test_wrong_options_are_refused_before_anything_is_stored(site, clip, options):
    with pytest.raises(UsageError):
        site.index(clip, **options)
    assert site.store.position() == 0


def test_an_upload_is_not_named_after_its_random_folder(site, clip):
    (upload := site.store.folder / "uploads/3f9c2a7d/VID_20261226_140410.mp4").parent.mkdir(parents=True)
    assert site.index(shutil.copy(clip, upload)).cameras == {"uploads"}


def test_a_copy_indexed_again_leaves_the_sightings_with_the_first_file(site, clip, tmp_path):
    site.index(clip)
    site.index(shutil.copy(clip, tmp_path / "copy.mp4"), again=True)
    assert {result.source for result in results(site)} == {str(clip)}


async def test_an_upload_that_was_waiting_at_a_stop_is_indexed_at_the_next_start(site, clip):
    first = ImportQueue(site.importer, Supervisor(site.store.folder))
    with site.store.uploads.receiving() as folder:
        first.add(first.keep_upload(Path(shutil.copy(clip, folder)), site.viewer, "a.mp4", {"camera": "gate"}))
    await first.aclose()
    assert results(site) == []

    async with aclosing(ImportQueue(site.importer, Supervisor(site.store.folder))) as second:
        second.resume_uploads({})
        (job,) = second.jobs.values()
        await until(lambda: job.state == "done", 120)
    assert {result.camera for result in results(site)} == {"gate"}
    assert [path.name for path in folder.with_suffix("").iterdir()] == [clip.name]

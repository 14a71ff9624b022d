"""A recording that is indexed while it is still being written."""

import asyncio
from contextlib import aclosing
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from recordings import write_recording
from stores import projections

from passerby.core.imports.reader import LocalReader
from passerby.core.media.library import Library
from passerby.core.sdk import fingerprint_of, stamp_of
from passerby.core.store.events import CaseSaved, Collected

START = "2026-12-26 14:00"


@pytest.fixture(scope="module")
def parts(walkers, tmp_path_factory):
    """Three people pass twice. The first part ends in between, and the second is the whole file."""
    pictures = [*walkers, *[np.full_like(walkers[0], 90)] * 5 * 70, *walkers]
    path = write_recording(tmp_path_factory.mktemp("clips") / "whole.ts", pictures)
    with av.open(str(path)) as container:
        cut_bytes = list(container.demux(video=0))[30].pos
    return path.read_bytes()[:cut_bytes], path.read_bytes()


def found(site):
    return {result.id: result for result in site.search().results}


def frame(site, sighting):
    async def cut():
        async with aclosing(Library(site.store, site.config)) as library:
            return await library.frame(library.footage(sighting, site.viewer), 64)

    return asyncio.run(cut())


def test_it_stays_one_file_whose_erasures_cases_and_time_hold(site, parts, tmp_path):
    # Its name is in Latin-1, as on a disk from an old recorder.
    (path := tmp_path / "h\udcf6f.ts").write_bytes(parts[0])
    site.index(path, camera="yard", start=START)
    erased, held, _ = found(site).values()
    site.erase(sighting=erased.id)
    case = CaseSaved(case="c", name="c", note="", author="a", areas=None, opened_us=0)
    site.store.append([case, Collected(case="c", sighting=held.id, note="", author="a", finding="{}")])
    shown = frame(site, held.id)

    path.write_bytes(parts[1])
    assert frame(site, held.id) == shown
    assert site.index(path).failures == []

    now = found(site)
    assert (len(now), now[held.id]) == (5, held)
    assert (erased.offset, erased.box) not in [(result.offset, result.box) for result in now.values()]
    assert len({row.split(",")[1] for row in site.export_mot("yard")}) == 5
    assert site.index(path).skipped == 1
    tables = projections(site.store)
    site.rebuild()
    assert projections(site.store) == tables


def test_one_that_is_overwritten_keeps_its_earlier_sightings(site, parts, tmp_path):
    (path := tmp_path / "yard.ts").write_bytes(parts[0])
    site.index(path)
    first = found(site).keys()
    path.write_bytes(parts[1].replace(b"x264", b"x265"))
    site.index(path)
    assert (len(found(site)), first < found(site).keys()) == (9, True)


def test_what_is_written_while_its_fingerprint_is_taken_does_not_count(tmp_path):
    (path := tmp_path / "yard.ts").write_bytes(b"first")
    stamp = stamp_of(path)
    fingerprint = fingerprint_of(path, stamp)
    path.write_bytes(b"first and second")
    assert fingerprint_of(path, stamp) == fingerprint != fingerprint_of(path, stamp_of(path))


def test_an_untouched_file_is_not_read_again(site, clip, monkeypatch):
    site.index(clip)
    monkeypatch.delattr(LocalReader, "open")
    assert site.index(clip).skipped == 1


def test_no_photo_of_an_untouched_folder_is_read_again_until_a_copy_loses_its_original(site, walkers, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name, picture in {"a.jpg": walkers[0], "b.jpg": walkers[1], "copy of b.jpg": walkers[1]}.items():
        cv2.imwrite(str(folder / name), picture[:96, :48])
    assert site.index(folder, detector="whole-person").indexed == 2
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(LocalReader, "open")
        assert site.index(folder).skipped == 3
    (original,) = site.recordings.all(name="b.jpg")
    Path(original.source).unlink()
    assert (site.index(folder).skipped, site.recordings.get(original.id).file_is_gone) == (2, False)

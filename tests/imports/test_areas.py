"""What an upload may change."""

import os
import shutil
from contextlib import aclosing

from viewers import seeing

from passerby.core.media.library import Library


async def test_a_copy_of_another_areas_file_neither_moves_it_nor_tells_of_it(site, clip, tmp_path):
    await site.index_async(clip, camera="vault")
    before = site.search(camera="vault")
    copy = shutil.copy(clip, tmp_path / f"lobby_20260101_120000{clip.suffix}")
    first, second = [await site.importer.run(seeing(["lobby"]), copy, camera="lobby") for _ in range(2)]
    assert (first.indexed, first.skipped, first.retimed, second.skipped) == (1, 0, 0, 1)
    assert site.search(camera="vault") == before
    own = site.search(camera="lobby")
    assert own.total == before.total > 0
    os.utime(copy)
    async with aclosing(Library(site.store, site.config)) as library:
        assert await library.frame(library.footage(own.results[0].id, seeing(["lobby"])), 64)


async def test_an_operators_upload_does_not_change_a_time_that_is_known(site, clip, tmp_path):
    await site.index_async(first := shutil.copy(clip, tmp_path), camera="lobby", start="2026-01-01 12:00")
    before = site.search().results[0].start
    moved = shutil.move(first, tmp_path / f"again{clip.suffix}")
    await site.importer.run(seeing(["lobby"]), moved, camera="lobby", start="2026-02-02 12:00")
    assert site.search().results[0].start == before

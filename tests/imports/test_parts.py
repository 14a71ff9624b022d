"""One long recording on several workers."""

import numpy as np
import pytest
from recordings import write_recording
from sqlalchemy import select

from passerby.core.imports import reader as reading
from passerby.core.imports import split_file as parts
from passerby.core.store import tables as t


@pytest.fixture(scope="module")
def recording(walkers, tmp_path_factory):
    """Twelve minutes at one frame a second. People are in view at the fifth minute, where a part begins."""
    small = [np.ascontiguousarray(picture[96:384, 384:]) for picture in walkers]
    film = [np.full_like(small[0], 90)] * 720
    for first in (20, 295, 500):
        film[first : first + len(small)] = small
    return write_recording(tmp_path_factory.mktemp("long") / "long.mp4", film, gop=2, at_ms=range(0, 720_000, 1000))


def test_two_workers_give_what_one_gives(open_site, recording, monkeypatch):
    monkeypatch.setattr(parts, "TRIAL_S", 0)
    monkeypatch.setattr(parts, "LEAST_WORK_S", 1e-6)
    site, found, made, run = open_site(), [], [], parts.SplitFile._run

    async def second_part_first(self, part, given):
        made.append(part)
        if len(made) == 1:
            for done_us in (1, 2):
                self._spread(done_us)
            await list(self._tasks.values())[1]
        await run(self, part, given)

    monkeypatch.setattr(parts.SplitFile, "_run", second_part_first)
    for cores in (1, 2):
        monkeypatch.setattr(reading, "cores", lambda cores=cores: cores)
        summary = site.index(recording, again=True)
        with site.store.read() as connection:
            paths = [
                site.store.sightings.looks(number) for number in connection.scalars(select(t.sightings.c.number)).all()
            ]
        (coverage,) = site.search().coverage
        found.append((paths, summary.sightings, round(summary.footage_s), coverage))
    assert found[0] == found[1]
    assert {path[0].at_us // 10**8 for path in found[0][0]} == {0, 2, 5}
    assert made[0].heir is made[1]
    assert 300e6 < made[0].until_us < 330e6

"""A machine with more cameras than it can carry."""

import numpy as np
from living import state
from servers import until

from passerby.core.analysis.effort import EFFORTS
from passerby.core.cameras import overload as governor
from passerby.core.cameras.overload import OverloadControl
from passerby.core.service import Service
from passerby.core.workers.pool import cores


def levels(each, lags_s, since_s, until_s):
    seen = []
    for now_s in np.arange(since_s, until_s, 0.5):
        for camera, lag_s in enumerate(lags_s):
            each.hear(str(camera), lag_s, now_s)
        seen.append(EFFORTS.index(each.effort))
    return seen


def test_neither_a_burst_nor_one_slow_camera_slows_the_others():
    each = OverloadControl(cores=2)
    assert not any(levels(each, [0, 0, 0], 0, 1) + levels(each, [2, 2, 2], 1, 3) + levels(each, [2, 0, 0], 3, 60))


def test_cameras_are_slowed_step_by_step_and_tried_at_full_speed_ever_more_rarely():
    each = OverloadControl(cores=2)
    assert levels(each, [2, 2, 0], 0, 4)[-1] == 1
    assert levels(each, [0, 0, 0], 4, 30).count(1) * 0.5 == governor.FIRST_CALM_S
    assert levels(each, [2, 2, 0], 30, 34)[-1] == 1
    assert levels(each, [0, 0, 0], 34, 90).count(1) * 0.5 == 2 * governor.FIRST_CALM_S
    assert each.problem is None
    assert levels(each, [2, 2, 0], 90, 120)[-1] == len(EFFORTS) - 1


async def test_every_camera_says_when_it_is_slowed_and_recovers(make_site, tmp_path, monkeypatch):
    monkeypatch.setattr(governor, "LONGEST_CALM_S", 0.5)
    monkeypatch.setattr(governor, "FIRST_CALM_S", 0.5)
    cue, slow = tmp_path / "cue", {f"c{number}": "film://" for number in range(cores())}
    cue.write_text("crawl")
    site = make_site(f'[plugins.blind]\ncue = "{cue}"', idle=f"act://{tmp_path}/none", **slow)
    async with Service(site) as service:
        await until(lambda: all(state(service, name).state == "impaired" for name in site.cameras()))
        assert "overloaded" in state(service, "idle").problem
        cue.unlink()
        await until(lambda: all(state(service, name).state == "live" for name in site.cameras()))

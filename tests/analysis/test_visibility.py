"""Time in which the picture could show nobody, and cameras that are turned."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from staging import packets, pictures, record, sightings

from passerby.core.analysis.steps import Analysed, TrackStep
from passerby.core.geometry import turned


def stretches(steps):
    latest = {step.since_us: step for step in steps if isinstance(step, Analysed)}
    return [(x.blind, pytest.approx(x.until_us / 1e6, abs=1)) for x in latest.values() if x.until_us > x.since_us]


def with_clock(image):
    return cv2.putText(image.copy(), "2026-12-26 12:00:00", (8, 24), 0, 0.6, (255, 255, 255), 2)


@pytest.mark.parametrize("why", ["dark", "covered", "blinded"])
def test_a_quiet_camera_that_is_blind_for_a_while_says_when_and_why(steps, stage, tmp_path, why):
    clear = stage.backdrop(320, 180)
    spoilt = {"dark": clear // 20, "covered": cv2.blur(clear, (151, 151)), "blinded": cv2.add(clear, (230,) * 3)}[why]
    film = [with_clock(clear)] * 93 + [with_clock(spoilt)] * 60 + [with_clock(clear)] * 60
    assert stretches(steps(packets(record(tmp_path / "a.mp4", film)))) == [(None, 9), (why, 16), (None, 21)]


def test_a_dim_picture_and_a_flash_are_no_blindness(steps, stage):
    dim = stage.backdrop(320, 180) // 3
    assert stretches(steps(pictures([dim] * 20 + [np.full_like(dim, 255)] * 3 + [dim] * 20))) == [(None, 4)]


def test_a_turned_camera_with_a_sub_stream_gives_upright_views_from_its_main_one(steps, stage, tmp_path):
    empty = stage.backdrop(640, 360)
    film = [turned(image, 270) for image in [empty] * 15 + stage.walk(empty, 3, height_px=240)]
    main = packets(record(tmp_path / "main.mp4", film, g="10"))
    sub = packets(record(tmp_path / "sub.mp4", [np.ascontiguousarray(image[::2, ::2]) for image in film], g="10"))
    both = (each for large, small in zip(main, sub, strict=True) for each in (replace(small, role="sub"), large))
    told = list(steps(both, live=True, turn=90))
    assert {(step.size_wh, step.turn) for step in told if isinstance(step, TrackStep)} == {((640, 360), 90)}
    (sighting,) = sightings(told)
    assert max(len(view.person) for view in sighting.views) > 200


def test_light_that_returns_at_a_checkpoint_leaves_the_dark_before_it_a_gap(steps, stage, monkeypatch):
    monkeypatch.setattr("passerby.core.analysis.video.IDLE_CHECKPOINT_US", 5_000_000)
    clear = stage.backdrop(320, 180)
    assert stretches(steps(pictures([clear // 20] * 50 + [clear] * 20))) == [("dark", 5), (None, 7)]

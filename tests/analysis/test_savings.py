"""Ways to spend less, and what each must still find."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from staging import RATE, packets, pictures, record, sightings

from passerby.core.analysis.effort import EFFORTS, Throttle
from passerby.core.analysis.options import AnalysisOptions
from passerby.core.analysis.video import analyse
from passerby.core.errors import UsageError
from passerby.core.sdk import Runtime, SourceError
from passerby.plugins.detectors.scout import Scout


class Counted:
    packs = True

    def __init__(self, detector):
        self.detector, self.calls = detector, 0

    def detect(self, images):
        self.calls += 1
        return self.detector.detect(images)


def test_a_waving_flag_is_looked_at_seldom_and_someone_who_passes_it_is_found(steps, stage, scout):
    empty, counted = stage.backdrop(), Counted(scout)
    flags = [cv2.rectangle(empty.copy(), (300, 120), (340, 170), (level,) * 3, -1) for level in (20, 240)]
    assert sightings(steps(pictures(flags * 60, rate=4), counted)) == []
    assert counted.calls < 60
    walk = [stage.put(flags[n % 2], "black", 40 + 24 * n, 150, 100) for n in range(24)]
    (sighting,) = sightings(steps(pictures(flags * 20 + walk, rate=4)))
    assert sighting.span_s == pytest.approx((10, 15.75), abs=0.5)


@pytest.mark.parametrize(("live", "views"), [(False, 1), (True, 2)])
def test_more_views_of_someone_who_looks_the_same_are_not_described(steps, stage, live, views):
    image = stage.put(stage.backdrop(), "black", 200, 130, 110)
    (sighting,) = sightings(steps(pictures([image] * 60, rate=4), live=live))
    assert len(sighting.views) == views


@pytest.mark.parametrize(
    ("filters", "expected"), [([], 2), (["foreground"], 1), (["torso"], 1), (["variance", "chroma"], 2)]
)
def test_the_foreground_filters_turn_away_a_poster_and_no_filter_a_walker(steps, stage, filters, expected):
    wall = stage.put(stage.backdrop(), "black", 320, 80, 110)
    film = [wall] * 30 + stage.walk(wall, 5, name="pale", y=240)
    assert len(sightings(steps(pictures(film), filters=filters))) == expected


def test_the_variance_filter_turns_away_what_is_too_faint(steps, stage):
    film = [cv2.convertScaleAbs(image, alpha=0.17, beta=90) for image in stage.walk(stage.backdrop(), 4, 150)]
    assert [len(sightings(steps(pictures(film), filters=each))) for each in ([], ["variance"])] == [1, 0]


def test_the_chroma_filter_turns_away_a_blue_face(steps, stage):
    walk = stage.walk(stage.backdrop(1280, 720), 2, height_px=520, name="facing")
    film = [cv2.multiply(image, (1.3, 1, 0.7, 1)) for image in walk]
    found = [sightings(steps(pictures(film), filters=each))[0] for each in ([], ["chroma"])]
    assert [any(view.face is not None for view in sighting.views) for sighting in found] == [True, False]


def test_only_the_frames_of_mjpeg_that_are_looked_at_are_decoded(steps, stage, decoded, tmp_path):
    def full_range(stream):
        stream.pix_fmt = "yuvj420p"

    clip = record(tmp_path / "old.avi", stage.walk(stage.backdrop(), 6), codec="mjpeg", prepare=full_range)
    told = list(steps(packets(clip)))
    (sighting,) = sightings(told)
    assert all(look.frame == look.at_us * RATE // 10**6 for look in sighting.looks)
    assert (len(decoded), told[-1].until_us) == (20, 5_900_000)


@pytest.mark.parametrize("effort", EFFORTS[1:])
def test_a_slowed_camera_keeps_its_sighting_and_owns_up_to_what_it_skipped(scout, stage, decoded, tmp_path, effort):
    clip, throttle = record(tmp_path / "walk.mp4", stage.walk(stage.backdrop(), 12)), Throttle(effort)
    (sighting,) = sightings(analyse(packets(clip), scout, AnalysisOptions(live=True), throttle))
    assert np.median(np.diff([look.at_us for look in sighting.looks])) >= 500_000
    skipped_us = sorted(set(range(0, 12_000_000, 100_000)) - set(decoded))
    assert skipped_us == [at_us for lost in throttle.lost for at_us in range(*lost, 100_000)]
    assert len(skipped_us) == throttle.skipped == pytest.approx(100 * (1 - effort.decoded_share), abs=6)


@pytest.fixture(scope="module")
def two_streams(stage, tmp_path_factory):
    """The small one is squeezed, as cameras do, and a fifth of a second late."""
    folder, empty = tmp_path_factory.mktemp("streams"), stage.backdrop(1280, 720)
    film = [empty] * 25 + stage.walk(empty, 8, height_px=520, name="facing") + [empty] * 5
    small = [cv2.resize(image, (352, 240), interpolation=cv2.INTER_AREA) for image in film]
    main, sub = record(folder / "main.mp4", film, g="10"), record(folder / "sub.mp4", small, g="10")

    def merged(sub_until_s):
        late = (replace(packet, role="sub", at_us=packet.at_us + 200_000) for packet in packets(sub))
        for large, little in zip(packets(main), late, strict=True):
            yield from [little, large] if little.at_us < sub_until_s * 1e6 else [large]

    return merged


def test_people_are_found_in_the_sub_stream_and_shown_from_the_main_one(steps, two_streams, decoded):
    told = list(steps(two_streams(99), live=True))
    (sighting,) = sightings(told)
    assert {step.size_wh for step in told if hasattr(step, "size_wh")} == {(1280, 720)}
    assert sighting.xs[-1] > 1000
    assert all(len(view.person) > 400 for view in sighting.views)
    assert any(view.face is not None for view in sighting.views)
    assert len(decoded) < 110 + 10 * len(sighting.views)


def test_the_main_stream_takes_over_from_a_sub_stream_that_stops(steps, two_streams):
    (sighting,) = sightings(steps(two_streams(2), live=True))
    assert sighting.span_s == pytest.approx((5, 10), abs=0.6)


def test_a_device_is_used_or_named_as_missing(runtime, stage):
    image = stage.put(stage.backdrop(), "black", 200, 130, 110)
    assert Scout(Runtime(runtime.models, "AUTO:CPU")).detect([image])[0].person_score.max() > 0.5
    with pytest.raises(UsageError, match=r"on ABACUS.*This machine has: CPU"):
        Scout(Runtime(runtime.models, "ABACUS")).detect([image])


def test_a_hardware_decoder_that_is_not_there_is_named(steps, stage, tmp_path):
    with pytest.raises(SourceError, match="hardware_decoder: abacus cannot decode h264"):
        list(steps(packets(record(tmp_path / "a.mp4", [stage.backdrop()] * 2)), hardware_decoder="abacus"))

import cv2
import numpy as np
import pytest
from staging import packets, pictures, sightings

from passerby.core.analysis.steps import TrackStep
from passerby.core.geometry import Look
from passerby.core.media.mot import mot_rows


def test_the_sample_gives_about_one_sighting_for_each_of_its_passes_and_the_same_every_time(steps, sample_video):
    first, second = (sightings(steps(packets(sample_video))) for _ in range(2))
    assert 19 <= len(first) <= 25
    views = [len(sighting.views) for sighting in first]
    assert max(views) <= 3
    assert sum(views) <= 2.1 * len(first)
    assert [sighting.looks for sighting in first] == [sighting.looks for sighting in second]


def test_cones_signs_and_tripods_are_nobody(steps, stage):
    assert sightings(steps(pictures([stage.campus] * 100))) == []


def test_one_frame_with_someone_in_it_is_a_flicker(steps, stage):
    empty = stage.backdrop()
    assert sightings(steps(pictures([empty] * 9 + [stage.put(empty, "black", 300, 150, 100)] + [empty] * 20))) == []


def test_people_who_cross_keep_their_own_sightings(steps, stage):
    empty = stage.backdrop()
    xs = np.linspace(60, 580, 60)
    film = [stage.put(stage.put(empty, "pale", 640 - x, 150, 100), "black", x, 152, 100) for x in xs]
    rightward, leftward = sorted(sightings(steps(pictures(film))), key=lambda sighting: sighting.xs[0])
    assert rightward.xs[-1] > 500
    assert leftward.xs[-1] < 140
    assert all(abs(view.at_us / 1e6 - 3) > 0.25 for view in rightward.views + leftward.views), "taken as they crossed"


def test_someone_who_passes_behind_a_wall_is_one_sighting(steps, stage):
    film = stage.walk(stage.backdrop(), 8)
    for image in film:
        image[:, 220:420] = 150
    (sighting,) = sightings(steps(pictures(film)))
    assert sighting.xs[0] < 100 < 540 < sighting.xs[-1]


def test_someone_who_comes_in_where_another_has_just_left_is_a_new_sighting(steps, stage):
    empty = stage.backdrop()
    assert len(sightings(steps(pictures(stage.walk(empty, 6) + stage.walk(empty, 6, name="pale")[::-1])))) == 2


@pytest.mark.parametrize(
    ("size_wh", "height_px"),
    [((640, 360), 28), ((640, 360), 340), ((1920, 1080), 40), ((1920, 1080), 1000), ((3840, 2160), 90)],
)
def test_people_are_found_from_tiny_to_frame_filling(steps, stage, size_wh, height_px):
    empty = stage.backdrop(*size_wh)
    y = size_wh[1] * (0.25 if height_px < 100 else 0.5)
    xs = 0.3 * size_wh[0] + np.arange(10) * 0.15 * height_px
    film = [empty, *(stage.put(empty, "black", min(x, 0.8 * size_wh[0]), y, height_px) for x in xs)]
    (sighting,) = sightings(steps(pictures(film, rate=4)))
    _, y1, _, y2 = sighting.looks[-1].box_xyxy
    assert y2 - y1 == pytest.approx(height_px, rel=0.25)


def test_someone_still_from_the_first_frame_is_kept_and_looked_at_seldom(steps, stage):
    image = stage.put(stage.backdrop(), "black", 200, 130, 110)
    (sighting,) = sightings(steps(pictures([image] * 1200, rate=4)))
    assert sighting.span_s == pytest.approx((0, 300), abs=1.5)
    assert len(sighting.looks) < 320


def test_a_panning_camera_finds_someone_who_stands_still(steps, stage):
    wide = stage.put(stage.backdrop(1280, 720), "black", 700, 260, 150)
    (sighting,) = sightings(steps(pictures(wide[100:460, left : left + 480] for left in range(0, 800, 10))))
    assert sighting.xs[0] > 380
    assert sighting.xs[-1] < 100


def test_a_poster_is_one_sighting_however_the_light_changes(steps, stage):
    image = stage.put(stage.backdrop(), "black", 200, 130, 150)
    lights = [1] * 20 + [0.5] * 20 + [0.02] * 500 + [1.1] * 20 + list(np.linspace(1.1, 0.4, 40))
    lit = {light: cv2.convertScaleAbs(image, alpha=light) for light in set(lights)}
    assert len(sightings(steps(pictures(map(lit.get, lights), rate=4)))) == 1


def test_someone_who_comes_back_to_stand_in_the_same_place_is_not_taken_for_a_poster(steps, stage):
    empty = stage.backdrop()
    standing = [stage.put(empty, "black", 200, 130, 150)] * 12
    assert len(sightings(steps(pictures(standing + [empty] * 60 + standing, rate=4)))) == 2


def test_a_poster_is_remembered_while_people_pass_in_front_of_it(steps, stage):
    image = stage.put(stage.backdrop(), "black", 320, 160, 150)
    dark = [cv2.convertScaleAbs(image, alpha=0.02)] * 1250
    film = [image] * 20 + dark + [image] * 20 + stage.walk(image, 8, 170, "pale") + [image] * 250
    assert len(sightings(steps(pictures(film)))) == 2


def test_nobody_is_reported_inside_a_mask(steps, stage):
    left_half = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]
    (sighting,) = sightings(steps(pictures(stage.walk(stage.backdrop(), 6)), masks=[left_half]))
    assert 320 <= min(sighting.xs) < 400


def test_a_detector_that_cannot_pack_gets_whole_frames_and_only_when_there_is_reason(steps, stage, scout):
    class Whole:
        packs = False

        def detect(self, images):
            shapes.extend(image.shape for image in images)
            return scout.detect(images)

    shapes, empty = [], stage.backdrop()
    assert len(sightings(steps(pictures([empty] * 150 + stage.walk(empty, 5)), Whole()))) == 1
    assert set(shapes) == {empty.shape}
    assert len(shapes) < 30


def test_a_live_camera_gives_two_views_in_time_for_an_alert(steps, stage):
    now_us = []

    def camera():
        empty = stage.backdrop()
        for picture in pictures([empty] * 10 + stage.walk(empty, 8), start_s=1.8e9):
            now_us.append(picture.at_us)
            yield picture

    told = [(now_us[-1], step) for step in steps(camera(), live=True) if isinstance(step, TrackStep)]
    first_us = told[0][1].looks[0].at_us
    delays_s = [(at_us - first_us) / 1e6 for at_us, step in told for _ in step.views]
    assert delays_s[0] <= 1.25
    assert delays_s[1] <= 2.25
    assert len(delays_s) <= 6
    assert max(np.diff([at_us for at_us, _ in told])) < 1.6e6


def test_only_one_view_carries_a_face(steps, stage):
    (sighting,) = sightings(steps(pictures(stage.walk(stage.backdrop(1280, 720), 3, height_px=520, name="facing"))))
    assert sum(view.face is not None for view in sighting.views) == 1


def test_mot_rows_fill_the_frames_between_looks():
    walker = [Look(0, 0, (0, 10, 20, 50)), Look(200_000, 2, (10, 10, 30, 60))]
    assert list(mot_rows([walker, [Look(100_000, 1, (1, 2, 4, 6))]])) == [
        "1,1,0.00,10.00,20.00,40.00,1,-1,-1,-1",
        "2,1,5.00,10.00,20.00,45.00,1,-1,-1,-1",
        "2,2,1.00,2.00,3.00,4.00,1,-1,-1,-1",
        "3,1,10.00,10.00,20.00,50.00,1,-1,-1,-1",
    ]

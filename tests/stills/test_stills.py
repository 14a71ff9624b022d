import cv2
import numpy as np
import pytest

from passerby.core.analysis.photo.people import describe_still
from passerby.core.analysis.views.crop import make_view
from passerby.core.config import Config
from passerby.core.registry import Registry
from passerby.core.sdk import Detections, Picture

WALKER = (498, 157, 530, 234)


@pytest.fixture(scope="module")
def detectors():
    return Registry(Config()).detectors


@pytest.fixture(scope="module")
def street(sample_video):
    """Three people on a road, one of them at WALKER."""
    return cv2.VideoCapture(str(sample_video)).read()[1]


@pytest.fixture(scope="module")
def portrait():
    """A drawn face that spans 140 to 260 across and 120 to 280 down."""
    image = np.full((400, 400, 3), (190, 180, 170), np.uint8)
    for centre, axes, bgr in [
        ((200, 390), (130, 90), (120, 60, 40)),
        ((200, 290), (28, 40), (110, 140, 190)),
        ((200, 170), (70, 78), (25, 30, 40)),
        ((200, 205), (60, 76), (130, 160, 215)),
        *(((x, 172), (15, 3), (30, 40, 60)) for x in (174, 226)),
        *(((x, 188), (12, 6), (210, 210, 220)) for x in (174, 226)),
        *(((x, 188), (6, 6), (20, 25, 35)) for x in (174, 226)),
        ((200, 222), (12, 5), (80, 100, 155)),
        ((200, 247), (22, 6), (70, 70, 160)),
    ]:
        cv2.ellipse(image, centre, axes, 0, 0, 360, bgr, -1)
    return cv2.GaussianBlur(image, (0, 0), 2)


def views(image, detector):
    return [view for step in describe_still(Picture(0, image), detector) for view in step.views]


def test_each_person_in_a_photo_is_one_ended_sighting(detectors, street):
    steps = list(describe_still(Picture(7, street), detectors["scout"]))
    assert len({step.track for step in steps}) == len(steps)
    boxes = np.array([step.looks[0].box_xyxy for step in steps])
    for person in (WALKER, (253, 219, 283, 309), (641, 240, 685, 323)):
        assert (np.abs(boxes - person).max(axis=1) < 12).sum() == 1
    for step in steps:
        (look,), (view,) = step.looks, step.views
        assert (step.ended, step.size_wh, look.at_us, look.box_xyxy) == (True, (768, 576), 7, view.box_xyxy)


def test_person_who_fills_a_large_photo_is_found_whole_and_once(detectors, street):
    close_up = cv2.resize(street[140:250, 470:560], None, fx=20, fy=20, interpolation=cv2.INTER_CUBIC)
    (view,) = views(close_up, detectors["scout"])
    np.testing.assert_allclose(np.array(view.box_xyxy) / 20 + (470, 140, 470, 140), WALKER, atol=8)


def test_only_fair_people_and_sure_lone_faces_are_sightings(street):
    class Fixed:
        packs = False

        def detect(self, images):
            people = np.array([(100, 100, 180, 320), (300, 100, 380, 320)])
            faces = np.array([(130, 105, 150, 132), (330, 105, 350, 132), (500, 105, 520, 132)])
            return [Detections(people, np.array([0.4, 0.3]), faces, np.array([0.9, 0.9, 0.45]), np.zeros((3, 5, 2)))]

    person, face = views(street, Fixed())
    assert (person.box_xyxy, person.face_px) == ((100, 100, 180, 320), 20)
    assert (face.box_xyxy, face.person) == ((330, 105, 350, 132), None)


@pytest.mark.parametrize("size_wh", [(1, 1), (64, 128), (900, 3), (768, 576)])
def test_ready_made_crop_is_always_exactly_one_sighting(detectors, street, size_wh):
    image = cv2.resize(street, size_wh)
    (person,) = views(image, detectors["whole-person"])
    assert (person.box_xyxy, person.hidden) == ((0, 0, *size_wh), set())
    (face,) = views(image, detectors["whole-face"])
    assert (face.person, face.face.shape) == (None, (128, 128, 3))


def test_person_crop_gets_its_own_face(detectors, portrait):
    standing = np.pad(portrait[70:], ((0, 800), (0, 0), (0, 0)), mode="edge")
    (view,) = views(standing, detectors["whole-person"])
    assert view.face_px == pytest.approx(120, rel=0.25)


@pytest.mark.parametrize("zoom", [1 / 6, 1, 6])
@pytest.mark.parametrize("margin_px", [0, 60, 120])
def test_face_is_located_in_small_large_tight_and_loose_crops(detectors, portrait, zoom, margin_px):
    crop = portrait[margin_px : 400 - margin_px, margin_px : 400 - margin_px]
    crop = cv2.resize(crop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    (found,) = detectors["whole-face"].detect([crop])
    eyes_xy = found.face_landmarks_xy[0, :2] / zoom + margin_px
    np.testing.assert_allclose(eyes_xy, [(174, 188), (226, 188)], atol=12)


def test_every_small_face_in_a_large_crowd_photo_is_found_once(detectors, portrait):
    small = cv2.resize(portrait, (80, 80), interpolation=cv2.INTER_AREA)
    crowd = np.full((2000, 3000, 3), (190, 180, 170), np.uint8)
    corners = [(x, y) for x in range(40, 2900, 215) for y in range(40, 1900, 310)]
    for x, y in corners:
        crowd[y : y + 80, x : x + 80] = small
    centres = [
        np.reshape(view.box_xyxy, (2, 2)).mean(axis=0) for view in views(crowd, detectors["scout"]) if view.face_px
    ]
    assert (np.abs(np.array(centres)[:, None] - np.add(corners, 40)).max(axis=2) < 30).sum(axis=0).tolist() == [
        1
    ] * len(corners)


def test_frontal_sharp_face_makes_a_better_view_than_a_turned_or_blurred_one(portrait):
    def view(image, nose_x=200):
        landmarks = np.array([(174, 188), (226, 188), (nose_x, 222), (178, 247), (222, 247)], float)
        return make_view(image, 0, (60, 80, 340, 400), (140, 120, 260, 280), landmarks, quality=0.5)

    clear = view(portrait)
    for worse in (view(portrait, 230), view(portrait, 170), view(cv2.blur(portrait, (31, 1)))):
        assert worse.face_quality < 0.8 * clear.face_quality
        assert worse.quality < clear.quality
    assert view(portrait // 3).face_quality == pytest.approx(clear.face_quality, abs=0.05)

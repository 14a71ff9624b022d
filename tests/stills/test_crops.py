import cv2
import numpy as np
import pytest

from passerby.core.analysis.views.crop import make_view
from passerby.core.analysis.views.faces import LANDMARKS_XY, match_faces
from passerby.core.sdk import Detections

PERSON = (100, 100, 180, 320)


@pytest.fixture
def scene():
    return np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)


def test_view_does_not_hold_on_to_the_frame(scene):
    view = make_view(scene, 0, PERSON, (130, 105, 150, 132))
    np.testing.assert_array_equal(view.person, scene[100:320, 100:180])
    assert not np.shares_memory(view.person, scene)
    assert (view.face.shape, view.face_px) == ((128, 128, 3), 20)


def test_view_has_a_margin_as_far_as_the_picture_has_one(scene):
    view = make_view(scene, 0, PERSON)
    np.testing.assert_array_equal(view.widest, scene[82:327, 88:192])
    assert view.inset_xyxy == (12, 18, 92, 238)
    assert make_view(scene, 0, (0, 0, 80, 220)).inset_xyxy == (0, 0, 80, 220)
    ready_made = make_view(scene[:128, :64], 0, (0, 0, 64, 128))
    assert (ready_made.wide, ready_made.widest.shape) == (None, (128, 64, 3))


def test_large_person_is_shrunk_in_proportion():
    assert make_view(np.zeros((3000, 2000, 3), np.uint8), 0, (0, 0, 1000, 2000)).person.shape == (448, 224, 3)


@pytest.mark.parametrize("box", [(-50, -50, 20, 20), (700, 500, 800, 600), (-90, -90, -10, -10), (10, 10, 10, 10)])
def test_box_that_leaves_the_picture_still_gives_a_view(scene, box):
    view = make_view(scene, 0, box, box)
    assert view.person.size
    assert view.face.shape == (128, 128, 3)


def test_face_with_no_body_has_no_clothes(scene):
    view = make_view(scene, 0, None, (10, 20, 50, 70))
    assert (view.person, view.box_xyxy, view.hidden) == (None, (10, 20, 50, 70), {"torso", "legs"})


@pytest.mark.parametrize(("zoom", "roll_deg"), [(1, 0), (0.7, 25), (5, -40)])
def test_landmarks_land_on_the_same_spots_at_any_size_and_tilt(zoom, roll_deg):
    turn = zoom * np.exp(1j * np.radians(roll_deg))
    points = (np.array(LANDMARKS_XY) @ (1, 1j) - (64 + 70j)) * turn + (500 + 500j)
    image = np.zeros((1000, 1000, 3), np.uint8)
    for point in points:
        cv2.circle(image, (int(point.real), int(point.imag)), round(4 * zoom), (255, 255, 255), -1)
    box = 500 + zoom * np.array([-30, -39, 30, 39])
    face = make_view(image, 0, None, box, np.column_stack([points.real, points.imag])).face
    assert all(face[int(y), int(x)].min() > 200 for x, y in LANDMARKS_XY)
    assert (face > 128).mean() < 0.03


@pytest.mark.parametrize(
    "landmarks",
    [np.full((5, 2), np.nan), np.zeros((5, 2)), np.array(LANDMARKS_XY), 300 - np.array(LANDMARKS_XY)],
    ids=["unknown", "one point", "elsewhere", "upside down"],
)
def test_useless_landmarks_give_way_to_the_box(scene, landmarks):
    box = (206, 191, 266, 269)
    np.testing.assert_array_equal(make_view(scene, 0, None, box, landmarks).face, make_view(scene, 0, None, box).face)


def test_fine_stripes_do_not_turn_into_moire():
    image = np.zeros((2000, 2000, 3), np.uint8)
    image[:, ::2] = 255
    assert make_view(image, 0, None, (700, 600, 1300, 1370)).face.std() < 10


@pytest.mark.parametrize(
    ("box", "face", "others", "hidden"),
    [
        pytest.param(PERSON, None, [], set(), id="in full view"),
        pytest.param((100, 260, 180, 480), None, [], set(), id="feet on the edge"),
        pytest.param((100, 380, 180, 480), None, [], {"legs"}, id="cut at the waist"),
        pytest.param((100, 440, 180, 480), None, [], {"torso", "legs"}, id="cut at the shoulders"),
        pytest.param((100, 0, 180, 160), None, [], {"head", "face"}, id="head out of the picture"),
        pytest.param((100, 0, 180, 160), (130, 12, 150, 38), [], set(), id="face near the edge"),
        pytest.param((100, 0, 180, 160), (130, 2, 150, 28), [], {"head"}, id="crown out of the picture"),
        pytest.param((100, 100, 180, 195), (130, 105, 152, 133), [], {"legs"}, id="behind a counter"),
        pytest.param((100, 100, 200, 250), (130, 105, 152, 133), [], set(), id="seated"),
        pytest.param((590, 100, 640, 300), None, [], {"head", "face"}, id="half out at a side"),
        pytest.param(PERSON, None, [(90, 200, 190, 450)], {"legs"}, id="behind someone"),
        pytest.param(PERSON, None, [(90, 50, 190, 300)], set(), id="in front of someone"),
        pytest.param((0, 0, 640, 480), None, [], set(), id="ready-made crop"),
        pytest.param((0, 0, 640, 480), (250, 30, 390, 200), [], {"legs"}, id="portrait"),
    ],
)
def test_parts_that_cannot_be_seen_are_hidden(scene, box, face, others, hidden):
    assert make_view(scene, 0, box, face, others_xyxy=others).hidden == hidden


@pytest.fixture(scope="module")
def grey(sample_video):
    return cv2.cvtColor(cv2.VideoCapture(str(sample_video)).read()[1], cv2.COLOR_BGR2GRAY)[..., None].repeat(3, axis=2)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), ((0.95, 0.8, 1), 0), ((0.6, 1, 0.6), 0), (0.9, (12, 0, 15))])
def test_grey_or_tinted_picture_is_infrared_despite_a_coloured_caption(grey, gain, offset):
    night = (grey * np.array(gain) + offset).astype(np.uint8)
    cv2.putText(night, "CAM 1  02:14:07", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 255, 255), 2)
    assert make_view(cv2.imdecode(cv2.imencode(".jpg", night)[1], cv2.IMREAD_COLOR), 0, PERSON).infrared


def test_grey_clothes_in_a_colour_picture_are_not_infrared(scene):
    scene[100:320, 100:180] = 30
    assert not make_view(scene, 0, PERSON).infrared


def test_the_one_red_coat_in_a_grey_street_is_not_infrared(grey):
    street = grey.copy()
    street[100:160, 100:120] = (30, 30, 180)
    assert not make_view(street, 0, (100, 100, 120, 160)).infrared


@pytest.mark.parametrize(
    ("people", "faces", "matches"),
    [
        pytest.param([], [(0, 0, 9, 9)], [], id="nobody"),
        pytest.param([PERSON], [], [None], id="no faces"),
        pytest.param([PERSON], [(300, 105, 320, 132)], [None], id="face elsewhere"),
        pytest.param([PERSON], [(130, 250, 150, 277)], [None], id="face at the knees"),
        pytest.param([PERSON], [(135, 102, 141, 110)], [None], id="face far behind"),
        pytest.param([(120, 100, 200, 320), PERSON], [(130, 105, 150, 132)], [None, 0], id="one face for two"),
        pytest.param([PERSON, (115, 160, 165, 330)], [(130, 165, 150, 190), (130, 105, 150, 132)], [1, 0], id="child"),
    ],
)
def test_each_face_goes_to_its_own_person(people, faces, matches):
    found = Detections(
        np.reshape(people, (-1, 4)),
        np.ones(len(people)),
        np.reshape(faces, (-1, 4)),
        np.ones(len(faces)),
        np.full((len(faces), 5, 2), np.nan),
    )
    assert match_faces(found) == matches

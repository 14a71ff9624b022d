import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from passerby.core.analysis.views.crop import make_view
from passerby.core.sdk import Runtime, View
from passerby.plugins.attributes.siglip.describer import SiglipDescriber
from passerby.plugins.attributes.siglip.features import BODY_GRID, FACE_GRID
from passerby.plugins.attributes.siglip.towers import VisionTower

# In the sample video's first frame.
WALKER_XYXY = (499, 158, 530, 233)


@pytest.fixture(scope="module")
def describer(runtime):
    return SiglipDescriber(runtime)


@pytest.fixture(scope="module")
def reference():
    return dict(np.load(Path(__file__).with_name("reference.npz")))


@pytest.fixture(scope="module")
def walker(sample_video):
    x1, y1, x2, y2 = WALKER_XYXY
    return cv2.VideoCapture(str(sample_video)).read()[1][y1:y2, x1:x2]


def view(person=None, **more):
    return View(0, (0, 0, 30, 80), person, **more)


def read(describer, seen):
    return dict(zip(describer.schema.columns, describer.describe([seen]).probabilities[0], strict=True))


def unknown(readings):
    return {column.partition("=")[0] for column, probability in readings.items() if np.isnan(probability)}


def dressed(person, upper, lower):
    person = cv2.resize(person, (96, 224), interpolation=cv2.INTER_CUBIC)
    for rows, colour in ((np.s_[36:115], upper), (np.s_[115:205], lower)):
        person[rows, 22:74] = 0.15 * person[rows, 22:74] + 0.85 * np.array(colour)
    return person


def test_the_vision_tower_agrees_with_transformers(runtime, reference):
    tower = VisionTower(runtime)
    for name, grid in (("body", BODY_GRID), ("face", FACE_GRID)):
        (vector,) = tower.pool(tower.tokens(reference[name], grid), np.ones((1, len(grid.positions))))
        assert vector @ reference[f"{name}_vector"] >= 0.99


def test_the_text_tower_agrees_with_transformers_in_any_case(describer, reference):
    for text, vector in zip(reference["texts"], reference["text_vectors"], strict=True):
        assert describer.embed(text.upper()) @ vector >= 0.99


def test_the_schema_needs_no_model(tmp_path):
    schema = SiglipDescriber(Runtime(tmp_path)).schema
    assert not list(tmp_path.iterdir())
    assert all(0 < value.base_rate < 1 for attribute in schema.attributes for value in attribute.values)


def test_each_colour_is_bound_to_its_garment(describer, walker):
    red, green = (35, 30, 190), (60, 150, 40)
    for upper, lower, colours in (("red", "green", (red, green)), ("green", "red", (green, red))):
        readings = read(describer, view(dressed(walker, *colours)))
        assert min(readings[f"upper_color={upper}"], readings[f"lower_color={lower}"]) > 0.5
        assert max(readings[f"upper_color={lower}"], readings[f"lower_color={upper}"]) < 0.5


def test_a_garment_of_two_colours_scores_on_both(describer, walker):
    person = dressed(walker, (190, 90, 30), (30, 30, 30))
    person[36:72, 22:74] = (35, 30, 190)
    readings = read(describer, view(person))
    assert min(readings["upper_color=red"], readings["upper_color=blue"]) > 0.4


def test_a_hat_has_a_colour_no_likelier_than_the_hat(describer, walker):
    readings = read(describer, view(walker))
    assert readings["hat_color=black"] <= readings["hat=yes"] == pytest.approx(1 - readings["hat=no"])


def test_what_cannot_be_seen_is_unknown(describer, walker):
    of_the_face = {"eyewear", "beard", "mustache", "mask", "smiling", "lighting"}
    colours = {"upper_color", "lower_color", "hat_color", "hair_color", "shoe_color", "bag_color", "vest_color"}
    assert unknown(read(describer, view(walker))) == of_the_face
    assert unknown(read(describer, view(walker, face=walker[:12], face_px=6))) == of_the_face
    assert unknown(read(describer, view(walker, infrared=True))) == of_the_face | colours
    legless = read(describer, view(walker, hidden=frozenset({"legs"})))
    assert unknown(legless) == of_the_face | {"lower_color", "lower_kind", "dress", "jeans", "shoe_color", "shoe_kind"}


def test_a_crop_that_cuts_through_the_head_says_nothing_of_hat_helmet_or_hair(describer, sample_video):
    x1, y1, x2, y2 = WALKER_XYXY
    frame, on_the_head = cv2.VideoCapture(str(sample_video)).read()[1], {"hat", "helmet", "hair_color", "hair_length"}
    assert on_the_head <= unknown(read(describer, view(frame[y1 + 10 : y2, x1:x2])))
    assert not on_the_head & unknown(read(describer, make_view(frame, 0, (x1, y1 + 4, x2, y2))))


def test_a_lone_face_says_nothing_of_clothes_and_gives_no_vector_to_match_by(describer, walker):
    face = view(face=cv2.resize(walker[:20], (128, 128)), face_px=40)
    missing = unknown(read(describer, face))
    assert {"upper_color", "sleeves", "backpack"} <= missing
    assert not {"gender", "eyewear", "hat"} & missing
    vectors = describer.describe([face]).vectors
    assert np.linalg.norm(vectors["person"]) == pytest.approx(1, abs=1e-4)
    assert np.isnan([vectors["torso"], vectors["legs"], vectors["clothing"]]).all()


def test_clothing_is_known_again_from_the_other_side_and_with_another_head_but_not_in_another_colour(describer, walker):
    headless, repainted, neck = walker.copy(), walker.copy(), len(walker) // 7
    headless[:neck] = walker[:neck, :, ::-1] // 2 + 100
    repainted[neck:, :, 2] = 220
    own, *others = describer.describe([view(x) for x in (walker, walker[:, ::-1], headless, repainted)]).vectors[
        "clothing"
    ]
    mirrored, other_head, other_colour = others @ own
    assert min(mirrored, other_head) > 0.7 > 0.5 > other_colour


def test_a_crop_of_one_pixel_and_no_crops_at_all_are_read(describer):
    assert describer.describe([]).probabilities.shape == (0, len(describer.schema.columns))
    assert 0 < read(describer, view(np.zeros((1, 1, 3), np.uint8)))["gender=man"] < 1


@pytest.mark.parametrize("phrase", ["umbrella", "pushing a pram", "dog", "<eos>"])
def test_something_that_is_not_there_is_improbable(describer, walker, phrase):
    probe = describer.probe(phrase)
    assert probe.scale * describer.describe([view(walker)]).vectors["person"][0] @ probe.vector + probe.bias < -1


def test_cached_models_load_with_no_socket_and_no_hub_client(describer, runtime):
    describer.describe([])
    describer.embed("cached")
    script = """
import sys, pathlib
sockets = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and sockets.append(event))
from passerby.core.sdk import Runtime
from passerby.plugins.attributes.siglip import SiglipDescriber
describer = SiglipDescriber(Runtime(pathlib.Path(sys.argv[1])))
describer.describe([]), describer.probe("umbrella")
print(sockets, [name for name in ("huggingface_hub", "openvino_telemetry", "torch") if sys.modules.get(name)])
"""
    assert subprocess.check_output([sys.executable, "-c", script, runtime.models], text=True).strip() == "[] []"

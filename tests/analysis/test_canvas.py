import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.core.analysis.mosaic import find_people
from passerby.core.analysis.regions import Region
from passerby.core.sdk import Detections


class WhitePatches:
    packs = True

    def detect(self, images):
        outlines = cv2.findContours(cv2.inRange(images[0], (200,) * 3, (255,) * 3), cv2.RETR_EXTERNAL, 1)[0]
        boxes = np.array([(x, y, x + w, y + h) for x, y, w, h in map(cv2.boundingRect, outlines)], float).reshape(-1, 4)
        return [Detections(boxes, np.ones(len(boxes)))]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.dictionaries(st.integers(0, 39), st.floats(0.3, 4), max_size=40))
def test_whatever_is_packed_is_found_once_and_where_it_was(zooms):
    image, regions, truth = np.zeros((1000, 1280, 3), np.uint8), [], []
    for cell, zoom in sorted(zooms.items()):
        x, y = cell // 5 * 160, cell % 5 * 200
        image[y + 50 : y + 150, x + 60 : x + 100] = 255
        regions.append(Region((x, y, x + 160, y + 200), zoom))
        truth.append((x + 60, y + 50, x + 100, y + 150))
    found = [find.box_xyxy for find in find_people(WhitePatches(), image, regions)]
    assert len(found) == len(truth)
    assert all(any(box == pytest.approx(true, abs=5) for box in found) for true in truth)


@pytest.mark.parametrize("height_px", [120, 400, 1900])
def test_the_scout_finds_people_of_any_size_in_a_large_picture(scout, stage, height_px):
    (found,) = scout.detect([stage.put(stage.backdrop(2400, 2000), "black", 800, 1000, height_px)])
    _, y1, _, y2 = found.person_xyxy[found.person_score.argmax()]
    assert (y1, y2) == pytest.approx((1000 - height_px / 2, 1000 + height_px / 2), abs=0.12 * height_px)

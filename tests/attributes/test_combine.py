import numpy as np
import pytest

from passerby.core.ingest.describe import carried_columns, combine
from passerby.core.sdk import Attribute, Schema, Value


def one(probabilities, weights):
    return combine(np.array(probabilities)[:, None], np.array(weights))[0]


def test_a_view_that_cannot_see_has_no_say():
    assert one([0.9, np.nan], [0.1, 1]) == pytest.approx(0.9)


def test_what_no_view_saw_stays_unknown():
    assert np.isnan(one([np.nan, np.nan], [1, 1]))


def test_the_better_view_counts_for_more():
    assert one([0.9, 0.1], [1, 0.3]) > 0.5 > one([0.9, 0.1], [0.3, 1])


def test_one_certain_view_does_not_overrule_the_rest():
    assert one([1, 0.02, 0.02, 0.02], [1, 1, 1, 1]) < 0.5


def test_views_of_no_quality_are_still_read():
    assert one([0.8, 0.8], [0, 0]) == pytest.approx(0.8)


def test_a_carried_thing_counts_from_any_view_and_takes_its_colour_from_there():
    yes_no, colours = (Value("yes"), Value("no")), (Value("red"), Value("blue"))
    hat, bag = Attribute("hat", "head", yes_no), Attribute("bag", "person", yes_no, carried=True)
    colour = Attribute("bag_color", "person", colours, exclusive=False, shades=("dark",), carried=True)
    front, back = [0.9, 0.1, 0.9, 0.1, 0.8, 0.1, 0.9], [0.01, 0.99, 0.01, 0.99, 0.003, 0.007, 0.1]
    views, schema = np.array([front, back, back, [np.nan] * 7]), Schema("m", (hat, bag, colour))
    combined = combine(views, np.array([0.4, 1, 1, 1]), carried_columns(schema))
    assert combined[0] < 0.2
    assert combined[2:] == pytest.approx(front[2:], abs=0.05)

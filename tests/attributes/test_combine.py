import numpy as np
import pytest

from passerby.core.ingest.describe import combine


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

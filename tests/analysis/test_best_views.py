import numpy as np
import pytest

from passerby.core.analysis.tracking.kalman import KalmanState
from passerby.core.analysis.views.best_views import BestViews
from passerby.core.sdk import View

FRONT, BACK = np.random.default_rng(0).integers(0, 256, (2, 40, 16, 3), np.uint8)
# Height in pixels, picture and quality, four times a second.
COMES = [(height, FRONT, 0.4) for height in range(100, 300, 10)]
LEAVES = [(height, BACK, 0.9) for height in range(290, 90, -10)]


def described(looks, live):
    best, views = BestViews(), []
    for index, (height, picture, quality) in enumerate(looks):
        at_us, box = index * 250_000, (0, 100, height / 3, 100 + height)
        best.follow(KalmanState.start(at_us, box))
        if best.wants(at_us, quality):
            best.add(View(at_us, box, picture, quality=quality), 0)
        views += best.take_next(at_us) if live else ()
    return ["front" if view.person is FRONT else "back" for view in (views if live else best.take_all())]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("looks", [COMES + LEAVES, LEAVES + COMES], ids=["comes and leaves", "leaves and returns"])
def test_both_sides_are_described_though_one_is_seen_far_better(looks, live):
    assert set(described(looks, live)) == {"front", "back"}


def test_one_side_that_never_changes_costs_one_view():
    assert described(LEAVES, live=False) == ["back"]

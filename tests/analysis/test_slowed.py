"""What an overloaded machine must still find, and find only once."""

import pytest
from staging import pictures, sightings

from passerby.core.analysis.effort import EFFORTS, Throttle
from passerby.core.analysis.options import AnalysisOptions
from passerby.core.analysis.steps import Analysed
from passerby.core.analysis.video import analyse


@pytest.mark.parametrize("has_company", [False, True])
def test_the_first_step_finds_as_many_visitors_of_half_a_second(stage, scout, has_company):
    room = stage.backdrop(480, 270)
    room = stage.put(room, "pale", 400, 150, 110) if has_company else room
    visit = [stage.put(room, "black", 20 + 12 * number, 150, 110) for number in range(7)]
    film = [image for wait in range(170, 176) for image in [room] * wait + visit] + [room] * 10
    full, slowed = (
        len(sightings(analyse(pictures(film, rate=15), scout, AnalysisOptions(live=True), Throttle(effort))))
        for effort in EFFORTS[:2]
    )
    assert slowed >= full >= 4


def test_dropped_frames_are_a_gap_that_does_not_split_a_still_figure(steps, stage):
    film = pictures([stage.put(stage.backdrop(), "black", 200, 130, 110)] * 200)
    reported = list(steps((each for each in film if each.at_us % 6_000_000 < 2_000_000), live=True))
    (sighting,) = sightings(reported)
    assert sighting.span_s[1] > 18
    assert max(step.until_us - step.since_us for step in reported if isinstance(step, Analysed)) < 2_000_000


def test_a_walker_is_not_taken_for_whoever_comes_after_dropped_frames(steps, stage):
    walk = stage.walk(stage.backdrop(), 6)
    assert len(sightings(steps([*pictures(walk[:25]), *pictures(walk[35:], start_s=7)], live=True))) == 2

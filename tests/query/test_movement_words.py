import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.core.config import Camera
from passerby.core.errors import UsageError
from passerby.core.query.completion import complete
from passerby.core.query.movement.saying import say_movement

MANUAL = Path(__file__).parents[2] / "docs/movement.md"
OUTLINE, LINE = [(0.1, 0.1), (0.9, 0.1), (0.9, 0.9)], ((0, 0.5), (1, 0.5))
READINGS = {
    "someone leaves the porch after 10pm": "leaving the porch",
    "walking into the porch": "entering the porch",
    "running out of the porch": "running; leaving the porch",
    "entering or leaving the porch": "entering the porch or leaving the porch",
    "entering the porch and the till": "entering the porch; entering the till",
    "entering the door": "entering the door",
    "crossing the door in either direction": "crossing the door",
    "crossing the line": "crossing the door or crossing the gate",
    "coming in through the gate": "crossing the gate inward",
    "crossing the gate line going out": "crossing the gate outward",
    "leaving by the gate": "crossing the gate outward",
    "from left to right": "moving right",
    "moving left or right": "moving left or moving right",
    "walking down the street towards the camera": "moving towards the camera",
    "running away from the camera": "running; moving away from the camera",
    "running away": "running",
    "standing at the till for more than ten seconds": "standing for more than 10 seconds",
    "standing, in view for 2 minutes": "standing; staying for more than 2 minutes",
    "in view for less than 5s": "staying for less than 5 seconds",
    "between 10 and 20 seconds": "staying for more than 10 seconds; staying for less than 20 seconds",
    "loitering at the door": "loitering for more than 15 seconds",
    "a lone woman": "alone",
    "group of men": "in a group",
    "not alone": "in a group",
    "not moving": "standing",
    "no more than half a minute": "staying for less than 30 seconds",
    "man who isn't running": "not running",
    "neither running nor standing": "not running; not standing",
    "running but not moving left": "running; not moving left",
    "not seen entering the porch": "not entering the porch",
    "entering the porch without crossing the gate": "entering the porch; not crossing the gate",
    "no hat running": "running",
}
NO_MOVEMENT = (
    "running shoes",
    "black pants with a stripe running down the side",
    "a scarf hanging around her neck",
    "facing away from the camera",
    "going right past the shop",
    "walking to the left of a van",
    "bag in left hand",
    "man over 30s",
    "more than 10 minutes ago",
    'man with "running"',
    "man with a woman who was running",
    "crossing gate 3",
)


@pytest.fixture(scope="module")
def read(reader_with):
    reader = reader_with()
    reader.cameras["hall"] = Camera(zones={"porch": OUTLINE, "door": OUTLINE}, lines={"door": LINE, "gate": LINE})
    return reader


def said(request):
    return "; ".join(map(say_movement, request.movement))


@pytest.mark.parametrize(("text", "expected"), READINGS.items())
def test_movement_is_read_and_said_in_words_that_mean_the_same(read, text, expected):
    request = read(text)
    assert (said(request), request.query.phrases) == (expected, ())
    assert read(expected.replace(";", ",")).movement == request.movement
    assert read(request.words.description).movement == request.movement


@pytest.mark.parametrize("text", NO_MOVEMENT)
def test_words_that_only_sound_like_movement_are_none(read, text):
    assert read(text).movement == ()


@pytest.mark.parametrize(
    "text", ["not running left", "nobody entering the porch", "hat or running", "sitting or standing"]
)
def test_what_could_be_misread_is_left_out_with_a_note(read, text):
    request = read(text)
    assert (request.movement, request.zones, len(request.unread_movement)) == ((), (), 1)
    assert "left out" in request.notes[0]


def test_the_rest_of_the_query_keeps_its_meaning(read):
    text = "man running down the street with no hat, entering the porch and staying for a minute, yesterday"
    request = read(text)
    assert (read.looks(text), request.zones, request.words.time) == ("!hat=yes; gender=man", ("porch",), "yesterday")
    assert [note.split(", so ")[1] for note in request.notes] == ['"down the street" was left out.']


def test_a_witness_only_hints_at_movement_that_names_no_place(read):
    request = read("I was standing outside when a man entered the porch. He wore a hat and walked off to the left.")
    assert [(say_movement(x), x.implied) for x in request.movement] == [
        ("entering the porch", False),
        ("moving left", True),
    ]


@pytest.mark.parametrize("text", ["alone, in a group", "running, not running", "loitering, for less than 5 seconds"])
def test_what_nobody_can_do_is_an_error(read, text):
    with pytest.raises(UsageError, match="Nobody is both"):
        read(text)


def test_a_line_must_be_drawn_before_it_is_crossed(reader_with):
    with pytest.raises(UsageError, match="No line is drawn"):
        reader_with()("anyone crossing the line")


def test_a_line_is_completed(read):
    suggested = [each.text for each in complete("man crossing the g", {}, read.cameras, read.config)]
    assert suggested[:2] == ["man crossing the gate", "man crossing the gate inward"]


def test_every_example_in_the_manual_is_read_as_movement(read):
    rows = re.findall(r"^\| (`.*?`) \|", MANUAL.read_text().partition("## Lines and zones")[0], re.MULTILINE)
    requests = [read(text) for row in rows for text in re.findall("`(.*?)`", row)]
    assert len(requests) > 25
    assert [x.words for x in requests if x.left_out or x.query.clauses or not x.required] == []


PIECES = [*READINGS, "not", "or", ",", "man", "hat", "for 0 seconds", "at the lobby", '"', "İ", "for 1 \u017fec"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=5).map(" ".join))
def test_any_mixture_is_read_or_explained(read, text):
    movement = ()
    with suppress(UsageError):
        movement = read(text).movement
    assert all(read(say_movement(each)).movement[0].moves == each.moves for each in movement)

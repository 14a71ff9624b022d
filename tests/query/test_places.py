import pytest

from passerby.core.config import Camera, MapArea
from passerby.core.errors import UsageError
from passerby.core.geometry import inside
from passerby.core.query.completion import complete
from passerby.core.query.place import areas
from passerby.core.query.place.areas import region_of

DOWNTOWN = ("lobby", "gate-3", "metro-east")


@pytest.mark.parametrize(
    ("text", "cameras"),
    [
        ("in the Lobby", ("lobby",)),
        ("lobby", ("lobby",)),
        ('at "Gate 3"', ("gate-3",)),
        ("at gate3 or in the lobby", ("lobby", "gate-3")),
        ("lobby and garden cameras", ("lobby", "garden")),
        ("on red", ("red",)),
        ("camera red", ("red",)),
        ("on cam 2", ("cam 2",)),
        ("on camera 2", ("cam 2",)),
        ("camera 7", ("7",)),
        ("downtown cameras", DOWNTOWN),
        ("in downtown/station", ("lobby",)),
        ("at the station", ("lobby",)),
        ("in the ring area", ("lobby", "gate-3")),
        ("in old town", ("metro-east",)),
        ("metro cameras", ("metro-east",)),
        ("in downtown except the lobby", ("gate-3", "metro-east")),
        ("within 200 m of 52.52, 13.40", ("lobby", "gate-3")),
        ("within 50m of (52.52, 13.40)", ("lobby",)),
        ("within 1 km of the lobby", DOWNTOWN),
        ("on all cameras", None),
    ],
)
def test_place_is_read_wherever_it_stands(read, text, cameras):
    for query in (f"red jacket {text}", f"{text}, red jacket", f"red jacket, {text}, 7 to 9am yesterday"):
        request = read(query)
        assert (request.cameras, request.query.sentence, request.notes) == (cameras, "red jacket", ())


@pytest.mark.parametrize(
    "text",
    [
        "red jacket",
        "woman in red",
        "logo on red jacket",
        "holding a garden hose",
        "North Face jacket",
        "man with a red camera",
        "smiling at the camera",
        "number 7 shirt",
    ],
)
def test_camera_names_take_no_words_from_a_description(read, text):
    request = read(text)
    assert (request.cameras, request.query.sentence) == (None, text)


def test_number_in_a_name_is_no_time(read):
    request = read("hat at gate 3 from 2 to 4pm yesterday")
    assert (request.cameras, request.since.astimezone(read.zone).hour) == (("gate-3",), 14)


def test_zone(read):
    request = read("hat at the till")
    assert (request.zones, request.query.sentence) == (("till",), "hat")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("uptown cameras", "Choose from: lobby"),
        ("in the harbour area", "names no camera"),
        ("on camera 9", "names no camera"),
        ("at loby", 'Did you mean "lobby"'),
        ("within 100 m of camera red", "has a `location`"),
        ("within 100 m of 152, 13", "point on the map"),
        ("near the north entrance", "Choose from: lobby"),
        ("at gate 9", "Choose from: lobby, gate-3"),
        ("in the car park", "every camera, leave it out"),
        ("at the observatory", "names no camera"),
        ("not at the till", "zone by itself"),
    ],
)
def test_unknown_place_is_an_error(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(f"hat {text}")


@pytest.mark.parametrize(
    ("text", "cameras", "note"),
    [
        ("waiting near the north entrance", None, "every camera is searched"),
        ("leaving gate 9", None, "every camera is searched"),
        ("on the stairs", None, "every camera is searched"),
        ("standing in the shopping area", None, "every camera is searched"),
        ("at the lobby, near the door", ("lobby",), '"near the door"'),
        ("from the subway cameras in downtown", DOWNTOWN, '"subway"'),
        ("within 5 m of 0, 0", (), "no camera to search"),
    ],
)
def test_place_that_narrows_nothing_or_everything_is_explained(read, text, cameras, note):
    request = read(f"hat {text}")
    assert (request.cameras, request.query.sentence) == (cameras, "hat")
    assert note in request.notes[0]


def test_cameras_in_an_area(read):
    def cameras_in(area):
        return areas.cameras_in([region_of(area, read.cameras, read.config)], read.cameras, read.config)

    assert cameras_in("Downtown") == DOWNTOWN
    assert cameras_in(MapArea(center=(52.6, 13.4), radius_m=10)) == ("garden",)
    with pytest.raises(UsageError, match="Choose from: downtown, downtown/station, north, old town, ring"):
        cameras_in("down")


def test_points_inside_a_concave_outline_or_on_its_edge():
    outline = [(0, 0), (1, 0), (1, 1), (0.5, 0.5), (0, 1)]
    points = [(0.5, 0.2), (0.5, 0.8), (0.9, 0.8), (1.1, 0.5), (0.5, 0), (1, 1)]
    for corners in (outline, outline[::-1]):
        assert inside(points, corners).tolist() == [True, False, True, False, True, True]


@pytest.mark.parametrize("text", ["hat clips", "hat in clips", "hat, clips", "clips, hat", "hat at clips yesterday"])
def test_camera_named_like_filler_is_searched(read, text):
    request = read.parser.parse(text, read.now, dict.fromkeys(["clips", "lobby"], Camera()))
    assert (request.cameras, request.notes) == (("clips",), ())


@pytest.mark.parametrize(("text", "name"), [("clips of a man", "clips"), ("woman in red", "red"), ("hat, red", "red")])
def test_name_that_is_read_as_words_is_explained(read, text, name):
    request = read.parser.parse(text, read.now, dict.fromkeys(["clips", "red"], Camera()))
    assert request.cameras is None
    assert f'write "camera {name}"' in request.notes[0]


@pytest.mark.parametrize("name", ["clips", "red", "7", "video", "lobby", "hat"])
@pytest.mark.parametrize("before", ["", "woman in blue ", "blue jeans, ", "man at ", "man on camera "])
def test_every_completed_camera_is_searched(read, before, name):
    cameras = dict.fromkeys([name + "0" * name.isdigit(), "yard"], Camera())
    found = complete(before + name[:2], {}, cameras, read.config)
    (text,) = (suggestion.text for suggestion in found if suggestion.kind == "camera")
    assert read.parser.parse(text, read.now, cameras).cameras == tuple(cameras)[:1]


def test_places_that_a_statement_tells_of_add_up(read):
    assert read("He was first at the lobby. Then I saw him at gate 3.").cameras == ("lobby", "gate-3")

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD
from viewers import seeing

from passerby import Passerby
from passerby.core.config import MapArea
from passerby.core.search.options import Search

SETTINGS = """
attributes = ["colours"]
[cameras.phone]
location = [52.5, 13.4]
[areas.harbour]
polygon = [[-33, 151], [-34, 151], [-34, 152], [-33, 152]]
"""
PLACES = {
    "sydney": ("S", (33, 51, 36), "E", (151, 12, 0)),
    "lima": ("S", (12, 3, 0), "W", (77, 3, 0)),
    "no-fix": ("N", (0, 0, 0), "E", (0, 0, 0)),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    (folder / "passerby.toml").write_text(SETTINGS)
    for name, place in PLACES.items():
        exif = Image.Exif()
        tags = (GPS.GPSLatitudeRef, GPS.GPSLatitude, GPS.GPSLongitudeRef, GPS.GPSLongitude)
        exif.get_ifd(IFD.GPSInfo).update(zip(tags, place, strict=True))
        Image.new("RGB", (64, 128), "red").save(folder / f"{name}.jpg", exif=exif)
    with Passerby(folder) as site:
        site.index([folder / "sydney.jpg", folder / "no-fix.jpg"], camera="phone", detector="whole-person")
        site.index(folder / "lima.jpg", camera="other", detector="whole-person")
        yield site


def names(answer):
    return {result.source.rpartition("/")[2].removesuffix(".jpg") for result in answer.results}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("within 1 km of -33.86, 151.2", {}, {"sydney"}),
        ("within 1 km of 52.5, 13.4", {}, {"no-fix"}),
        ("in the harbour", {}, {"sydney"}),
        ("not in the harbour", {}, {"lima", "no-fix"}),
        ("", {"area": "harbour", "camera": "other"}, set()),
        ("", {"area": MapArea(center=(-12.05, -77.05), radius_m=50)}, {"lima"}),
        ("", {"camera": "phone"}, {"sydney", "no-fix"}),
    ],
)
def test_map_finds_a_photo_by_its_own_place_and_else_by_its_cameras(site, text, options, expected):
    assert names(site.search(text, **options)) == expected


def test_result_shows_where_it_was_taken(site):
    assert site.search(area="harbour").results[0].location == pytest.approx((-33.86, 151.2))


def test_map_shows_nothing_from_a_camera_that_the_user_may_not_see(site):
    harbour = Search(area=site.config.areas["harbour"])
    assert names(site.searcher.search(harbour, seeing(["phone"]))) == {"sydney"}
    assert names(site.searcher.search(harbour, seeing(["other"]))) == set()

import json
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stores import add_feed, add_sighting

from passerby import NotFoundError, UsageError
from passerby.cli import main
from passerby.core.config import Camera
from passerby.core.errors import StoreError
from passerby.core.passwords import Login, mask

URL = "rtsp://admin:p@ss w/rd#1@127.0.0.1/stream"
SHOWN = "rtsp://admin:***@127.0.0.1/stream"
SQUARE = [(0, 0), (0.5, 0), (0.5, 0.5), (0, 0.5)]


def test_a_password_is_kept_only_in_a_file_that_its_owner_alone_can_read(make_site):
    site = make_site()
    assert site.camera_book.add("door", Camera(url=URL)).url == SHOWN
    assert make_site().cameras()["door"].url.get_secret_value() == URL
    holders = [path for path in site.store.folder.iterdir() if path.is_file() and b"w/rd#1" in path.read_bytes()]
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in holders] == [("secrets.json", 0o600)]
    site.camera_book.remove("door")
    assert b"w/rd#1" not in holders[0].read_bytes()


def test_a_sub_streams_password_is_kept_like_the_main_ones(make_site):
    site = make_site()
    assert site.camera_book.add("door", Camera(url=URL, sub_url=f"{URL}2")).sub_url == f"{SHOWN}2"
    site.camera_book.change("door", Camera(sub_url=f"{SHOWN}2", area="yard"))
    assert make_site().cameras()["door"] == Camera(url=URL, sub_url=f"{URL}2", area="yard")
    site.camera_book.change("door", Camera(sub_url=None))
    assert sum(path.read_bytes().count(b"w/rd#1") for path in site.store.folder.iterdir() if path.is_file()) == 1


def test_a_secrets_file_needs_its_cameras_but_no_sub_streams(make_site):
    site = make_site()
    site.camera_book.add("door", Camera(url=URL))
    (site.store.folder / "secrets.json").write_text(json.dumps({"cameras": {"door": URL}}))
    assert site.cameras()["door"] == Camera(url=URL)
    (site.store.folder / "secrets.json").write_text("{}")
    with pytest.raises(StoreError, match="cannot be read"):
        site.cameras()


def test_a_url_sent_back_as_it_was_shown_keeps_its_password_but_not_for_another_host(make_site):
    site = make_site()
    site.camera_book.add("door", Camera(url=URL))
    site.camera_book.change("door", Camera(url=SHOWN, area="yard"))
    assert site.cameras()["door"] == Camera(url=URL, area="yard")
    with pytest.raises(UsageError, match="Type the password again"):
        site.camera_book.change("door", Camera(url=SHOWN.replace("0.1", "0.2")))


def test_a_camera_of_the_config_file_takes_zones_and_masks_and_nothing_else(make_site):
    site = make_site(door=URL)
    site.camera_book.change("door", Camera(zones={"mat": SQUARE}))
    site.camera_book.change("door", Camera(masks=[SQUARE]))
    assert site.cameras()["door"] == Camera(url=URL, zones={"mat": SQUARE}, masks=[SQUARE])
    for refused in (lambda: site.camera_book.change("door", Camera(area="x")), lambda: site.camera_book.remove("door")):
        with pytest.raises(UsageError, match="config file"):
            refused()
    assert not (site.store.folder / "secrets.json").exists()


def test_lines_are_drawn_and_removed_from_the_command_line(make_site, capsys):
    site = make_site("[cameras.hall]\nlines.door = [[0.2, 0.9], [0.8, 0.9]]")

    def change(words):
        return main(["camera", "change", "hall", "--data", str(site.store.folder), *words.split()])

    assert [change(f"--line {name} 0 0.5 1 0.5") for name in ("mat", "step")] == [0, 0]
    assert change("--remove-line step") == 0
    refused = {
        "--line door 0 0 1 1": "config file sets its line door",
        "--remove-line door": "config file sets its line door",
        "--remove-line gate": "no line named 'gate'",
        "--line dot 1 1 1 1": "same point",
        "--line far 0 0 640 480": "less than or equal to 1",
    }
    for words, why in refused.items():
        assert (change(words), why in capsys.readouterr().err) == (2, True)
    assert site.camera_book.entry("hall").lines == {"door": ((0.2, 0.9), (0.8, 0.9)), "mat": ((0, 0.5), (1, 0.5))}


def test_a_camera_with_footage_counts_as_removed_until_more_is_imported(make_site):
    site = make_site()
    book, feed = site.camera_book, add_feed(site.store, "shop")
    add_sighting(site.store, feed, {})
    assert not book.entry("shop").removed
    book.remove("shop")
    book.remove("shop")
    assert book.entry("shop").removed
    add_sighting(site.store, feed, {})
    assert not book.entry("shop").removed
    book.remove("shop")
    assert not book.add("shop", Camera()).removed


@pytest.mark.parametrize("url", ["admin:hunter2@cam/stream", "rtps://admin:hunter2@cam/x", "rtsp://admin:hunter2", ""])
def test_a_bad_url_is_refused_without_its_password(make_site, url):
    book = make_site().camera_book
    with pytest.raises(UsageError, match="door: ") as refusal:
        book.add("door", Camera(url=url))
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(NotFoundError):
        book.change("door", Camera(area="yard"))


@settings(derandomize=True, max_examples=300)
@given(st.text("ab @/:#?%&=\\é41", min_size=1, max_size=12))
def test_any_password_is_read_and_hidden(password):
    url = f"rtsp://me@example.org:{password}@cam:554/a?b=1"
    assert mask(f"cannot open '{url}': refused") == "cannot open 'rtsp://me@example.org:***@cam:554/a?b=1': refused"
    logins = Login.readings(url)
    assert Login("rtsp://cam:554/a?b=1", "me@example.org", password) in logins
    assert all(Login.readings(login.url)[0] == login for login in logins)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://cam/flv?user=admin&password=a b&channel=0", "http://cam/flv?user=admin&password=***&channel=0"),
        ("http://cam/video.cgi?loginuse=a&loginpas=b&pwd=c", "http://cam/video.cgi?loginuse=a&loginpas=***&pwd=***"),
        ("rtsp://cam/user=admin_password=tlJ_channel=1", "rtsp://cam/user=admin_password=***"),
        ("rtsp://cam:554/stream?channel=1", "rtsp://cam:554/stream?channel=1"),
        *(
            (url, url)
            for url in ("http://host:8080/img/a@2x.jpg", "https://example.org:8443/@ann/1", "http://[::1]:80/a@b")
        ),
        ("http://ann:pw@host:8080/img/a@2x.jpg", "http://ann:***@host:8080/img/a@2x.jpg"),
        ("http://admin:12/34@cam/snap.jpg", "http://admin:***@cam/snap.jpg"),
        ("http://ann.lee:12/34@10.0.0.2/video", "http://ann.lee:***@10.0.0.2/video"),
        ("/footage/a_password=b.mp4", "/footage/a_password=b.mp4"),
    ],
)
def test_a_password_in_the_path_or_query_is_hidden_too(url, shown):
    assert mask(url) == shown


@pytest.mark.parametrize("url", ["admin:hunter2@cam/stream", "rtsp:/admin:hunter2@cam", "rtsp://admin:hunter2/cam"])
def test_a_slip_in_the_config_file_does_not_show_the_password(make_site, url):
    assert "hunter2" not in make_site(door=url).camera_book.entries()[0].url


def test_shapes_stay_on_the_same_places_when_the_picture_is_turned(make_site):
    site, corner, door = make_site(), [(0, 0), (0.5, 0), (0, 0.25)], ((0.2, 0.9), (0.8, 0.9))
    site.camera_book.add("hall", Camera(zones={"corner": corner}, masks=[corner], lines={"door": door}))
    assert main(["--data", str(site.store.folder), "camera", "change", "hall", "--rotate", "90"]) == 0
    turned = site.camera_book.entry("hall")
    assert (turned.rotate, turned.lines["door"]) == (90, ((0.1, 0.2), (0.1, 0.8)))
    assert turned.zones["corner"] == turned.masks[0] == [(1, 0), (1, 0.5), (0.75, 0)]
    assert main(["--data", str(site.store.folder), "camera", "change", "hall", "--rotate", "auto"]) == 0
    back = site.camera_book.entry("hall")
    assert (back.rotate, back.zones["corner"], back.lines["door"]) == (None, corner, door)


def test_a_camera_of_the_config_file_can_be_turned_unless_the_file_settles_that(make_site):
    site = make_site("[cameras.hall]\n[cameras.yard]\nmasks = [[[0, 0], [1, 0], [1, 1]]]")
    assert site.camera_book.change("hall", Camera(rotate=90, masks=[SQUARE])).masks == [SQUARE]
    assert make_site("[cameras.hall]").cameras()["hall"].rotate == 90
    hall = make_site("[cameras.hall]\nrotate = 270").cameras()["hall"]
    assert (hall.rotate, hall.masks) == (270, [[(1, 1), (0.5, 1), (0.5, 0.5), (1, 0.5)]])
    with pytest.raises(UsageError, match="Set rotate there"):
        site.camera_book.change("yard", Camera(rotate=180))
